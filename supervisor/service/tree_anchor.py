"""Holds on to a tree's folder, so as to find it again when it is renamed."""

import fcntl
import os

from supervisor.errors import Refused, SupervisorError
from supervisor.places import Places, identity_of


class TreeAnchor:
    def __init__(self, places: Places) -> None:
        self._folder = os.open(places.root, os.O_RDONLY | os.O_DIRECTORY)

    def close(self) -> None:
        os.close(self._folder)

    def find(self, places: Places) -> Places:
        """The same places, unless the tree has moved. Raises Refused if it is gone."""
        if identity_of(places.root) == places.identity:
            return places
        try:
            moved = Places(self._path())
        except (OSError, SupervisorError):
            moved = None
        if moved is None or (moved.identity, moved.name) != (places.identity, places.name):
            raise Refused(f"{places.root} is gone", "start `supervisor` again where the project is now")
        return moved

    def _path(self) -> str:
        if get_path := getattr(fcntl, "F_GETPATH", 0):  # macOS
            return os.fsdecode(fcntl.fcntl(self._folder, get_path, bytes(1024)).partition(b"\0")[0])
        return os.readlink(f"/proc/self/fd/{self._folder}")
