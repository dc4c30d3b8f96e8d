"""A run's TensorBoard events."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

import tensorflow as tf
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.custom_scalar import summary as custom_scalars
from tensorboard.plugins.hparams import api as hparams

from replication.runs import KINDS
from replication.settings import Settings

_FINAL_SCORES = ("test/accuracy", "test/perplexity", "test/last_bracket_accuracy")
_CHARTS = {
    "Dyck perplexity and its baseline": r"validation/.*perplexity",
    "Accuracy by attractors": r"validation_accuracy/.*",
}


class Board:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.writer = tf.summary.create_file_writer(str(folder / "tensorboard"), flush_millis=5000)
        # HParams takes its columns from whichever run it reads first, so each run lists them all.
        kinds = [*KINDS.values(), type(settings)]
        names = dict.fromkeys(spec.name for kind in kinds for spec in fields(kind))
        charts = [
            layout_pb2.Chart(title=title, multiline=layout_pb2.MultilineChartContent(tag=[tags]))
            for title, tags in _CHARTS.items()
        ]
        layout = layout_pb2.Layout(category=[layout_pb2.Category(title="Validation", chart=charts)])
        with self.writer.as_default():
            hparams.hparams_config(
                [hparams.HParam(name) for name in ("kind", *names)],
                [hparams.Metric(tag) for tag in _FINAL_SCORES],
            )
            hparams.hparams({"kind": settings.kind} | settings.as_json(), trial_id=settings.name)
            tf.summary.experimental.write_raw_pb(custom_scalars.pb(layout).SerializeToString(), 0)

    def write(self, scalars: Mapping[str, float], step: int) -> None:
        with self.writer.as_default(step):
            for tag, value in scalars.items():
                tf.summary.scalar(tag, value)
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()
