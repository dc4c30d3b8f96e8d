"""The fast twin of `models.trainers.rnnlm`: the same loop, compiled, in float32."""

import math
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
from numba import njit

from models.fast.matmul import add_row_product, matmul
from models.fast.network import Network
from models.fast.products import LIBRARY, aligned, aligned_copy
from models.fast.simd import LANES, load, sigmoid, store
from models.fast.stream import read_streams
from models.trainers.protocols import Step, WeightsAreState
from models.trainers.rnnlm import BLOCK, ERROR_LIMIT, START_STATE, WEIGHT_DECAY, block_and_reach

_LIMIT, _ONE = np.float32(ERROR_LIMIT), np.float32(1)
_compiled: Any = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_compiled
def _train(
    inputs: Any,
    targets: Any,
    seen: int,
    weights: Any,
    memory: Any,
    block: int,
    rate: Any,
    decay: Any,
) -> tuple[float, float]:
    """`memory` is rings indexed by the token's number, then scratch. `output` is transposed."""
    input_, recurrent, transposed, output = weights
    symbols, states, from_output, pasts, errors, change = memory
    ring, units = states.shape
    scores = np.empty(len(output), np.float32)
    loss = square = 0.0
    for position in range(len(inputs)):
        seen += 1
        now, symbol, target = seen % ring, inputs[position], targets[position]
        symbols[now] = symbol
        for j in range(units):
            states[now, j], from_output[now, j] = input_[symbol, j], 0
        add_row_product(states, recurrent, states, (seen - 1) % ring, now)
        for j in range(0, units, LANES):
            store(states, now, j, units - j, sigmoid(load(states, now, j, units - j)))

        for v in range(len(output)):
            score = np.float32(0)
            for j in range(units):
                score += output[v, j] * states[now, j]
            scores[v] = score
        highest, total = scores.max(), np.float32(0)
        loss += highest - scores[target]
        for v in range(len(output)):
            scores[v] = math.exp(scores[v] - highest)
            total += scores[v]
        loss += math.log(total)
        shrink = decay if seen % BLOCK == 0 else np.float32(0)
        for v in range(len(output)):
            error = np.float32(v == target) - scores[v] / total
            for j in range(units):
                from_output[now, j] += error * output[v, j]
                output[v, j] += rate * (error * states[now, j] - shrink * output[v, j])
        if seen % block:
            continue

        reach = min(seen, ring - 1)
        errors[:] = 0
        for age in range(reach):
            then, before = (seen - age) % ring, (seen - age - 1) % ring
            own = np.float32(age < block)
            for j in range(units):
                error = min(max(errors[age, j], -_LIMIT), _LIMIT)
                error += own * min(max(from_output[then, j], -_LIMIT), _LIMIT)
                errors[age, j] = error * states[then, j] * (_ONE - states[then, j])
                pasts[age, j] = states[before, j]
            if age + 1 < reach:
                add_row_product(errors, transposed, errors, age, age + 1)
        to_input, to_recurrent = change[: len(input_)], change[len(input_) :]
        matmul(pasts[:reach].T, errors[:reach], to_recurrent, False)
        to_input[:] = 0
        for age in range(reach):
            row = symbols[(seen - age) % ring]
            for j in range(units):
                to_input[row, j] += errors[age, j]
        for weight, gradient in ((input_, to_input), (recurrent, to_recurrent)):
            for i in range(len(weight)):
                for j in range(units):
                    weight[i, j] += rate * (gradient[i, j] - shrink * weight[i, j])
        if reach > 1:
            for i in range(units):
                for j in range(units):
                    transposed[i, j] = recurrent[j, i]
        if position + block >= len(inputs):
            square = 0.0
            for value in change.flat:
                square += value * value
    return loss, math.sqrt(square)


class FastRnnlmTrainer(WeightsAreState):
    implementation = "compiled kernels"

    def __init__(self, model: keras.Model, bptt: int, decay: float = WEIGHT_DECAY) -> None:
        self.network, self.decay = Network(model), np.float32(decay)
        self.get_weights, self.set_weights = self.network.get_weights, self.network.set_weights
        self.block, self.reach = block_and_reach(bptt)

    def epoch(self, windows: Any, rate: float) -> Iterator[Step]:
        _, input_, recurrent, output = self.network.weights
        weights = (input_, recurrent, aligned_copy(recurrent.T), aligned_copy(output.T))
        ring, units = self.reach + 1, len(recurrent)
        memory = (
            np.zeros(ring, np.int32),
            aligned_copy(np.full((ring, units), START_STATE)),
            *(aligned(ring, units) for _ in range(3)),
            aligned(len(input_) + units, units),
        )
        seen = 0
        for (inputs,), (targets,) in windows.as_numpy_iterator():
            stream = inputs.copy(), targets.copy()  # read-only arrays would compile a second time
            loss, norm = _train(
                *stream, seen, weights, memory, self.block, np.float32(rate), self.decay
            )
            seen += len(inputs)
            output[:] = weights[3].T
            yield Step(loss / len(inputs), norm, len(inputs), len(inputs))

    def read(self, inputs: np.ndarray) -> np.ndarray:
        with LIBRARY.limit(limits=1):  # or the last bit depends on the number of cores
            self.network.refresh()
            pieces = read_streams(self.network, inputs, [[np.array(START_STATE)]])
            return np.concatenate(list(pieces), axis=1)
