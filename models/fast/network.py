"""A Keras model of an embedding, recurrent layers and a dense layer, run on packed tokens."""

import threading
from collections import defaultdict
from dataclasses import dataclass

import keras
import numpy as np

from models.fast import products
from models.fast.packing import Packing
from models.fast.products import aligned, aligned_copy, project, project_back, weight_gradient
from models.fast.recurrence import Operands, Recurrence, Workspace, recurrence_of
from models.fast.rows import column_sums, fill, gather, scatter_add

Masks = list[tuple[np.ndarray, np.ndarray]]  # each layer's input and recurrent dropout masks
State = list[list[np.ndarray]]
_TABLE_ROWS = 512  # up to here every id is projected once an update; past it, those in a pass
_NARROW_OUTPUTS = 128  # a library spends longer repacking such an output layer than using it
_ALL = slice(None)


@dataclass
class Layer:
    recurrence: type[Recurrence]
    dropout: float
    kernel: np.ndarray
    recurrent: np.ndarray
    bias: np.ndarray | None = None


class _Workspaces(threading.local):
    def __init__(self) -> None:
        self.of_level: dict[int, Workspace] = defaultdict(Workspace)


class Network:
    """The model's weights as matrices. Whoever changes them calls `refresh`."""

    def __init__(self, model: keras.Model, bfloat16: bool = False) -> None:
        self.shapes = [tuple(weight.shape) for weight in model.weights]
        self.weights = [aligned_copy(w.reshape(-1, w.shape[-1])) for w in model.get_weights()]
        remaining = iter(self.weights)
        self.embedding, self.learns_embedding = next(remaining), model.weights[0].trainable
        self.layers = [
            Layer(recurrence_of(layer), layer.dropout, *(next(remaining) for _ in layer.weights))
            for layer in model.layers
            if isinstance(layer, keras.layers.RNN)
        ]
        head = remaining if self.layers else iter(self.weights[-2:])  # an encoder's lie between
        self.output, self.output_bias = next(head), next(head, None)
        self.is_large = len(self.output) > products.LARGE_UNITS
        self.products = products.LARGE if self.is_large else products.SMALL
        if bfloat16:
            self.products = products.BFLOAT16
        is_narrow = self.output.shape[1] <= _NARROW_OUTPUTS
        self.output_product = products.SMALL.multiply if is_narrow else products.library
        self.workspaces = _Workspaces()
        self.refresh()

    def get_weights(self) -> list[np.ndarray]:
        return [w.reshape(shape).copy() for w, shape in zip(self.weights, self.shapes, strict=True)]

    def set_weights(self, weights: list[np.ndarray]) -> None:
        for ours, theirs in zip(self.weights, weights, strict=True):
            ours[:] = np.reshape(theirs, ours.shape)
        self.refresh()

    def refresh(self) -> None:
        operand = self.products.operand
        self.operands = [
            Operands(
                operand(layer.recurrent),
                operand(layer.recurrent.T),
                layer.recurrent[:0] if layer.bias is None else layer.bias[1:],
            )
            for layer in self.layers
        ]
        self.transposed = [operand(layer.kernel.T) for layer in self.layers]
        self.output_transposed = self.output.T
        if self.output_product is not products.library:
            self.output_transposed = products.SMALL.operand(self.output.T)
        has_table = self.layers and len(self.embedding) <= _TABLE_ROWS
        self.table = self.projected_ids() if has_table else None

    def projected_ids(
        self, ids: np.ndarray | slice = _ALL, space: Workspace | None = None
    ) -> np.ndarray:
        """What each of these ids adds to the first layer's gates."""
        first, vectors = self.layers[0], self.embedding[ids]
        table = (space or Workspace()).get("table", len(vectors), first.kernel.shape[1])
        fill(table, first.bias)
        self.products.multiply(vectors, first.kernel, table, True)
        return table

    def logits(self, hidden: np.ndarray) -> np.ndarray:
        logits = aligned(len(hidden), self.output.shape[1])
        self.output_product(hidden, self.output, logits, False)
        if self.output_bias is not None:
            logits += self.output_bias
        return logits


class Pass:
    """One pass over some sequences. Its arrays last until the same thread's next pass."""

    def __init__(
        self,
        network: Network,
        packing: Packing,
        ids: np.ndarray,
        masks: Masks | None = None,
        state: State | None = None,
    ) -> None:
        self.network, self.uses_table, table = network, masks is None, network.table
        self.ids: np.ndarray = np.arange(len(network.embedding), dtype=np.int32)
        self.places = ids  # of each token among `self.ids`
        if table is None:
            self.ids, places = np.unique(ids, return_inverse=True)
            self.places = places.astype(np.int32)
        self.levels: list[tuple[np.ndarray | None, np.ndarray | None, Recurrence]] = []
        x = None if self.uses_table else network.embedding[ids]
        for level, layer in enumerate(network.layers):
            input_masks, state_masks = masks[level] if masks else (None, None)
            if input_masks is not None:
                input_masks = input_masks[:, packing.rows]
            space = network.workspaces.of_level[level]
            run = layer.recurrence(
                network.operands[level], network.products, packing, space, state_masks
            )
            if x is None:
                table = network.projected_ids(self.ids, space) if table is None else table
                gather(table, run.z, self.places)
            else:
                project(network.products.multiply, x, input_masks, layer.kernel, run.z, False)
                if layer.bias is not None:
                    run.z += layer.bias[0]
            self.levels.append((x, input_masks, run))
            x = self.hidden = run.forward(state[level] if state else None)
        self.d_hidden = run.d_outputs

    def final_state(self) -> State:
        return [run.final_state() for _, _, run in self.levels]

    def backward(self, d_logits: np.ndarray, tokens: np.ndarray | None = None) -> list[np.ndarray]:
        """From the gradient of these tokens' logits, or of all, to all but the embedding's."""
        network, hidden, d_hidden = self.network, self.hidden, self.d_hidden
        if tokens is None:
            network.output_product(d_logits, network.output_transposed, d_hidden, False)
        else:
            fill(d_hidden)
            d_hidden[tokens], hidden = np.dot(d_logits, network.output_transposed), hidden[tokens]
        gradients = [weight_gradient(network.output_product, hidden, None, d_logits)]
        if network.output_bias is not None:
            gradients.append(column_sums(d_logits))
        return self.through_layers() + gradients

    def through_layers(self) -> list[np.ndarray]:
        network, multiply = self.network, self.network.products.multiply
        gradients: list[np.ndarray] = []
        for level in reversed(range(len(self.levels))):
            layer, (x, masks, run) = network.layers[level], self.levels[level]
            d_recurrent = run.backward()
            if x is None:
                d_gates = self.d_table = self._by_id(run.z, run.space)
                d_kernel = weight_gradient(multiply, network.embedding[self.ids], None, d_gates)
            else:
                d_kernel, d_gates = weight_gradient(multiply, x, masks, run.z), run.z
            d_bias = [] if layer.bias is None else [run.bias_gradient(d_gates)]
            gradients[:0] = [d_kernel, d_recurrent, *d_bias]
            if level:
                d_below = self.levels[level - 1][2].d_outputs
                project_back(multiply, run.z, masks, network.transposed[level], d_below, False)
        return gradients

    def token_gradients(self) -> np.ndarray:
        """After `backward`: the embedding's gradient, as a row for each token."""
        _, masks, run = self.levels[0]
        return self._to_embedding(run.z, masks)

    def embedding_gradient(self) -> np.ndarray:
        """After `backward`: those rows, added up for each of `self.ids`."""
        if not self.uses_table:
            return self._by_id(self.token_gradients(), Workspace())  # it outlives this pass
        return self._to_embedding(self.d_table, None)

    def _to_embedding(self, d_gates: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        network = self.network
        rows = aligned(len(d_gates), network.embedding.shape[1])
        project_back(network.products.multiply, d_gates, masks, network.transposed[0], rows, False)
        return rows

    def _by_id(self, rows: np.ndarray, space: Workspace) -> np.ndarray:
        sums = space.get("sums", len(self.ids), rows.shape[1])
        fill(sums)
        scatter_add(rows, sums, self.places)
        return sums
