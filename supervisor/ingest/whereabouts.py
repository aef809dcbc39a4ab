"""A session belongs to the tree where it works now. This picks from one log what happened in one tree."""

import os
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from supervisor.agents.folders import in_tree
from supervisor.agents.source import Source
from supervisor.events import AnyEvent, Call, CallStarted, Moved, Prompted, SessionStarted
from supervisor.lazy_regex import lazy
from supervisor.places import find_root, same_repository
from supervisor.text import head

_LEADING_CD = lazy(r"""\s*cd\s+(?:"([^"$`]+)"|'([^']+)'|([^\s;&|$`'"]+))\s*(?:&&|;|\n|$)""")
_PROMPT_KEPT = 2000


def folder_of(call: Call) -> str:
    """Where a command or an edit does its work. Empty for any other call."""
    if call.action == "edit":
        return os.path.dirname(os.path.join(call.cwd, call.paths[0])) if call.paths else call.cwd
    if call.action != "shell":
        return ""
    cd = _LEADING_CD.match(call.command)
    return os.path.join(call.cwd, os.path.expanduser(cd[cd.lastindex or 0])) if cd else call.cwd


def worktree_at(folder: str, root: str) -> str:
    """The tree of `root`'s repository that the folder is in. Empty if it is in none."""
    if not os.path.isabs(folder) or "\0" in folder:
        return ""
    if folder == root or in_tree(folder, root):
        return root
    folder = os.path.realpath(folder)
    other = find_root(folder)
    if other == root:
        return folder  # a worktree inside this tree that has been removed
    return other if other and same_repository(other, root) else ""


class Whereabouts(Struct, omit_defaults=True):
    """It is stored beside the log's position."""

    here: bool = True
    started: SessionStarted | None = None
    prompt: Prompted | None = None  # the latest, while the session is elsewhere: it brings its task along

    def pick(
        self, events: Iterable[AnyEvent], root: str, subagent: bool, on_visit: Callable[[str], None]
    ) -> list[AnyEvent]:
        """`on_visit` hears of each other worktree that a call goes to."""
        picked: list[AnyEvent] = []
        trees: dict[str, str] = {}
        for event in events:
            tree = ""
            if isinstance(event, SessionStarted):
                self.started, self.here = event, not event.cwd or in_tree(event.cwd, root)
            elif isinstance(event, Moved):
                picked += self._go(root if in_tree(event.cwd, root) else event.cwd, root, event, subagent)
                continue
            elif isinstance(event, Call) and (folder := folder_of(event)):
                tree = trees[folder] if folder in trees else trees.setdefault(folder, worktree_at(folder, root))
                if tree and isinstance(event, CallStarted):
                    if tree != root and self.here:
                        on_visit(tree)
                    picked += self._go(tree, root, event, subagent)
            if (tree == root) if tree else self.here:
                picked.append(event)
            elif isinstance(event, Prompted) and not event.mid_turn:
                self.prompt = replace(event, text=head(event.text, _PROMPT_KEPT))
        return picked

    def _go(self, tree: str, root: str, cause: AnyEvent, subagent: bool) -> list[AnyEvent]:
        was_here, self.here = self.here, tree == root
        if was_here == self.here:
            return []
        if was_here:
            return [] if subagent else [Moved(key=f"{cause.key}:left", at=cause.at, session=cause.session, cwd=tree)]
        brought, self.prompt = self.prompt, None
        started = self.started and replace(self.started, cwd=root)
        return [event for event in (started, brought) if event]


class InThisTree:
    """A source that gives only what happened in the tree at `root`."""

    def __init__(self, source: Source, whereabouts: Whereabouts, root: str, on_visit: Callable[[str], None]) -> None:
        self.log, self.whereabouts = source.log, whereabouts
        self._source, self._root, self._on_visit = source, root, on_visit

    def read(self, final: bool = False) -> list[AnyEvent]:
        events = self._source.read(final)
        self.log = self._source.log
        return self.whereabouts.pick(events, self._root, self.log.subagent, self._on_visit) if events else []

    @property
    def behind(self) -> int:
        return self._source.behind

    def position(self) -> bytes:
        return self._source.position()
