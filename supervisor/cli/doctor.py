"""`supervisor doctor`."""

import argparse
import os
import time
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from supervisor.cli.output import say_json, say_styled
from supervisor.errors import DONE, REFUSED
from supervisor.text import count, duration, one_line, show_path

if TYPE_CHECKING:
    from supervisor.doctor import Diagnosis


def doctor_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")


def doctor(arguments: argparse.Namespace) -> int:
    import msgspec

    from supervisor.doctor import diagnose

    found = diagnose(os.environ)
    if arguments.json:
        say_json(msgspec.to_builtins(found))
    else:
        say_styled([*_basics(found), *_agents(found), *_sessions(found), *_hooks(found), *_problems(found)])
    return REFUSED if found.problems else DONE


def _basics(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    store, troubled = found.store, {problem.topic for problem in found.problems}
    facts = {"tree": _short(found.tree) or "none", "git": one_line(found.git) or "not found"}
    if store:
        held = f"{count(store.checkpoints, 'checkpoint')}, {count(store.events, 'event')}, {store.size / 1e6:,.1f} MB"
        facts["store"] = f"{_short(store.path)}: {held if store.exists else 'nothing supervised yet'}"
        if store.lost:
            facts["store"] += f"; not whole: {', '.join(list(store.lost)[:5])}"
        facts["engine"] = "running" if found.running else "not running"
    facts["config"] = ", ".join(map(_short, found.config_files)) or "no file, so the defaults"
    if guesses := [f"{model} as {like}" for model, like in found.estimated_models.items()]:
        facts["prices"] = one_line(f"estimated, by pricing {', '.join(guesses)}", 300)
    for topic, words in facts.items():
        yield f"{'✗' if topic in troubled else '✓'} {topic:8}{words}", "red" if topic in troubled else ""


def _agents(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    yield from _title("Agents, and where their logs are looked for", found.agents)
    for agent in found.agents:
        words = count(agent.sessions, "session") if agent.sessions else "none here" if agent.exists else "not found"
        mark = "✓" if agent.sessions else "–"
        yield f"{mark} {agent.agent:13}{words:13}{_short(agent.place)}", "" if agent.sessions else "dim"


def _sessions(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    yield from _title("Latest sessions", found.sessions)
    unread: Counter[tuple[str, str]] = Counter()
    for session in found.sessions:
        calls = count(session.tool_calls, "call") + (" or more" if not session.whole else "")
        age = duration(time.time() - session.modified)
        yield f"  {session.agent:13}{one_line(session.session, 40)}  {calls}, {age} ago", ""
        unread.update({(session.agent, kind): times for kind, times in session.unread.items()})
    yield from _title("In other worktrees, which `supervisor` covers too", found.worktrees)
    yield from ((f"  {_short(root)}: {', '.join(agents)}", "") for root, agents in found.worktrees.items())
    yield from _title("Record types not understood", unread)
    yield from ((f"? {agent:13}{one_line(kind, 80)} ×{n:,}", "yellow") for (agent, kind), n in unread.most_common(40))


def _hooks(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    yield from _title("Hooks, which let a halt hold the agent", found.hooks)
    used = {agent.agent for agent in found.agents if agent.sessions}
    for hooks in found.hooks:
        if hooks.todo:
            yield f"✗ {hooks.agent:13}in {_short(hooks.file)}, with a step still needed", "red"
        elif hooks.installed:
            yield f"✓ {hooks.agent:13}on, in {_short(hooks.file)}", ""
            yield from [(f"  {'':13}{one_line(hooks.hint)}", "dim")] if hooks.hint else []
        elif hooks.agent in used:
            yield f"– {hooks.agent:13}off: supervisor hooks install {hooks.agent}", "dim"
    if others := [hooks.agent for hooks in found.hooks if not (hooks.installed or hooks.todo or hooks.agent in used)]:
        yield f"– off, and with no session here: {', '.join(others)}", "dim"


def _problems(found: "Diagnosis") -> Iterator[tuple[str, str]]:
    yield "", ""
    yield (count(len(found.problems), "problem"), "bold red") if found.problems else ("No problem found.", "bold green")
    yield from ((f"✗ {problem.topic}: {one_line(problem.text, 1000)}", "") for problem in found.problems)


def _title(title: str, items: object) -> list[tuple[str, str]]:
    return [("", ""), (title, "bold")] if items else []


def _short(path: str) -> str:
    home = os.path.expanduser("~")
    return show_path("~" + path[len(home) :] if path.startswith(home + "/") else path)
