"""The preview of a restore. It never changes while it is open, and only `y` confirms it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType

from supervisor.errors import SupervisorError, TreeMoved
from supervisor.service.client import Client
from supervisor.text import count, show_path
from supervisor.tree.hunks import FileHunks
from supervisor.ui.diff import DiffScreen, diff_lines
from supervisor.ui.diff_rows import DiffRow, Layout
from supervisor.ui.hunk_patches import patch_of
from supervisor.ui.keep_hunks import TITLE, KeepHunksScreen, kept_of
from supervisor.ui.lines import Line, keep_end, rule, width_of, wrapped
from supervisor.ui.messages import say
from supervisor.ui.page import KeyBar, Page
from supervisor.ui.pane import size_spans
from supervisor.ui.widgets import Lazy, Lines, look_of
from supervisor.workspace.results import CommandResult, Preview, PreviewFile, hunk_to_keep, kept_hunks

VERBS = {"A": ("restore", "pass"), "M": ("revert", "warn"), "D": ("delete", "fail")}
TALL = 24  # rows, from which the chosen file's diff shows under the list
Patch = Callable[[str, str, Collection[str]], str]
ReadHunks = Callable[[str, str, Collection[str]], list[FileHunks]]


class PreviewScreen(Page[frozenset[str]]):
    """Its result is the paths and hunks to keep, or None."""

    DEFAULT_CSS = """
    PreviewScreen #chosen { display: none; }
    PreviewScreen.tall #chosen { display: block; }
    PreviewScreen.tall #body { height: auto; max-height: 60%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "confirm", "restore", tooltip="Restore the files", id="confirm"),
        Binding("space", "keep", "keep", tooltip="Keep this file as it is", id="keep"),
        Binding("t", "keep_tests", "keep tests", tooltip="Keep all tests", id="keep-tests"),
        Binding("d", "diff", "diff", tooltip="See the diff, and keep hunks", id="diff"),
        Binding("c", "copy", "copy git", tooltip="Copy the git command", id="copy"),
    ]

    def __init__(
        self,
        preview: Preview,
        kept: set[str],
        patch: Patch,
        copy: Callable[[str], object],
        moved: bool,
        read_hunks: ReadHunks | None = None,
        hunks: Iterable[FileHunks] = (),
    ) -> None:
        """`hunks` has those of each file that is kept in part, or of all if the preview shows its diff."""
        super().__init__("", self._build, selectable=True, anchored=True)
        self.preview, self._kept, self._patch, self._copy = preview, kept, patch, copy
        self._read_hunks, self._hunks = read_hunks if preview.by_hunk else None, {file.path: file for file in hunks}
        self._warnings = list(preview.warnings)
        if moved:
            self._warnings.insert(0, "The files changed meanwhile. This is a new preview.")
        self._first_file = 0
        self._chosen_diff = Lines(id="chosen")
        self._chosen_diff.can_focus = False
        self._retitle()

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.body, self._chosen_diff, KeyBar())

    def on_mount(self) -> None:
        self.on_resize()
        self.screen_layout_refresh_signal.subscribe(self, self._start, immediate=True)  # before any key

    def on_resize(self) -> None:
        self.set_class(self.app.size.height >= TALL and not self.preview.shows_diff, "tall")

    def _start(self, _: object) -> None:
        self.screen_layout_refresh_signal.unsubscribe(self)
        # The warnings must be seen first, so the cursor goes to the files only if that scrolls nothing away.
        if self.preview.files and self.body.count and self._first_file < self.body.size.height:
            self.body.go_to(self._first_file)

    def _retitle(self) -> None:
        files = sum(file.path in self._kept for file in self.preview.files)
        hunks = sum(map(len, kept_hunks(self._kept).values()))
        kept = " + ".join(filter(None, [str(files or ""), count(hunks, "hunk") if hunks else ""]))
        self.set_heading(self.preview.title.replace("checkpoint-", ""), [(f"{kept} kept", "accent")] if kept else [])

    def _sizes(self) -> dict[str, tuple[int, int]]:
        """The lines that the restore adds to each file that is kept in part, and removes from it."""
        sizes = {}
        for path, ids in kept_hunks(self._kept).items():
            going = [hunk for hunk in self._hunks[path].hunks if hunk.id not in ids]
            sizes[path] = sum(len(hunk.old) for hunk in going), sum(len(hunk.new) for hunk in going)
        return sizes

    def _build(self, width: int) -> Sequence[Line]:
        preview, sizes = self.preview, self._sizes()
        spared = sum(file.added + file.removed - sum(sizes[file.path]) for file in preview.files if file.path in sizes)
        nothing = "Nothing can be restored." if preview.untouched else "The files are already the same."
        above = wrapped(
            f"{preview.cost(self._kept, spared).capitalize()}. Undo brings it back." if preview.files else nothing,
            width,
        )
        for warning in self._warnings:
            above += wrapped(warning, width, "warn", " ! ")
        for command in preview.advice:
            above += [
                *wrapped("To take the commits back too:", width, "muted"),
                *wrapped(command, width, "accent", " $ "),
            ]
        if any(file.outside for file in preview.files):
            above += wrapped("changed outside this agent's calls: maybe yours", width, "muted", " * ")
        above.append(rule(count(len(preview.files), "file")))
        below = [rule("Left alone")] if preview.untouched else []
        for path, why in preview.untouched.items():
            below += wrapped(f"{show_path(path)} ({why})", width, "muted")
        if preview.shows_diff:
            below += self._hunk_lines(list(self._hunks.values()), width)
        self._first_file = len(above)
        items: list[Line | PreviewFile] = [*above, *preview.files, *below]
        return Lazy(
            items, lambda item: item if isinstance(item, Line) else self._file_line(item, sizes.get(item.path), width)
        )

    def _hunk_lines(self, files: Sequence[FileHunks], width: int) -> Sequence[Line]:
        layout = Layout([patch_of(file, backwards=True) for file in files], width)

        def line(row: DiffRow) -> Line:
            file = files[row.file]
            kept = row.stop >= 0 and file.hunks[layout.stops[row.stop].place].id in kept_of(file, self._kept)
            return layout.line(row, kept=kept)

        return Lazy(layout.rows, line)

    @work(exclusive=True)
    async def on_lines_moved(self) -> None:
        file = self._file()
        if file is None or self.preview.shows_diff:
            self._chosen_diff.show(lambda _: ())
        elif file.path in self._kept:
            self._chosen_diff.show(lambda _: [rule(show_path(file.path), [("stays as it is", "accent")])])
        elif file.path in kept_hunks(self._kept):
            self._chosen_diff.show(lambda width: self._hunk_lines([self._hunks[file.path]], width))
        else:
            patch = await asyncio.to_thread(self._patch, *self.preview.snapshots, [file.path])
            self._chosen_diff.show(lambda width: diff_lines(patch, width))

    def _file_line(self, file: PreviewFile, part: tuple[int, int] | None, width: int) -> Line:
        kept = file.path in self._kept
        verb, tone = ("keep", "accent") if kept else ("partly", "accent") if part else VERBS[file.status]
        right = size_spans(*(part or (file.added, file.removed)), file.note)
        path = keep_end(show_path(file.path), width - width_of(right) - 11)
        left = [(f" {verb:7}", tone), ("*" if file.outside else " ", "warn bold"), (path, "muted" if kept else "")]
        return Line(left, right, item=file)

    def _file(self) -> PreviewFile | None:
        return file if isinstance(file := self.body.item, PreviewFile) else None

    def _toggle(self, paths: set[str]) -> None:
        others = {name for name in self._kept if name.partition("//")[0] not in paths}
        self._kept = others if paths <= self._kept else others | paths
        self._show_kept()

    def _show_kept(self) -> None:
        self._retitle()
        self.body.show()
        self.body.refresh(layout=True)  # the total may take another number of rows now
        self.on_lines_moved()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        files = self.preview.files
        offered = {
            "copy": self.preview.advice,
            "keep_tests": any(file.test for file in files),
            "keep": files,
            "diff": files,
        }
        return bool(offered.get(action, True))

    def action_confirm(self) -> None:
        if self._kept and all(file.path in self._kept for file in self.preview.files):
            say(self, f"Every file is kept. {look_of(self).key_for('keep', 'space')} lets one go back.", "warning")
        else:
            self.dismiss(frozenset(self._kept))

    def action_keep(self) -> None:
        if file := self._file():
            self._toggle({file.path})

    def action_keep_tests(self) -> None:
        self._toggle({file.path for file in self.preview.files if file.test})

    def action_copy(self) -> None:
        self._copy("\n".join(self.preview.advice))

    async def action_diff(self, path: str = "") -> None:
        (current, result), paths = self.preview.snapshots, [path] if path else []
        if self._read_hunks:
            with suppress(SupervisorError):  # the patch says why
                files = await asyncio.to_thread(self._read_hunks, result, current, paths)
                self._hunks |= {file.path: file for file in files}
                self.app.push_screen(KeepHunksScreen(files, self._kept), lambda _: self._show_kept())
                return
        self.app.push_screen(DiffScreen(TITLE, await asyncio.to_thread(self._patch, current, result, paths)))

    async def on_lines_chosen(self, _: Lines.Chosen) -> None:
        if file := self._file():
            await self.action_diff(file.path)


def patch_or_why(client: Client) -> Patch:
    """What it returns runs git, so it belongs on a worker's thread."""

    def patch(before: str, after: str, paths: Collection[str]) -> str:
        try:
            return client.patch(before, after, paths)
        except SupervisorError as error:
            return f"The diff cannot be shown: {error}"

    return patch


async def preview_and_restore(
    app: App[Any],
    plan: Callable[[], Awaitable[Preview]],
    restore: Callable[[Preview, frozenset[str]], Awaitable[CommandResult]],
    patch: Patch,
    copy: Callable[[str], object],
    read_hunks: ReadHunks | None = None,
) -> CommandResult | None:
    """None if the person backs out. It previews again for as long as `restore` raises TreeMoved."""
    kept, shown = frozenset[str](), set[str]()
    while True:
        preview = await plan()
        # Where the person has already chosen, their choice holds.
        start = (set(preview.kept) - shown) | (kept & {file.path for file in preview.files})
        files, partly = list[FileHunks](), kept_hunks(kept)
        if read_hunks and (partly or preview.shows_diff):
            paths = () if preview.shows_diff else partly
            files = await asyncio.to_thread(read_hunks, preview.snapshots[1], preview.snapshots[0], paths)
        for file in (file for file in files if file.path in partly):
            still = kept_of(file, set(kept))
            # If a kept hunk has changed, nothing tells which of the new ones the person means: all stay.
            whole = still != partly[file.path] or len(still) == len(file.hunks)
            start |= {file.path} if whole else {hunk_to_keep(file.path, hunk) for hunk in still}
        chosen = await app.push_screen_wait(PreviewScreen(preview, start, patch, copy, bool(shown), read_hunks, files))
        if chosen is None:
            return None
        kept, shown = chosen, {"", *(file.path for file in preview.files)}
        with suppress(TreeMoved):
            return await restore(preview, kept)
