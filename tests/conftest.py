import os
from pathlib import Path

import pytest
from hypothesis import settings

from models.runtime import load_tensorflow

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
load_tensorflow(threads=1)

SHARED_VARIABLE = "SYNTAX_REPLICATION_SHARED"


@pytest.fixture(scope="session")
def shared():
    if not os.environ.get(SHARED_VARIABLE):
        pytest.skip(f"set {SHARED_VARIABLE} to the folder of real corpora and reference traces")
    return Path(os.environ[SHARED_VARIABLE]).resolve()
