"""The scratch copy: the files as they are now, with any of them swapped for another version."""

import os
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress

from supervisor.bisect.copying import SMALL, Copier, Relocation
from supervisor.bisect.isolation import Confinement, Isolation, why_not, write_plan
from supervisor.bisect.leftovers import remove
from supervisor.errors import Refused
from supervisor.paths import file_name
from supervisor.places import Places, git_folders
from supervisor.tree.files import usual_mode
from supervisor.tree.git import ObjectReader
from supervisor.tree.hunks import Content
from supervisor.tree.manifest import Manifests
from supervisor.tree.shadow import Shadow

Swaps = Mapping[str, Content | None]  # None for a file that is not there
ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT")
_SECOND = 10**9


class Scratch:
    """`tick` is called often while it works, and raises to stop it."""

    def __init__(self, places: Places, folder: str, isolation: Isolation, tick: Callable[[], None]) -> None:
        self.root, self.folder, self.isolation, self._tick = places.root, folder, isolation, tick
        self._shadow = Shadow(places)
        self._copy = os.path.join(folder, "copy", os.path.basename(self.root))
        self.seen_at = self.root if isolation == "namespace" else self._copy  # where a check finds the files
        self.relocation = Relocation(self.root, self.seen_at)
        self.plan_file = os.path.join(folder, "plan")
        self._copier = Copier(folder, self.relocation, tick)
        self._saved: dict[str, tuple[int, str]] = {}  # each file's mode and object in the store
        self._held: dict[str, Content] = {}
        self._swaps: Swaps = {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._overlaid: list[str] = []
        self._written_at: dict[str, int] = {}

    def fill(self, snapshot: str, changing: Collection[str]) -> None:
        """The files in `changing` are held in memory, so that the store's gc cannot take them from the search."""
        os.makedirs(self._copy)
        manifest = Manifests(self._shadow).load(snapshot)
        with self._shadow.git.reader() as reader:
            for path, mode, oid in _files(reader, manifest.files):
                self._tick()
                self._saved[path] = manifest.modes.get(path) or usual_mode(mode, self._shadow.umask), oid
                content = Content(self._saved[path][0], reader.read(oid))
                self._copier.take_room(len(content.data))
                self._write(path, content)
                if path in changing:
                    self._held[path] = content
        for path in manifest.notes.folders:
            self._make_folders(f"{path.rstrip('/')}/.")
        unsaved = sorted({*manifest.notes.ignored, *manifest.notes.skipped})
        # Python would trust this bytecode if a file's size and time happened to match.
        self._surround([path for path in unsaved if file_name(path) != "__pycache__" and not path.endswith(".pyc")])

    def show(self, swaps: Swaps) -> None:
        """Also puts back what the last run did to the saved files."""
        stale = {path for path in (*self._swaps, *swaps) if self._swaps.get(path, ()) != swaps.get(path, ())}
        stale |= {path for path, stamp in self._stamps.items() if self._stamp(path) != stamp}
        wanted = {path: swaps[path] if path in swaps else self.now(path) for path in stale}
        for path, content in sorted(wanted.items(), key=lambda item: item[1] is not None):
            if content:
                self._write(path, content)
            else:
                self._delete(path)
        for path in self._overlaid:
            self._make_folders(f"{path}/.")
        self._swaps = swaps

    def now(self, path: str) -> Content | None:
        if path in self._held or path not in self._saved:
            return self._held.get(path)
        with self._shadow.git.reader() as reader:
            return Content(self._saved[path][0], reader.read(self._saved[path][1]))

    def _surround(self, unsaved: list[str]) -> None:
        """Ignored folders are overlaid where the machine can, and copied where it cannot."""
        git = git_folders(self.root)
        plan = Confinement(self.root, self._copy, [(path, path) for path in self._guarded(unsaved, git)])
        objects = real_objects = os.path.realpath(os.path.join(git[1], "objects"))
        if self.isolation == "namespace":
            os.mkdir(objects := os.path.join(self.folder, "objects"))
            plan.read_only.insert(0, (real_objects, objects))
        plan.readable.append(real_objects)
        self._copier.copy_git(self.root, self._copy, self.seen_at, objects)
        for path in unsaved:
            real, copied = f"{self.root}/{path}", f"{self._copy}/{path}"
            self._make_folders(path)
            if self.isolation == "namespace" and _is_folder(real) and not os.path.lexists(copied):
                layer = os.path.join(self.folder, "layers", str(len(plan.overlays)))
                for made in (copied, f"{layer}/upper", f"{layer}/work"):
                    os.makedirs(made)
                plan.overlays.append((real, layer, copied))
                self._overlaid.append(path)
            else:
                self._copier.copy(real, copied)
        if plan.overlays and self._fails(plan):
            for real, _, copied in plan.overlays:
                os.rmdir(copied)
                self._copier.copy(real, copied)
            plan.overlays = []
        if complaint := self._fails(plan):
            raise Refused(f"nothing was run: the check cannot be kept away from your files ({complaint})")

    def _guarded(self, unsaved: list[str], git: tuple[str, str]) -> list[str]:
        """What is the tree's, and lies outside it: its git folders, its environment, and what it links to."""
        links = [path for path, (mode, _) in self._saved.items() if stat.S_ISLNK(mode)] + unsaved
        paths = [f"{self.root}/{path}" for path in links if os.path.islink(f"{self.root}/{path}")]
        paths += [value for name in ENVIRONMENTS if os.path.isabs(value := os.environ.get(name, ""))]
        found = {path for path in map(os.path.realpath, paths) if os.path.isdir(path) or os.path.isfile(path)}
        found = {path for path in found if not _is_within(self.folder, path)}
        return sorted(path for path in found | set(git) if not _is_within(path, self.root))

    def _fails(self, plan: Confinement) -> str:
        write_plan(plan, self.plan_file)
        return why_not(self.isolation, self.plan_file)

    def _write(self, path: str, content: Content) -> None:
        self._make_folders(path)
        remove(full := f"{self._copy}/{path}")
        data = self.relocation.in_file(content.data) if len(content.data) <= SMALL else content.data
        if stat.S_ISLNK(content.mode):
            os.symlink(data, os.fsencode(full))
        else:
            stamp = self._new_time(path)
            with open(full, "xb") as file:
                file.write(data)
            os.chmod(full, stat.S_IMODE(content.mode) & 0o777)
            os.utime(full, ns=(stamp, stamp))
        self._stamps[path] = self._stamp(path)

    def _new_time(self, path: str) -> int:
        """Caches miss a second edit within one second. Python's accept a time in the future; build tools do not."""
        earliest = (self._written_at.get(path, 0) // _SECOND + 1) * _SECOND
        if not path.endswith(".py"):
            time.sleep(min(max(earliest - time.time_ns(), 0) / _SECOND, 1))
        self._written_at[path] = max(time.time_ns(), earliest)
        return self._written_at[path]

    def _delete(self, path: str) -> None:
        """With the folders that it leaves empty, which Python would take for packages."""
        if self._stamps.pop(path, None) is None:
            return
        self._make_folders(path)
        remove(f"{self._copy}/{path}")
        while (path := os.path.dirname(path)) and set(os.listdir(f"{self._copy}/{path}")) <= {"__pycache__"}:
            remove(f"{self._copy}/{path}")

    def _make_folders(self, path: str) -> None:
        """Real ones: this process is behind no fence, so it must never write through a link."""
        folder = self._copy
        for name in path.split("/")[:-1]:
            if not _is_folder(folder := f"{folder}/{name}"):
                remove(folder)
                os.mkdir(folder)

    def _stamp(self, path: str) -> tuple[int, ...]:
        with suppress(OSError):
            info = os.lstat(f"{self._copy}/{path}")
            return info.st_mode, info.st_size, info.st_mtime_ns
        return ()


def _files(reader: ObjectReader, tree: str, prefix: str = "") -> Iterator[tuple[str, int, str]]:
    for name, (mode, oid) in reader.tree(tree).items():
        if stat.S_ISDIR(mode):
            yield from _files(reader, oid, f"{prefix}{name}/")
        else:
            yield prefix + name, mode, oid


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
