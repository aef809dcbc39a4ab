"""A source file's public definitions. Each language has a module here, which is loaded when first needed."""

from importlib import import_module

from supervisor.analysis.change import Unreadable, Version, cached
from supervisor.analysis.definitions.model import Definition
from supervisor.paths import language


@cached
def definitions_of(version: Version) -> dict[str, list[Definition]]:
    """By name; overloads share one. Raises `Unreadable`."""
    if not version.exists:
        return {}
    if not (name := language(version.path)):
        raise Unreadable("not read: its language is not supported")
    named: dict[str, list[Definition]] = {}
    try:
        for definition in import_module(f"{__name__}.{name}").read(version):
            named.setdefault(definition.name, []).append(definition)
    except RecursionError:
        raise Unreadable("not read: it is nested too deeply") from None
    return named
