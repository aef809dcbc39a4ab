"""How far the person has got with reviewing: the files as they last looked at them, and those marked as viewed."""

import os
import time

import msgspec

from supervisor.bounded import remember
from supervisor.tree.disk import refusing, write_whole
from supervisor.workspace.workspace import Workspace

_MOST_VIEWED = 2000
_KEPT_AS = "last looked"  # no checkpoint's id has a space


class _Marks(msgspec.Struct):
    snapshot: str = ""
    at: float = 0.0
    viewed: list[tuple[bytes, str]] = []  # a path need not be valid text


class ReviewMarks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._path = workspace, os.path.join(workspace.places.own, "reviewed.json")
        try:
            with open(self._path, "rb") as file:
                marks = msgspec.json.decode(file.read(), type=_Marks)
        except (OSError, msgspec.DecodeError):
            marks = _Marks()
        self.snapshot, self.at = marks.snapshot, marks.at
        self.viewed = {os.fsdecode(path): fingerprint for path, fingerprint in marks.viewed}

    def look_at(self, snapshot: str) -> None:
        """The store keeps it until the next look, through any `gc`."""
        self.snapshot, self.at = self._workspace.store.keep(_KEPT_AS, snapshot), time.time()
        self._save()

    def set_viewed(self, path: str, fingerprint: str) -> None:
        self.viewed.pop(path, None)
        if fingerprint:
            remember(self.viewed, path, fingerprint, _MOST_VIEWED)
        self._save()

    def _save(self) -> None:
        viewed = [(os.fsencode(path), fingerprint) for path, fingerprint in self.viewed.items()]
        with refusing("cannot save what you have viewed"):
            text = msgspec.json.encode(_Marks(self.snapshot, self.at, viewed))
            write_whole(self._path, text, self._workspace.places.own)
