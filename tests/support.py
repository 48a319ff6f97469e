"""What tests of several parts share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED_DATA = Path(os.environ.get("FORESHOCK_TEST_DATA", ROOT.parent / "shared" / "data"))


def skip_optional(reason):
    """Skip for want of something optional, except where CI promises that everything is there."""
    if os.environ.get("FORESHOCK_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)
