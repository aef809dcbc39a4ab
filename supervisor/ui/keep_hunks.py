"""What a restore does, hunk by hunk, with a key that keeps one."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from supervisor.text import count
from supervisor.tree.hunks import FileHunks
from supervisor.ui.diff import DiffScreen
from supervisor.ui.diff_rows import Stop
from supervisor.ui.hunk_patches import patch_of
from supervisor.workspace.results import hunk_to_keep

TITLE = "What the restore does"


class KeepHunksScreen(DiffScreen):
    """It changes `kept` in place. A file whose hunks are all kept is in it by its path alone."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "keep", "keep hunk", tooltip="Keep this hunk as it is", id="keep")
    ]

    def __init__(self, hunks: list[FileHunks], kept: set[str]) -> None:
        super().__init__(TITLE, "")
        self._hunks, self._kept = hunks, kept
        self.files = [patch_of(file, backwards=True) for file in hunks]
        self._retitle()

    def _retitle(self) -> None:
        number = sum(len(kept_of(file, self._kept)) for file in self._hunks)
        self.set_heading(TITLE, [(f"{count(number, 'hunk')} kept", "accent")] if number else [])

    def is_kept(self, stop: Stop) -> bool:
        file = self._hunks[stop.file]
        return file.path in self._kept or hunk_to_keep(file.path, file.hunks[stop.place].id) in self._kept

    def action_keep(self) -> None:
        if stop := self.chosen:
            file = self._hunks[stop.file]
            ids = kept_of(file, self._kept) ^ {file.hunks[stop.place].id}
            self._kept -= {file.path, *(hunk_to_keep(file.path, hunk.id) for hunk in file.hunks)}
            self._kept |= {file.path} if len(ids) == len(file.hunks) else {hunk_to_keep(file.path, id) for id in ids}
            self._retitle()
            self.body.refresh()


def kept_of(file: FileHunks, kept: set[str]) -> set[str]:
    return {hunk.id for hunk in file.hunks if file.path in kept or hunk_to_keep(file.path, hunk.id) in kept}
