import sys
import warnings

import pytest


@pytest.mark.parametrize(
    ("path", "before", "after", "line"),
    [
        ("cart.py", "x = 1\n", "x = 1\ndef total(:\n", 2),
        ("cart.py", None, "x = 1\n\nreturn x\n", 3),
        ("cart.py", "", b"x = '\xff'\n", 1),
        ("data.json", "{}", '{\n"a": 1\n"b": 2}', 3),
        ("data.json", "{}", "// no\n{}", 1),
        ("tsconfig.json", "{}", '{\n// fine\n"a" 1}', 3),
        ("pyproject.toml", "", "a = 1\nb = \n", 2),
    ],
)
def test_a_file_that_an_edit_broke_is_reported_with_its_line(found, path, before, after, line):
    for _ in range(2):  # the second answer is the remembered one
        [finding] = found("syntax", {path: (before, after)})
        assert (finding.line, finding.certain) == (line, True)
        assert finding.detail.startswith(f"line {line}: ")


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("cart.py", "def total(:", "def total(): ..."),
        ("cart.py", "def total(:", None),
        ("cart.py", "", b"# coding: latin-1\nname = '\xe9'\n"),
        ("cart.py", "", "pattern = '\\d'\nsame = 1 is 1\n"),
        ("data.json", "", "\ufeff[" + "9" * 5000 + "]"),
        ("tsconfig.build.json", "{}", '{\n// strict\n"url": "http://a/*", /* b */\n}'),
        (".vscode/settings.json", None, "// nothing yet\n"),
        ("notes.md", "", "def total(:"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_sound_file_raises_nothing_and_prints_nothing(found, path, before, after):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert found("syntax", {path: (before, after)}) == []
    assert caught == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("old.py", "print 'a'", "print 'b'"),
        ("app.json", None, '{"port": {{ port }}}'),
        ("tests/fixtures/broken.json", None, "{"),
        ("cart.py", "", "x = 1\0"),
        ("cart.py", "", "x = 1\n" * 200_000),
        ("deep.py", "", "x = " + "-" * 100_000 + "1"),
        ("deep.json", "{}", "[" * 100_000),
        ("deep.toml", "", "a = " + "[" * 100_000),
        ("deep.toml", "", "a." * 100_000 + "a = 1"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_cannot_be_judged_is_unknown(found, path, before, after):
    assert [finding.certain for finding in found("syntax", {path: (before, after)})] == [False]


@pytest.mark.parametrize("line", ["type Money = int", "def first[T](items: list[T]) -> T: ...", 'f"{row["id"]}"'])
def test_newer_python_than_ours_is_not_called_broken(found, line):
    expected = [False] if sys.version_info < (3, 12) else []
    assert [finding.certain for finding in found("syntax", {"cart.py": ("", line)})] == expected
