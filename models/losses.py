"""The cross-entropy of logits that a trainer has already computed."""

import numpy as np
from scipy.special import logsumexp


def symbol_losses(logits: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    chosen = np.take_along_axis(logits, symbols[..., None], axis=-1)[..., 0]
    losses: np.ndarray = (logsumexp(logits, axis=-1) - chosen).astype(float)
    return losses
