"""The person's own key bindings, checked against every screen's."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys, key_to_character

import supervisor.ui

# A config from before these existed may use their keys. They then take the capital.
_YIELDING = {"works": "w", "broken": "b", "same-problem": "y", "another-problem": "n", "agent": "a"}


def bindings_of(kind: type) -> list[Binding]:
    return [binding for binding in vars(kind).get("BINDINGS", ()) if isinstance(binding, Binding) and binding.id]


def usable_keys(keys: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The person's keys less those that would leave something with none that works, and why."""
    for module in pkgutil.walk_packages(supervisor.ui.__path__, "supervisor.ui."):
        importlib.import_module(module.name)
    chosen = {key for given in keys.values() for key in given.split(",")}
    keys = {name: key.upper() for name, key in _YIELDING.items() if key in chosen} | dict(keys)
    screens = [{b.id or "": keys.get(b.id or "", b.key) for b in bindings_of(kind)} for kind in _our_classes(DOMNode)]
    usable, problems = {}, []
    for name, given in keys.items():
        own = given.split(",")
        beside = [pair for screen in screens if name in screen for pair in screen.items()]
        if not beside:
            problems.append(f"keys.{name} is ignored: the help lists the ids")
        elif not all(map(_is_key, own)):
            problems.append(f"keys.{name} is ignored: {given!r} is no key")
        elif taken := next((other for other, key in beside if other != name and set(own) & set(key.split(","))), ""):
            problems.append(f"keys.{name} is ignored: {taken} has that key")
        else:
            usable[name] = given
    return usable, problems


def _is_key(name: str) -> bool:
    last = name.rpartition("+")[2] or name
    return len(last) == 1 or last in {key.value for key in Keys} or key_to_character(last) is not None


def _our_classes(kind: type[DOMNode]) -> Iterator[type[DOMNode]]:
    for child in kind.__subclasses__():
        if child.__module__.startswith("supervisor."):
            yield child
        yield from _our_classes(child)
