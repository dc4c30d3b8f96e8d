"""Loading TensorFlow quietly, with a set number of threads and GPU memory on demand."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


def load_tensorflow(threads: int, deterministic: bool = True) -> None:
    """Call it before anything imports TensorFlow. Later calls do nothing."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with _stderr_held_back():
        import tensorflow as tf

        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(threads)
        gpus = tf.config.list_physical_devices("GPU")
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
        if deterministic and not gpus:
            tf.config.experimental.enable_op_determinism()
        tf.zeros(1)  # starts the runtime, which has notices of its own


@contextmanager
def _stderr_held_back() -> Iterator[None]:
    """TensorFlow's first lines ignore its log level. They are shown only if loading fails."""
    sys.stderr.flush()
    screen = os.dup(2)
    with tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        except Exception:
            held.seek(0)
            os.write(screen, held.read())
            raise
        finally:
            os.dup2(screen, 2)
            os.close(screen)
