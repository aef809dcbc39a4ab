"""What a Go file exports."""

from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from supervisor.analysis.change import Version
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.definitions.syntax_tree import callable_at, field, line, members, parse, text


def read(version: Version) -> Iterator[Definition]:
    for node in members(parse(version, tree_sitter_go.language())):
        if node.type in ("function_declaration", "method_declaration"):
            yield from _function(node)
        elif node.type in ("type_declaration", "var_declaration", "const_declaration"):
            yield from _specs(node, "type" if node.type == "type_declaration" else "alias")


def _specs(group: Node, kind: str) -> Iterator[Definition]:
    for spec in members(group):
        if spec.type == "var_spec_list":
            yield from _specs(spec, kind)
        for name in map(text, spec.children_by_field_name("name")):
            if name[:1].isupper():
                yield Definition(name, kind, line(spec))


def _function(node: Node) -> Iterator[Definition]:
    receiver = node.child_by_field_name("receiver")
    owners = [kind.lstrip("*").partition("[")[0] for kind in _types(receiver)]
    parts = [*owners, field(node, "name")]
    if all(part[:1].isupper() for part in parts):
        parameters, result = node.child_by_field_name("parameters"), node.child_by_field_name("result")
        returns = ", ".join(_types(result)) if result and result.type == "parameter_list" else _spelled(text(result))
        shown = list(map(text, members(parameters)))
        yield callable_at(node, ".".join(parts), "method" if owners else "function", shown, _types(parameters), returns)


def _types(parameters: Node | None) -> list[str]:
    """One for each value: in `a, b int` there are two."""
    types = []
    for parameter in members(parameters):
        dots = "..." if parameter.type == "variadic_parameter_declaration" else ""
        types += [dots + _spelled(field(parameter, "type"))] * max(len(parameter.children_by_field_name("name")), 1)
    return types


def _spelled(kind: str) -> str:
    return kind.replace("interface{}", "any")
