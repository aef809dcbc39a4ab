"""The dependencies in a piece of a manifest, where the section's heading may be out of sight."""

import re
from collections.abc import Callable, Iterator

from supervisor.analysis import setup_files
from supervisor.analysis.manifests import GEM, INDIRECT, python_name, requirement
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name

_VERSION = r"[\^~<>=]*+ ?\d++(?>\.[\dx*]++)*+[\w.+ <>=|^~,-]*+|\*"
_NPM_ENTRY = lazy(
    rf'\s*+"([@\w./-]++)": *+"(?:{_VERSION}|latest|next|(?:workspace|catalog|npm|github|git\+\w+):[^"]*+)"'
)
_TOML_ENTRY = lazy(rf'([\w-]++)(?:\.workspace *+=| *+= *+(?:"(?:{_VERSION})"|\{{ *+(?:version|git|path|workspace)\b))')
_NOT_PACKAGES = lazy(r"(?:.*[-_])?(?:version|python)|node|npm|pnpm|yarn|bun|vscode|edition|resolver|minversion")
_VERSIONED = lazy(r"[<>=~]=\d")
_SETUP_TOKEN = lazy(
    r"""#.*|\b(?P<name>\w++) *+\+?=(?!=)|(["'])(?:(?P<key>[^"'\n]*+)\2 *+:|(?P<string>(?>(?!\2).)*+)\2)|[\[\]{}]"""
)
_PYTHON_LIST = lazy(r"(?:dev-)?dependencies|requires")


def names(path: str, text: str) -> list[str]:
    return list(_READERS.get(file_name(path), _requirements)(text))


def _requirements(text: str) -> Iterator[str]:
    entries = (requirement(line.partition(" #")[0].rstrip("\\")) for line in text.split("\n"))
    return (entry[0] for entry in entries if entry and entry[0] != ".")


def _package_json(text: str) -> Iterator[str]:
    section = ""
    for line in text.split("\n"):
        if heading := re.match(r'\s*+"([^"]++)": *+\{\s*+$', line):
            section = heading[1]
        elif line.strip().startswith("}"):
            section = "top level"
        elif entry := _NPM_ENTRY.match(line):
            is_listed = section.lower().endswith("dependencies") if section else not _NOT_PACKAGES.fullmatch(entry[1])
            if is_listed:
                yield entry[1]


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each line of TOML with its section, which is empty until a heading shows."""
    section = ""
    for line in map(str.strip, text.split("\n")):
        if line.startswith("["):
            section = line.partition("]")[0].lstrip("[")
        if not line.startswith("#"):
            yield section, line


def _toml_entry(section: str, line: str) -> Iterator[str]:
    entry = _TOML_ENTRY.match(line)
    if line.startswith("[") and "dependencies." in section:
        yield section.rpartition(".")[2]
    elif entry and (not section or section.endswith("dependencies")) and not _NOT_PACKAGES.fullmatch(entry[1]):
        yield entry[1]


def _cargo(text: str) -> Iterator[str]:
    for section, line in _sections(text):
        yield from _toml_entry(section, line)


def _pyproject(text: str) -> Iterator[str]:
    key = ""
    for section, line in _sections(text):
        yield from map(python_name, _toml_entry(section, line))
        if assignment := re.match(r"([\w-]++) *+= *+(\[)?", line):
            key = assignment[1] if assignment[2] else "not a list"
        is_listed = _PYTHON_LIST.fullmatch(key) or section.endswith(("optional-dependencies", "dependency-groups"))
        for text in re.findall(r'"([^"]*+)"', line):
            entry = requirement(text)
            # With no heading in sight, only a version tells a requirement from any other string.
            if entry and key != "not a list" and (is_listed or _VERSIONED.search(entry[1])):
                yield python_name(entry[0])


def _setup_cfg(text: str) -> Iterator[str]:
    key = ""
    for section, line in _sections(text):
        if assignment := re.fullmatch(r"([\w.-]++) *+=(?!=)(.*)", line):
            key, line = assignment[1].replace("-", "_"), assignment[2]
        is_listed = key in setup_files.KEYS or section == "options.extras_require"
        for entry in filter(None, map(requirement, setup_files.config_lines(line))):
            if is_listed or (not key and _VERSIONED.search(entry[1])):
                yield entry[0]


def _setup_py(text: str) -> Iterator[str]:
    key, depth = "", 0  # the argument or variable that is being given, and the brackets open in it
    for match in _SETUP_TOKEN.finditer(text):
        name, string = match["name"] or match["key"], match["string"]
        if name and not depth:
            key = name
        elif match[0] in ("[", "{", "]", "}"):
            depth = max(depth + (1 if match[0] in "[{" else -1), 0)
            key = key if depth else ""
        elif string and (entry := requirement(string)):
            is_listed = depth and key.lower() in setup_files.KEYS
            if is_listed or _VERSIONED.match(entry[1].rpartition("]")[2]):
                yield entry[0]


def _go_mod(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        entry = re.match(r"(?:require)?\s++([\w.~/-]++) v\d\S*+\s*+(?://|$)", line)
        if entry and INDIRECT not in line:
            yield entry[1]


def _pom(text: str) -> Iterator[str]:
    pair = r"(<\w++>)?\s{0,200}+<groupId>([^<]*+)</groupId>\s*+<artifactId>([^<]*+)<"
    return (f"{group}:{artifact}" for tag, group, artifact in re.findall(pair, text) if tag in ("", "<dependency>"))


_READERS: dict[str, Callable[[str], Iterator[str]]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "setup.py": _setup_py,
    "package.json": _package_json,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
    "Gemfile": lambda text: (match[1] for match in GEM.finditer(text)),
    "pom.xml": _pom,
}
