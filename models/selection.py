"""What trains and runs a model: the fast path if it is wanted and knows the model, else Keras."""

import pkgutil
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import keras

from models.batching import GPU_GROUP_TOKENS, GROUP_TOKENS
from models.fast import known
from models.fast.gpu_adam import GpuAdamTrainer
from models.fast.grouped import GroupedAdamTrainer, GroupedSampledTrainer
from models.forward import Forward
from models.trainers.adam import AdamTrainer
from models.trainers.bptt import BpttTrainer
from models.trainers.protocols import Trainer
from models.trainers.rnnlm import START_STATE, RnnlmTrainer
from models.trainers.sampled import SampledTrainer

_ENCODERS = {"stack": "stack:StackPass", "transformer": "transformer:TransformerPass"}
_UNKNOWN = "This network is not one that the compiled kernels compute, so plain Keras trains it."


class Engine(NamedTuple):
    trainer: Trainer
    forward: Callable[[], Any]  # makes a `Forward`, or its twin, of the model as it is then


def _kernels(name: str) -> Any:
    """Import a fast trainer only when it is needed, since that takes seconds or a first minute."""
    return pkgutil.resolve_name(f"models.fast.{name}")


def _in_keras(trainer: Trainer, model: keras.Model, start_state: float = 0.0) -> Engine:
    forward = Forward(model, start_state)
    return Engine(trainer, lambda: forward)


def _fast_pass(model: keras.Model, is_encoder: bool, released: str) -> Any:
    """Choose the kernels that can train this model, or None.

    `released` names the network if its source is unedited. Only then may the CNN or an encoder use
    its kernels, which do not read its configuration.
    """
    if is_encoder:
        has_dropout = any(getattr(layer, "rate", 0) for layer in model.layers)
        return _kernels(_ENCODERS[released]) if released in _ENCODERS and not has_dropout else None
    if released == "cnn":
        return _kernels("convolutions:ConvolutionPass")
    if known.is_masked_recurrence(model):
        return _kernels("network:Pass")
    print(_UNKNOWN, file=sys.stderr)
    return None


def with_adam(
    model: keras.Model,
    *,
    plain: bool,
    seed: int,
    threads: int,
    bfloat16: bool = False,
    is_encoder: bool = False,
    released: str = "",
) -> Engine:
    if not (start_pass := None if plain else _fast_pass(model, is_encoder, released)):
        in_groups = not plain and is_encoder and known.treats_rows_alone(model)
        return _in_keras((GroupedAdamTrainer if in_groups else AdamTrainer)(model), model)
    name = "convolutions:FastCnnTrainer" if released == "cnn" else "adam:FastAdamTrainer"
    trainer = _kernels(name)(model, seed, threads, bfloat16, start_pass)
    return Engine(trainer, partial(_kernels("forward:FastForward"), model, 0, threads, start_pass))


def with_adam_on_gpu(
    model: keras.Model, *, seed: int, bfloat16: bool, plain: bool, longest: int
) -> Engine:
    if plain or not known.is_masked_recurrence(model):
        return _in_keras(AdamTrainer(model), model)
    trainer = GpuAdamTrainer(model, seed, bfloat16, longest)
    return Engine(trainer, lambda: trainer)


def with_sampled_softmax(
    model: keras.Model,
    tied: bool,
    *,
    muon: bool,
    plain: bool,
    seed: int,
    threads: int,
    is_encoder: bool = False,
    released: str = "",
    on_gpu: bool = False,
) -> Engine:
    if not (start_pass := None if plain or on_gpu else _fast_pass(model, is_encoder, released)):
        if plain or not known.treats_rows_alone(model):
            return _in_keras(SampledTrainer(model, tied, muon), model)
        tokens = GPU_GROUP_TOKENS if on_gpu else GROUP_TOKENS
        return _in_keras(GroupedSampledTrainer(model, tied, muon, tokens), model)
    trainer = _kernels("sampled:FastSampledTrainer")(model, tied, muon, seed, threads, start_pass)
    return Engine(trainer, partial(_kernels("forward:FastForward"), model, 0, threads, start_pass))


def with_bptt(model: keras.Model, clip: float, *, plain: bool) -> Engine:
    if not plain and known.is_stream_recurrence(model):
        trainer = _kernels("bptt:FastBpttTrainer")(model, clip)
        if trainer.is_small:
            trainer = _kernels("small_bptt:SmallBpttTrainer")(model, clip)
        return Engine(trainer, partial(_kernels("forward:FastForward"), model))
    if not plain:
        print(_UNKNOWN, file=sys.stderr)
    return _in_keras(BpttTrainer(model, clip), model)


def with_rnnlm(model: keras.Model, bptt: int, *, plain: bool) -> Engine:
    """Choose a trainer that follows RNNLM. Ask `known.is_rnnlms_network` first."""
    if plain:
        return _in_keras(RnnlmTrainer(model, bptt), model, START_STATE)
    trainer = _kernels("rnnlm:FastRnnlmTrainer")(model, bptt)
    return Engine(trainer, partial(_kernels("forward:FastForward"), model, START_STATE))
