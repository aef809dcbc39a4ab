"""The same command for the failing tests alone, with the flag that makes its runner name each test that passed."""

import os
import re
import shlex
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from supervisor.bisect.command import Command, unquoted
from supervisor.checks.folder import Folder
from supervisor.checks.programs import Program, unwrapped
from supervisor.checks.shell import Simple
from supervisor.checks.tools import TOOLS, tool_of
from supervisor.events import Failure
from supervisor.paths import is_test_file

MOST_NAMED = 8  # of more failures than this, the files are named
_BY_FILE = ("jest", "vitest", "mocha", "node", "tsx", "bun test", "rspec")


def narrowed(command: Command, failures: Sequence[Failure], root: str) -> Command:
    """Unchanged where we do not know how. If this turns out not to fail, the search uses the whole command."""
    program = unwrapped(Simple([unquoted(word) for word in command.words]), Folder(command.folder, root))
    tool = tool_of(program)[0]
    ids = [failure.id for failure in failures]
    files = list(dict.fromkeys(failure.path for failure in failures))

    def from_here(path: str) -> str:
        return os.path.relpath(os.path.join(root, path), program.folder.cwd)

    def is_place(word: str) -> bool:
        return "*" in word or os.path.exists(program.folder.absolute(word.partition("::")[0]))

    words, flags = command.words, []
    if tool == "pytest" and all(files):
        tests = list(dict.fromkeys(test if len(ids) <= MOST_NAMED else test.partition("[")[0] for test in ids))
        chosen = [from_here(path) + colons + name for path, colons, name in (t.partition("::") for t in tests)]
        chosen = chosen if len(chosen) <= MOST_NAMED else list(map(from_here, files))
        words = _without_operands(command, program, tool, is_place)
    elif tool == "unittest":
        flags, chosen = ["-v"], list(dict.fromkeys(test.partition("[")[0] for test in ids))[:MOST_NAMED]
        if "discover" in program.args:
            flags, chosen = ["-v", *(word for test in chosen for word in ("-k", test))], []
        else:
            words = _without_operands(command, program, tool, lambda _: True)
    elif tool == "go test" and all(re.fullmatch(r"\w+(/.*)?", test) for test in ids):
        flags, chosen = ["-v", "-run", f"^({'|'.join(dict.fromkeys(t.partition('/')[0] for t in ids))})$"], []
    elif tool == "cargo test" and "--" not in program.args and all(re.fullmatch(r"[\w:]+", test) for test in ids):
        flags, chosen = ["--"], ids[:MOST_NAMED]
    elif tool in _BY_FILE and all(map(is_test_file, files)):
        words, chosen = _without_operands(command, program, tool, is_place), list(map(from_here, files))
    else:
        return command
    if any(word.startswith(("-", "@")) or not word.isprintable() for word in chosen):
        return command  # a name from a log must never pass for an option
    return replace(command, words=(*words, *map(shlex.quote, (*flags, *chosen))))


def _without_operands(command: Command, program: Program, tool: str, goes: Callable[[str], bool]) -> tuple[str, ...]:
    start = len(command.words) - len(program.args)
    valued = f"{TOOLS[tool].valued} {TOOLS[tool].filters}".split()
    kept = list(command.words[:start])
    for before, word, written in zip(["", *program.args], program.args, command.words[start:], strict=False):
        if word.startswith("-") or before in valued or word in ("run", *tool.split()) or not goes(word):
            kept.append(written)
    return tuple(kept)
