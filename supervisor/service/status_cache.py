"""The status as an engine left it. It holds while nothing that it came from has changed, and spares a start."""

import contextlib
import json
import os
import time
from collections.abc import Iterable
from typing import Any

from supervisor.places import Places

# A session can begin where no stamp shows it, so the copy also runs out.
GOOD_FOR = 30.0


def stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for path in paths:
        try:
            info = os.stat(path)
            found[path] = [info.st_mtime_ns, info.st_size]
        except OSError:
            found[path] = []
    return found


def save(places: Places, status: dict[str, Any], sources: dict[str, list[int]]) -> None:
    with contextlib.suppress(OSError), open(_path(places), "w") as file:
        json.dump({"tree": places.identity, "at": time.time(), "sources": sources, "status": status}, file)


def forget(places: Places) -> None:
    with contextlib.suppress(OSError):
        os.unlink(_path(places))


def load(places: Places) -> dict[str, Any] | None:
    try:
        with open(_path(places)) as file:
            saved = json.load(file)
        fresh = 0 <= time.time() - saved["at"] < GOOD_FOR and stamps(saved["sources"]) == saved["sources"]
        return dict(saved["status"]) if fresh and saved["tree"] == places.identity else None
    except (OSError, ValueError, KeyError):
        return None


def _path(places: Places) -> str:
    return os.path.join(places.own, "status.json")
