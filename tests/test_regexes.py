"""Before 3.11.5, Python matches `(?:…)*+` wrongly (CPython issue 106052), and Debian 12 has 3.11.2.

`(?>…)*+` means the same, and is right in every version.
"""

import ast
import re
from pathlib import Path

import pytest

import supervisor

TOKEN = re.compile(r"\\.|\[\^?\]?(?:[^\]\\]|\\.)*\]|\(\?>|\(|\)(?:(?:[*+?]|\{[\d,]+\})\+)?", re.DOTALL)


def has_unsafe_repeat(regex):
    opened = []
    for token in TOKEN.findall(regex):
        if token.startswith("("):
            opened.append(token)
        elif token.startswith(")"):
            opener = opened.pop() if opened else ""
            if token != ")" and opener != "(?>":
                return True
    return False


def strings_in(node):
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
    elif isinstance(node, ast.Constant):
        if isinstance(node.value, str | bytes):
            yield node.value if isinstance(node.value, str) else node.value.decode("latin-1")
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


@pytest.mark.parametrize(
    ("regex", "unsafe"),
    [(r"(?:ab?c)*+", True), (r"(?:(?>a)|[)]){1,9}+", True), (r"(?>a(?:b|\()c)*+", False), (r"(?:a\)*+)*", False)],
)
def test_an_unsafe_repeat_is_recognised(regex, unsafe):
    assert has_unsafe_repeat(regex) == unsafe


def test_every_group_that_repeats_possessively_is_atomic():
    sources = sorted(Path(supervisor.__file__).parent.rglob("*.py"))
    strings = [(path.name, text) for path in sources for text in strings_in(ast.parse(path.read_bytes()))]
    assert [(name, text) for name, text in strings if has_unsafe_repeat(text)] == []
