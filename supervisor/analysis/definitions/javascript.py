"""What a JavaScript or TypeScript module exports, in either module system."""

from collections.abc import Iterator

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

from supervisor.analysis.change import Version
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.definitions.syntax_tree import callable_at, field, line, members, parse, text
from supervisor.paths import suffix

_GRAMMARS = {
    **dict.fromkeys(("ts", "mts", "cts"), tree_sitter_typescript.language_typescript),
    "tsx": tree_sitter_typescript.language_tsx,
}
_FUNCTIONS = (
    *("function_declaration", "generator_function_declaration", "function_signature"),
    *("function_expression", "generator_function", "arrow_function", "method_definition"),
)
_TYPES = {
    **dict.fromkeys(("class", "class_declaration", "abstract_class_declaration"), "class"),
    "interface_declaration": "interface",
    "enum_declaration": "enum",
    "type_alias_declaration": "type",
}
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")


def read(version: Version) -> Iterator[Definition]:
    root = parse(version, _GRAMMARS.get(suffix(version.path), tree_sitter_javascript.language)())
    return (found for found in _module(root, "") if not found.name.startswith("_"))


def _module(body: Node | None, prefix: str) -> Iterator[Definition]:
    statements = list(members(body))
    local: dict[str, list[Node]] = {}
    for statement in statements:
        for name, node in _declared(statement.child_by_field_name("declaration") or statement):
            local.setdefault(name, []).append(node)
    for before, statement in zip([None, *statements], statements, strict=False):
        # The grammar ends a statement at an `export` that is alone on its line.
        for name, node in _declared(statement) if before and before.text == b"export" else _exported(statement):
            for target in local.get(text(node), [node]) if node.type in _NAMES else [node]:
                yield from _described(prefix + name, target)


def _declared(node: Node) -> Iterator[tuple[str, Node]]:
    """The names that a statement binds, each with what it stands for."""
    if node.type in ("ambient_declaration", "expression_statement"):
        for inner in node.named_children[:1]:
            yield from _declared(inner)
    elif node.type in ("lexical_declaration", "variable_declaration"):
        for declarator in members(node):
            if (target := declarator.child_by_field_name("name")) and target.type == "identifier":
                value = declarator.child_by_field_name("value")
                yield text(target), value if value and value.type not in _NAMES else declarator
            elif target:
                yield from ((name, declarator) for name in _destructured(target))
    elif node.type in (*_FUNCTIONS, *_TYPES, "internal_module"):
        yield field(node, "name") or "default", node


def _destructured(pattern: Node) -> Iterator[str]:
    if pattern.type in _NAMES:
        yield text(pattern)
    elif inner := pattern.child_by_field_name("value") or pattern.child_by_field_name("left"):
        yield from _destructured(inner)
    else:
        yield from (name for part in members(pattern) for name in _destructured(part))


def _exported(statement: Node) -> Iterator[tuple[str, Node]]:
    if statement.type == "export_statement":
        if declaration := statement.child_by_field_name("declaration"):
            yield from _declared(declaration)
        elif value := statement.child_by_field_name("value"):
            yield text(value) if value.type in _NAMES else field(value, "name") or "default", value
        for clause in (child for child in members(statement) if child.type == "export_clause"):
            for item in members(clause):
                own = None if statement.child_by_field_name("source") else item.child_by_field_name("name")
                alias = field(item, "alias")
                yield alias if alias not in ("", "default") else field(item, "name"), own or item
    elif statement.type == "expression_statement":
        for node in statement.named_children:
            if node.type == "assignment_expression" and (value := node.child_by_field_name("right")):
                yield from _assigned(field(node, "left").removeprefix("module.").split("."), value)


def _assigned(target: list[str], value: Node) -> Iterator[tuple[str, Node]]:
    """CommonJS."""
    if target[0] != "exports" or len(target) > 2:
        return
    if len(target) == 2:
        yield target[1], value
    elif value.type != "object":
        yield text(value) if value.type in _NAMES else field(value, "name") or "default", value
    else:
        for item in members(value):
            if name := text(item) if item.type in _NAMES else field(item, "key") or field(item, "name"):
                yield name.strip("\"'"), item.child_by_field_name("value") or item


def _described(name: str, node: Node) -> Iterator[Definition]:
    while node.type in _WRAPPERS and node.named_children:
        node = node.named_children[0]
    if node.type in _FUNCTIONS:
        yield _function(node, name, "function")
    elif node.type == "internal_module":
        yield from _module(node.child_by_field_name("body"), f"{name}.")
    else:
        yield Definition(name, _TYPES.get(node.type, "alias"), line(node))
    if _TYPES.get(node.type) == "class":
        yield from _methods(name, node)


def _methods(owner: str, node: Node) -> Iterator[Definition]:
    for member in members(node.child_by_field_name("body")):
        name, value = field(member, "name") or field(member, "property"), member.child_by_field_name("value")
        hidden = any(c.type == "accessibility_modifier" and text(c) != "public" for c in member.named_children)
        function = member if member.type in _METHODS else value if value and value.type in _FUNCTIONS else None
        if function and not hidden and not name.startswith(("_", "#", "[")):
            yield _function(function, f"{owner}.{name}", "constructor" if name == "constructor" else "method")


def _function(node: Node, name: str, kind: str) -> Definition:
    """Callers depend on how many arguments there are. Their names are local, and types get added and tightened."""
    single = node.child_by_field_name("parameter")
    shown, shape = [], []
    for parameter in [single] if single else members(node.child_by_field_name("parameters")):
        pattern = parameter.child_by_field_name("pattern") or parameter.child_by_field_name("left") or parameter
        optional = parameter.type in ("optional_parameter", "assignment_pattern") or field(parameter, "value")
        shown.append("{…}" if pattern.type == "object_pattern" else text(pattern) + ("?" if optional else ""))
        shape.append("..." if pattern.type == "rest_pattern" else "?" if optional else "_")
    return callable_at(node, name, kind, shown, shape)
