"""The files under `.kiro/refactor/`. They are copies of what the journal holds, and no symlink in there is followed."""

import contextlib
import json
import os
import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from supervisor.errors import Refused
from supervisor.outgoing import shareable, shareable_json
from supervisor.places import Places
from supervisor.text import one_line

LOGS = {"decisions": "decisions.log", "patterns": ".error-patterns.log"}
GITIGNORE = "*\n!config.json\n"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def log_line(file: str, text: str, at: float) -> str:
    if file == "decisions":
        return f"[ROLLBACK-GUARD] {iso(at)} - {one_line(shareable(text), 1000)}"
    signature, _, count = text.rpartition("|")
    return f"{iso(at)}|{one_line(shareable(signature), 1000)}|{count}"


def folder_name(text: str) -> str:
    """A session's id comes from a log, so it must not be able to name another folder."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:80]


class KiroFiles:
    def __init__(self, places: Places) -> None:
        self._places, self._root = places, places.root

    def path(self, name: str) -> str:
        return os.path.join(self._root, ".kiro", "refactor", name)

    def exists(self, name: str) -> bool:
        return os.path.lexists(self.path(name))

    def write(self, name: str, text: str) -> None:
        self._write(name, shareable(text))

    def write_json(self, name: str, value: object) -> None:
        self._write(name, json.dumps(shareable_json(value), indent=2) + "\n")

    def _write(self, name: str, text: str) -> None:
        with self._parent(name) as (folder, base):
            temporary = f".{base}.new"
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary, dir_fd=folder)
            with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb") as file:
                file.write(text.encode(errors="replace"))
            os.replace(temporary, base, src_dir_fd=folder, dst_dir_fd=folder)

    def remove(self, name: str) -> None:
        if self.exists(name):
            with self._parent(name) as (folder, base):
                os.unlink(base, dir_fd=folder)

    def append(self, name: str, lines: Sequence[str], *, only_missing: bool = False) -> None:
        """With `only_missing`, lines that the file already has are not written twice."""
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        with self._parent(name) as (folder, base), open(os.open(base, flags, 0o644, dir_fd=folder), "r+b", 0) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise OSError(0, "it is not a regular file")
            present = file.read().decode(errors="replace") if only_missing else ""
            have, missing = Counter(present.split("\n")), []
            for line in lines:
                have[line] -= 1
                if have[line] < 0:
                    missing.append(line + "\n")
            if missing:
                ends_whole = present[-1:] in ("", "\n")
                file.write("".join(missing if ends_whole else ["\n", *missing]).encode(errors="replace"))

    @contextlib.contextmanager
    def _parent(self, name: str) -> Iterator[tuple[int, str]]:
        parts = [".kiro", "refactor", *name.split("/")]
        try:
            with contextlib.ExitStack() as opened:
                folder = self._places.open_root()
                opened.callback(os.close, folder)
                for parent in parts[:-1]:
                    with contextlib.suppress(FileExistsError):
                        os.mkdir(parent, dir_fd=folder)
                    folder = os.open(parent, _FOLDER, dir_fd=folder)
                    opened.callback(os.close, folder)
                yield folder, parts[-1]
        except OSError as error:
            linked = any(os.path.islink(os.path.join(self._root, *parts[: n + 1])) for n in range(len(parts)))
            cause = "a symlink is in the way, and none is followed" if linked else error.strerror
            raise Refused(f"cannot write .kiro/refactor/{name}: {cause}", "the journal keeps it meanwhile") from None
