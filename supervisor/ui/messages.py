"""What any screen may ask of its app."""

from collections.abc import Awaitable
from dataclasses import dataclass

from textual.dom import DOMNode
from textual.message import Message
from textual.notifications import SeverityLevel

from supervisor.errors import SupervisorError


@dataclass
class Say(Message):
    text: str
    severity: SeverityLevel = "information"


@dataclass
class OpenInEditor(Message):
    root: str
    path: str


def say(node: DOMNode, text: str, severity: SeverityLevel = "information") -> None:
    node.app.post_message(Say(text, severity))


def act(node: DOMNode, conversation: Awaitable[object]) -> None:
    """Runs it in the background, and says why if it is refused."""

    async def guarded() -> None:
        try:
            await conversation
        except SupervisorError as error:
            say(node, str(error), "error")

    node.run_worker(guarded())
