"""What each of the four answers would do now: first to the files, then to the agent."""

from supervisor.text import count
from supervisor.ui.lines import moment
from supervisor.workspace.frame import Frame


def consequences(choice: str, frame: Frame) -> str:
    view = frame.view
    if choice == "manual":
        more = f"gets {count(view.max_attempts, 'new attempt')}" if view.halted else "goes on"
        return f"Keeps the files. The agent {'gets a larger budget' if view.budget_halt else more}."
    if choice == "escalate":
        stop = "Tells the agent to stop" if view.hooked else "Copies a brief that makes the agent stop"
        return f"Keeps the files. {stop} and talk it through."
    if not frame.in_git:
        return "Checkpoints need a git repository."
    note = "tells the agent" if view.hooked else "copies a note for the agent"
    if choice == "specific":
        return f"To a step that you pick; {note}."
    lost = count(len(frame.changes.files), "file")
    if view.last is None:
        return f"To the last commit. Discards all uncommitted work, in {lost}; {note}."
    prompts = f", the work of {view.last.prompts} prompts" if view.last.prompts > 1 else ""
    return f"To {moment(view.last.at)}, when {view.last.why}. Discards {lost}{prompts}; {note}."
