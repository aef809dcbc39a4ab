"""What a file is, going by its name."""

import re
from functools import lru_cache

from supervisor.lazy_regex import lazy

_SUFFIXES = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "ruby": "rb rake",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_OTHER_SOURCE = lazy(r"c|cc|cpp|cxx|h|hpp|cs|kt|scala|swift|m|php|ex|erl|hs|lua|dart|zig|vue|svelte|sh|bash")
_TEST_FOLDERS = {"test", "tests", "__tests__", "__mocks__", "__snapshots__", "spec", "specs", "testdata", "e2e"}
_TEST_NAME = lazy(
    r"^test_.*\.(?:py|rb|c|cpp|sh|lua)$|^(?:conftest\.py|tests\.(?:py|rs)|test\.[cm]?[jt]s)$"
    r"|_(?:tests?\.(?:py|rs)|test\.(?:go|rb|[jt]s|cc|cpp|dart|exs)|spec\.rb)$"
    r"|[.-](?:test|spec|cy|test-d)\.[cm]?[jt]sx?$"
    r"|(?:Tests?|[a-z]IT)\.(?:java|kt|scala|cs|swift|php)$"
)
_TEST_AFFIX = lazy(r"^test_|[._-](?:tests?|spec)$|(?<=[a-z])Tests?$")
_TEST_SETTINGS = lazy(
    r"(?:pytest|tox)\.ini|(?:jest|vitest|playwright|karma|ava)\.conf.*|\.mocharc.*|\.rspec|phpunit\.xml.*|nextest\.toml"
)
_MANIFESTS = {"pyproject.toml", "package.json", "Cargo.toml", "go.mod", "Gemfile", "pom.xml"}
_FOREIGN_FOLDERS = {"node_modules", "vendor", "third_party", "site-packages", "dist"}
_SAMPLE_FOLDERS = {"testdata", "fixtures", "__fixtures__", "templates", "template"}
_GENERATED_ENDINGS = (".min.js", ".pb.go", "_pb2.py", "_pb2_grpc.py", ".gen.go", ".gen.ts", ".generated.ts")

_LOCK_ENDINGS = (".lock", "-lock.json", "-lock.yaml", "go.sum")
_BUILD_FILES = {"Makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "setup.cfg", "tox.ini", "pytest.ini"}
_PROSE_SUFFIXES = {"md", "markdown", "rst", "adoc"}
_PROSE_FOLDERS = {"doc", "docs", "notes"}
_PROSE_NAME = lazy(
    r"(?:readme|licen[cs]e|copying|notice|authors|contribut(?:ors|ing)|change(?:s|log)|history|news|notes?|todo|plan"
    r"|progress|summary|llms)(?![a-z])",
    re.IGNORECASE,
)
_ARTEFACT = lazy(
    r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.turbo|htmlcov|coverage|test-results)/"
    r"|(?:^|/)(?:\.coverage[^/]{0,80}|coverage\.\w{1,8}|junit[^/]{0,80}\.xml|\.eslintcache)$|\.(?:pyc|log|tsbuildinfo|o)$"
)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def folders(path: str) -> list[str]:
    return path.split("/")[:-1]


def suffix(path: str) -> str:
    _, dot, ending = file_name(path).rpartition(".")
    return ending.lower() if dot else ""


@lru_cache(maxsize=1024)
def language(path: str) -> str:
    """One of the languages that we can outline, or else empty. TypeScript counts as JavaScript."""
    return _LANGUAGES.get(suffix(path), "")


@lru_cache(maxsize=1024)
def is_test(path: str) -> bool:
    """A test, or a helper or fixture in a folder of tests."""
    if _TEST_NAME.search(file_name(path)):
        return True
    found = _TEST_FOLDERS.intersection(folders(path))
    # Outside Ruby and JavaScript, a folder called `spec` holds specifications.
    return bool(found - {"spec", "specs"}) or (bool(found) and language(path) in ("ruby", "javascript"))


def is_test_file(path: str) -> bool:
    """It holds tests, unlike their helpers and data."""
    return bool(_TEST_NAME.search(file_name(path))) and file_name(path) != "conftest.py"


def subject_of(path: str) -> str:
    """The name that a module shares with its tests: `cart` for `cart.py`, `test_cart.py` and `Cart.spec.ts`."""
    name = file_name(path)
    return _TEST_AFFIX.sub("", name.rpartition(".")[0] or name).lower()


def is_test_settings(path: str) -> bool:
    return bool(_TEST_SETTINGS.fullmatch(file_name(path)))


def may_select_tests(path: str) -> bool:
    """A runner's settings, or a file that can hold them among much else."""
    name = file_name(path)
    return is_test_settings(path) or name in _MANIFESTS or name in _BUILD_FILES or name.startswith("vite.config.")


def is_manifest(path: str) -> bool:
    name = file_name(path)
    if name.endswith((".txt", ".in")):
        stem = name.rpartition(".")[0]
        return (
            stem.startswith("requirements") or stem.endswith("requirements") or folders(path)[-1:] == ["requirements"]
        )
    return name in _MANIFESTS


def is_source(path: str) -> bool:
    """Code in a programming language, tests included."""
    return bool(language(path) or _OTHER_SOURCE.fullmatch(suffix(path)))


def is_foreign(path: str) -> bool:
    """Vendored or generated, so its style and its tests are not the project's."""
    return path.endswith(_GENERATED_ENDINGS) or not _FOREIGN_FOLDERS.isdisjoint(folders(path))


def is_sample(path: str) -> bool:
    """Data for a test or a generator, which may be broken on purpose."""
    return not _SAMPLE_FOLDERS.isdisjoint(folders(path))


@lru_cache(maxsize=1024)
def is_product(path: str) -> bool:
    """The project's own code, without its tests."""
    return is_source(path) and not is_test(path) and not is_foreign(path)


def is_artefact(path: str) -> bool:
    """What a check leaves behind."""
    return _ARTEFACT.search(path) is not None


def is_lock_file(path: str) -> bool:
    return path.endswith(_LOCK_ENDINGS)


@lru_cache(maxsize=1024)
def is_prose(path: str) -> bool:
    """Written for people alone. Any program may read a `.txt`, so that is prose only where its name says so."""
    ending, name = suffix(path), file_name(path)
    if is_code(path) or (ending and ending != "txt" and ending not in _PROSE_SUFFIXES):
        return False
    if _PROSE_NAME.match(name) and (ending or name.isupper()):
        return not is_sample(path)
    if is_test(path) or is_sample(path):
        return False
    return ending in _PROSE_SUFFIXES or (ending == "txt" and not _PROSE_FOLDERS.isdisjoint(folders(path)))


def is_code(path: str) -> bool:
    """Source, or what says how to build it. Unlike data, it is never a check's own output."""
    return is_source(path) or is_manifest(path) or file_name(path) in _BUILD_FILES


@lru_cache(maxsize=1024)
def bears_on_checks(path: str) -> bool:
    """A check may read any file, data and settings too, unless it is known not to."""
    return not is_prose(path) and not is_artefact(path)


def invalidates_a_run(path: str) -> bool:
    """For a file that changes while a check runs. Data that does may be what the check writes."""
    return is_code(path) and not is_artefact(path)


def within(path: str, folders: tuple[str, ...]) -> bool:
    """No folders at all means the whole tree."""
    for folder in folders:
        if folder in ("", ".", path) or path.startswith(folder.rstrip("/") + "/"):
            return True
    return not folders
