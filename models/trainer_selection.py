"""Which trainer runs a model: the fast one if it is wanted and equals Keras, else the plain."""

import pkgutil
import sys

import keras
import numpy as np

from models.fast.grouped import GroupedAdamTrainer
from models.networks.dyck import with_state
from models.trainers.adam import AdamTrainer
from models.trainers.bptt import BpttTrainer
from models.trainers.protocols import (
    AgreementTrainer,
    StreamTrainer,
    WindowTrainer,
    on_trial_weights,
)
from models.trainers.rnnlm import START_STATE, RnnlmTrainer

_TWINS = {
    "stack": "models.fast.stack:StackPass",
    "transformer": "models.fast.transformer:TransformerPass",
}
_DIFFERS = "This network is not one that the compiled kernels compute, so plain Keras trains it."


def agreement_trainer(
    model: keras.Model,
    rate: float,
    *,
    plain: bool,
    seed: int,
    threads: int,
    bfloat16: bool = False,
    is_encoder: bool = False,
    released: str = "",
) -> AgreementTrainer:
    """`released` names the network if its source is unedited.

    Only then may an encoder use its twin: one short batch would miss an edit to how far it looks.
    """
    if plain:
        return AdamTrainer(model, rate)
    if is_encoder and released not in _TWINS:
        return GroupedAdamTrainer(model, rate)
    twin = pkgutil.resolve_name(_TWINS[released] if is_encoder else "models.fast.network:Pass")
    from models.fast.adam import FastAdamTrainer  # importing compiles the kernels
    from models.fast.equivalence import adam_matches

    if adam_matches(model, twin):
        return FastAdamTrainer(model, rate, seed, threads, bfloat16, twin)
    if is_encoder:  # it has dropout
        return GroupedAdamTrainer(model, rate)
    print(_DIFFERS, file=sys.stderr)
    return AdamTrainer(model, rate)


def bptt_trainer(model: keras.Model, clip: float, *, plain: bool) -> WindowTrainer:
    if not plain:
        from models.fast.bptt import FastBpttTrainer
        from models.fast.equivalence import bptt_matches

        if bptt_matches(model):
            return FastBpttTrainer(model, clip, norm_every=32)
        print(_DIFFERS, file=sys.stderr)
    return BpttTrainer(model, clip)


def is_rnnlms_network(model: keras.Model) -> bool:
    """Neither of RNNLM's trainers reads the Keras graph, so there is none to fall back on."""
    symbols = np.array([[1, 2, 0, 1]], np.int32)
    with on_trial_weights(model):
        try:
            reader = with_state(model)
            state = np.full((1, reader.inputs[1].shape[1]), START_STATE, np.float32)
            logits = reader([symbols, state], training=True)[0]
            return np.allclose(RnnlmTrainer(model, 0).read(symbols), logits, atol=2e-3)
        except ValueError:  # it has other weights or states
            return False


def rnnlm_trainer(model: keras.Model, bptt: int, *, plain: bool) -> StreamTrainer:
    if plain:
        return RnnlmTrainer(model, bptt)
    from models.fast.rnnlm import FastRnnlmTrainer

    return FastRnnlmTrainer(model, bptt)
