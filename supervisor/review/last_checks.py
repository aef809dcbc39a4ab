"""Which checks ran on the files as a session left them."""

from msgspec.structs import replace

from supervisor.bounded import remember
from supervisor.events import GATES, Kind
from supervisor.paths import bears_on_checks
from supervisor.review.outline import Ending, LastCheck
from supervisor.rules.queries import is_stale, short_name
from supervisor.rules.state import Gate, State, Verdict

KINDS: tuple[Kind, ...] = (*GATES, "person")


class LastChecks:
    """It follows the rules' gates, which already weigh a narrow run against a wide one, and adds their evidence."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Gate, LastCheck]] = {}
        self._on_tree: dict[tuple[str, str], LastCheck] = {}
        self._edited: dict[str, int] = {}  # path to the change that last wrote it
        self._wrote = 0  # when that was

    def on_write(self, state: State, paths: list[str]) -> None:
        self._wrote = state.serial
        for path in paths:
            remember(self._edited, path, state.changes, 2000)

    def on_verdict(self, state: State, verdict: Verdict) -> None:
        check = verdict.check
        gate, (earlier, before) = state.gates.get(check.kind), self._latest.get(check.kind, (None, None))
        if gate is None or gate is earlier:
            return
        failures = check.failures
        detail = check.summary
        if failures and failures[0].id != check.command:
            detail = short_name(failures[0]) + (f" and {len(failures) - 1} more" if len(failures) > 1 else "")
        last = LastCheck(check.kind, gate.outcome, check.command, detail, verdict.key, gate.bent, gate.partial)
        if check.outcome == "pass" and gate.outcome != "pass":
            failed = before and before.outcome == gate.outcome == "fail"
            last = before if before and failed else replace(last, detail="it passed, but left out what had failed")
        self._latest[check.kind] = gate, last
        if gate.tree:
            remember(self._on_tree, (gate.tree, check.kind), last, 2000)

    def ending(self, state: State) -> Ending:
        checks = tuple(check for kind in KINDS if (check := self._last(state, kind)))
        if any(not check.stale and check.outcome in ("pass", "fail") for check in checks):
            return Ending(checks)
        judged = (gate.change for gate, _ in self._latest.values() if gate.outcome in ("pass", "fail"))
        checked = max(judged, default=0)
        return Ending(checks, tuple(p for p, change in self._edited.items() if change > checked and bears_on_checks(p)))

    def _last(self, state: State, kind: str) -> LastCheck | None:
        if kind not in self._latest:
            return None
        gate, check = self._latest[kind]
        # The log may tell of an edit before the tree shows it.
        unseen = self._wrote > state.tree_serial and gate.change < state.code_change
        if state.tree and not unseen and (known := self._on_tree.get((state.tree, kind))):
            return known
        only_prose = state.code_change <= gate.change < state.changes and not state.reverted
        return replace(check, stale=state.stashed or unseen or (is_stale(state, gate) and not only_prose))
