"""Raises a cap on a command's memory until it works. It must fail cleanly before that.

Usage: squeeze.py OUTPUT COMMAND...    OUTPUT is put back as it was.
"""

import resource
import subprocess
import sys
from pathlib import Path

output, command = Path(sys.argv[1]), sys.argv[2:]
earlier = output.read_bytes()
failures = 0
for megabytes in range(8, 256, 3):

    def cap(size=megabytes << 20):
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))

    # Under a cap that the loader cannot work in, nothing of ours runs.
    probe = [command[0], "--version"]
    if not failures and subprocess.run(probe, preexec_fn=cap, capture_output=True).returncode:
        continue
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    if done.returncode == 0:
        break
    assert (done.returncode, "error: " in done.stderr) == (3, True), (megabytes, done)
    assert output.read_bytes() == earlier
    failures += 1
assert done.returncode == 0 and failures > 0
output.write_bytes(earlier)
