"""What the languages that tree-sitter parses have in common."""

import time
from collections.abc import Iterator, Sequence

from tree_sitter import Language, Node, Parser

from supervisor.analysis.change import Unreadable, Version
from supervisor.analysis.definitions.model import Definition
from supervisor.lazy_regex import lazy

_PATIENCE = 3.0  # seconds of processor time; recovering from errors is not linear
_PIECE = 1024
_LAYOUT = lazy(r"\s|,(?=\s*+[)>\]])")


def parse(version: Version, grammar: object) -> Node:
    data, deadline = version.text.encode(), time.thread_time() + _PATIENCE

    def read(offset: int, _: object) -> bytes:
        return data[offset : offset + _PIECE] if time.thread_time() < deadline else b""

    root = Parser(Language(grammar)).parse(read).root_node
    if time.thread_time() >= deadline:
        raise Unreadable("not read: it takes too long to parse")
    deadline = float("inf")  # a node's text comes through `read` too
    return root


def members(node: Node | None) -> Iterator[Node]:
    """A mistake at this level may hide a definition, which would then look removed. One inside a body does not."""
    for child in node.named_children if node else ():
        if child.is_error or (node and node.is_error):
            raise Unreadable("not read: it does not parse", line(child))
        if "comment" not in child.type:
            yield child


def text(node: Node | None) -> str:
    return " ".join((node.text or b"").decode(errors="replace").split()) if node else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def line(node: Node) -> int:
    return node.start_point[0] + 1


def callable_at(
    node: Node, name: str, kind: str, shown: Sequence[str], shape: Sequence[str], returns: str = ""
) -> Definition:
    """`shown` is its parameters for a person, and `shape` what callers depend on in each."""
    compact = _LAYOUT.sub("", f"{','.join(shape)}:{returns}")
    return Definition(name, kind, line(node), f"({', '.join(shown)}) {returns}".strip(), compact)
