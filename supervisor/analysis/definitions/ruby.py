"""A Ruby file's classes and modules, and their public methods."""

from collections.abc import Iterator

import tree_sitter_ruby
from tree_sitter import Node

from supervisor.analysis.change import Version
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.definitions.syntax_tree import callable_at, field, line, members, parse, text

_SHAPES = {"optional_parameter": "_=", "splat_parameter": "*", "hash_splat_parameter": "**", "block_parameter": "&"}


def read(version: Version) -> Iterator[Definition]:
    return _body(parse(version, tree_sitter_ruby.language()), "")


def _body(body: Node | None, owner: str) -> Iterator[Definition]:
    nodes, public = list(members(body)), True
    hidden = {name for node in nodes for name in _made_private(node)}
    for node in nodes:
        name = field(node, "name")
        if node.type == "identifier" and text(node) in ("private", "protected", "public"):
            public = text(node) == "public"
        elif node.type in ("class", "module"):
            yield Definition(name, "error" if "Error" in field(node, "superclass") else node.type, line(node))
            yield from _body(node.child_by_field_name("body"), name)
        elif node.type == "singleton_class":
            yield from _body(node.child_by_field_name("body"), owner)
        elif node.type in ("method", "singleton_method") and public and name[:1].islower() and name not in hidden:
            given = list(members(node.child_by_field_name("parameters")))
            kind = "constructor" if name == "initialize" else "method"
            yield callable_at(
                node, f"{owner}.{name}".lstrip("."), kind, list(map(text, given)), list(map(_shape, given))
            )


def _made_private(node: Node) -> list[str]:
    if node.type != "call" or field(node, "method") not in ("private", "protected", "private_class_method"):
        return []
    named = members(node.child_by_field_name("arguments"))
    return [text(one).removeprefix(":") for one in named if one.type == "simple_symbol"]


def _shape(parameter: Node) -> str:
    """Only a keyword's name binds callers."""
    if parameter.type == "keyword_parameter":
        return f"{field(parameter, 'name')}:{'=' if field(parameter, 'value') else ''}"
    return _SHAPES.get(parameter.type, "_")
