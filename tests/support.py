"""What tests of several parts share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED_DATA = Path(os.environ.get("FORESHOCK_TEST_DATA", ROOT.parent / "shared" / "data"))
FORESHOCK = (sys.executable, "-m", "foreshock")


def foreshock(*arguments, cwd, status=0, **environment):
    """Run the command as a user would, and check how it ends."""
    done = subprocess.run(
        [*FORESHOCK, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def skip_optional(reason):
    """Skip for want of something optional, except where CI promises that everything is there."""
    if os.environ.get("FORESHOCK_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)
