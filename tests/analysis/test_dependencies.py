import difflib

import pytest

from supervisor.analysis.edits import adds_dependency, inspect_edit
from supervisor.events import Edit

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><dependencies>
<dependency><groupId>org.shop</groupId><artifactId>old</artifactId><version>1.0</version></dependency>
MORE</dependencies></project>"""
# A manifest that asks for `old` 1.0, the line that adds another, and that one's name.
MANIFESTS = [
    ("pyproject.toml", '[project]\ndependencies = [\n  "old>=1.0",\nMORE]\n', '  "New_Lib[x]",\n', "new-lib"),
    ("pyproject.toml", '[dependency-groups]\ndev = [\n  "old==1.0",\nMORE]\n', '  "pytest",\n', "pytest"),
    ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.11"\nold = "1.0"\nMORE', 'rich = "^13"\n', "rich"),
    ("requirements.txt", "-r base.txt\nold==1.0 \\\n  --hash=sha256:ab\nMORE", "rich>=13  # colours\n", "rich"),
    ("requirements-dev.txt", "-e .\nold==1.0\nMORE", "git+https://example.com/a/tool.git@v2\n", "tool"),
    ("package.json", '{\n"devDependencies": {\nMORE"old": "^1.0"\n}\n}', '"@a/pad": "^2.1.0",\n', "@a/pad"),
    ("Cargo.toml", '[dependencies]\nold = "1.0"\nMORE', 'serde = { version = "1" }\n', "serde"),
    ("Cargo.toml", '[dependencies]\nold = "1.0"\nMORE', '[target.wasm.dependencies.rand]\nversion = "0.8"\n', "rand"),
    ("go.mod", "module shop\n\nrequire (\n\ta.org/old v1.0.0\nMORE)\n", "\ta.org/new v0.3.0\n", "a.org/new"),
    ("Gemfile", "gem 'old', '~> 1.0'\n# gem 'idea'\nMORE", 'group :test do\n  gem "rspec"\nend\n', "rspec"),
    ("pom.xml", POM, "<dependency><groupId>a</groupId><artifactId>b</artifactId></dependency>\n", "a:b"),
]


def logged(path, before, after):
    diff = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
    return [finding.subject for finding in inspect_edit(Edit(path, "modify", "\n".join(diff)))]


@pytest.mark.parametrize(("path", "template", "line", "name"), MANIFESTS)
def test_an_added_dependency_is_named_from_the_files_and_from_the_log(found, path, template, line, name):
    before, after = template.replace("MORE", ""), template.replace("MORE", line)
    assert [(f.subject, f.certain) for f in found("new-dependency", {path: (before, after)})] == [(name, True)]
    assert adds_dependency(path, before.encode(), after.encode()) == [name]
    assert logged(path, before, after) == [name]


@pytest.mark.parametrize(("path", "template", "line", "name"), MANIFESTS)
def test_a_bump_and_a_removal_are_changes_but_not_new(found, path, template, line, name):
    before, after = template.replace("MORE", line), template.replace("MORE", "").replace("1.0", "1.5")
    findings = found("new-dependency dependencies", {path: (before, after)})
    assert sorted((f.rule, f.detail.split()[0]) for f in findings) == [
        ("dependencies", "changes"),
        ("dependencies", "removes"),
    ]
    assert logged(path, before, after) == []


@pytest.mark.parametrize(
    ("path", "broken"),
    [
        ("pyproject.toml", "[project"),
        ("pyproject.toml", "project = 3"),
        ("pyproject.toml", "[project]\ndependencies = 'rich'"),
        ("package.json", "[]"),
        ("package.json", '{"dependencies": {'),
        ("package.json", "[" * 5000),
        ("requirements.txt", "<<<<<<< HEAD\nrich"),
        ("go.mod", "require (\n a.org/b v1.0.0\n"),
        ("pom.xml", "<project>"),
        ("pom.xml", '<!DOCTYPE p [<!ENTITY a "b">]><project/>'),
        ("Cargo.toml", "\0"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_manifest_that_does_not_parse_is_unknown(found, path, broken):
    [finding] = found("new-dependency", {path: (None, broken)})
    assert not finding.certain
    assert finding.detail
    assert adds_dependency(path, None, broken.encode()) == []


def test_moving_a_dependency_to_another_manifest_adds_nothing(found):
    files = {"requirements.txt": ("Rich\n", None), "pyproject.toml": ("", '[project]\ndependencies = ["rich"]')}
    assert found("new-dependency", files) == []


def test_a_go_upgrade_with_its_indirect_modules_adds_nothing(found):
    after = "require a.org/git/v6 v6.0.0\nrequire a.org/sha v1.0.0 // indirect\n"
    assert found("new-dependency", {"go.mod": ("require a.org/git/v5 v5.1.0\n", after)}) == []


@pytest.mark.parametrize(
    ("path", "diff"),
    [
        ("package.json", '+  "version": "1.2.0",\n+  "lint": "eslint .",'),
        ("package.json", ' "engines": {\n+  "deno": ">=2"'),
        ("pyproject.toml", '+requires-python = ">=3.11"\n+select = ["E", "F"]'),
        ("Cargo.toml", '+edition = "2021"\n+rust-version = "1.80"'),
    ],
)
def test_other_settings_in_a_hunk_are_not_dependencies(path, diff):
    assert inspect_edit(Edit(path, "modify", f"@@\n{diff}\n")) == []
