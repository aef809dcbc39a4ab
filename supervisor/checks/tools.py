"""The table of tools that check, and how to read the scope from their arguments."""

from msgspec import Struct
from msgspec.structs import replace

from supervisor.checks.arguments import has, operands, values
from supervisor.checks.folder import Folder
from supervisor.checks.programs import Program
from supervisor.events import Check, Kind, Scope
from supervisor.lazy_regex import pattern, words

MAX_SCOPE = 200
_CHECKERS_NAME = pattern(r"([\w-]{1,30}(?:lint(?:er)?|check)(?:-cli\d?)?)|[\w-]{1,30}(?:unit|spec|[-_]tests?)")
_LEAVING_OUT = (
    "--deselect",
    "--ignore",
    "--ignore-glob",
    "--skip",
    "-skip",
    "--testPathIgnorePatterns",
    "--grep-invert",
)


class Tool(Struct, frozen=True):
    kind: Kind
    reads: str = ""  # the readers that understand its output; with none, any may
    valued: str = ""  # options that take a value
    filters: str = ""  # options that choose tests by name
    idle: str = ""  # options with which it checks nothing
    needs: str = ""  # it checks only with one of these options
    partial: str = ""  # options with which it leaves out part of its scope
    operands: str = "paths"  # or "names", or "none"
    quiet: bool = False  # it says nothing when all is well


_PYTEST = Tool(
    "test",
    "pytest",
    "-p -c -o -n -m -W -r --tb --maxfail --rootdir --cov --cov-report --timeout --durations --ignore --deselect "
    "--color --junitxml --basetemp --log-level --log-cli-level --dist --import-mode --reruns --capture --ignore-glob",
    "-k",
    "--collect-only --co --fixtures --markers --setup-plan",
    partial="-m --lf --last-failed --deselect --ignore --ignore-glob --sw --stepwise --testmon",
)
_JS = "-c --config --reporter --reporters --project --timeout --testTimeout --maxWorkers --workers --retries --root "
_JS_PARTIAL = "--onlyChanged --changed --onlyFailures --shard --last-failed --testPathIgnorePatterns --grep-invert"
_JEST = Tool("test", "jest", _JS + "--seed", "-t --testNamePattern", "--listTests --showConfig --init --clearCache")
_GO = "-o -p -tags -timeout -count -parallel -coverprofile -covermode -coverpkg -ldflags -gcflags -mod -C -cpu -shuffle"
_CARGO = "-p --package --features -F --target --manifest-path --color --message-format --test --bin --example -j "
_CARGO_BUILD = Tool("build", "rustc", operands="none")
_CC = Tool("build", "cc", idle="-E -M -MM -dumpversion", operands="none", quiet=True)
_TSC = Tool("type", "tsc", "--target --module --lib --outDir --jsx --moduleResolution --types", quiet=True)
_PYRIGHT = Tool("type", "pyright", "--pythonpath --pythonversion --level --venvpath", idle="--createstub")
_BIOME = Tool("lint", "biome", "--config-path --reporter --max-diagnostics --diagnostic-level", partial="--only")
_FORMAT = Tool("lint", "formatters", "--config -l --line-length", needs="--check --check-only --diff", quiet=True)
_TEST, _LINT = Tool("test", operands="none"), Tool("lint", quiet=True)
_TYPE, _BUILD = Tool("type"), Tool("build", operands="none")

HOOK_MANAGERS = ("pre-commit run", "prek run", "lefthook run", "lint-staged")

TOOLS: dict[str, Tool] = {
    "pytest": _PYTEST,
    "unittest": Tool("test", "unittest", "-p -t --pattern", "-k", operands="modules"),
    "mypy": Tool(
        "type", "mypy", "--config-file --python-version --cache-dir --exclude -p -m --follow-imports", quiet=True
    ),
    "pyright": _PYRIGHT,
    "basedpyright": _PYRIGHT,
    "ruff check": Tool(
        "lint",
        "ruff",
        "--select --ignore --extend-select --config --output-format --exclude --target-version --line-length",
        idle="--show-files --show-settings --add-noqa",
        partial="--select --ignore",
        quiet=True,
    ),
    "ruff format": _FORMAT,
    "black": _FORMAT,
    "isort": _FORMAT,
    "flake8": Tool("lint", "ruff", "--select --ignore --max-line-length --config --exclude", quiet=True),
    "pylint": Tool("lint", "ruff", "--disable --enable --rcfile -d -e -j -f --output-format", quiet=True),
    "py_compile": Tool("build", "traceback", quiet=True),
    "compileall": Tool("build", "traceback", "-j -x", quiet=True),
    "jest": replace(_JEST, partial=_JS_PARTIAL),
    "react-scripts test": _JEST,
    "vitest": Tool("test", "vitest", _JS + "--pool --dir --mode", "-t --testNamePattern", partial=_JS_PARTIAL),
    "mocha": Tool("test", "mocha crash", _JS + "-r --require -R -t --import --loader --ui", "-g --grep -f --fgrep"),
    "node": Tool(
        "test", "node", "--import -r --require --loader --test-reporter", "--test-name-pattern", needs="--test"
    ),
    "tsx": Tool("test", "node", "--import --test-reporter", "--test-name-pattern", needs="--test"),
    "bun test": Tool("test", "bun", _JS + "--preload --rerun-each --cwd", "-t --test-name-pattern"),
    "playwright test": Tool("test", "playwright", _JS + "-j --trace", "-g --grep", "--list", partial=_JS_PARTIAL),
    "tsc": replace(_TSC, idle="--init --showConfig --listFilesOnly -v --clean"),
    "vue-tsc": _TSC,
    "tsgo": _TSC,
    "eslint": Tool(
        "lint",
        "eslint",
        "-c --config --ext -f --format --max-warnings --rule --ignore-pattern",
        idle="--print-config --init -v",
        quiet=True,
    ),
    "next lint": Tool("lint", "eslint"),
    "biome check": _BIOME,
    "biome lint": _BIOME,
    "biome ci": _BIOME,
    "prettier": replace(_FORMAT, needs="--check -c"),
    "cargo build": _CARGO_BUILD,
    "cargo check": _CARGO_BUILD,
    "cargo clippy": replace(_CARGO_BUILD, kind="lint"),
    "cargo fmt": replace(_FORMAT, operands="none"),
    "cargo test": Tool(
        "test",
        "libtest rustc",
        _CARGO + "--test-threads --skip --exclude --profile",
        idle="--list",
        partial="--skip --test --doc --bin --ignored -p --package",
        operands="names",
    ),
    "cargo nextest": Tool("test", "libtest rustc", _CARGO + "-E", partial="-E --test -p --package", operands="names"),
    "rustc": replace(_CARGO_BUILD, quiet=True, idle="--explain --print -V -vV"),
    "go build": Tool("build", "go", _GO, quiet=True),
    "go vet": Tool("lint", "go", _GO, quiet=True),
    "go test": Tool("test", "gotest go", _GO + " -skip -bench -benchtime", "-run", "-list", partial="-skip"),
    "gotestsum": Tool("test", "gotest go", _GO + " --format -f", "-run"),
    "golangci-lint run": Tool(
        "lint",
        "golangci go",
        "-c --config --timeout -E --enable -D --disable --enable-only --build-tags --new-from-rev",
        partial="--enable-only --new --new-from-rev --disable-all",
        quiet=True,
    ),
    "staticcheck": Tool("lint", "golangci go", quiet=True),
    "javac": Tool("build", "javac", "-d -cp -classpath -sourcepath --release", idle="-version", quiet=True),
    "rspec": Tool("test", "rspec", "-f --format --seed -r --require --order -I", "-e --example -t --tag", "--dry-run"),
    "shellcheck": Tool("lint", "shellcheck", "-f --format -e --exclude -s --shell -S --severity -P", quiet=True),
    **dict.fromkeys(["gcc", "g++", "cc", "c++", "clang", "clang++"], _CC),
    **dict.fromkeys(["ctest", "phpunit", "pest", "ava", "tap", "bats", "prove", "nose2", "jasmine", "behave"], _TEST),
    **dict.fromkeys(["tape", "doctest", "uvu", "busted", "cucumber", "cucumber-js", "qunit", "testcafe"], _TEST),
    **dict.fromkeys(words("nosetests ward shellspec shunit2 paratest phpspec behat ginkgo"), _TEST),
    **dict.fromkeys([f"{name} test" for name in words("gleam dune scala-cli hardhat terraform")], _TEST),
    **dict.fromkeys(["crystal spec", "dune runtest", "rebar3 eunit", "rebar3 ct", "karma start"], _TEST),
    **dict.fromkeys([f"{name} test" for name in words("deno dotnet mix swift dart flutter zig rails sbt")], _TEST),
    **dict.fromkeys([f"{name} test" for name in words("stack cabal bazel meson ng forge lein hatch")], _TEST),
    **dict.fromkeys(["manage.py test", "artisan test", "cypress run"], _TEST),
    **dict.fromkeys(words("rubocop standardrb oxlint stylelint markdownlint markdownlint-cli2 yamllint"), _LINT),
    **dict.fromkeys(words("hadolint actionlint swiftlint ktlint phpcs cppcheck clang-tidy bandit luacheck"), _LINT),
    **dict.fromkeys(words("pyflakes pycodestyle lint-imports tflint knip codespell"), _LINT),
    **dict.fromkeys(words("vulture pydocstyle pydoclint deptry djlint ansible-lint cfn-lint rstcheck typos"), _LINT),
    **dict.fromkeys(words("xo standard tslint jshint htmlhint html-validate cspell publint textlint vale"), _LINT),
    **dict.fromkeys(words("revive golint errcheck gosec cpplint perlcritic reek brakeman hlint selene"), _LINT),
    **dict.fromkeys(words("detekt checkstyle solhint clj-kondo checkmake"), _LINT),
    **dict.fromkeys(["sqlfluff lint", "buf lint", "helm lint", "ng lint", "manage.py check"], _LINT),
    **dict.fromkeys(["deno lint", "mix credo", "dart analyze", "flutter analyze", "terraform validate"], _LINT),
    **dict.fromkeys(HOOK_MANAGERS, replace(_LINT, operands="none", quiet=False)),
    **dict.fromkeys(["ty check", "pyrefly check", "deno check", "svelte-check", "astro check", "flow check"], _TYPE),
    **dict.fromkeys(["phpstan", "psalm", "srb tc", "pytype", "pyre check", "steep check", "mix dialyzer"], _TYPE),
    **dict.fromkeys([f"{name} build" for name in words("dotnet swift zig vite next nuxt astro ng stack")], _BUILD),
    **dict.fromkeys([f"{name} build" for name in words("cabal bazel docker uv poetry bun mkdocs")], _BUILD),
    **dict.fromkeys(["ninja", "webpack", "tsup", "xcodebuild", "kotlinc", "mix compile", "meson compile"], _BUILD),
    "cmake": replace(_BUILD, needs="--build"),
}
_FIRST_WORDS = frozenset(name.split()[0] for name in TOOLS)
_ONLY_PARSES = {
    "node": (["--check"], ["-c"]),
    "php": (["-l"],),
    **dict.fromkeys(["ruby", "perl"], (["-c"], ["-wc"], ["-cw"])),
    **dict.fromkeys(["bash", "sh", "zsh"], (["-n"],)),
}
_IDLE = words("--version --help -h -help")
_VERBS = words("run discover watch related analyse true false")
_NOT_CHECKING = words("list init version help linters cache")
_LOCATION = pattern(r"(?::\d+)+$|\[[\d:,]+\]$")
_NO_TESTS = words("^$ ^$$ xxx XXX NONE")


def tool_of(program: Program) -> tuple[str, list[str]]:
    """Its name in the table, or none, and the arguments after that name."""
    name, args = program.name, program.args
    if name == "python" and args and args[0].endswith("manage.py"):
        name, args = "manage.py", args[1:]
    if name not in _FIRST_WORDS:
        return "", args
    for at, arg in enumerate(args[:4]):
        if f"{name} {arg}" in TOOLS:
            return f"{name} {arg}", args[:at] + args[at + 1 :]
        if not arg.startswith(("-", "+")) and args[at - 1] not in ("-C", "--cwd"):
            break
    return (name if name in TOOLS else ""), args


def syntax_check(program: Program) -> Check | None:
    """An interpreter that is asked only to parse its file."""
    if program.args[:1] not in _ONLY_PARSES.get(program.name, ()) or not (files := operands(program.args)):
        return None
    return Check("build", "unknown", "", program.text, scope=scope_of(_LINT, files, program.folder))


def named_like_a_check(program: Program) -> Check | None:
    """An installed tool that the table lacks, such as `ansible-lint` or `nunit`."""
    found = _CHECKERS_NAME.fullmatch(program.name)
    if not found or program.path.startswith("./") or asks_for_help(program.args):
        return None
    if program.args[:1] and program.args[0] in _NOT_CHECKING:
        return None
    if program.path.startswith("/tmp/") and program.name.endswith("-test"):
        return None  # a trial build of the program itself
    scope = scope_of(_LINT, program.args, program.folder) if found[1] else Scope()
    return Check("lint" if found[1] else "test", "unknown", "", program.text, scope=scope)


def asks_for_help(args: list[str]) -> bool:
    return not _IDLE.isdisjoint(args)


def check_of(program: Program, name: str, args: list[str]) -> Check | None:
    tool = TOOLS[name]
    if asks_for_help(args) or has(args, tool.idle.split()) or (tool.needs and not has(args, tool.needs.split())):
        return None
    if args[:1] and args[0] in _NOT_CHECKING:
        return None
    folder = program.folder
    for path in values(args, ("-C", "--cwd")) if name.startswith(("go ", "bun ")) else ():
        folder = folder.enter(path)
    scope, kind = scope_of(tool, args, folder), tool.kind
    compiles_only = has(args, ("--no-run",)) or (name == "go test" and ("-c" in args or _NO_TESTS & set(scope.names)))
    if compiles_only:
        kind, scope = "build", Scope(scope.paths)
    if kind == "test" and (left_out := values(args, [flag for flag in _LEAVING_OUT if flag in tool.partial.split()])):
        names = [name for given in left_out[:MAX_SCOPE] for name in _alternatives(given)]
        placed = [folder.relative(name) if tool is _PYTEST else name for name in names]
        scope = Scope(scope.paths, scope.names, tuple(filter(None, placed)))
    return Check(kind, "unknown", name, program.text, scope=scope, whole=not has(args, tool.partial.split()))


def scope_of(tool: Tool, args: list[str], folder: Folder) -> Scope:
    names = [name for given in values(args, tool.filters.split()) for name in _alternatives(given)]
    paths, nodes = [], []
    given = [word for word in operands(args, f"{tool.valued} {tool.filters}".split()) if word and word not in _VERBS]
    for word in given[:MAX_SCOPE] if tool.operands != "none" else ():
        if tool.operands == "names":
            names += [] if word.startswith("+") else [word]
        elif tool.operands == "modules":
            names.append(word.removesuffix(".py").strip("./").replace("/", "."))
        elif not word.isdigit():
            path, colons, name = word.partition("::")
            line = _LOCATION.search(path[-40:])
            paths.append(folder.relative(_fixed_part(path.removesuffix(line[0]) if line else path)))
            nodes.append(paths[-1] + (line[0] if line else colons + name))
    if nodes != paths:
        names += nodes
    paths = paths or [folder.relative()]
    return Scope(() if "" in paths else tuple(dict.fromkeys(paths)), tuple(names[:MAX_SCOPE]))


def _alternatives(chosen: str) -> list[str]:
    """`TestA|TestB` and `a or b` as plain names. `Test(A|B)` stays one filter."""
    if chosen in _NO_TESTS or ("(" in chosen and not chosen.lstrip("^").startswith("(")):
        return [chosen]
    return [name for part in chosen.replace(" or ", "|").split("|") if (name := part.strip("^$() "))]


def _fixed_part(path: str) -> str:
    """The folder above a wildcard; the folder of a project file."""
    parts = path.split("/")
    for at, part in enumerate(parts):
        if part == "..." or any(mark in part for mark in "*{$") or (part.startswith("tsconfig") and ".json" in part):
            return "/".join(parts[:at]) or "."
    return path
