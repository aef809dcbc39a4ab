"""How a command can throw work away: what it removes, and what it has git overwrite."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from supervisor.checks.arguments import has, has_letter, operands, values
from supervisor.checks.folder import Folder
from supervisor.checks.git import git_verb
from supervisor.checks.programs import Program, programs
from supervisor.checks.scripts import inline_code
from supervisor.lazy_regex import pattern, words

MAX_SPELLINGS = 200
_REMOVERS = words("rm unlink shred trash trash-put rimraf del-cli")
_OVERWRITING = words("checkout switch restore clean rm checkout-index read-tree")
_BRACES = pattern(r"(?<!\$)\{([^{}]*,[^{}]*)\}")
_GIT_FOLDER = pattern(r"(?:\$\(|`)git rev-parse --(?:absolute-git|git|git-common)-dir[)`]|\$\{?GIT_DIR\}?")
_REMOVED_IN_CODE = pattern(
    r"""\b(?:rmtree|rmSync|rm|rmdirSync|rm_rf|rm_r|remove|removeSync|unlink|unlinkSync)\(\s*(?:Path\()?['"]([^'"\n]+)['"]"""
)
_NO_TESTS = words("-mindepth -maxdepth -depth -xdev -type -delete -print -print0")  # of `find`


class Discarding(Struct, frozen=True):
    program: str = ""  # the first that can discard, such as `git checkout`; empty if none can
    by_git: bool = False
    removed: tuple[str, ...] = ()  # absolute paths, which may have wildcards; each goes with all that is below it
    moved: tuple[str, ...] = ()
    ignored_too: bool = False  # it cleans out ignored files
    drops_stash: bool = False


@lru_cache(maxsize=64)
def discarding(command: str, cwd: str, root: str) -> Discarding:
    found, before = Discarding(), None
    for program in programs(command, Folder(cwd or root, root)):
        if program.name == "git":
            found = _with_git(found, *git_verb(program))
        elif program.name == "mv":
            sources = operands(program.args, ("-t",))[: None if "-t" in program.args else -1]
            found = replace(found, moved=(*found.moved, *_spelled_out(sources, program.folder)))
        elif (removed := _removed(program, before)) is not None:
            removed = _spelled_out(removed, program.folder)
            found = replace(found, program=found.program or program.name, removed=(*found.removed, *removed))
        before = program
    return found


def _with_git(found: Discarding, verb: str, args: list[str]) -> Discarding:
    drops = verb == "stash" and args[:1] in (["drop"], ["clear"])
    hard = verb == "reset" and has(args, ("--hard", "--merge"))
    aborts = verb in ("merge", "rebase", "cherry-pick", "revert", "am") and has(args, ("--abort", "--skip"))
    dry = has(args, ("--dry-run", "--help", "--cached")) or (verb in ("clean", "rm") and has_letter(args, "n"))
    if dry or not (drops or hard or aborts or verb in _OVERWRITING):
        return found
    return replace(
        found,
        program=found.program or (f"git stash {args[0]}" if drops else f"git {verb}"),
        by_git=found.by_git or not (aborts or verb == "rm"),
        ignored_too=found.ignored_too or (verb == "clean" and (has_letter(args, "x") or has_letter(args, "X"))),
        drops_stash=found.drops_stash or drops,
    )


def _removed(program: Program, before: Program | None) -> list[str] | None:
    """None for a program that removes nothing."""
    if program.name in _REMOVERS:
        fed = before and before.name == "find" and program.shell.joint == "|"
        return operands(program.args) + (_found_by(before.args) if before and fed else [])
    if program.name == "find":
        removes = "-delete" in program.args or not _REMOVERS.isdisjoint(values(program.args, ("-exec", "-execdir")))
        return _found_by(program.args) if removes else None
    return _REMOVED_IN_CODE.findall(inline_code(program)) or None


def _found_by(args: list[str]) -> list[str]:
    """What a `find` is sure to match directly in its folders."""
    first_test = next((at for at, arg in enumerate(args) if arg[:1] in "-!("), len(args))
    folders, tests = args[:first_test] or ["."], args[first_test:]
    tests = tests[: next((at for at, arg in enumerate(tests) if arg in ("-exec", "-execdir")), None)]
    if {"!", "-not", "-prune"} & set(tests) or values(tests, ("-mindepth",)) not in ([], ["0"], ["1"]):
        return []
    files_only = values(tests, ("-type",)) in (["f"], ["l"])
    if names := values(tests, ("-name", "-iname")):
        return [] if files_only else [f"{folder}/{name}" for folder in folders for name in names]
    narrow = (files_only and "-maxdepth" in tests) or values(tests, ("-type",)) not in ([], ["f"], ["d"])
    return [] if narrow or any(arg[:1] == "-" and arg not in _NO_TESTS for arg in tests) else folders


def _spelled_out(written: list[str], folder: Folder) -> list[str]:
    waiting, found = [_GIT_FOLDER.sub(lambda _: f"{folder.root}/.git", word) for word in written if word], list[str]()
    for word in waiting:
        if len(waiting) < MAX_SPELLINGS and (braces := _BRACES.search(word)):
            waiting += [word[: braces.start()] + part + word[braces.end() :] for part in braces[1].split(",")]
        else:
            word = word.replace("${PWD}", "$PWD")
            # Only the engine knows where the home folder is.
            home = next((start for start in ("~", "$HOME", "${HOME}") if f"{word}/".startswith(f"{start}/")), "")
            found.append(f"~{word.removeprefix(home)}" if home else folder.absolute(word))
    return found
