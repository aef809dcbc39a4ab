"""What a git command does to the working tree and to the remote."""

from supervisor.checks.arguments import after_options, has, has_letter, operands, values
from supervisor.checks.folder import Folder
from supervisor.checks.programs import Program
from supervisor.events import EffectKind
from supervisor.lazy_regex import words

Doing = tuple[EffectKind, list[str]]  # with its paths as they were written

_REWRITING = words("apply am merge rebase pull cherry-pick revert clean bisect submodule read-tree checkout-index")
_LOOKING = words("--check --stat --numstat --summary --dry-run --cached --help")


def git_verb(program: Program) -> tuple[str, list[str]]:
    """With the arguments after it. Empty for another program, and for git with no verb."""
    rest = after_options(program.args, ("-C", "-c", "--git-dir", "--work-tree")) if program.name == "git" else []
    return (rest[0], rest[1:]) if rest else ("", [])


def hooked_verb(program: Program) -> str:
    """`commit` or `push`, if this call of git runs hooks."""
    verb, args = git_verb(program)
    return verb if verb in ("commit", "push") and not has(args, ("--no-verify", "--dry-run", "--help", "-n")) else ""


def git_effects(program: Program) -> tuple[list[Doing], Folder]:
    (verb, args), folder = git_verb(program), program.folder
    for path in values(program.args[: len(program.args) - len(args)], ("-C",)):
        folder = folder.enter(path)
    return _effects(verb, args), folder


def _effects(verb: str, args: list[str]) -> list[Doing]:
    if verb == "commit":
        return [] if has(args, ("--dry-run", "--help")) else [("commit", [])]
    if has(args, _LOOKING):
        return []
    if verb == "push":
        forced = has_letter(args, "f") or any(arg.startswith(("--force", "+", "--mirror")) for arg in args)
        return [] if "-n" in args else [("force-push" if forced else "push", [])]
    if verb == "stash":
        action = args[0] if args and not args[0].startswith("-") else "push"
        if action in ("push", "save"):
            return [("stash", [])]
        return [("unstash", [])] if action in ("pop", "apply", "branch") else []
    if verb == "restore":
        index_only = has(args, ("--staged", "-S")) and not has(args, ("--worktree", "-W"))
        return [] if index_only else [("revert", operands(args, ("-s", "--source")))]
    if verb == "reset":
        return [("revert", [])] if has(args, ("--hard", "--merge", "--keep")) else []
    if verb in ("checkout", "switch"):
        return _checkout(args)
    if verb in ("mv", "rm"):
        return [("write", operands(args))]
    if verb == "clean" and has_letter(args, "n"):
        return []
    return [("write", [])] if verb in _REWRITING and args[:1] not in (["status"], ["log"]) else []


def _checkout(args: list[str]) -> list[Doing]:
    named = operands(args)
    if has(args, ("--ours", "--theirs")):
        return [("write", named)]
    if "--" in args:
        return [("revert", args[args.index("--") + 1 :])]
    if has(args, ("-b", "-B", "-c", "-C")):
        return [("write", [])] if len(named) > 1 else []
    if len(named) > 1:
        return [("revert", named[1:])]
    if named and (named[0] == "." or named[0].endswith("/") or named[0].rpartition("/")[2].partition(".")[2].isalpha()):
        return [("revert", named)]
    return [("write", [])]
