"""Carries out what the person chooses. Each function is one conversation: ask the engine, show, confirm."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from supervisor.engine.commands import Answer, Commands
from supervisor.rules.activity import short_id
from supervisor.ui.box import ConfirmBox, TellBox
from supervisor.ui.diff import DiffScreen
from supervisor.ui.live.document import DocumentScreen
from supervisor.ui.live.history import HistoryScreen
from supervisor.ui.preview import preview_and_restore
from supervisor.workspace.rollback import CommandResult, Preview

if TYPE_CHECKING:
    from supervisor.ui.live.app import LiveApp


async def answer(app: "LiveApp", choice: str) -> None:
    if choice == "last":
        await restore(app, lambda commands: commands.preview("last"))
    elif choice in ("specific", "tell", "escalate", "report", "diff"):
        await {"specific": history, "tell": tell, "escalate": escalate, "report": report, "diff": diff}[choice](app)
    else:
        await app.ask(lambda commands: commands.answer(cast(Answer, choice)))


async def restore(app: "LiveApp", plan: Callable[[Commands], Preview], violation: str = "") -> bool:
    """Returns whether the person went ahead."""
    outcome = await preview_and_restore(
        app,
        lambda: app.ask(plan),
        lambda preview, kept: app.ask(lambda commands: commands.restore(preview.token, tuple(kept), violation)),
        app.patch,
        lambda text: app.act(copy_text(app, "Command", text)),
    )
    if outcome:
        hand_over(app, outcome, f"{outcome.summary}. Note for the agent")
    return outcome is not None


async def history(app: "LiveApp") -> None:
    while True:
        checkpoints, current = await app.ask(lambda commands: commands.history())
        last = app.frame.view.last
        chosen = await app.push_screen_wait(
            HistoryScreen(checkpoints, current, last.checkpoint if last else "", app.patch)
        )
        if chosen is None or await restore(app, lambda commands: commands.preview("specific", chosen)):  # noqa: B023
            return


async def tell(app: "LiveApp") -> None:
    if text := await app.push_screen_wait(TellBox()):
        hand_over(app, await app.ask(lambda commands: commands.answer("tell", text)), "Your line")


async def escalate(app: "LiveApp") -> None:
    outcome = await app.ask(lambda commands: commands.answer("escalate"))
    brief = outcome.note[outcome.note.find("[supervisor]") :]
    app.copy("Brief", outcome.note, outcome.note_file)
    lead = "Paste this into the agent. If it has no such slash command, c copies the brief alone.\n"
    app.push_screen(
        DocumentScreen("Escalation brief", brief, lambda: app.copy("Brief", brief, outcome.note_file), lead)
    )


async def report(app: "LiveApp") -> None:
    async def copy() -> None:
        outcome = await app.ask(lambda commands: commands.fresh_prompt())
        app.copy(outcome.summary, outcome.note, outcome.note_file)

    text = await app.ask(lambda commands: commands.failure_report())
    app.push_screen(DocumentScreen("Failure report", text, lambda: app.act(copy())))


async def diff(app: "LiveApp", path: str = "") -> None:
    changes = app.frame.changes
    title = f"Changes since {short_id(changes.since)}" if changes.since else "Changes"
    app.push_screen(DiffScreen(title, await app.changes_patch(path), app.places.root))


async def leave_stabilization(app: "LiveApp") -> None:
    unmet = (await app.ask(lambda commands: commands.stabilize("status")))["unmet"]
    detail = "\n".join([*(f"Not met: {label}" for label in unmet), "It is logged as an override."])
    sure = await app.push_screen_wait(ConfirmBox("Leave stabilization early?", detail)) if unmet else True
    if sure:
        await app.ask(lambda commands: commands.stabilize("off"))


async def copy_text(app: "LiveApp", what: str, text: str) -> None:
    outcome = await app.ask(lambda commands: commands.for_copying(what.lower(), text))
    app.copy(what, outcome.note, outcome.note_file)


def hand_over(app: "LiveApp", outcome: CommandResult, what: str) -> None:
    """Text for the agent goes by hook, or else by clipboard."""
    if not outcome.note:
        app.say(outcome.summary)
    elif app.frame.view.hooked:
        app.say(f"{what} goes by hook.")
    else:
        app.copy(what, outcome.note, outcome.note_file)
