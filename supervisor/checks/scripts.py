"""Interpreters: the code or the file that they are given, and whether that is the project's own program."""

import sys

from supervisor.checks.arguments import after_options, values
from supervisor.checks.programs import SHELLS, Program
from supervisor.checks.tools import asks_for_help
from supervisor.events import Check, Scope
from supervisor.lazy_regex import pattern, words

_CODE_OPTIONS = {
    "python": ("-c",),
    **dict.fromkeys(words("node bun tsx ts-node"), ("-e", "--eval", "-p", "--print")),
    **dict.fromkeys(words("ruby perl"), ("-e", "-ne", "-pe", "-lne", "-E")),
    "php": ("-r",),
}
_VALUED = words("-W -X -r --require --import --loader -I --env-file --cwd")
_TEST_FILE = pattern(r"(?:test_\w+|\w+_test|tests?)\.(?:py|rb|[cm]?js)|[\w-]+\.(?:test|spec)\.[cm]?[jt]s")
_VERIFIES = pattern(r"(?:^|[-_.])(?:tests?|checks?|verify|validate|lint|smoke|selftest)(?:[-_.]|$)")
_IMPORT = pattern(r"(?:^|;)[ \t]{0,40}(?:from|import) ([A-Za-z_][\w.]*)")
_REQUIRE = pattern(r"""(?:require\(|import\(|from )['"](\.[^'"\n]{1,200})""")


def inline_code(program: Program) -> str:
    options = _CODE_OPTIONS.get(program.name)
    if not options:
        return ""
    rest = after_options(program.args, _VALUED)
    if code := values(program.args[: len(program.args) - len(rest) + 1], options):
        return code[0]
    return program.shell.stdin if rest[:1] in ([], ["-"]) else ""


def run_of(program: Program) -> Check | None:
    """The `run` check that this would be, if it turned out to crash or to exit cleanly."""
    folder = program.folder
    paths = [] if asks_for_help(program.args[:1]) else [path for path in _targets(program) if folder.inside(path)]
    if not paths:
        return None
    scope = Scope(tuple(dict.fromkeys(folder.relative(path) or "." for path in paths[:20])))
    return Check("run", "unknown", "", program.text, scope=scope)


def script_of_tests(program: Program) -> Check | None:
    """A file of tests that runs itself: `python test_cart.py`, `ruby cart_test.rb`."""
    if program.name not in ("python", "ruby", "node", "tsx") or "--test" in program.args:
        return None
    path = "".join(after_options(program.args, _VALUED)[:1])
    if not _TEST_FILE.fullmatch(path.rpartition("/")[2]) or not program.folder.inside(path):
        return None
    return Check("test", "unknown", "", program.text, scope=Scope((program.folder.relative(path),)))


def verifies(path: str) -> bool:
    """Its name says that it checks something."""
    return bool(_VERIFIES.search(path.rpartition("/")[2]))


def _targets(program: Program) -> list[str]:
    name, args = program.name, program.args
    if program.module:
        return _modules([program.path])
    if code := inline_code(program):
        return _modules(_IMPORT.findall(code)) if name == "python" else _REQUIRE.findall(code)
    if name in ("go", "cargo", "deno", "bun") and args[:1] == ["run"]:
        return ["."] if name == "cargo" else after_options(args[1:], ("-tags",))[:1]
    if name in _CODE_OPTIONS or name == "java":
        return [path for path in after_options(args, _VALUED | {"-cp"})[:1] if path != "-"]
    if name in SHELLS:
        return [path for path in after_options(args)[:1] if verifies(path)]
    is_script = program.path.endswith((".py", ".js", ".mjs", ".ts", ".rb"))
    return [program.path] if is_script or (program.path.startswith("./") and "/." not in program.path) else []


def _modules(names: list[str]) -> list[str]:
    return [name.replace(".", "/") + ".py" for name in names if name.partition(".")[0] not in sys.stdlib_module_names]
