"""Takes one check out of a logged command line. Nothing else of that line is ever run."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from supervisor.checks.arguments import after_options
from supervisor.checks.folder import Folder
from supervisor.checks.planning import planned
from supervisor.checks.programs import MAX_NESTING, SHELLS, Program, unwrapped
from supervisor.checks.shell import parse
from supervisor.errors import Refused
from supervisor.events import Check

if TYPE_CHECKING:
    from tree_sitter import Node

# What these start is beyond any fence.
_ELSEWHERE = frozenset(["docker", "docker-compose", "podman", "kubectl", "ssh", "sudo", "doas", "su", "gh", "glab"])
_HERE = re.compile(r"\$\(pwd\)|`pwd`")
_STARTS_A_PROGRAM = re.compile(r"\$\(|`|[<>]\(|\$\[|\$\{(?!\w+(?::?[-+][^}$`]*)?\})")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
RUN_ALONE = "run the check by itself with `supervisor run -- COMMAND`, then try again"


class Command(Struct, frozen=True):
    folder: str
    settings: tuple[str, ...]  # `NAME=value`, as the shell reads them
    words: tuple[str, ...]  # with their quotes

    @property
    def line(self) -> str:
        return " ".join((*self.settings, *self.words))


def command_of(check: Check, line: str, cwd: str, root: str, configured: Mapping[str, str]) -> Command | None:
    """None if the check is not one of the line's programs, as when a git hook ran it."""
    links = planned(line, cwd, root, tuple(configured.items())).links
    at = next((n for n in reversed(range(len(links))) if links[n].program.text == check.command), None)
    if at is None or links[at].program.name == "git":
        return None
    program = links[at].program
    words = program.shell.words
    wrappers = [os.path.basename(word) for word in words[: max(len(words) - len(program.args), 1)]]
    if elsewhere := _ELSEWHERE.intersection(wrappers):
        raise Refused(f"the check runs through {min(elsewhere)}, where it cannot be kept away from your files")
    if program.shell.stdin or program.shell.source or program.shell.joint == "|":
        raise Refused("the check takes its input from the rest of its line", RUN_ALONE)
    folder = _started_in(program, [link.program for link in links[:at]], Folder(cwd or root, root))
    settings, spelled = _spelled(line, words, [], 0) or ([], list(map(shlex.quote, words)))
    if "supervisor" in wrappers:  # or the search's runs would count as attempts
        ours = wrappers.index("supervisor")
        spelled = spelled[len(words) - len(after_options(words[ours + 2 :], ("--kind",))) :]
    settings, spelled = ([_HERE.sub("${PWD}", word) for word in part] for part in (settings, spelled))
    if any(_STARTS_A_PROGRAM.search(word) for word in (*settings, *spelled) if not re.fullmatch("'[^']*'", word)):
        raise Refused("the check's words come from another command, which is not run again", RUN_ALONE)
    first = unquoted(spelled[0])
    return Command(folder, (*_environment_for(first, line, folder, root), *settings), tuple(spelled))


def unquoted(word: str) -> str:
    simples = parse(f": {word}")
    return "".join(simples[-1].words[1:]) if simples else word


def _started_in(program: Program, earlier: list[Program], start: Folder) -> str:
    """A wrapper such as `uv run --directory` moves again from there."""
    folders = [start]
    for other in earlier:
        moves = other.name in ("cd", "pushd")
        folders += [other.folder.enter(path) for path in after_options(other.args)[:1]] if moves else [other.folder]
    fitting = (f for f in (program.folder, *reversed(folders)) if unwrapped(program.shell, f).folder == program.folder)
    return next(fitting, start).cwd


def _environment_for(program: str, line: str, folder: str, root: str) -> list[str]:
    """The agent's shell may have had the project's virtual environment active, which ours has not."""
    activated = re.findall(r"(?:^|[\s;&(\"'])(?:source|\.) +([\w./-]+)/bin/activate\b", line)
    for name in activated[-1:] or [".venv", "venv"]:
        for place in dict.fromkeys((folder, root)):
            programs = os.path.normpath(os.path.join(place, name, "bin"))
            wanted = "activate" if activated else program
            if "/" not in wanted and os.path.isfile(os.path.join(programs, wanted)):
                near = os.path.relpath(programs, folder)
                return [
                    f'PATH="$PWD/{near}:$PATH"'
                    if re.fullmatch(r"[\w./-]+", near)
                    else f"PATH={shlex.quote(programs)}:$PATH"
                ]
    return []


def _spelled(script: str, words: list[str], settings: list[str], depth: int) -> tuple[list[str], list[str]] | None:
    """The variables and words of this program as they were written, so that `*` and `$HOME` mean what they did."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    found, settings = None, list(settings)
    tree = Parser(Language(tree_sitter_bash.language())).parse(script.encode(errors="replace"))
    for node in _statements(tree.root_node):
        own = [_text(child) for child in node.children if child.type == "variable_assignment"]
        if node.type == "declaration_command":
            settings += own if node.children[0].type == "export" else []
            continue
        written = [_text(child) for child in node.children if child.type not in ("variable_assignment", *_REDIRECTS)]
        pairs = list(zip(written, words, strict=False))
        if len(written) == len(words) and all(unquoted(raw) == word or "$" in raw for raw, word in pairs):
            if written[0].startswith("$") or unquoted(written[0]) == words[0]:
                # A variable that the line itself set is known only by its value.
                found = settings + own, [raw if unquoted(raw) == word else shlex.quote(word) for raw, word in pairs]
        elif written and os.path.basename(written[0]) in SHELLS and depth < MAX_NESTING:
            found = _spelled(unquoted(written[-1]), words, settings + own, depth + 1) or found
    return found


def _statements(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in ("command", "declaration_command"):
            yield node
        else:
            waiting += reversed(node.children)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")
