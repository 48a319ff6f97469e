import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import SHARED_DATA, skip_optional

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell has background jobs ignore Ctrl-C, and the programs that we interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _sanitize_only_this_process():
    """Compilers and brokers don't need the sanitizer's runtime; pytest's workers do."""
    os.environ.pop("LD_PRELOAD", None)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        skip_optional(f"no recorded data at {SHARED_DATA}; set FORESHOCK_TEST_DATA")
    return SHARED_DATA
