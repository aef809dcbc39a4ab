"""Restoring a checkpoint from replay, through the ordinary preview."""

import asyncio
from collections.abc import Collection
from typing import TYPE_CHECKING

import msgspec

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.review.replay import JournalPlayback
from supervisor.service.client import Call, connect
from supervisor.tree.types import TreeMoved
from supervisor.ui.preview import patch_or_why, preview_and_restore
from supervisor.workspace.rollback import CommandResult, Preview

if TYPE_CHECKING:
    from supervisor.ui.replay.app import ReplayApp


async def restore(app: "ReplayApp", playback: JournalPlayback, checkpoint: str) -> None:
    places = playback.places

    async def copy(text: str) -> None:
        saved = await asyncio.to_thread(_for_copying, places, text)
        app.copy("Command", saved.note, saved.note_file)

    outcome = await preview_and_restore(
        app,
        lambda: asyncio.to_thread(_first_preview, places, checkpoint),
        lambda preview, kept: asyncio.to_thread(_restore, places, preview, kept),
        patch_or_why(places),
        lambda text: app.act(copy(text)),
    )
    if outcome is None:
        return
    if outcome.note:
        app.copy(f"{outcome.summary}. Note for the agent", outcome.note, outcome.note_file)
    else:
        app.say(outcome.summary)


def _preview(call: Call, checkpoint: str) -> Preview:
    return msgspec.convert(call("preview", purpose="specific", target=checkpoint), Preview)


def _first_preview(places: Places, checkpoint: str) -> Preview:
    with connect(places) as call:
        return _preview(call, checkpoint)


def _restore(places: Places, seen: Preview, keep: Collection[str]) -> CommandResult:
    """Raises TreeMoved, with nothing touched, when what the person saw is no longer true.

    The tree's lock is not held while they read, and a token dies with it. So it previews once more, and compares.
    """
    with connect(places) as call:
        now = _preview(call, seen.target)
        if now.snapshots != seen.snapshots:
            raise TreeMoved()
        try:
            return msgspec.convert(call("restore", token=now.token, keep=list(keep)), CommandResult)
        except Refused as error:
            if error.cause != TreeMoved().cause:  # over the socket, only its words arrive
                raise
            raise TreeMoved() from None


def _for_copying(places: Places, text: str) -> CommandResult:
    with connect(places) as call:
        return msgspec.convert(call("for_copying", kind="command", text=text), CommandResult)
