"""`supervisor hooks install`, `uninstall` and `status`."""

import argparse
import difflib
import os
import shutil
import subprocess
from pathlib import Path

import msgspec

from supervisor.agents import Finder
from supervisor.agents.dialects import DIALECTS
from supervisor.agents.hook_status import HookStatus, hook_status, start_folders, user_hook_status
from supervisor.agents.hooks import receipts, settings
from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.hooks.install import FileInstaller, Installer, SettingsEdit, UserInstaller
from supervisor.cli.output import confirm, say, say_json
from supervisor.errors import DONE, BadInput, NotRunning, Refused, SupervisorError, Unreachable
from supervisor.masking import mask
from supervisor.places import Places, find_root
from supervisor.service.socket_client import SocketClient
from supervisor.text import show_path
from supervisor.tree.git import Git

_SCOPES = {"user": " for every folder", "plugin": " by a plugin", "managed": " by your administrator"}


def hooks_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall", "status"))
    parser.add_argument(
        "agent",
        nargs="?",
        choices=list(DIALECTS),
        metavar="AGENT",
        help=f"{', '.join(DIALECTS)}; default: each that is found",
    )
    parser.add_argument("--user", action="store_true", help="once, for every repository and worktree")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    parser.add_argument("--json", action="store_true", help="with status: print JSON")


def hooks(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.action != "status":
        raise BadInput("--json goes with status")
    try:
        places = None if arguments.user else Places()
    except Refused as error:
        raise Refused(error.cause, "cd into a project, or add --user for every repository") from None
    dialects = [DIALECTS[arguments.agent]] if arguments.agent else list(DIALECTS.values())
    if arguments.action == "status":
        _status(places, dialects, arguments.json)
    elif places and not places.in_git:
        raise Refused("hooks need a git repository", "run `git init`, or add --user for every repository")
    elif arguments.action == "install":
        _install(places, dialects if arguments.agent else _found(places), arguments.yes)
    else:
        _uninstall(places, dialects, arguments.yes)
    return DONE


# In what follows, no `places` stands for --user.


def _install(places: Places | None, dialects: list[Dialect], yes: bool) -> None:
    python, flags, *_ = settings.words("")
    if subprocess.run([python, flags, "-c", "import supervisor.hook"], capture_output=True, check=False).returncode:
        raise Refused(f"a hook could not find us through {python}", "install with `uv tool install` or `pipx install`")
    installers = {dialect: _installers(places, dialect, install=True) for dialect in dialects}
    changed = _change(places, [one for several in installers.values() for one in several], yes, install=True)
    statuses = _statuses(places)
    for dialect, several in installers.items():
        done, status = "installed" if dialect in changed else "already installed", statuses[dialect.agent]
        step = f"Still to do: {status.todo or status.hint}." if status.todo or status.hint else dialect.after_install
        files = " and ".join(_name(places, installer.path) for installer in several)
        if places and dialect.project_tree(Path(places.root)) != Path(places.root):
            files += ", which is in the main checkout"
        say(f"{dialect.agent}: hooks {done} in {files}. {step}")
    if places and (narrow := [d.agent for d in dialects if d.reach != "repository" or d.needs_folder]):
        say(f"For {', '.join(narrow)}, a new worktree needs this command again. With --user, once is enough.")
    say(
        f"They act only while `supervisor` runs {'in this tree' if places else 'for the tree that the agent works in'}."
    )


def _uninstall(places: Places | None, dialects: list[Dialect], yes: bool) -> None:
    installers = [installer for dialect in dialects for installer in _installers(places, dialect, install=False)]
    changed = _change(places, installers, yes, install=False)
    left = [status for status in _statuses(places).values() if status.installed and DIALECTS[status.agent] in dialects]
    if changed or not left:
        say(
            f"Removed the hooks of {', '.join(d.agent for d in changed)}."
            if changed
            else f"No hooks are installed{'' if places else ' for the user'}."
        )
    for status in left:
        advice = " `supervisor hooks uninstall --user` removes those." if status.scope == "user" else ""
        say(f"{status.agent} still has hooks in {show_path(status.file)}.{advice}")


def _installers(places: Places | None, dialect: Dialect, *, install: bool) -> list[FileInstaller]:
    if places is None:
        return [UserInstaller(dialect, os.environ)]
    root = Path(places.root)
    served_by, folders = dialect.project_tree(root), receipts.subfolders(root, dialect.agent)
    found: list[FileInstaller] = [Installer(places if served_by == root else Places(served_by), dialect)]
    # A worktree may have a file of its own from the first release.
    if served_by != root and not install:
        found.append(Installer(places, dialect))
    if install:
        folders = [name for name in folders if (root / name / dialect.file).exists()]
        folders += start_folders(dialect, root, os.environ, _folder(places))
    return [*found, *(Installer(places, dialect, folder) for folder in dict.fromkeys(folders))]


def _change(places: Places | None, installers: list[FileInstaller], yes: bool, *, install: bool) -> list[Dialect]:
    """Every file is parsed and shown before any is written."""

    def plan(installer: FileInstaller) -> list[SettingsEdit]:
        return installer.to_install() if install else installer.to_uninstall()

    plans = {installer: changes for installer in installers if (changes := plan(installer))}
    for installer, changes in plans.items():
        for change in changes:
            _show(places, change)
        if install and (seen := _seen_by_git(installer.path)):
            say(f"! {seen} {_name(places, installer.path)}. The hook has a path of this machine: do not commit it.")
    if plans:
        confirm("Go ahead?", yes)
    for installer, shown in plans.items():
        # Planned again, because the agents share git's exclude file.
        changes = plan(installer)
        if [c for c in changes if c.path == installer.path] != [c for c in shown if c.path == installer.path]:
            raise Refused(f"{installer.path} has changed meanwhile, and was left as it is", "run the command again")
        installer.apply(changes)
    return list(dict.fromkeys(installer.dialect for installer in plans))


def _seen_by_git(path: Path) -> str:
    """For a file that is the user's own, in the project or in a repository of dotfiles."""
    real = path.resolve()
    root = find_root(str(real.parent))
    if not (root and real.exists()):
        return ""
    try:
        listed = Git(root).text("ls-files", "-t", "-co", "--exclude-standard", "--", str(real.relative_to(root)))
    except SupervisorError:
        return ""
    return listed and ("Git does not ignore" if listed.startswith("?") else "Git tracks")


def _show(places: Places | None, change: SettingsEdit) -> None:
    verb = "create" if change.before is None else "delete" if change.after is None else "change"
    say(f"{verb} {'the empty folder ' if change.is_folder else ''}{_name(places, change.path)}")
    if change.after:
        lines = difflib.unified_diff((change.before or "").splitlines(), change.after.splitlines(), lineterm="", n=0)
        say(mask("\n".join(f"  {line}" for line in list(lines)[2:] if not line.startswith("@@"))))


def _status(places: Places | None, dialects: list[Dialect], as_json: bool) -> None:
    statuses = [status for status in _statuses(places).values() if DIALECTS[status.agent] in dialects]
    try:
        live = SocketClient(places).status() if places else None
    except (NotRunning, Unreachable):
        live = None
    firing = live["agent"] if live and live["hooks"] else ""
    if as_json:
        records = [msgspec.to_builtins(status) | {"firing": status.agent == firing} for status in statuses]
        say_json({"running": live is not None, "agents": records})
        return
    for status in statuses:
        file = show_path(status.file)
        state = f"installed{_SCOPES.get(status.scope, '')} in {file}" if status.installed else "not installed"
        note = ", firing" if status.installed and status.agent == firing else status.todo and f"; to do: {status.todo}"
        say(f"{status.agent:12} {state}{note}{status.hint and f'; {status.hint}'}")
        for other in status.also:
            say(f"{'':12} also in {show_path(other)}")
    if not any(status.installed for status in statuses):
        say(f"`supervisor hooks install{'' if places else ' --user'}` lets a halt hold the agent.")
    elif places and live is None:
        say("No supervisor runs in this tree, so every call goes through.")


def _found(places: Places | None) -> list[Dialect]:
    """The agents that have worked here or have our hooks; failing that, those that this machine has."""
    here = {status.agent for status in _statuses(places).values() if status.scope == ("project" if places else "user")}
    on_path = {dialect.agent for dialect in DIALECTS.values() if shutil.which(dialect.program)}
    if places:
        here |= {log.agent for log in Finder(Path(places.root), os.environ).find()}
    else:
        # An agent that runs in an editor is on no path, but has a folder of logs.
        here |= on_path | {name for name, place in Finder(Path.home(), os.environ).places() if place.exists()}
    for names in (here, on_path):
        if found := [dialect for dialect in DIALECTS.values() if dialect.agent in names]:
            return found
    raise Refused("no agent with hooks was found", f"name one: {', '.join(DIALECTS)}")


def _statuses(places: Places | None) -> dict[str, HookStatus]:
    found = hook_status(places, os.environ, _folder(places)) if places else user_hook_status(os.environ)
    return {status.agent: status for status in found}


def _folder(places: Places) -> str:
    return os.path.relpath(os.path.realpath(os.curdir), places.root)


def _name(places: Places | None, path: Path) -> str:
    return show_path(str(path.relative_to(places.root) if places and path.is_relative_to(places.root) else path))
