"""The checklist in the pane. What cannot be observed is a box for the person to tick."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from supervisor.ui.lines import Line, rule, wrapped
from supervisor.ui.page import Page
from supervisor.verify import STAGES, ChecklistItem

MARKS = {"pass": ("✓", "pass"), "fail": ("✗", "fail"), "unknown": ("□", "warn"), "ticked": ("■", "accent")}


class ChecklistScreen(Page[None]):
    DEFAULT_CLASSES = "column"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "tick", "tick a box", id="tick")]

    def __init__(self, items: Sequence[ChecklistItem], ticked: set[str]) -> None:
        super().__init__("", self._build, selectable=True, anchored=True)
        self._items, self._ticked = items, ticked
        self._retitle()

    def _status(self, item: ChecklistItem) -> str:
        return "ticked" if item.status == "unknown" and item.id in self._ticked else item.status

    def _retitle(self) -> None:
        statuses = list(map(self._status, self._items))
        totals = [
            (f"  {mark} {statuses.count(status)}", tone) for status, (mark, tone) in MARKS.items() if status in statuses
        ]
        self.set_heading("Checklist", totals)

    def _build(self, width: int) -> list[Line]:
        lines = []
        for stage in STAGES:
            lines.append(rule(stage.capitalize()))
            for item in (item for item in self._items if item.stage == stage):
                status = self._status(item)
                mark, tone = MARKS[status]
                own = [Line([(f" {mark} ", tone), (item.id, "")], [(f"{status} ", "muted")])]
                if status in ("fail", "unknown"):
                    own += wrapped(item.detail.removeprefix("yours to tick: "), width, "muted", "   ")
                lines += [line._replace(item=item) for line in own]
        return lines

    def action_tick(self) -> None:
        item = self.body.item
        if isinstance(item, ChecklistItem) and item.status == "unknown":
            self._ticked.symmetric_difference_update({item.id})
            self._retitle()
            self.body.show()
