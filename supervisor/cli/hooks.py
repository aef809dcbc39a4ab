"""`supervisor hooks install`, `uninstall` and `status`."""

import argparse
import difflib
import os
import shutil
import subprocess
from pathlib import Path

import msgspec

from supervisor.agents import Finder
from supervisor.agents.hook_status import hook_status
from supervisor.agents.hooks import settings
from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.hooks.install import Installer, SettingsEdit
from supervisor.agents.table import DIALECTS
from supervisor.cli.output import confirm, say, say_json
from supervisor.errors import DONE, BadInput, NotRunning, Refused, Unreachable
from supervisor.masking import mask
from supervisor.places import Places
from supervisor.service.socket_client import SocketClient
from supervisor.text import show_path
from supervisor.tree.git import Git


def hooks_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall", "status"))
    parser.add_argument(
        "agent",
        nargs="?",
        choices=list(DIALECTS),
        metavar="AGENT",
        help=f"{', '.join(DIALECTS)}; default: each that is found",
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--json", action="store_true", help="with status: print JSON")


def hooks(arguments: argparse.Namespace) -> int:
    places = Places()
    if arguments.json and arguments.action != "status":
        raise BadInput("--json goes with status")
    dialects = [DIALECTS[arguments.agent]] if arguments.agent else list(DIALECTS.values())
    if arguments.action == "status":
        _status(places, dialects, arguments.json)
    elif not places.in_git:
        raise Refused("hooks need a git repository", "run `git init`")
    elif arguments.action == "install":
        _install(places, dialects if arguments.agent else _found(places), arguments.yes)
    else:
        _uninstall(places, dialects if arguments.agent else _installed(places), arguments.yes)
    return DONE


def _install(places: Places, dialects: list[Dialect], yes: bool) -> None:
    python, flags, *_ = settings.words("")
    if subprocess.run([python, flags, "-c", "import supervisor.hook"], capture_output=True, check=False).returncode:
        raise Refused(f"a hook could not find us through {python}", "install with `uv tool install` or `pipx install`")
    changed = _change(places, dialects, yes, install=True)
    todo = {status.agent: status.todo for status in hook_status(places, os.environ)}
    for dialect in dialects:
        done = "installed" if dialect in changed else "already installed"
        step = f"Still to do: {todo[dialect.agent]}." if todo[dialect.agent] else dialect.after_install
        say(f"{dialect.agent}: hooks {done} in {dialect.file}. {step}")
    say("They act only while `supervisor` runs in this tree.")


def _uninstall(places: Places, dialects: list[Dialect], yes: bool) -> None:
    changed = _change(places, dialects, yes, install=False)
    say(f"Removed the hooks of {', '.join(d.agent for d in changed)}." if changed else "No hooks are installed.")


def _change(places: Places, dialects: list[Dialect], yes: bool, *, install: bool) -> list[Dialect]:
    """Every file is parsed and shown before any is written."""
    plan = Installer.to_install if install else Installer.to_uninstall
    plans = {dialect: changes for dialect in dialects if (changes := plan(Installer(places, dialect)))}
    for dialect, changes in plans.items():
        for change in changes:
            _show(places, change)
        if install and Git(places.root).text("ls-files", "--", dialect.file):
            say(f"! Git tracks {dialect.file}. The command has a path of this machine, so do not commit it.")
    if plans:
        confirm("Go ahead?", yes)
    for dialect, shown in plans.items():
        installer = Installer(places, dialect)
        # Planned again, because the agents share git's exclude file.
        changes = plan(installer)
        if [c for c in changes if c.path == installer.path] != [c for c in shown if c.path == installer.path]:
            raise Refused(f"{installer.path} has changed meanwhile, and was left as it is", "run the command again")
        installer.apply(changes)
    return list(plans)


def _show(places: Places, change: SettingsEdit) -> None:
    verb = "create" if change.before is None else "delete" if change.after is None else "change"
    say(f"{verb} {show_path(os.path.relpath(change.path, places.root))}")
    if change.after is not None:
        lines = difflib.unified_diff((change.before or "").splitlines(), change.after.splitlines(), lineterm="", n=0)
        say(mask("\n".join(f"  {line}" for line in list(lines)[2:] if not line.startswith("@@"))))


def _status(places: Places, dialects: list[Dialect], as_json: bool) -> None:
    statuses = [status for status in hook_status(places, os.environ) if DIALECTS[status.agent] in dialects]
    try:
        live = SocketClient(places).status()
    except (NotRunning, Unreachable):
        live = None
    firing = live["agent"] if live and live["hooks"] else ""
    if as_json:
        records = [msgspec.to_builtins(status) | {"firing": status.agent == firing} for status in statuses]
        say_json({"running": live is not None, "agents": records})
        return
    for status in statuses:
        state = f"installed in {status.file}" if status.installed else "not installed"
        note = ", firing" if status.installed and status.agent == firing else status.todo and f"; to do: {status.todo}"
        say(f"{status.agent:12} {state}{note}{status.hint and f'; {status.hint}'}")
    if not any(status.installed for status in statuses):
        say("`supervisor hooks install` lets a halt hold the agent.")
    elif live is None:
        say("No supervisor runs in this tree, so every call goes through.")


def _found(places: Places) -> list[Dialect]:
    """The agents that have worked here or have our hooks; failing that, those that this machine has."""
    here = {log.agent for log in Finder(Path(places.root), os.environ).find()} | {d.agent for d in _installed(places)}
    found = [dialect for dialect in DIALECTS.values() if dialect.agent in here]
    if found := found or [dialect for dialect in DIALECTS.values() if shutil.which(dialect.program)]:
        return found
    raise Refused("no agent with hooks was found", f"name one: {', '.join(DIALECTS)}")


def _installed(places: Places) -> list[Dialect]:
    return [DIALECTS[status.agent] for status in hook_status(places, os.environ) if status.installed]
