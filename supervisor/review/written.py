"""The edits of a session, and which of them the person took back."""

from collections.abc import Iterable

from msgspec import Struct

from supervisor.events import CallFinished, Checkpointed, Effect, Restored, Stepped
from supervisor.review.outline import FileWork


class _Write(Struct, gc=False):
    task: int
    call_id: str
    path: str
    added: int = 0
    removed: int = 0
    undone: bool = False


class Written:
    def __init__(self) -> None:
        self.unnamed: set[int] = set()  # the tasks in which a command changed files that the log does not name
        self._writes: list[_Write] = []
        self._reached: dict[str, int] = {}  # by checkpoint or step, how many writes its files hold
        self._calls_of: dict[str, tuple[str, ...]] = {}  # by step
        self._restored: list[list[_Write]] = []  # what each restore flipped, for its undo

    def on_call(self, task: int, call: CallFinished, effects: list[Effect]) -> None:
        paths = dict.fromkeys(path for effect in effects for path in effect.paths)
        for edit in call.edits:
            if edit.path in paths:
                diff = f"\n{edit.diff}"
                self._writes.append(_Write(task, call.call_id, edit.path, diff.count("\n+"), diff.count("\n-")))
        edited = {edit.path for edit in call.edits}
        self._writes += [_Write(task, call.call_id, path) for path in paths if path not in edited]
        if any(not effect.paths and not effect.guessed for effect in effects):
            self.unnamed.add(task)

    def on_step(self, task: int, step: Stepped) -> None:
        """The tree shows what a command wrote, where the log does not."""
        own = [number for number, write in enumerate(self._writes[-500:]) if write.call_id in step.call_ids]
        start = max(len(self._writes) - 500, 0)
        known = {self._writes[start + number].path for number in own}
        self._reached[f"before-{step.id}"] = start + own[0] if own else len(self._writes)
        lines = (step.added, step.removed) if len(step.paths) == 1 else (0, 0)
        self._writes += [_Write(task, step.call_ids[0], path, *lines) for path in step.paths if path not in known]
        self._reached[step.id] = start + own[-1] + 1 if own and known >= set(step.paths) else len(self._writes)
        self._calls_of[step.id] = step.call_ids
        self.unnamed.discard(task)

    def on_checkpoint(self, checkpoint: Checkpointed) -> None:
        self._reached.setdefault(checkpoint.id, len(self._writes))

    def on_restore(self, event: Restored) -> None:
        """Where only some of a call's hunks went, its edit still counts."""
        whole = set(event.paths) - set(event.partly)
        if event.reverted:
            calls = {call for name in event.reverted.replace(",", " ").split() for call in self._calls_of.get(name, ())}
            flipped = [w for w in self._writes if w.call_id in calls and w.path in whole and not w.undone]
        elif event.target:
            held = self._reached.get(event.target, 0)
            flipped = [
                w for number, w in enumerate(self._writes) if w.path in whole and number >= held and not w.undone
            ]
            if not flipped:  # it goes forward again, to files that an earlier rollback left
                flipped = [w for w in self._writes[:held] if w.path in whole and w.undone]
        else:
            flipped = self._restored.pop() if self._restored else []
        for write in flipped:
            write.undone = not write.undone
        self._restored.append(flipped)

    def by_task(self) -> dict[int, list[FileWork]]:
        grouped: dict[int, dict[str, list[_Write]]] = {}
        for write in self._writes:
            grouped.setdefault(write.task, {}).setdefault(write.path, []).append(write)
        return {task: [_summed(*pair) for pair in paths.items()] for task, paths in grouped.items()}


def _summed(path: str, writes: Iterable[_Write]) -> FileWork:
    kept = [write for write in writes if not write.undone]
    return FileWork(path, sum(write.added for write in kept), sum(write.removed for write in kept), not kept)
