"""The programs that a command really runs: without wrappers, and each with its folder."""

import shlex
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from supervisor.checks.arguments import after_options, has, values
from supervisor.checks.folder import Folder
from supervisor.checks.shell import MAX_COMMANDS, Simple, parse
from supervisor.lazy_regex import pattern, words
from supervisor.text import one_line

MAX_NESTING = 4
MAX_WRAPPERS = 12
SHELLS = words("bash sh zsh dash ksh fish")

_UV = "--with --with-editable --with-requirements --python -p --project --directory --group --extra --package --from "
_NODE = "-p --package --filter -F -C --dir --cwd --prefix -w --workspace"
# A wrapper's words, and its options that take a value.
_WRAPPERS = {
    name: words(valued)
    for names, valued in {
        "time,nohup,command,builtin,exec,corepack,rtk,rtk proxy,caffeinate,unbuffer,setsid,chronic,xvfb-run": "",
        "poetry run,pdm run,pipenv run,rye run,bundle exec,composer exec,pipx run,pixi run,op run,dotenvx run": "",
        "cross-env,c8,nyc,mise exec,mise x,asdf exec,infisical run,busybox,fnm exec,volta run,hatch run": "",
        "rtk test,rtk err,rtk summary,devbox run,nix develop,direnv exec,nvm exec,flock,strace": "",
        "env": "-u -C --unset --chdir",
        "sudo,doas": "-u -g",
        "nice,ionice,stdbuf": "-n -c",
        "timeout,gtimeout": "-s -k --signal --kill-after",
        "xargs": "-n -I -P -L -d -a -s",
        "dotenv": "-e -f -v",
        "doppler run": "-p -c --project --config",
        "uv run,uvx,uv tool run": _UV + "--env-file --only-group --index",
        "conda run,mamba run,micromamba run": "-n -p --name --prefix",
        "npx,bunx,pnpx,bun x,npm exec,pnpm exec,pnpm dlx,yarn exec,yarn dlx": _NODE,
        "coverage run": "--source --rcfile --include --omit",
        "supervisor run": "",
        "docker exec,docker compose exec,docker compose run,docker-compose exec,docker-compose run": "-e -u -w -v",
    }.items()
    for name in names.split(",")
}
_FIRST_WORDS = frozenset(name.split()[0] for name in _WRAPPERS)
_WITH_AN_OPERAND = words("timeout gtimeout docker docker-compose direnv nvm flock")
_FOLDER_OPTIONS = words("-C --chdir --directory --dir --cwd --prefix")
_ASSIGNMENT = pattern(r"[A-Za-z_]\w*=")
_PYTHON = pattern(r"(?:python|pypy)[\d.]*|py")
_PIP = pattern(r"pip[\d.]+")
_ALIASES = {"py.test": "pytest", "gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "gsed": "sed", "nodejs": "node"}


class Program(Struct):
    name: str  # without its folder or version
    path: str  # as it was written
    args: list[str]
    folder: Folder
    shell: Simple
    module: bool = False  # started by `python -m`

    @property
    def text(self) -> str:
        start = ["python", "-m", self.path] if self.module else [self.path]
        return _shown((*start, *self.args[:60]))


@lru_cache(maxsize=256)
def _shown(parts: tuple[str, ...]) -> str:
    return one_line(shlex.join([part[:300] for part in parts]))


def programs(command: str, folder: Folder, nesting: int = 0) -> list[Program]:
    found: list[Program] = []
    folders: dict[tuple[int, ...], list[Folder]] = {(): [folder]}
    for simple in parse(command):
        shells = simple.shells
        while shells not in folders:
            shells = shells[:-1]
        visited = folders.setdefault(simple.shells, folders[shells][-2:])
        program = unwrapped(simple, visited[-1])
        if program.name in ("cd", "pushd", "popd"):
            target = next(iter(after_options(program.args)), "~")
            back = program.name == "popd" or target == "-"
            visited.append(visited[-2:][0] if back else visited[-1].enter(target[:1000]))
        script = _script(program, fed_by(found[-1], program) if found else "") if nesting < MAX_NESTING else ""
        inner = programs(script, program.folder, nesting + 1) if script else []
        found += _spliced(inner, program) if inner else [program]
        if len(found) >= MAX_COMMANDS:
            break
    return found


def unwrapped(simple: Simple, folder: Folder) -> Program:
    rest, module = simple.words, False
    name = _name(rest[0])
    for _ in range(MAX_WRAPPERS):
        inner: list[str] = []
        if name == "python":
            inner = _module(rest[1:])
            module = bool(inner)
        elif name in _FIRST_WORDS:
            inner, folder = _wrapped(name, rest, folder)
        if not inner:
            break
        rest, name = inner, _name(inner[0])
    return Program(name, rest[0], rest[1:], folder, simple, module)


def _name(path: str) -> str:
    name = path.rpartition("/")[2].removesuffix(".exe")
    name = name.partition("@")[0] or name
    if name.startswith("p"):
        name = "python" if _PYTHON.fullmatch(name) else "pip" if _PIP.fullmatch(name) else name
    return _ALIASES.get(name, name)


def _module(args: list[str]) -> list[str]:
    options = args[: len(args) - len(after_options(args, ("-W", "-X")))]
    return args[options.index("-m") + 1 :] if "-m" in options else []


def _wrapped(name: str, rest: list[str], folder: Folder) -> tuple[list[str], Folder]:
    """The command that a wrapper runs, and where; no command if this is another use of the program."""
    args = rest[1:]
    if name in ("pnpm", "npm", "yarn", "uv"):
        args = after_options(args, _WRAPPERS["uv run" if name == "uv" else "npx"] - {"-w"})
    size = next((n for n in (2, 1, 0) if " ".join([name, *args[:n]]) in _WRAPPERS), None)
    if size is None or (name == "command" and has(args[:1], ("-v", "-V"))):
        return [], folder
    inner = after_options(args[size:], _WRAPPERS[" ".join([name, *args[:size]])])
    if name == "mise" and "--" in args:
        inner = args[args.index("--") + 1 :]
    elif name in _WITH_AN_OPERAND:
        inner = inner[1:]
    own = rest[1 : len(rest) - len(inner)]
    for path in values(own, _FOLDER_OPTIONS):
        folder = folder.enter(path)
    start = next((at for at, word in enumerate(inner) if not _ASSIGNMENT.match(word)), len(inner))
    return inner[start:] + (["$@"] if name == "xargs" and inner else []), folder


def fed_by(before: Program, program: Program) -> str:
    """The text that `echo` or a heredoc pipes into it."""
    if program.shell.joint != "|":
        return ""
    return " ".join(after_options(before.args)) if before.name in ("echo", "printf") else before.shell.stdin


def _script(program: Program, fed: str) -> str:
    if program.name in ("eval", "watch"):
        return " ".join(after_options(program.args, ("-n",)))
    if program.name not in SHELLS and program.name not in ("script", "su"):
        return ""
    for option, script in pairwise(program.args):
        if option[:1] == "-" and option[1:].isalpha() and "c" in option:
            return script
    return "" if after_options(program.args, ("-o", "-eo", "-euo")) else program.shell.stdin or fed


def _spliced(inner: list[Program], outer: Program) -> list[Program]:
    """A nested shell's programs take its place in the chain."""
    around = outer.shell
    inner[0].shell.joint = around.joint
    for path in around.writes:
        inner[-1].shell.writes.append(outer.folder.absolute(path))
    for program in inner:
        program.shell.hidden |= around.hidden
        program.shell.muted |= around.muted
        program.shell.loose |= around.loose
        program.shell.background |= around.background
        program.shell.shells = (*around.shells, -id(around), *program.shell.shells)
    if "pipefail" in outer.args:
        inner.insert(0, Program("set", "set", ["pipefail"], outer.folder, Simple(["set"], around.joint)))
    return inner
