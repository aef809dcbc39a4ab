"""Says which files change, from a thread of its own. What it reports are hints: a full snapshot is the truth."""

import os
import platform
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.text import one_line
from supervisor.tree.disk import OURS, names_in, stamp_at
from supervisor.tree.listing import TreeListing

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

CONFIG = f"{OURS}/config.json"
_DEBOUNCE_MS, _STEP_MS = 50, 10
# An event is handed over after one or two steps. Short ones cost half a percent of a core, so they are only for a
# watcher of logs alone, and for a while after an agent has written.
_QUICK_STEP_MS, _QUICK_SECONDS = 3, 10
_WAIT_MS = 100  # for events, before a look at whether `also` was called
_LOOK_SECONDS = 1  # between looks at what no event announces: rules under .git, folders that were missing
_REST_SECONDS, _RESTING_LOOK_SECONDS = 1, 15
_FLOOD = 1000  # events in one batch, past which the kernel may have dropped some
_POLL_SECONDS = 0.25
_RETRY_SECONDS = 60
_TRIES = 3
_MODIFIED = 2  # watchfiles.Change.modified
_RECURSIVE = sys.platform == "darwin"  # there one watch covers a tree for free, and many are slow to set up
Events = set[tuple[int, str]]


class Watcher:
    """`on_change` gets paths relative to the root, or an empty set when events may have been lost."""

    def __init__(self, places: Places, on_change: Callable[[set[str]], None], on_notice: Callable[[str], None]) -> None:
        self._places, self._on_change, self._on_notice = places, on_change, on_notice
        self._listing = TreeListing(places.root)
        self._others: frozenset[str] = frozenset()
        self._on_touch: Callable[[], None] = lambda: None
        self._stopping, self._awake = threading.Event(), threading.Event()
        self._awake.set()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._said: set[str] = set()
        self._notify: RustNotify | None = None
        self._armed: dict[str, int] = {}
        self._quick_until = 0.0

    def start(self) -> None:
        """Returns at once. An empty set follows as soon as the watch is in place."""
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._awake.set()
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._thread.join()

    def rest(self, resting: bool) -> None:
        """A resting watcher loses nothing, but reports up to a second later, and costs next to nothing."""
        (self._awake.clear if resting and not self._stopping.is_set() else self._awake.set)()

    def also(self, folders: Collection[Path], on_touch: Callable[[], None], with_logs: Collection[Path] = ()) -> None:
        """Sets the further folders to watch, flat. They need not exist yet.

        Where a watch covers all below a folder, only those `with_logs` get one: the others may be the whole home.
        """
        if _RECURSIVE:
            home = Path(os.path.realpath(os.path.expanduser("~")))
            folders = [folder for folder in with_logs if not home.is_relative_to(os.path.realpath(folder))]
        self._on_touch = on_touch
        self._others = frozenset(os.path.realpath(folder) for folder in folders)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen()
            except Exception as error:  # whatever ends the watch, changes must go on being seen
                self._say(f"Cannot watch for changes ({_cause(error)}), so files are polled instead.")
                self._disarm()
                self._poll()
        self._disarm()

    def _listen(self) -> None:
        if "microsoft" in platform.release().lower() and self._places.root.startswith("/mnt/"):
            raise OSError("Windows drives send no events to WSL")
        self._refresh()
        others, next_look, look = self._others, 0.0, True
        while not self._stopping.is_set():
            if look or others != self._others or time.monotonic() >= next_look:
                others = self._others
                next_look = time.monotonic() + (_LOOK_SECONDS if self._awake.is_set() else _RESTING_LOOK_SECONDS)
                if self._places.in_git and self._listing.stale():
                    self._report(set(), look=True)
                if (folders := self._folders()) != self._armed or not self._notify:
                    self._rearm(folders)
                    look = True
                    continue
            look = self._report(self._events(_WAIT_MS if self._awake.wait(_REST_SECONDS) else 1))

    def _events(self, wait: int) -> Events:
        step = _QUICK_STEP_MS if not self._places.in_git and time.monotonic() < self._quick_until else _STEP_MS
        events = self._notify.watch(_DEBOUNCE_MS, step, wait, self._stopping) if self._notify else ""
        return set() if isinstance(events, str) else events

    def _rearm(self, folders: dict[str, int]) -> None:
        """The new watch is in place before the old one is drained, so that nothing falls between them."""
        try:
            notify = _arm(folders)
        except OSError:
            if not self._notify:
                raise
            self._disarm()  # there may be room for one watch, if not for two
            notify = _arm(folders)
        new = [path for path, inode in folders.items() if inode != self._armed.get(path)]
        try:
            events = self._events(1) if self._notify else None
        finally:
            self._disarm()
            self._notify, self._armed = notify, folders
        if events is None:
            self._refresh()
            self._changed(set())
            self._call(self._on_touch)
        else:  # what was written in a folder before it was watched
            self._report(events | {(_MODIFIED, f"{path}/{name}") for path in new for name in _names(path)}, look=True)

    def _disarm(self) -> None:
        if self._notify:
            self._notify.close()
        self._notify, self._armed = None, {}

    def _report(self, events: Events, *, look: bool = False) -> bool:
        """True if the folders to watch may have changed."""
        for change, path in events:
            if path in self._armed:
                look = True
                if change != _MODIFIED:
                    del self._armed[path]  # a folder that is made again under the same name needs a new watch
        if any(path in self._others or os.path.dirname(path) in self._others for _, path in events):
            self._quick_until = time.monotonic() + _QUICK_SECONDS
            self._call(self._on_touch)
        root = f"{self._places.root}/"
        inside = {(change, path.removeprefix(root)) for change, path in events if path.startswith(root)}
        inside = {(change, path) for change, path in inside if self._listing.covers(path) or path == CONFIG}
        before = self._listing.folders
        if look := look or any(change != _MODIFIED or path.endswith(".gitignore") for change, path in inside):
            self._refresh()
        changed = {path for _, path in inside if path == CONFIG or self._listing.lists(path, before)}
        if changed := changed | (self._listing.files_unlike(before) if look else set()):
            self._changed(changed)
        if len(inside) > _FLOOD:
            self._changed(set())
        return look

    def _folders(self) -> dict[str, int]:
        """Those outside the listing come with their inode, since no watched parent tells when one is replaced."""
        prefixes = [prefix for prefix, listing in self._listing.folders.items() if not listing.error]
        found = {f"{self._places.root}/{prefix}"[:-1]: 0 for prefix in prefixes if not (_RECURSIVE and prefix)}
        for path in (*self._others, *([self._places.kiro] if self._places.in_git else [])):
            with suppress(OSError):
                if path not in found and os.path.realpath(path) == path and os.access(path, os.R_OK):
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
                paths = [p + name for p, listing in self._listing.folders.items() for name in listing.files]
                found = {path: stamp_at(f"{self._places.root}/{path}") for path in (*paths, CONFIG)}
                share = 20 if self._awake.is_set() else 1000  # a twentieth of a core, or a thousandth
                next_scan = time.monotonic() + share * (time.thread_time() - began)
                if found != files:
                    self._changed(set() if files is None else {path for path, _ in found.items() ^ files.items()})
                    files = found
            self._awake.wait(_REST_SECONDS)
            if self._stopping.wait(_POLL_SECONDS):
                return

    def _refresh(self) -> None:
        if self._places.in_git:
            try:
                self._listing.refresh()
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

    def attempt() -> RustNotify:
        return RustNotify([path for path in folders if os.path.isdir(path)], False, False, 0, _RECURSIVE, False)

    for _ in range(_TRIES):
        with suppress(OSError):  # a folder can go at any moment
            return attempt()
    return attempt()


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
    if "too many open files" in str(error).lower():
        return "the system's limit on watchers is reached; raise fs.inotify.max_user_instances"
    return one_line(str(error), 120) or type(error).__name__
