"""Says which files change, from a thread of its own. What it reports are hints: a full snapshot is the truth."""

import os
import platform
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.text import one_line
from supervisor.tree.disk import OURS, names_in
from supervisor.tree.survey import Survey, stamp_at

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

CONFIG = f"{OURS}/config.json"
_DEBOUNCE_MS, _STEP_MS = 50, 10
_QUIET_MS = 1000  # between looks at what no event announces: rules under .git, folders that were missing
_FLOOD = 1000  # events in one batch, past which the kernel may have dropped some
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 60


class Watcher:
    """`on_change` gets paths relative to the root, or an empty set when events may have been lost."""

    def __init__(self, places: Places, on_change: Callable[[set[str]], None], on_notice: Callable[[str], None]) -> None:
        self._places, self._on_change, self._on_notice = places, on_change, on_notice
        self._survey = Survey(places.root)
        self._others: frozenset[str] = frozenset()
        self._on_touch: Callable[[], None] = lambda: None
        self._stopping, self._wake = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._said: set[str] = set()

    def start(self) -> None:
        """Returns at once. An empty set follows as soon as the watch is in place."""
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join()

    def also(self, folders: Collection[Path], on_touch: Callable[[], None]) -> None:
        """Sets the further folders to watch, flat. They need not exist yet."""
        others = frozenset(os.path.realpath(folder) for folder in folders)
        self._on_touch = on_touch
        if others != self._others:
            self._others = others
            self._wake.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen()
            except Exception as error:  # whatever ends the watch, changes must go on being seen
                self._say(f"Cannot watch for changes ({_cause(error)}), so files are polled instead.")
                self._poll()

    def _listen(self) -> None:
        if "microsoft" in platform.release().lower() and self._places.root.startswith("/mnt/"):
            raise OSError("Windows drives send no events to WSL")
        self._refresh()
        armed: dict[str, int] = {}
        notify = None
        try:
            while not self._stopping.is_set():
                self._wake.clear()
                if (folders := self._folders()) != armed or not notify:
                    # The new watch is in place before the old one is drained, so nothing falls between them.
                    old, notify = notify, _arm(folders)
                    self._caught_up(old, {path for path in folders if folders[path] != armed.get(path)})
                    armed = folders
                    continue
                if self._stopping.is_set():
                    return
                events = notify.watch(_DEBOUNCE_MS, _STEP_MS, _QUIET_MS, self._wake)
                self._report(set() if isinstance(events, str) else {path for _, path in events})
        finally:
            if notify:
                notify.close()

    def _caught_up(self, old: "RustNotify | None", new_folders: set[str]) -> None:
        """Reports what was written before its folder was watched."""
        if old is None:
            self._refresh()
            self._changed(set())
            self._call(self._on_touch)
            return
        with old:
            events = old.watch(1, 1, 1, None)
        paths = {f"{folder}/{name}" for folder in new_folders for name in _names(folder)}
        self._report(paths if isinstance(events, str) else paths | {path for _, path in events}, look=True)

    def _report(self, paths: set[str], *, look: bool = False) -> None:
        if any(path in self._others or os.path.dirname(path) in self._others for path in paths):
            self._call(self._on_touch)
        root = f"{self._places.root}/"
        inside = {path.removeprefix(root) for path in paths if path.startswith(root)}
        if paths and not inside and not look:
            return
        before = self._survey.folders
        self._refresh()
        changed = {path for path in inside if path == CONFIG or self._survey.lists(path, before)}
        changed |= self._survey.files_unlike(before)
        if changed:
            self._changed(changed)
        if len(inside) > _FLOOD:
            self._changed(set())

    def _folders(self) -> dict[str, int]:
        """Each with its inode, since a folder that is made again under the same name needs a new watch."""
        root = self._places.root
        found = {f"{root}/{p}"[:-1]: it.identity for p, it in self._survey.folders.items() if not it.error}
        for path in (*self._others, *([self._places.kiro] if self._places.in_git else [])):
            with suppress(OSError):
                if path not in found and os.path.realpath(path) == path:
                    found[path] = os.stat(path).st_ino
        return found

    def _poll(self) -> None:
        """Until it is time to try the watch again. The polling in watchfiles misses a second write in one second."""
        files: dict[str, int] | None = None
        others: dict[str, int] | None = None
        until, next_scan = time.monotonic() + _RETRY_SECONDS, 0.0
        while time.monotonic() < until:
            found = {f"{d}/{name}": stamp_at(f"{d}/{name}") for d in self._others for name in _names(d)}
            if found != others:
                others = found
                self._call(self._on_touch)
            if self._places.in_git and time.monotonic() >= next_scan:
                began = time.thread_time()
                self._refresh()
                paths = [p + name for p, listing in self._survey.folders.items() for name in listing.files]
                found = {path: stamp_at(f"{self._places.root}/{path}") for path in (*paths, CONFIG)}
                next_scan = time.monotonic() + 20 * (time.thread_time() - began)  # a twentieth of a core
                if found != files:
                    self._changed(set() if files is None else {path for path, _ in found.items() ^ files.items()})
                    files = found
            if self._stopping.wait(_POLL_SECONDS):
                return

    def _refresh(self) -> None:
        if self._places.in_git:
            try:
                self._survey.refresh()
            except (Refused, OSError) as error:
                self._say(f"Cannot list the files to watch: {_cause(error)}")

    def _changed(self, paths: set[str]) -> None:
        if self._places.in_git:
            self._call(lambda: self._on_change(paths))

    def _call(self, callback: Callable[[], None]) -> None:
        try:
            if not self._stopping.is_set():
                callback()
        except Exception as error:
            self._say(f"A change could not be handled: {_cause(error)}")

    def _say(self, notice: str) -> None:
        if notice not in self._said and not self._stopping.is_set():
            self._said.add(notice)
            with suppress(Exception):
                self._on_notice(notice)


def _arm(folders: Collection[str]) -> "RustNotify":
    """Uses the class under `watchfiles.watch`, which sets up its watch only when first asked for events."""
    from watchfiles._rust_notify import RustNotify

    paths = list(folders)
    while True:
        try:
            return RustNotify(paths, False, False, 0, False, False)
        except FileNotFoundError:
            if (left := [path for path in paths if os.path.isdir(path)]) == paths:
                raise
            paths = left


def _names(folder: str) -> list[str]:
    try:
        return names_in(folder)
    except OSError:
        return []


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeError) or "Unable to decode path" in str(error):
        return "a name is not UTF-8"
    if "limit" in str(error).lower():
        return "the system's limit on watched folders is reached; raise fs.inotify.max_user_watches"
    return one_line(str(error), 120) or type(error).__name__
