"""What a manifest depends on. A new ecosystem is one reader and one line in the table."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from supervisor.analysis import setup_files
from supervisor.analysis.change import Unreadable, Version, cached
from supervisor.analysis.lexing import Code
from supervisor.analysis.parsing import Malformed, parse_json, parse_toml
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name

Entries = Iterator[tuple[str, str]]  # a name, and what is asked of it

INDIRECT = "// indirect"
COMPUTED = "(computed)"  # stands for the names that only a run of the manifest would show
SETUP_FILES = {"setup.cfg": setup_files.in_config, "setup.py": setup_files.in_script}
GEM = lazy(r"""^[ \t]*+gem[ (]++["']([\w.-]++)["']([^\n]*+)""", re.MULTILINE)
_GO_DIRECTIVES = ("module", "go", "toolchain", "godebug", "tool", "ignore", "replace", "exclude", "retract")
_REQUIREMENT = lazy(r"([A-Za-z0-9][\w.-]*+)\s*+((?:[\[(<>=!~;@]|--).*)?")
_LOCATION = lazy(r"(?:-e\s++|--editable[\s=]++)?((?:[\w+]++://|git\+|\.{0,2}/|\.|[\w-]++/)\S*+).*")


@cached
def dependencies(version: Version) -> dict[str, str]:
    """Names, with what is asked of each. Raises `Unreadable`."""
    if not version.exists:
        return {}
    found: dict[str, set[str]] = {}
    try:
        for name, wanted in _entries(version):
            found.setdefault(name, set()).add(wanted)
    except Malformed as error:
        raise Unreadable(f"it does not parse: {error}", error.line) from None
    return {name: ", ".join(sorted(filter(None, wanted))) for name, wanted in found.items()}


def python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def requirement(line: str) -> tuple[str, str] | None:
    if match := _REQUIREMENT.fullmatch(line.strip()):
        return python_name(match[1]), "".join((match[2] or "").partition("--hash")[0].split())
    if match := _LOCATION.fullmatch(line.strip()):
        egg = re.search(r"egg=([\w.-]+)", match[1])
        last = match[1].partition("#")[0].rstrip("/").rpartition("/")[2]
        name = egg[1] if egg else re.split(r"@|\[|\.git|-\d", last)[0]
        return python_name(name) if name.strip(".") else ".", match[1]
    return None


def _entries(version: Version) -> Entries:
    name = file_name(version.path)
    if name not in SETUP_FILES:
        yield from _READERS.get(name, _requirements)(version.text)
        return
    for line in SETUP_FILES[name](version):
        entry = None if isinstance(line, setup_files.Computed) else requirement(line)
        yield entry or (COMPUTED, line)


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key, {})
    if not isinstance(value, dict):
        raise Malformed(f"{keys[-1] if keys else 'a section'} is not a table")
    return value


def _wanted(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={item}" for key, item in sorted(value.items())).removeprefix("version=")
    return str(value)


def _requirements(text: str) -> Entries:
    continued = False
    for number, whole in enumerate(text.split("\n"), 1):
        line = re.split(r"(?:^|\s)#", whole, maxsplit=1)[0].strip()
        if line and not continued:
            if entry := requirement(line.rstrip("\\")):
                if entry[0] != ".":  # the project itself
                    yield entry
            elif not line.startswith(("-", "$")):
                raise Malformed(f"line {number} is not a requirement", number)
        continued = line.endswith("\\")


def _pyproject(text: str) -> Entries:
    data = parse_toml(text)
    lists = [
        _table(data, "project").get("dependencies", []),
        _table(data, "build-system").get("requires", []),
        _table(data, "tool", "uv").get("dev-dependencies", []),
        *_table(data, "project", "optional-dependencies").values(),
        *_table(data, "dependency-groups").values(),
        *_table(data, "tool", "pdm", "dev-dependencies").values(),
    ]
    for environment in _table(data, "tool", "hatch", "envs").values():
        lists += [_table(environment).get(key, []) for key in ("dependencies", "extra-dependencies")]
    own_name = python_name(str(_table(data, "project").get("name", "")))
    for items in lists:
        if not isinstance(items, list):
            raise Malformed("dependencies are not a list")
        for item in items:
            if isinstance(item, str):  # the others include another group
                if not (entry := requirement(item)):
                    raise Malformed(f"{item} is not a requirement")
                if entry[0] != own_name:
                    yield entry
    poetry = _table(data, "tool", "poetry")
    for group in (poetry, *_table(poetry, "group").values()):
        for key in ("dependencies", "dev-dependencies"):
            yield from ((python_name(n), _wanted(v)) for n, v in _table(group, key).items() if n != "python")


def _package_json(text: str) -> Entries:
    data = parse_json(text)
    for key in ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"):
        yield from ((name, _wanted(value)) for name, value in _table(data, key).items())


def _cargo(text: str) -> Entries:
    data = parse_toml(text)
    for section in (data, _table(data, "workspace"), *_table(data, "target").values()):
        for key in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, value in _table(section, key).items():
                yield str(value.get("package", name)) if isinstance(value, dict) else name, _wanted(value)


def _go_mod(text: str) -> Entries:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        parts = line.partition("//")[0].replace("(", " ( ").replace(")", " ) ").split()
        if parts == [")"] and block:
            block = ""
        elif parts[1:] == ["("] and not block:
            block = parts[0]
        elif parts and parts[1:] != ["(", ")"]:
            verb, *rest = [block, *parts] if block else parts
            if verb == "require" and len(rest) == 2:
                yield rest[0].strip('"'), f"{rest[1]} {INDIRECT}" if INDIRECT in line else rest[1]
            elif verb not in _GO_DIRECTIVES:
                raise Malformed(f"line {number} is not a directive", number)
    if block:
        raise Malformed(f"the {block} block is not closed")


def _gemfile(text: str) -> Entries:
    code = Code(text, "ruby")
    if code.bare.startswith("<<<<<<<") or "\n<<<<<<<" in code.bare:
        raise Malformed("it has a merge conflict")
    for match in GEM.finditer(code.uncommented):
        yield match[1], " ".join(re.sub(r"""["',()]""", " ", match[2]).split())


def _pom(text: str) -> Entries:
    from xml.etree import ElementTree

    if "<!ENTITY" in text:
        raise Malformed("it declares entities")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise Malformed(str(error), error.position[0]) from None
    properties = {f"${{{p.tag.rpartition('}')[2]}}}": p.text or "" for p in root.iterfind("{*}properties/*")}
    for item in root.iterfind(".//{*}dependency"):
        group, artifact, version = (
            item.findtext(f"{{*}}{t}", "").strip() for t in ("groupId", "artifactId", "version")
        )
        yield f"{group}:{artifact}", properties.get(version, version)


_READERS: dict[str, Callable[[str], Entries]] = {
    "pyproject.toml": _pyproject,
    "package.json": _package_json,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
    "Gemfile": _gemfile,
    "pom.xml": _pom,
}
