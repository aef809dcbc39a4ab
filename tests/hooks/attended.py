"""The engine as the live view hosts it, in a process of its own that a test can kill: `python attended.py`."""

import sys

from supervisor.places import Places
from supervisor.service.host import Host

if __name__ == "__main__":
    host = Host(Places(), role="a test", attended=True)
    host.start()
    host.client.catch_up()
    print("ready", flush=True)
    sys.stdin.read()
    host.stop()
