"""Findings that explain what happens to a test."""

import pytest

from supervisor.analysis.edits import context_of, inspect_edit
from supervisor.analysis.inspection import inspect
from supervisor.events import Edit


def context(path, diff):
    edit = Edit(path, diff=f"@@\n{diff}\n")
    return [(item.rule, item.subject) for item in context_of(edit, inspect_edit(edit))]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("cart.py", "def total(prices):"),
        ("cart.ts", "export const total = (prices) => 0"),
        ("cart.go", "func (c *Cart) total() int {"),
        ("cart.rs", "pub fn total() -> u32 {"),
        ("Cart.java", "  public static int total(List<Integer> prices) {"),
    ],
)
def test_a_definition_that_goes(path, line):
    assert context(path, f"-{line}") == [("code-removed", "total")]
    assert context(path, f"-{line}\n+{line} ") == []


def test_code_that_moves_to_another_file_has_not_gone():
    files = {"cart.py": (b"def total(): ...\ndef tax(): ...\n", None), "sums.py": (None, b"def total(): ...\n")}
    assert [item.subject for item in inspect(files, ["code-removed"])] == ["tax", "cart"]


def test_a_deleted_test_names_what_it_used_but_none_of_its_strings():
    (lost,) = inspect_edit(Edit("test_cart.py", diff="@@\n-def test_a():\n-    assert total('hunter2')\n"))
    assert "total" in lost.uses
    assert "hunter2" not in lost.uses


def test_an_edit_that_only_adds_tests():
    added = "+def test_b():\n+    assert tax()"
    assert context("test_cart.py", added) == [("only-new-tests", "")]
    assert context("test_cart.py", f"-RATE = 1\n+RATE = 2\n{added}") == []


def test_an_edit_to_the_assertions_beside_rust_code():
    loosened = "-    assert_eq!(total(), 3);\n+    assert!(total() > 0);"
    assert context("src/lib.rs", loosened) == [("only-assertions", "")]
    assert context("src/lib.rs", f"{loosened}\n+    let rate = 2;") == []
