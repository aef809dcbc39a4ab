"""What keeps a check away from the real tree on this machine, and the words that start a command behind it."""

import os
import subprocess
import sys
from typing import Literal

import msgspec

from supervisor.bisect import confine
from supervisor.errors import Refused
from supervisor.text import one_line

# In a namespace the copy stands at the real tree's path. Behind a fence it has its own, and the real tree is denied.
Isolation = Literal["namespace", "fence"]
NOTHING = ["/bin/sh", "-c", ":"]


class Confinement(msgspec.Struct):
    root: str
    copy: str
    read_only: list[tuple[str, str]] = []  # a real path, and where a namespace shows it
    readable: list[str] = []  # behind a fence, the exceptions inside the real tree
    overlays: list[tuple[str, str, str]] = []  # a real folder, where its changes go, and its place in the copy


def find_isolation() -> Isolation:
    """By trying, since a kernel's version says little about what it allows."""
    kinds: tuple[Isolation, ...] = ("fence",) if _is_mac() else ("namespace", "fence")
    complaints = []
    for kind in kinds:
        if not (complaint := why_not(kind, os.devnull)):
            return kind
        complaints.append(complaint)
    needs = "sandbox-exec, outside any other sandbox" if _is_mac() else "user namespaces, or Landlock (Linux 5.13)"
    cause = f"nothing was run: this machine cannot keep a check away from your files ({'; '.join(complaints)})"
    raise Refused(cause, f"it needs {needs}")


def why_not(kind: Isolation, plan_file: str) -> str:
    """Empty if a command can be started like this."""
    try:
        words = confined(kind, plan_file, "/", NOTHING)
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return one_line(str(error))
    said = one_line((done.stdout + done.stderr).decode(errors="replace")).removeprefix(confine.COMPLAINT)
    return (said or f"exit status {done.returncode}") if done.returncode else ""


def confined(kind: Isolation, plan_file: str, folder: str, words: list[str]) -> list[str]:
    if not _is_mac():
        return [sys.executable, "-I", "-S", confine.__file__, kind, plan_file, folder, *words]
    profile = ["-p", "(version 1) (allow default)"] if plan_file == os.devnull else ["-f", plan_file]
    return ["sandbox-exec", *profile, "/bin/sh", "-c", 'cd "$0" && exec "$@"', folder, *words]


def write_plan(plan: Confinement, plan_file: str) -> None:
    import json  # unlike msgspec, it can spell a name that is not UTF-8

    with open(plan_file, "wb") as file:
        file.write(os.fsencode(sandbox_profile(plan) if _is_mac() else json.dumps(msgspec.structs.asdict(plan))))


def sandbox_profile(plan: Confinement) -> str:
    """For macOS. Of two rules that match, the later one holds."""

    def below(paths: list[str]) -> str:
        return " ".join('(subpath "{}")'.format(path.replace("\\", "\\\\").replace('"', '\\"')) for path in paths)

    rules = [
        "(version 1)",
        "(allow default)",
        f"(deny file-write* {below([plan.root, *(source for source, _ in plan.read_only)])})",
        f"(deny file-read-data {below([plan.root])})",
        *([f"(allow file-read-data {below(plan.readable)})"] if plan.readable else []),
        '(deny network-outbound (remote ip "*:*"))',
        '(allow network-outbound (remote ip "localhost:*"))',
    ]
    return "\n".join(rules)


def network_note(kind: Isolation) -> str:
    if kind == "namespace":
        return "The network is off."
    return "The network is off, but for localhost." if _is_mac() else "The network is on."


def _is_mac() -> bool:
    return sys.platform == "darwin"
