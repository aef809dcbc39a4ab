"""Restoring a checkpoint from replay, through the ordinary preview."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from supervisor.errors import TreeMoved
from supervisor.places import Places
from supervisor.service.client import Client
from supervisor.service.connect import connect
from supervisor.ui.base import BaseApp
from supervisor.ui.messages import act
from supervisor.ui.preview import patch_or_why, preview_and_restore
from supervisor.workspace.results import CommandResult, Preview

T = TypeVar("T")


async def restore(app: BaseApp, places: Places, checkpoint: str) -> None:
    async def ask(request: Callable[[Client], T]) -> T:
        def run() -> T:
            with connect(places) as client:
                return request(client)

        return await asyncio.to_thread(run)

    async def copy(text: str) -> None:
        saved = await ask(lambda client: client.for_copying("command", text))
        app.copy("Command", saved.note, saved.note_file)

    result = await preview_and_restore(
        app,
        lambda: ask(lambda client: client.preview("specific", checkpoint)),
        lambda preview, kept: ask(lambda client: _restore(client, preview, tuple(kept))),
        patch_or_why(Client(places)),
        lambda text: act(app, copy(text)),
        Client(places).hunks,
    )
    if result is None:
        return
    if result.note:
        app.copy(f"{result.summary}. Note for the agent", result.note, result.note_file)
    else:
        app.say(result.summary)


def _restore(client: Client, seen: Preview, keep: tuple[str, ...]) -> CommandResult:
    """Raises TreeMoved, with nothing touched, when what the person saw is no longer true.

    The tree's lock is not held while they read, and a token dies with it. So it previews once more, and compares.
    """
    now = client.preview("specific", seen.target, session=seen.session)
    if now.snapshots != seen.snapshots:
        raise TreeMoved()
    return client.restore(now.token, keep)
