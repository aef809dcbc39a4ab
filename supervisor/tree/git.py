"""Runs git, with nothing of the user's that could redirect it, write, run a program or reach the network."""

import os
import shlex
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from supervisor.errors import Refused
from supervisor.progress import progress
from supervisor.text import one_line

# These say where git and the user's own settings are, not which repository to use.
_INHERITED = {"GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_SETTINGS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=false")
_SLOWEST = 10.0  # seconds that git may take before it counts as hung
# To import GitPython takes a third of all the time that `status` may, so what it needs of git goes without.
_ON_EVERY_LOOK = ("cat-file", "check-attr", "check-ignore", "config", "log", "ls-files", "ls-tree", "rev-parse")
Started = tuple["subprocess.Popen[bytes]", object]  # with what must be kept for as long as it runs
_TREE = 0o40000
OLDEST = (2, 25)
SUBMODULE = 0o160000


class GitFailed(Refused):
    """Git ran and reported an error."""


class Git:
    def __init__(self, folder: str, environment: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        # The ceiling keeps git from falling back on a repository further up.
        self._environment = {**_ENVIRONMENT, "GIT_CEILING_DIRECTORIES": os.path.dirname(folder), **(environment or {})}

    @contextmanager
    def start(self, *words: str, locks: Sequence[int] = ()) -> Iterator["subprocess.Popen[bytes]"]:
        """Git inherits the descriptors in `locks`, so that they stay held if it outlives us."""
        command = ["git", "-C", self.folder, *_SETTINGS, *_trusted_folders(), *words]
        leaked = [n for n in os.environ if n.startswith("GIT_") and n not in _INHERITED and n not in self._environment]
        start = self._start_plainly if words and words[0] in _ON_EVERY_LOOK else self._start_with_gitpython
        process, _owner = start(command, leaked, locks)
        progress(_SLOWEST)
        assert process and process.stdin and process.stdout and process.stderr
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            for pipe in (process.stdin, process.stdout, process.stderr):
                with suppress(OSError):
                    pipe.close()
            process.wait()
            progress()

    def _start_plainly(self, command: list[str], leaked: list[str], locks: Sequence[int]) -> Started:
        kept = {name: value for name, value in os.environ.items() if name not in leaked}
        pipe, environment = subprocess.PIPE, {**kept, "LANGUAGE": "C", "LC_ALL": "C", **self._environment}
        try:
            return subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, cwd="/", env=environment, pass_fds=locks
            ), None
        except FileNotFoundError:
            raise Refused("git was not found", "install it, or add it to PATH") from None
        except OSError as error:
            raise Refused(f"cannot start git: {error.strerror}", "check that it is on PATH") from None

    def _start_with_gitpython(self, command: list[str], leaked: list[str], locks: Sequence[int]) -> Started:
        try:
            import git
        except ImportError:
            raise Refused("git was not found", "install it, or add it to PATH") from None

        # GitPython can add variables but not remove them.
        if leaked:
            command = ["env", *(word for name in leaked for word in ("-u", name)), *command]
        try:
            running = git.Git("/").execute(
                command, as_process=True, istream=subprocess.PIPE, env=self._environment, pass_fds=locks
            )
        except git.GitCommandNotFound as error:
            raise Refused(f"cannot start git: {one_line(str(error))}", "check that it is on PATH") from None
        assert running.proc
        return running.proc, running

    def run(
        self,
        *words: str,
        feed: bytes = b"",
        ok: Sequence[int] = (0,),
        locks: Sequence[int] = (),
        slowest: float = _SLOWEST,
    ) -> bytes:
        with self.start(*words, locks=locks) as process:
            return _output(process, feed, ok, slowest)

    @contextmanager
    def meanwhile(self, *words: str) -> Iterator[Callable[[], bytes]]:
        """Runs beside the body, which is given a function that waits for the output."""
        with self.start(*words) as process:
            yield lambda: _output(process, b"", (0,), _SLOWEST)

    def text(self, *words: str, ok: Sequence[int] = (0,)) -> str:
        return os.fsdecode(self.run(*words, ok=ok)).removesuffix("\n")

    def fields(self, *words: str, paths: Iterable[str] = (), ok: Sequence[int] = (0,)) -> list[str]:
        """For commands that take and give NUL-separated names."""
        feed = os.fsencode("".join(f"{path}\0" for path in paths))
        return os.fsdecode(self.run(*words, feed=feed, ok=ok)).split("\0")[:-1]

    def ignored(self, paths: Sequence[str]) -> set[str]:
        """Those of `paths` that an ignore rule matches. The `./` keeps a leading colon from being magic."""
        found = self.fields("check-ignore", "--no-index", "-z", "--stdin", paths=(f"./{p}" for p in paths), ok=(0, 1))
        return {path[2:] for path in found}

    def sizes(self, oids: Iterable[str], *, on_disk: bool = False) -> dict[str, int]:
        """Of those that are there."""
        feed = "".join(f"{oid}\n" for oid in oids).encode()
        form = f"--batch-check=%(objectname) %(objectsize{':disk' if on_disk else ''})"
        rows = self.run("cat-file", "--buffer", form, feed=feed).decode().splitlines() if feed else []
        return {oid: int(size) for oid, _, size in (row.rpartition(" ") for row in rows) if size.isdigit()}

    def absent(self, oids: Collection[str]) -> set[str]:
        return set(oids) - self.sizes(oids).keys()

    @contextmanager
    def reader(self) -> Iterator["ObjectReader"]:
        with self.start("cat-file", "--batch") as process:
            assert process.stdin and process.stdout and process.stderr
            yield ObjectReader(process.stdin, process.stdout, process.stderr)


class ObjectReader:
    """Reads any number of objects through one git process."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], errors: IO[bytes]) -> None:
        self._requests, self._replies, self._errors = requests, replies, errors
        self._trees: dict[str, dict[str, tuple[int, str]]] = {}

    def read(self, name: str, limit: int | None = None) -> bytes:
        """An object's bytes, or the first `limit` of them."""
        return self._object(name, limit)[2]

    def typed(self, name: str) -> tuple[str, bytes]:
        """An object's kind and its bytes."""
        return self._object(name)[1:]

    def tree(self, name: str) -> dict[str, tuple[int, str]]:
        """Each name in a tree, with its mode and object."""
        if name not in self._trees:
            oid, _, data = self._object(name)
            entries, start = {}, 0
            while start < len(data):
                end = data.index(b"\0", start)
                mode, _, entry = data[start:end].partition(b" ")
                start = end + 1 + len(oid) // 2
                entries[os.fsdecode(entry)] = (int(mode, 8), data[end + 1 : start].hex())
            self._trees[name] = entries
        return self._trees[name]

    def find(self, tree: str, path: str) -> tuple[int, str]:
        """The mode and object at a path; mode 0 if there is none. Walking the trees lets a name hold a newline."""
        mode, oid = _TREE, tree
        for part in path.split("/"):
            mode, oid = self.tree(oid).get(part, (0, "")) if mode == _TREE else (0, "")
        return mode, oid

    def files(self, tree: str, paths: Iterable[str], limit: int | None = None) -> dict[str, bytes]:
        found = {path: self.find(tree, path) for path in paths}
        return {path: self.read(oid, limit) for path, (mode, oid) in found.items() if mode not in (0, _TREE, SUBMODULE)}

    def _object(self, name: str, limit: int | None = None) -> tuple[str, str, bytes]:
        with suppress(BrokenPipeError):
            self._requests.write(f"{name}\n".encode())
            self._requests.flush()
        progress(_SLOWEST)
        header = self._replies.readline().split()
        if not header:
            raise _failure(self._errors.read())
        if len(header) != 3:
            raise GitFailed(f"git has no object {name}")
        size = int(header[2])
        wanted = size if limit is None else min(size, limit)
        data = self._replies.read(wanted)
        if len(data) < wanted:
            raise _failure(self._errors.read())
        for left in range(size - wanted + 1, 0, -(2**20)):
            self._replies.read(min(left, 2**20))
        return header[0].decode(), header[1].decode(), data


def _output(process: "subprocess.Popen[bytes]", feed: bytes, ok: Sequence[int], slowest: float) -> bytes:
    progress(slowest)
    output, errors = process.communicate(feed)
    if process.returncode not in ok:
        raise _failure(errors)
    return output


def _trusted_folders() -> list[str]:
    """Of the settings that the environment gives, the only ones that we pass on: those that let git work at all."""
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    numbers = range(min(int(count), 1000) if count.isascii() and count.isdigit() else 0)
    given = [f"{os.environ.get(f'GIT_CONFIG_KEY_{n}')}={os.environ.get(f'GIT_CONFIG_VALUE_{n}', '')}" for n in numbers]
    with suppress(ValueError):
        given += shlex.split(os.environ.get("GIT_CONFIG_PARAMETERS", ""))  # from `git -c`, around a hook
    return [word for setting in given if setting.lower().startswith("safe.directory=") for word in ("-c", setting)]


def _failure(errors: bytes) -> GitFailed:
    return GitFailed(f"git failed: {one_line(errors.decode(errors='replace')) or 'it was stopped'}")
