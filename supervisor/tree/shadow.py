"""The shadow store: a bare git repository that the worktrees share, each with refs of its own."""

import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.tree.disk import GONE, names_in, write_whole
from supervisor.tree.git import Git
from supervisor.tree.objects import RAW_PACK, Writer

_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


class Shadow:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.folder = os.path.join(places.store, "shadow")
        self.scratch = os.path.join(places.own, "scratch")
        self._objects = os.path.join(self.folder, "objects")
        self._refs = os.path.join(self.folder, "refs", places.name)
        self.git = Git(self.folder, {**_ISOLATED, "GIT_DIR": ".", "HOME": self.folder, "XDG_CONFIG_HOME": self.folder})

    def create(self) -> None:
        """Also clears what a killed engine of this tree left half written."""
        if not self.places.in_git:
            raise Refused(f"{self.places.root} is not in a git repository", "run `git init` to get checkpoints")
        os.stat(os.path.join(os.path.dirname(self.places.store), "HEAD"))  # never make a deleted repository again
        self.places.create()
        shutil.rmtree(self.scratch, ignore_errors=True)
        os.makedirs(self.scratch, exist_ok=True)
        if os.path.isdir(self.folder):
            return
        vars(self).pop("_format", None)
        draft = tempfile.mkdtemp(dir=self.scratch)
        algorithm = "sha256" if Git(self.places.root).text("rev-parse", "--show-object-format") == "sha256" else "sha1"
        flags = ["--object-format=sha256"] if algorithm == "sha256" else []
        Git(draft, _ISOLATED).run("init", "--quiet", "--bare", "--template=", *flags)
        umask = ~os.stat(os.path.join(draft, "objects")).st_mode & 0o077
        settings = json.dumps({"algorithm": algorithm, "umask": umask}).encode()
        write_whole(os.path.join(draft, "format.json"), settings, self.scratch, sync=True)
        try:
            os.rename(draft, self.folder)
        except OSError:
            if not os.path.isdir(self.folder):  # or else another worktree's engine got there first
                raise

    def exists(self) -> bool:
        return os.path.isdir(self.folder) and os.path.isdir(self.scratch)

    @cached_property
    def _format(self) -> tuple[str, int]:
        try:
            with open(os.path.join(self.folder, "format.json"), "rb") as file:
                settings = json.load(file)
            return settings["algorithm"], settings["umask"]
        except (OSError, ValueError, KeyError, TypeError):
            raise Refused(f"the store in {self.folder} is damaged", "move it away to start a new one") from None

    @property
    def umask(self) -> int:
        """As it was when the store was made. Only permissions that differ from it need recording."""
        return self._format[1]

    def writer(self) -> Writer:
        return Writer(self._objects, self._format[0], self.scratch)

    # A ref is a file that only this tree's engine writes, in one step, so it needs no lock that could go stale.
    def hold(self, ref: str, oid: str) -> None:
        write_whole(os.path.join(self._refs, ref), f"{oid}\n".encode(), self.scratch)

    def held(self, ref: str) -> str:
        try:
            with open(os.path.join(self._refs, ref), encoding="ascii", errors="replace") as file:
                return file.read().strip()
        except GONE:
            return ""

    def release_all(self, group: str) -> None:
        for name in names_in(os.path.join(self._refs, group)):
            self.release(f"{group}/{name}")

    def release(self, ref: str) -> None:
        with suppress(*GONE):
            os.unlink(os.path.join(self._refs, ref))

    @contextmanager
    def locked(self, name: str = "objects", how: int = fcntl.LOCK_SH) -> Iterator[int]:
        """Shared while objects are written that no ref holds yet. The system releases it if we are killed."""
        handle = os.open(os.path.join(self.folder, f"{name}.flock"), os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(handle, how)
            yield handle
        finally:
            os.close(handle)

    def collect(self) -> None:
        """Drops every object that no ref holds, and compresses the rest."""
        packs = os.path.join(self._objects, "pack")
        with self.locked("gc", fcntl.LOCK_EX) as turn:
            self._drop_empty_refs()
            # The slow part only adds a pack, so other engines go on working meanwhile.
            flags = ["--no-reuse-object"] if any(name.startswith(RAW_PACK) for name in names_in(packs)) else []
            name = self.git.run(
                "pack-objects", "--all", "-q", "--delta-base-offset", *flags, f"{packs}/pack", locks=[turn]
            )
            with self.locked("objects", fcntl.LOCK_EX) as lock:
                spare = f"--keep-pack=pack-{name.decode().strip()}.pack"
                self.git.run("repack", "-adqn", "--no-write-bitmap-index", spare, locks=[turn, lock])
                self.git.run("prune", "--expire=now", locks=[turn, lock])
                names = set(names_in(packs))
                for leftover in names:
                    if f"{os.path.splitext(leftover)[0]}.idx" not in names:
                        os.unlink(os.path.join(packs, leftover))

    def _drop_empty_refs(self) -> None:
        """A power cut can leave one, and git would stop at it."""
        for folder, _, names in os.walk(os.path.join(self.folder, "refs")):
            for path in (os.path.join(folder, name) for name in names):
                with suppress(*GONE):
                    if not os.path.getsize(path):
                        os.unlink(path)
