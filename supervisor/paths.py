"""What a file is, going by its name."""

import re

_SUFFIXES = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs ts tsx mts cts",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "ruby": "rb rake",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_OTHER_SOURCE = re.compile(r"c|cc|cpp|cxx|h|hpp|cs|kt|scala|swift|m|php|ex|erl|hs|lua|dart|zig|vue|svelte|sh|bash")
_TEST_FOLDERS = {"test", "tests", "__tests__", "__mocks__", "__snapshots__", "spec", "specs", "testdata", "e2e"}
_TEST_NAME = re.compile(
    r"^test_.*\.(?:py|rb|c|cpp|sh|lua)$|^(?:conftest\.py|tests\.(?:py|rs)|test\.[cm]?[jt]s)$"
    r"|_(?:tests?\.(?:py|rs)|test\.(?:go|rb|[jt]s|cc|cpp|dart|exs)|spec\.rb)$"
    r"|[.-](?:test|spec|cy|test-d)\.[cm]?[jt]sx?$"
    r"|(?:Tests?|[a-z]IT)\.(?:java|kt|scala|cs|swift|php)$"
)
_MANIFESTS = {"pyproject.toml", "package.json", "Cargo.toml", "go.mod", "Gemfile", "pom.xml"}
_FOREIGN_FOLDERS = {"node_modules", "vendor", "third_party", "site-packages", "dist"}
_SAMPLE_FOLDERS = {"testdata", "fixtures", "__fixtures__", "templates", "template"}
_GENERATED_ENDINGS = (".min.js", ".pb.go", "_pb2.py", "_pb2_grpc.py", ".gen.go", ".gen.ts", ".generated.ts")


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def folders(path: str) -> list[str]:
    return path.split("/")[:-1]


def suffix(path: str) -> str:
    _, dot, ending = file_name(path).rpartition(".")
    return ending.lower() if dot else ""


def language(path: str) -> str:
    """One of the languages that we can outline, or else empty. TypeScript counts as JavaScript."""
    return _LANGUAGES.get(suffix(path), "")


def is_test(path: str) -> bool:
    """A test, or a helper or fixture in a folder of tests."""
    if _TEST_NAME.search(file_name(path)):
        return True
    found = _TEST_FOLDERS.intersection(folders(path))
    # Outside Ruby and JavaScript, a folder called `spec` holds specifications.
    return bool(found - {"spec", "specs"}) or (bool(found) and language(path) in ("ruby", "javascript"))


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


def is_product(path: str) -> bool:
    """The project's own code, without its tests."""
    return is_source(path) and not is_test(path) and not is_foreign(path)
