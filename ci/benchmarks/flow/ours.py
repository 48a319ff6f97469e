"""A flow file in the real runner. Run, it prints the CPU seconds taken and the peak memory."""

import json
import re
import sys
import time
from pathlib import Path

from foreshock.flow import check
from foreshock.flow.editing.forms import read_flow
from foreshock.flow.runner import Runner


def _peak_mb() -> float:
    """Not getrusage, whose peak includes that of the process which started this one."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


if __name__ == "__main__":
    file = Path(sys.argv[1])
    check(read_flow(file), file=file)  # Imports the blocks. No peer is charged for imports either.
    began = time.process_time()
    with Runner(file) as runner:
        runner.run()
    print(json.dumps([time.process_time() - began, _peak_mb()]))
