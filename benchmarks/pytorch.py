"""The same models as a PyTorch user would train them, on packed sequences.

Where PyTorch's built-in layers differ, it gets the cheaper work: no recurrent dropout, its own
kind of GRU, and tanh for Elman's sigmoid.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from benchmarks.workloads import Data


def training_round(s: Any, data: Data, threads: int) -> Callable[[], None]:
    torch.set_num_threads(threads)
    batches = [(torch.tensor(x).long(), torch.tensor(y).long()) for x, y in data.batches]
    return (_dyck if s.kind == "dyck" else _agreement)(s, data.ids, batches)


def _agreement(s: Any, ids: int, batches: list[Any]) -> Callable[[], None]:
    is_lm, is_gru = s.kind == "agreement-lm", getattr(s, "model", "") == "gru"
    embedding, head = nn.Embedding(ids, s.embedding), nn.Linear(s.units, ids if is_lm else 1)
    recurrent = (nn.GRU if is_gru else nn.LSTM)(s.embedding, s.units, s.layers, dropout=s.dropout)
    optimizer = torch.optim.Adam(
        nn.ModuleList([embedding, recurrent, head]).parameters(), fused=True
    )

    def run() -> None:
        for words, targets in batches:
            lengths = (words != 0).sum(1)
            packed = pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False)
            embedded = functional.dropout(embedding(packed.data), s.dropout)
            outputs, last = recurrent(packed._replace(data=embedded))
            if is_lm:
                following = pack_padded_sequence(targets, lengths, True, enforce_sorted=False)
                loss = functional.cross_entropy(head(outputs.data), following.data)
            else:
                logits = head((last if is_gru else last[0])[-1])[:, 0]
                loss = functional.binary_cross_entropy_with_logits(logits, targets.float())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    return run


def _dyck(s: Any, ids: int, batches: list[Any]) -> Callable[[], None]:
    is_elman = s.model == "elman"
    embedding = nn.Embedding.from_pretrained(torch.eye(ids)) if is_elman else nn.Embedding(ids, 64)
    cell = {"elman": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}[s.model]
    recurrent = cell(embedding.embedding_dim, s.units, bias=not is_elman)
    head = nn.Linear(s.units, ids, bias=not is_elman)
    weights = list(nn.ModuleList([embedding, recurrent, head]).parameters())
    optimizer = torch.optim.SGD(weights, 0.1)

    def run() -> None:
        state = None
        for inputs, targets in batches:
            outputs, state = recurrent(embedding(inputs.T), state)
            state = tuple(part.detach() for part in state) if s.model == "lstm" else state.detach()
            loss = functional.cross_entropy(head(outputs).flatten(0, 1), targets.T.flatten())
            optimizer.zero_grad()
            (loss * s.bptt).backward()
            nn.utils.clip_grad_norm_(weights, 5)
            optimizer.step()

    return run
