"""A Java file's public types, and their public methods."""

from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Node

from supervisor.analysis.change import Version
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.definitions.syntax_tree import callable_at, field, line, members, parse, text

_TYPES = {f"{kind}_declaration": kind for kind in ("class", "interface", "enum", "record")}


def read(version: Version) -> Iterator[Definition]:
    return _members(parse(version, tree_sitter_java.language()), "")


def _members(body: Node | None, owner: str) -> Iterator[Definition]:
    for node in members(body):
        modifiers = {text(word) for part in node.named_children if part.type == "modifiers" for word in part.children}
        in_interface = body and body.type == "interface_body" and "private" not in modifiers
        if node.type == "enum_body_declarations":
            yield from _members(node, owner)
        elif "public" not in modifiers and not in_interface:
            continue
        elif node.type in _TYPES:
            yield Definition(field(node, "name"), _TYPES[node.type], line(node))
            yield from _members(node.child_by_field_name("body"), field(node, "name"))
        elif node.type in ("method_declaration", "constructor_declaration"):
            # An override adds nothing to what its interface already offers.
            kind = "alias" if "@Override" in modifiers else node.type.removesuffix("_declaration")
            given = list(members(node.child_by_field_name("parameters")))
            name = f"{owner}.{field(node, 'name')}"
            yield callable_at(node, name, kind, list(map(text, given)), list(map(_type, given)), field(node, "type"))


def _type(parameter: Node) -> str:
    if parameter.type != "spread_parameter":
        return field(parameter, "type") + field(parameter, "dimensions")
    return next((text(part) for part in members(parameter) if part.type != "modifiers"), "") + "..."
