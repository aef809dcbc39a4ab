"""The search for the breaking edit, in the pane."""

from collections.abc import Awaitable, Callable

from supervisor.service.client import Client
from supervisor.ui.base import BaseApp
from supervisor.ui.live.link import EngineLink
from supervisor.workspace.results import CommandResult, Preview


async def find_breaking_edit(
    app: BaseApp,
    link: EngineLink,
    restore: Callable[[Callable[[Client], Preview]], Awaitable[bool]],
    hand_over: Callable[[CommandResult, str], None],
) -> None:
    raise NotImplementedError
