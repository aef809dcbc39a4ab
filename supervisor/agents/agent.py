"""All that we know about one agent."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from supervisor.agents.log_index import LogIndex
from supervisor.agents.probe import Probe
from supervisor.agents.reader import Reader
from supervisor.agents.source import Log


class Agent(Struct, frozen=True):
    reader: type[Reader]
    logs: type[LogIndex] | None = None  # None for a format that is only ever exported
    # Where a session's sub-agents may have logs: folders, each with a pattern for the files in it.
    subagent_globs: Callable[[Log], list[tuple[Path, str]]] | None = None
    hooks: str = ""  # the module that holds its `DIALECT`. Reading a log needs none, so it is loaded late
    probe: Probe | None = None
    home_folder: str = ""  # its own, in the user's home: what it writes there is no work on the project
    bookkeeping: tuple[str, ...] = ()  # tools that only keep a to-do list, or carry or poll other calls
    test_tool: str = ""  # runs the project's tests, whatever the command, and logs only that they failed

    @property
    def name(self) -> str:
        return self.reader.agent
