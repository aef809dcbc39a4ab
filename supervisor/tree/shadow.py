"""The shadow store: a bare git repository that the worktrees share, each with refs of its own."""

import fcntl
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property

from supervisor.errors import Busy, Refused
from supervisor.places import Places
from supervisor.progress import progress
from supervisor.tree.disk import GONE, flush_path, names_in, write_whole
from supervisor.tree.git import Git
from supervisor.tree.object_files import ObjectFiles
from supervisor.tree.objects import Hasher, Writer

_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
# Written by us and not by `git init`, whose defaults for the hash and the refs change with its version.
_CONFIGS = {
    "sha1": "[core]\n\trepositoryformatversion = 0\n\tbare = true\n",
    "sha256": "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\tobjectformat = sha256\n",
}
_HEAD = "ref: refs/heads/none\n"
LOCK_PATIENCE = 10.0  # seconds, for another worktree's engine, which may be frozen


class Shadow:
    """A `dry` one works out ids, and writes nothing."""

    def __init__(self, places: Places, *, dry: bool = False) -> None:
        self.places, self.dry = places, dry
        self.folder = os.path.join(places.store, "shadow")
        self.scratch = os.path.join(places.own, "scratch")
        self._refs = os.path.join(self.folder, "refs", places.name)
        self.environment = {**_ISOLATED, "GIT_DIR": ".", "HOME": self.folder, "XDG_CONFIG_HOME": self.folder}
        self.git = Git(self.folder, self.environment)

    def create(self) -> None:
        """Also clears what a killed engine of this tree left half written."""
        if not self.places.in_git:
            raise Refused(f"{self.places.root} is not in a git repository", "run `git init` to get checkpoints")
        os.stat(os.path.join(os.path.dirname(self.places.store), "HEAD"))  # never make a deleted repository again
        self.places.create()
        shutil.rmtree(self.scratch, ignore_errors=True)
        os.makedirs(self.scratch, exist_ok=True)
        for cached in ("_format", "objects"):
            vars(self).pop(cached, None)
        if os.path.isdir(self.folder):
            self._lay_out(self.folder, self._format[0])
            return
        draft = tempfile.mkdtemp(dir=self.scratch)
        algorithm = "sha256" if Git(self.places.root).text("rev-parse", "--show-object-format") == "sha256" else "sha1"
        self._lay_out(draft, algorithm)
        umask = ~os.stat(os.path.join(draft, "objects")).st_mode & 0o077
        settings = json.dumps({"algorithm": algorithm, "umask": umask}).encode()
        write_whole(os.path.join(draft, "format.json"), settings, self.scratch, sync=True)
        try:
            os.rename(draft, self.folder)
        except OSError:
            if not os.path.isdir(self.folder):  # or else another worktree's engine got there first
                raise

    def _lay_out(self, folder: str, algorithm: str) -> None:
        """Also mends a store that an earlier release had git make, in another format than we write."""
        shutil.rmtree(os.path.join(folder, "reftable"), ignore_errors=True)
        if os.path.isfile(placeholder := os.path.join(folder, "refs", "heads")):
            os.unlink(placeholder)
        for name in ("objects/pack", "refs"):
            os.makedirs(os.path.join(folder, name), exist_ok=True)
        for name, text in (("config", _CONFIGS[algorithm]), ("HEAD", _HEAD)):
            if _read(os.path.join(folder, name)) != text.strip():
                write_whole(os.path.join(folder, name), text.encode(), self.scratch)

    def exists(self) -> bool:
        return os.path.isdir(os.path.join(self.folder, "objects", "pack")) and os.path.isdir(self.scratch)

    @cached_property
    def _format(self) -> tuple[str, int]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            settings = json.loads(_read(os.path.join(self.folder, "format.json")))
            if settings["algorithm"] in _CONFIGS:
                return settings["algorithm"], int(settings["umask"])
        # The hash shows in git's own settings, and the umask in the folder that was made under it.
        try:
            umask = ~os.stat(os.path.join(self.folder, "objects")).st_mode & 0o077
        except OSError:
            umask = 0o022
        return "sha256" if "sha256" in _read(os.path.join(self.folder, "config")) else "sha1", umask

    @property
    def umask(self) -> int:
        """As it was when the store was made. Only permissions that differ from it need recording."""
        return self._format[1]

    @cached_property
    def objects(self) -> ObjectFiles:
        record = os.path.join(self.places.own, "verified.json")
        return ObjectFiles(os.path.join(self.folder, "objects"), self._format[0], record)

    def writer(self, *, urgent: bool = False) -> Writer:
        return (Hasher if self.dry else Writer)(self.objects, self.scratch, urgent=urgent)

    # A ref is a file that only this tree's engine writes, in one step, so it needs no lock that could go stale.

    def hold(self, ref: str, oid: str, *, sync: bool = False) -> None:
        """With `sync`, the ref and all that was written before it outlast a power cut."""
        if sync:
            self.objects.flush()
        path = os.path.join(self._refs, ref)
        if not self.dry:
            write_whole(path, f"{oid}\n".encode(), self.scratch, sync=sync)
        if sync:
            flush_path(os.path.dirname(path))

    def held(self, ref: str) -> str:
        return _read(os.path.join(self._refs, ref))

    def all_refs(self) -> dict[str, str]:
        """Of every worktree, by names such as `main/kept/…`. A power cut can leave an empty one."""
        top = os.path.join(self.folder, "refs")

        def fail(error: OSError) -> None:
            if not isinstance(error, GONE):
                raise error  # a ref that is not seen would lose its objects

        paths = (os.path.join(folder, name) for folder, _, names in os.walk(top, onerror=fail) for name in names)
        found = {os.path.relpath(path, top): _read(path) for path in paths}
        return {ref: oid for ref, oid in found.items() if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", oid)}

    def release_all(self, group: str) -> None:
        for name in names_in(os.path.join(self._refs, group)):
            self.release(f"{group}/{name}")

    def release(self, ref: str, tree: str = "") -> None:
        """`tree` names another worktree, which must be gone."""
        with suppress(*GONE):
            os.unlink(os.path.join(self.folder, "refs", tree or self.places.name, ref))

    @contextmanager
    def locked(self, name: str, how: int) -> Iterator[int]:
        """The system releases it if we are killed."""
        handle = os.open(os.path.join(self.folder, f"{name}.flock"), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _lock(handle, how)
            yield handle
        finally:
            os.close(handle)

    def sharing(self) -> AbstractContextManager[int]:
        """For while objects are written that no ref holds yet."""
        return self.locked("objects", fcntl.LOCK_SH)

    def alone(self) -> AbstractContextManager[int]:
        """For while objects are deleted."""
        return self.locked("objects", fcntl.LOCK_EX)


def _lock(handle: int, how: int) -> None:
    deadline = time.monotonic() + LOCK_PATIENCE
    while True:
        try:
            fcntl.flock(handle, how | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise Busy("the supervisor of another worktree is holding the store", "try again") from None
            progress()
            time.sleep(0.005)


def _read(path: str) -> str:
    try:
        with open(path, encoding="ascii", errors="replace") as file:
            return file.read().strip()
    except GONE:
        return ""
