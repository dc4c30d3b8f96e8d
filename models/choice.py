"""Which trainer runs a model: the fast one on a CPU, the plain one on a GPU or by request."""

import keras
import tensorflow as tf

from models.adam import AdamTrainer
from models.bptt import BpttTrainer
from models.fast.grouped import GroupedAdamTrainer
from models.rnnlm import RnnlmTrainer
from models.trainer import AgreementTrainer, StreamTrainer, WindowTrainer


def has_gpu() -> bool:
    return bool(tf.config.list_physical_devices("GPU"))


def agreement_trainer(
    model: keras.Model,
    rate: float,
    *,
    plain: bool,
    seed: int,
    threads: int,
    bfloat16: bool = False,
    is_encoder: bool = False,
) -> AgreementTrainer:
    if plain or (has_gpu() and not bfloat16):  # Keras's own layers reach cuDNN where they can
        return AdamTrainer(model, rate)
    if is_encoder:
        return GroupedAdamTrainer(model, rate)
    from models.fast.adam import FastAdamTrainer  # importing compiles the kernels

    return FastAdamTrainer(model, rate, seed, threads, bfloat16)


def bptt_trainer(model: keras.Model, clip: float, *, plain: bool) -> WindowTrainer:
    if plain or has_gpu():
        return BpttTrainer(model, clip)
    from models.fast.bptt import FastBpttTrainer

    return FastBpttTrainer(model, clip, norm_every=32)


def rnnlm_trainer(model: keras.Model, bptt: int, *, plain: bool) -> StreamTrainer:
    if plain:
        return RnnlmTrainer(model, bptt)
    from models.fast.rnnlm import FastRnnlmTrainer

    return FastRnnlmTrainer(model, bptt)
