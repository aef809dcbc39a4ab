"""What a Rust file makes `pub`, without the tests that live beside it."""

from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from supervisor.analysis.change import Version
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.definitions.syntax_tree import callable_at, field, line, members, parse, text

_TYPES = {f"{kind}_item": kind for kind in ("struct", "enum", "trait", "type", "union")}


def read(version: Version) -> Iterator[Definition]:
    return _items(parse(version, tree_sitter_rust.language()), "")


def _items(body: Node | None, owner: str) -> Iterator[Definition]:
    for_tests = False
    for node in members(body):
        if node.type == "attribute_item":
            for_tests |= text(node).replace(" ", "").startswith(("#[cfg(test)", "#[cfg(all(test", "#[test]"))
            continue
        if not for_tests:
            yield from _item(node, owner)
        for_tests = False


def _item(node: Node, owner: str) -> Iterator[Definition]:
    public = any(child.type == "visibility_modifier" and text(child) == "pub" for child in node.named_children)
    if node.type == "impl_item":
        yield from _items(node.child_by_field_name("body"), field(node, "type").partition("<")[0].rpartition("::")[2])
    elif node.type in ("mod_item", "foreign_mod_item"):
        yield from _items(node.child_by_field_name("body"), "")
    elif public and node.type in _TYPES:
        yield Definition(field(node, "name"), _TYPES[node.type], line(node))
    elif public and node.type in ("function_item", "function_signature_item"):
        given = [one for one in members(node.child_by_field_name("parameters")) if one.type != "attribute_item"]
        types = [field(one, "type") or text(one).removeprefix("mut ") for one in given]
        name, returns = f"{owner}.{field(node, 'name')}".lstrip("."), field(node, "return_type")
        kind = "method" if owner else "function"
        yield callable_at(node, name, kind, list(map(text, given)), types, returns and f"-> {returns}")
