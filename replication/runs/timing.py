"""How long one epoch of a run takes, from a few of its real steps."""

import time
from pathlib import Path

from data_prep.runtime import choose_device, load_tensorflow
from replication.runs.launch import check_memory
from replication.runs.task import Job, Machine, Task

_SECONDS, _FEWEST_STEPS, _WARM_UP = 2.0, 3, 2
_LONG_EPOCH = 60  # seconds; past it, validation is taken as its usual share and not timed
_VALIDATION_SHARE = 0.05


def seconds_an_epoch(settings: Task, out: Path, machine: Machine) -> float:
    """Training and validation. Nothing is stored."""
    check_memory(settings)
    load_tensorflow(machine.threads)
    import tensorflow as tf

    device = choose_device(machine.device)
    with tf.device(device.name):
        training = settings.training(Job(out, out, machine, device))
        for _ in zip(range(_WARM_UP), training.steps([]), strict=False):  # they compile
            pass
        began, steps = time.perf_counter(), 0
        for steps, _ in enumerate(training.steps([]), 1):
            if steps >= _FEWEST_STEPS and time.perf_counter() - began > _SECONDS:
                break
        seconds = (time.perf_counter() - began) / steps * training.steps_an_epoch
        if seconds > _LONG_EPOCH:
            return seconds * (1 + _VALIDATION_SHARE)
        training.validate()
        began = time.perf_counter()
        training.validate()
        return seconds + time.perf_counter() - began
