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
    ("setup.cfg", "[options]\ninstall_requires =\n    old>=1.0\nMORE", "    rich  # colours\n", "rich"),
    ("setup.cfg", "[options.extras_require]\na = old==1.0\nMORE", "b = Rich; os_name == 'nt'\n", "rich"),
    ("setup.py", "setup(\n  install_requires=[\n    'old>=1.0',\nMORE  ],\n)", "    'rich',\n", "rich"),
    ("setup.py", "setup(extras_require={\n'a': ['old==1.0'],\nMORE})", "'b': ['rich'],\n", "rich"),
    ("setup.py", "NEED = ['old==1.0']\nMOREsetup(tests_require=NEED)", "NEED.append('rich>=13')\n", "rich"),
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


@pytest.mark.parametrize(
    "script",
    [
        "A = ['old']\nif WINDOWS:\n    A += ['rich']\nsetuptools.setup(install_requires=A)",
        "A = ['old']\nsetup(install_requires=[*A, f'rich=={VERSION}'])",
        "ARGS = {'install_requires': ['old', 'rich']}\nsetup(**ARGS)",
        "ARGS = dict(install_requires=['old'])\nARGS['extras_require'] = dict(ui=['rich'])\nsetup(**ARGS)",
        "E = {'a': ['old']}\nE['all'] = E['a'] + ['rich']\nsetup(extras_require=E)",
        "setup(install_requires='old\\nrich'.splitlines())",
    ],
)
def test_a_setup_script_is_followed_through_its_variables(found, script):
    findings = found("dependencies", {"setup.py": ("setup(install_requires=['old'])", script)})
    assert [(f.subject, f.certain) for f in findings] == [("rich", True)]


def test_a_setup_script_is_never_run_and_what_it_computes_is_unknown(found, tmp_path):
    script = f"open({str(tmp_path / 'ran')!r}, 'w')\nsetup(\n  install_requires=wanted('a'),\n  version='1',\n)"
    assert not found("new-dependency dependencies", {"setup.py": (script, script.replace("'1'", "'2'"))})
    findings = found("new-dependency dependencies", {"setup.py": (script, script.replace("'a'", "'b'"))})
    assert [f.certain for f in findings] == [False, False]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("setup.py", "setup(\nkeywords=[\n'a',\n])", "setup(\nkeywords=[\n'a',\n'b',\n], python_requires='>=3.9')"),
        (
            "setup.cfg",
            "[flake8]\nexclude =\n  a\n",
            "[flake8]\nexclude =\n  a\n  b\n[options]\npython_requires = >=3.9",
        ),
    ],
)
def test_the_rest_of_a_setup_file_is_no_dependency(found, path, before, after):
    assert not found("new-dependency dependencies", {path: (before, after)})
    assert logged(path, before, after) == []


def test_a_dependency_that_moves_out_of_setup_py_is_not_new(found):
    files = {
        "setup.py": ("setup(install_requires=['rich'])", None),
        "pyproject.toml": (None, '[project]\ndependencies = ["rich"]'),
    }
    assert not found("new-dependency", files)
