"""The private parts of Keras, Numba and PyTorch that we use, which may change under us."""

import random
import re

import numpy as np
import pytest
from keras.src.random import seed_generator
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

from models.fast import matmul, simd
from models.networks.agreement import language_model
from tests.support.helpers import ROOT, run


def test_private_parts_are_used_in_one_file_each():
    sources = [
        path
        for top in ("data_prep", "models", "replication")
        for path in (ROOT / top).rglob("*.py")
    ]
    for pattern, home in [
        (r"keras\.src|get_dropout_mask", "keras_internals.py"),
        (r"numba\.(core|config)|llvmlite|_nrt", "simd.py"),
        (r"torch\.ops", "faster_layers.py"),
    ]:
        assert [p.name for p in sources if re.search(pattern, p.read_text("utf-8"))] == [home]


def test_keras_still_seeds_layers_from_python_random():
    assert seed_generator.python_random is random, "mend `seeded` in models/keras_internals.py"


@pytest.mark.parametrize("cell", ["lstm", "gru"])
@pytest.mark.parametrize("original", [False, True])
def test_original_cells_share_one_dropout_mask_across_gates(cell, original):
    layer = language_model(9, 40, 1, 0.5, 40, original, cell).get_layer(f"{cell}_1")
    for draw in (layer.cell.get_dropout_mask, layer.cell.get_recurrent_dropout_mask):
        masks = np.array(draw(np.ones((5, 40), "float32")))
        assert (masks == masks[0]).all() == original, "mend models/keras_internals.py"


def test_numba_still_has_what_the_kernels_use():
    hint = "mend models/fast/simd.py"
    assert callable(cgutils.get_or_insert_function) and callable(cgutils.alloca_once), hint
    assert isinstance(get_host_cpu_features(), str), hint
    assert matmul.matmul.stats.cache_path.startswith(simd.numba.config.CACHE_DIR), hint


@pytest.mark.parametrize(
    ("machine", "features", "shape"),
    [("arm64", "", (4, 32)), ("aarch64", "+neon", (4, 32)), ("x86_64", "+avx", (8, 16))],
)
def test_apple_silicon_has_neon_though_it_lists_no_features(machine, features, shape):
    assert simd.vector_shape(machine, features.split(",")) == shape


@pytest.mark.slow
def test_the_kernels_compile_to_neon_for_apple_silicon():
    finished = run("tests.support.arm_assembly")
    *kernels, _ = finished.stdout.split("END OF KERNEL")
    assert (finished.returncode, len(kernels)) == (0, 2), finished.stderr
    assert all("fmla.4s" in assembly for assembly in kernels)
