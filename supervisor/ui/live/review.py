"""The diff to review: it has scopes, remembers which files were viewed, and reverts a hunk."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from supervisor.errors import SupervisorError
from supervisor.patches import FilePatch
from supervisor.tree.hunks import FileHunks
from supervisor.ui.diff import DiffScreen
from supervisor.ui.hunk_patches import patch_of
from supervisor.ui.lines import Line, Span, width_of, wrapped
from supervisor.ui.live.link import EngineLink, in_background
from supervisor.ui.messages import act, say
from supervisor.workspace.results import DiffScope, ScopeName

SCOPES: dict[ScopeName, str] = {"turn": "turn", "looked": "last look", "good": "last good", "task": "task"}


class ReviewScreen(DiffScreen):
    """With a `path`, it opens at that file."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "revert", "revert", tooltip="Revert this hunk", id="revert-hunk"),
        Binding("v,space", "viewed", "viewed", tooltip="Mark the file as viewed", id="viewed"),
        Binding("s,tab", "scope(1)", "scope", tooltip="Show the next scope", id="next-scope"),
        Binding("S,shift+tab", "scope(-1)", "previous scope", show=False, id="previous-scope"),
    ]

    def __init__(
        self, link: EngineLink, scope: ScopeName, revert: Callable[[list[str]], Awaitable[bool]], path: str = ""
    ) -> None:
        super().__init__("", "", link.client.places.root)
        self._link, self._session, self._revert = link, link.session, revert
        self._scope_name, self._path = scope, path
        self._scope: DiffScope | None = None  # None while it is being read, or if it cannot be
        self._hunks: list[FileHunks] = []
        self._viewed: set[int] = set()
        self._problem = ""
        self._seen = ""  # the snapshot last shown
        self._saving = asyncio.Lock()  # so that marks reach the engine in order
        self.folded = self._viewed
        self.heading.show(self._heading)

    def on_mount(self) -> None:
        self._reload(self._path)

    def _reload(self, path: str = "", place: int = 0) -> None:
        self._scope, self._hunks, self._problem = None, [], ""
        self._viewed.clear()
        self._show([])
        self.run_worker(self._load(path, place), group="load", exclusive=True)

    async def _load(self, path: str, place: int) -> None:
        def read() -> tuple[DiffScope, list[FileHunks], list[FilePatch], list[int]]:
            scope = self._link.client.scope(self._scope_name, self._session)
            files = self._link.client.hunks(*scope.snapshots, listed=True)
            viewed = [n for n, file in enumerate(files) if scope.viewed.get(file.path) == file.fingerprint]
            return scope, files, [patch_of(file) for file in files], viewed

        try:
            async with self._saving:
                self._scope, self._hunks, patches, viewed = await in_background(read)
        except SupervisorError as error:
            self._problem = f"{error.cause[:1].upper()}{error.cause[1:]}."
            self._show([])
            return
        self._seen = self._scope.snapshots[1]
        self._viewed.update(viewed)
        unviewed = next((n for n in range(len(patches)) if n not in self._viewed), 0)
        file = (
            next((n for n, patch in enumerate(patches) if patch.path >= path), len(patches) - 1) if path else unviewed
        )
        self._show(patches, file, place if patches and patches[file].path == path else 0)

    def _show(self, patches: list[FilePatch], file: int = 0, place: int = 0) -> None:
        self.show_files(patches, file, place)
        self.heading.show()

    def _heading(self, width: int) -> list[Line]:
        title = f" Changes since {self._scope.since}" if self._scope else " Changes"
        labels = SCOPES if width >= 48 else {name: name for name in SCOPES}
        tabs = [
            (f"[{label}]", "accent bold") if name == self._scope_name else (f" {label} ", "muted")
            for name, label in labels.items()
        ]
        viewed = f"{len(self._viewed)}/{len(self.files)}"
        viewed += " viewed " if width_of(tabs) + len(viewed) + 10 <= width else " ✓ "
        tone = "pass" if len(self._viewed) == len(self.files) else "muted"
        return [Line([(title, "bold")]), Line([(" ", ""), *tabs], [(viewed, tone)] if self.files else [])]

    def nothing_to_show(self, width: int) -> Sequence[Line]:
        return wrapped(self._problem or ("No changes." if self._scope else "Reading…"), width, "muted")

    def badge(self, file: int) -> Sequence[Span]:
        return [("✓ viewed", "pass")] if file in self._viewed else ()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.files) if action in ("revert", "viewed") else super().check_action(action, parameters)

    def action_scope(self, direction: int) -> None:
        names = list(SCOPES)
        self._scope_name = names[(names.index(self._scope_name) + direction) % len(names)]
        self._reload()

    def action_viewed(self) -> None:
        number = following = self.chosen_file or 0
        self._viewed ^= {number}
        if number in self._viewed:
            following = next((n for n in range(number, len(self.files)) if n not in self._viewed), number)
        self._show(self.files, following)
        file = self._hunks[number]
        act(self.app, self._save_viewed(file.path, file.fingerprint if number in self._viewed else ""))

    async def _save_viewed(self, path: str, fingerprint: str) -> None:
        async with self._saving:
            await self._link.ask(lambda client: client.set_viewed(path, fingerprint))

    def action_revert(self) -> None:
        if stop := self.chosen:
            act(self, self._revert_hunk(self._hunks[stop.file], stop.place))
        else:
            say(self, "This file is folded. Mark it as not viewed to see its hunks.")

    async def _revert_hunk(self, file: FileHunks, place: int) -> None:
        if await self._revert([file.hunks[place].id]):
            self._reload(file.path, place)

    def action_back(self) -> None:
        if self._seen:
            act(self.app, self._link.ask(lambda client: client.looked_at(self._seen)))
        super().action_back()
