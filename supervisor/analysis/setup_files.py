"""The requirements in setuptools' `setup.cfg` and `setup.py`. The script is parsed, and never run."""

import ast
import configparser
import re
from collections.abc import Iterator

from supervisor.analysis.change import Version
from supervisor.analysis.parsing import Malformed, parse_python

KEYS = ("install_requires", "setup_requires", "tests_require", "extras_require")
_KEEP_ITEMS = ("dict", "list", "tuple", "set", "sorted", "sum", "dedent")
_KEEP_OWN = ("split", "splitlines", "strip", "copy", "values")
_ADD_ITEMS = ("append", "extend", "insert", "add", "update", "setdefault")


class Computed(str):
    """The source of an expression whose value only a run would show."""


def in_config(version: Version) -> Iterator[str]:
    config = configparser.RawConfigParser(strict=False)
    try:
        config.read_string(version.text)
    except configparser.Error as error:
        raise Malformed(error.message.partition("\n")[0], getattr(error, "lineno", 0)) from None
    for section in ("options", "options.extras_require"):
        for key, value in config.items(section) if config.has_section(section) else ():
            if section != "options" or key.replace("-", "_") in KEYS:
                yield from config_lines(value)


def config_lines(value: str) -> Iterator[str]:
    if value.strip().startswith("file:"):
        yield Computed(value.strip())
    else:
        # On one line a semicolon separates requirements, unless it starts a marker.
        yield from _lines(re.sub(r";(?!\s*+\(?(?:python_|sys[_.]|os[_.]|platform[_.]|implementation_))", "\n", value))


def in_script(version: Version) -> Iterator[str]:
    tree = parse_python(version)
    given: dict[str, list[ast.expr]] = {}  # by name, all that is ever assigned or added to it
    waiting: list[ast.expr] = []
    is_setup = False
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            is_setup = is_setup or _last_name(node.func) == "setup"
            waiting += [word.value for word in node.keywords if word.arg in KEYS]
        elif isinstance(node, ast.Dict):
            waiting += [value for key, value in zip(node.keys, node.values, strict=True) if _is_key(key)]
        for target, value in _stores(node):
            while isinstance(target, ast.Subscript) and not _is_key(target.slice):
                target = target.value
            if isinstance(target, ast.Subscript):
                waiting.append(value)
            elif isinstance(target, ast.Name):
                given.setdefault(target.id, []).append(value)
    followed = set()
    while waiting and is_setup:
        item = waiting.pop()
        if isinstance(item, ast.Constant):
            yield from _lines(item.value) if isinstance(item.value, str) else ()
        elif isinstance(item, ast.JoinedStr) and item.values and isinstance(item.values[0], ast.Constant):
            yield "".join(str(p.value) if isinstance(p, ast.Constant) else "{}" for p in item.values)
        elif isinstance(item, ast.Name) and item.id in given:
            waiting += [] if item.id in followed else given[item.id]
            followed.add(item.id)
        elif (parts := _parts(item)) is not None:
            waiting += parts
        else:
            yield Computed(" ".join(version.lines[item.lineno - 1 : item.end_lineno]).strip())


def _lines(text: str) -> Iterator[str]:
    return filter(None, (re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip() for line in text.split("\n")))


def _is_key(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value in KEYS


def _last_name(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _stores(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """What this statement or call puts where."""
    if isinstance(node, ast.Assign):
        return [(target, node.value) for target in node.targets]
    if isinstance(node, ast.AugAssign | ast.AnnAssign) and node.value:
        return [(node.target, node.value)]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _ADD_ITEMS:
        return [(node.func.value, value) for value in (*node.args[-1:], *(word.value for word in node.keywords))]
    return []


def _parts(node: ast.expr) -> list[ast.expr] | None:
    """The expressions whose requirements this one holds. None if it computes them."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(_, items):
            return items
        case ast.BinOp(ast.Constant(), ast.Add(), _):
            return None
        case ast.BinOp(first, ast.Add() | ast.BitOr(), second) | ast.IfExp(_, first, second):
            return [first, second]
        case ast.Starred(value) | ast.Subscript(value):
            return [value]
        case ast.Call(function, items, words) if _last_name(function) in _KEEP_ITEMS:
            return [*items, *(word.value for word in words)]
        case ast.Call(ast.Attribute(value, name)) if name in _KEEP_OWN:
            return [value]
    return None
