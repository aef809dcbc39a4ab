import contextlib
import subprocess
import sys
from pathlib import Path


@contextlib.contextmanager
def attended(root):
    script = Path(__file__).with_name("attended.py")
    with subprocess.Popen(
        [sys.executable, "-P", script], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as host:
        try:
            assert host.stdout.readline() == b"ready\n"
            yield host
        finally:
            host.kill()
