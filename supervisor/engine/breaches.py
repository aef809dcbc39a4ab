"""Says so when a call has gone through a halt, as it does while the supervisor is suspended or not running."""

from supervisor.events import AnyEvent, CallFinished, Hooked, Noticed
from supervisor.rules import gatekeeper
from supervisor.rules.queries import halted
from supervisor.rules.state import Emitted
from supervisor.text import one_line, show_path
from supervisor.workspace.workspace import Workspace

MOST_TOLD = 20


class Breaches:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._untold: list[tuple[CallFinished, str]] = []  # each with its agent
        self._latest = ""
        workspace.recorder.listeners.append(self._listen)

    @property
    def warning(self) -> str:
        """For as long as that halt lasts."""
        if not halted(self._workspace.state):
            self._latest = ""
        return self._latest

    def tell(self) -> None:
        untold, self._untold = self._untold[-MOST_TOLD:], []
        for call, agent in untold:
            what = one_line(call.command or " ".join([call.tool, *map(show_path, call.paths[:9])]), 120)
            self._latest = f"A call went through the halt: {what}"
            self._workspace.record(
                Hooked(session=call.session, agent=agent, did="released", call=what, reason="it went through the halt"),
                Noticed(session=call.session, rule="halt-breached", text=self._latest),
            )

    def _listen(self, event: AnyEvent, emitted: list[Emitted]) -> None:
        state = self._workspace.state
        if isinstance(event, CallFinished) and not event.by_person and gatekeeper.went_through_halt(state, event):
            self._untold.append((event, state.sessions[event.session].agent))
