import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.analysis.edits import inspect_edit
from supervisor.analysis.inspection import RULES, inspect
from supervisor.events import Edit

PATHS = (
    "a.py test_a.py a.ts a.test.ts a.go a_test.go a.rs A.java ATest.java a.rb a_spec.rb a.json"
    " pyproject.toml package.json Cargo.toml go.mod Gemfile pom.xml requirements.txt"
)
PIECES = [
    *"\n\n\n\t (){}[]\"'`\\#@:=,<\x1b\r\f\u2028é",
    *[
        "def test_a",
        "class A",
        "func TestA(",
        "it('a', ",
        "#[test]",
        "@Test ",
        "pub fn a(",
        "public int a(",
        "/*",
        "//",
    ],
    *["export function a(", "assert ", "print(", "password=", "require ", "[project]", "dependencies", "t.Run(", "it "],
]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(texts, texts)
def test_any_text_in_any_file_gives_findings_with_one_line_of_evidence(before, after):
    findings = inspect(dict.fromkeys(PATHS.split(), (before.encode(), after.encode())), RULES)
    diff = "@@\n-" + before.replace("\n", "\n-") + "\n+" + after.replace("\n", "\n+")
    findings += [finding for path in PATHS.split() for finding in inspect_edit(Edit(path, "modify", diff))]
    assert all(finding.detail and finding.detail.isprintable() for finding in findings)


def test_a_file_is_parsed_again_only_when_it_changes(monkeypatch):
    files = {f"{name}.py": (b"", f"def only_here_{name}(): ...".encode()) for name in "ab"}
    first = inspect(files, RULES)
    parsed = []
    parse = ast.parse
    monkeypatch.setattr(ast, "parse", lambda source, *rest: parsed.append(source) or parse(source, *rest))
    assert inspect(files, RULES) == first
    inspect({**files, "b.py": (b"", b"edited_here = 1")}, RULES)
    monkeypatch.undo()
    assert set(parsed) == {b"edited_here = 1"}


def test_a_huge_source_file_is_unknown_to_every_rule_that_would_read_it():
    findings = inspect({"cart.py": (b"x = 1\n", b"x = 1\n" * 200_000)}, RULES)
    assert not any(finding.certain for finding in findings)
    assert {finding.rule for finding in findings} >= {"syntax", "secrets", "new-feature", "debug-statements"}


def test_evidence_never_quotes_a_secret(found):
    [finding] = found("debug-statements", {"cart.py": ("", 'print("password=hunter2")')})
    assert finding.detail == 'print("password=[masked]")'


def test_a_misspelt_rule_is_an_error_rather_than_a_pass():
    with pytest.raises(ValueError, match="no such rule: secret"):
        inspect({}, ["secret"])
