"""Python's public definitions, by its own parser."""

import ast
from collections.abc import Iterable, Iterator

from supervisor.analysis.change import Version
from supervisor.analysis.definitions.model import Definition
from supervisor.analysis.parsing import parse_python

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read(version: Version) -> Iterator[Definition]:
    tree = parse_python(version)
    exported = _exported(tree)
    for node in _statements(tree.body):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            yield from _bindings(node, "")
        elif isinstance(node, ast.ImportFrom):
            yield from (Definition(name.asname or name.name, "alias", node.lineno) for name in node.names)
        elif isinstance(node, _Function | ast.ClassDef):
            is_public = not node.name.startswith("_") if exported is None else node.name in exported
            if is_public:
                yield from _with_members(node)


def _with_members(node: _Function | ast.ClassDef) -> Iterator[Definition]:
    if not isinstance(node, ast.ClassDef):
        yield _function(node, node.name, "function")
        return
    is_error = any(getattr(base, "id", "").endswith(("Error", "Exception", "Warning")) for base in node.bases)
    yield Definition(node.name, "error" if is_error else "class", node.lineno)
    for member in _statements(node.body):
        if isinstance(member, ast.Assign | ast.AnnAssign):
            yield from _bindings(member, f"{node.name}.")
        elif isinstance(member, _Function) and (member.name == "__init__" or not member.name.startswith("_")):
            kind = "constructor" if member.name == "__init__" else "method"
            yield _function(member, f"{node.name}.{member.name}", kind)


def _statements(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Looks into `if` and `try`, which do not make a scope."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            pending += list(ast.iter_child_nodes(node))[::-1]
        else:
            yield node


def _bindings(node: ast.Assign | ast.AnnAssign, prefix: str) -> Iterator[Definition]:
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        if isinstance(target, ast.Name):
            yield Definition(prefix + target.id, "alias", node.lineno)


def _exported(tree: ast.Module) -> set[object] | None:
    """The names in `__all__`, if one plain list gives them all."""
    values = [
        node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
        and getattr(node.targets[0] if isinstance(node, ast.Assign) else node.target, "id", "") == "__all__"
    ]
    if len(values) != 1 or not isinstance(values[0], ast.List | ast.Tuple):
        return None
    return {item.value for item in values[0].elts if isinstance(item, ast.Constant)}


def _function(node: _Function, name: str, kind: str) -> Definition:
    """Annotations and the values of defaults are left out: callers are not bound by them."""
    given = node.args
    positional = [argument.arg for argument in (*given.posonlyargs, *given.args)]
    first_default = len(positional) - len(given.defaults)
    shown = [argument + ("=…" if index >= first_default else "") for index, argument in enumerate(positional)]
    shown[: len(given.posonlyargs)] = ["_"] * len(given.posonlyargs)
    if kind != "function" and positional[:1] in (["self"], ["cls"]):
        del shown[0]
    if given.vararg or given.kwonlyargs:
        shown.append("*args" if given.vararg else "*")
    shown += sorted(a.arg + ("=…" if d else "") for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True))
    if given.kwarg:
        shown.append("**kwargs")
    signature = f"({', '.join(shown)})" + (" async" if isinstance(node, ast.AsyncFunctionDef) else "")
    if any(getattr(decorator, "id", getattr(decorator, "attr", "")) == "overload" for decorator in node.decorator_list):
        kind = "alias"
    return Definition(name, kind, node.lineno, signature, shape=signature)
