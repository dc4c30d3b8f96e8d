"""Building a network around an encoder, and refusing one whose scores would mislead."""

import inspect
import traceback
from collections.abc import Callable
from typing import Any

import keras
import numpy as np

from data_prep.errors import InputError
from replication import encoders

_BUILT_FROM: dict[str, str] = {}  # the source that each user's model had when it was imported


def build(settings: Any, around: Callable[[Any], keras.Model]) -> keras.Model:
    """`around` takes a cell's name or an encoder's function."""
    name = settings.model
    if not encoders.is_encoder(name):
        return around(name)
    if not encoders.is_users(name):
        return around(encoders.builder(name))
    if _BUILT_FROM.setdefault(name, encoders.source_digest(name)) != settings.source:
        raise InputError(f"--model {name}: its source changed after it was loaded; restart Python")
    function = encoders.builder(name)
    try:
        model = around(function)
        alone, padded, longer = (
            np.asarray(model(np.array([ids], np.int32)))[0]
            for ids in ([1, 2], [1, 2, 0, 0], [1, 2, 2, 1])
        )
    except Exception as error:  # the user's code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        file = getattr(inspect.getmodule(function), "__file__", None)
        own = [frame for frame in frames if frame.filename == file]
        place = f"{file}:{own[-1].lineno}" if own else f"--model {name}"
        raise InputError(
            f"{place}: {type(error).__name__}: {str(error)[:300]} (the function takes x, mask, "
            "units, depth and dropout, and returns [batch, time, features])"
        ) from None
    if settings.kind != "agreement" and alone.ndim == 1:
        raise InputError(f"--model {name} must return a vector for each word, to predict the next")
    if alone.ndim == 2 and not np.allclose(alone, longer[:2], 1e-5, 0):
        raise InputError(f"--model {name} sees later words, which a language model must not")
    if alone.ndim == 1 and not np.allclose(alone, padded, 1e-5, 0):
        raise InputError(f"--model {name} reads the padding; pass `mask` to its layers")
    return model
