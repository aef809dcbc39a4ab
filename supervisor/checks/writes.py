"""Which files a program reads or can write. A program that we do not know may write anywhere."""

from supervisor.checks.arguments import has, has_letter, operands, values
from supervisor.checks.git import Doing
from supervisor.checks.programs import Program, unwrapped
from supervisor.checks.scripts import inline_code
from supervisor.checks.shell import Simple
from supervisor.checks.tools import asks_for_help
from supervisor.lazy_regex import pattern, words

HARMLESS = words(
    ": [ [[ test true false cd pushd popd pwd echo printf ls tree grep egrep fgrep rg ag ack wc uniq cut tr diff cmp "
    "comm jq which type whereis command env printenv export set unset date sleep wait ps pgrep pkill kill killall "
    "lsof top df du stat file basename dirname realpath readlink whoami id uname hostname seq column xxd od hexdump "
    "strings md5sum sha1sum sha256sum shasum md5 base64 mkdir rmdir mktemp exit return read source . rev tac paste "
    "fold fmt join nproc free uptime ss netstat ping dig nslookup nc man open xdg-open pbcopy clear trap ulimit umask "
    "shift break continue local fd cloc tokei yes expr bc jobs disown history alias hash nm objdump ldd otool sw_vers "
    "supervisor kubectl docker docker-compose podman systemctl journalctl brew apt apt-cache dpkg aws gcloud az ssh "
    "pip pg_isready json.tool http.server tmux getent lscpu zcat sysctl nvm pyenv rustup javap readelf"
)
_READERS = words("cat head tail nl less more bat")
_EVERY_OPERAND = words("rm mv touch tee truncate unlink shred trash")
_LAST_OPERAND = words("cp ln install rsync scp")
_FORMATTERS = words("black isort rustfmt autopep8 yapf autoflake pyupgrade")
_FIXING = words(
    "--fix --write --fix-only --apply --apply-unsafe --in-place --autocorrect --auto-correct --autocorrect-all "
    "--updateSnapshot --update-snapshots --snapshot-update --add-noqa"
)
_WRITE_SWITCH = {
    **dict.fromkeys(words("gofmt goimports gofumpt prettier shfmt"), ("-w",)),
    **dict.fromkeys(words("clang-format yq"), ("-i",)),
    **dict.fromkeys(words("jest vitest"), ("-u", "--update")),
    "rubocop": ("-a", "-A"),
    "go": ("-update",),
}
_LOOKING_VERBS = words(
    "list ls ll view info show why outdated audit version env doc help tree status search config which where tasks "
    "metadata freeze current history heads explain root bin whoami pm logs plan graph verify rule doctor cache trust"
)
_WITH_VERBS = words(
    "npm pnpm yarn bun go cargo uv poetry mise composer bundle gem conda alembic terraform helm ruff golangci-lint "
    "vitest biome dotnet deno coverage"
)
_CODE_WRITES = pattern(
    r"""\bopen\([^\n]{0,200}?,\s{0,9}(?:mode\s?=\s?)?['"](?:[wax]|r\+)|\.open\(['"][wax]"""
    r"|\.(?:write_text|write_bytes|unlink|rename|touch|to_csv|to_json|save)\(|\bshutil\.|\bos\.(?:remove|replace|system)"
    r"|\bsubprocess\b|inplace\s?=|(?:write|append|copy)File|(?:rm|rename|unlink|exec|spawn|cp)Sync|createWriteStream"
    r"|\b(?:Bun|File|IO)\.write|writeTextFile|FileUtils|file_put_contents|['\"]>>?['\"$]"
)


def file_effects(program: Program) -> list[Doing]:
    """For a program that is no check."""
    name, args = program.name, program.args
    if name in HARMLESS or asks_for_help(args):
        return []
    if name in _READERS:
        return _named("read", operands(args, ("-n", "-c") if name in ("head", "tail") else ()))
    if name in _EVERY_OPERAND:
        return _named("write", operands(args, ("-s",) if name == "truncate" else ()))
    if name in _LAST_OPERAND:
        return _named("write", values(args, ("-t",)) or operands(args)[-1:])
    if name in ("chmod", "chown"):
        return _named("write", operands(args)[1:])
    if name == "sed" or (name in ("perl", "ruby") and any(_in_place(arg) for arg in args)):
        scripted = [arg for arg in args if arg[:1] == "-" and arg[1:2] != "-" and arg.endswith(("e", "f"))]
        files = [word for word in operands(args, scripted) if word][0 if scripted else 1 :]
        if has_letter(args, "i") or has(args, ("--in-place",)):
            return [("write", files)]
        return _named("read", files)
    if name in ("awk", "gawk"):
        return [("write", operands(args, ("-i", "-F", "-v"))[1:])] if "inplace" in args else []
    if name in ("sort", "curl"):
        return _named("write", values(args, ("-o", "--output"))) or ([("write", [])] if "-O" in args else [])
    if name == "wget":
        return [] if any(arg.endswith("-") for arg in args) else [("write", values(args, ("-O",)))]
    if name == "dd":
        return _named("write", [arg[3:] for arg in args if arg.startswith("of=")])
    if name in ("tar", "unzip"):
        listing = "-l" in args or (name == "tar" and "t" in "".join(args[:1]))
        return [] if listing else [("write", values(args, ("-C", "-d")))]
    if name == "find":
        return _find(program)
    if name == "gh":
        return [("write", [])] if args[:2] == ["pr", "checkout"] else []
    if name in _FORMATTERS or (name == "ruff" and args[:1] == ["format"]):
        return [
            ("write", operands(args[1:] if name == "ruff" else args, ("-l", "--line-length", "--config", "--profile")))
        ]
    if name in _WRITE_SWITCH and name not in ("go", "vitest"):
        return [("write", operands(args)[1 if name == "yq" else 0 :])] if fixes(program, args) else []
    if name in _WITH_VERBS and (not args or not _LOOKING_VERBS.isdisjoint(operands(args)[:2])):
        return []
    if code := inline_code(program):
        return [("write", [])] if _CODE_WRITES.search(code) else []
    return [] if args in (["-v"], ["-V"], ["-version"]) else [("write", [])]


def fixes(program: Program, args: list[str]) -> bool:
    """It rewrites the files that it checks."""
    return has(args, _FIXING) or has(args, _WRITE_SWITCH.get(program.name, ()))


def _named(kind: str, paths: list[str]) -> list[Doing]:
    return [("read" if kind == "read" else "write", paths)] if paths else []


def _in_place(arg: str) -> bool:
    return arg[:1] == "-" and arg[1:].lstrip("0123456789pnla").startswith("i")


def _find(program: Program) -> list[Doing]:
    args = program.args
    writes = "-delete" in args
    start = next((at + 1 for at, arg in enumerate(args[:-1]) if arg in ("-exec", "-execdir")), 0)
    if start and (inner := unwrapped(Simple(args[start:]), program.folder)).name != "find":
        writes |= any(kind == "write" for kind, _ in file_effects(inner))
    return [("write", [f"{args[0]}/*"] if not args[0].startswith("-") else [])] if writes else []
