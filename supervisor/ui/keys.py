"""The person's own key bindings, checked against every screen's."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys, key_to_character

import supervisor.ui

# A config from before these existed may use their keys. They then do without those, or take the capital.
_YIELDING = (
    *("agent", "another-problem", "bisect", "board", "bring-back", "broken", "next-hunk", "next-scope"),
    *("previous-hunk", "previous-scope", "revert-found", "revert-hunk", "revert-step", "same-problem", "viewed"),
    "works",
)
_MODIFIERS = ("alt", "ctrl", "hyper", "meta", "shift", "super")
_ALIASES = {"control": "ctrl", "option": "alt", "esc": "escape", "return": "enter", "del": "delete"}
_NAMES = {key.value for key in Keys}


def bindings_of(kind: type) -> list[Binding]:
    return [binding for binding in vars(kind).get("BINDINGS", ()) if isinstance(binding, Binding) and binding.id]


def usable_keys(given: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The person's keys less those that would leave something with none that works, and why."""
    for module in pkgutil.walk_packages(supervisor.ui.__path__, "supervisor.ui."):
        importlib.import_module(module.name)
    defaults = [{b.id or "": _spelled(b.key) for b in bindings_of(kind)} for kind in _our_classes(DOMNode)]
    chosen = {name: _spelled(keys) for name, keys in given.items()}
    wanted = _given_way(defaults, {key for keys in chosen.values() for key in keys}) | chosen
    screens = [{name: wanted.get(name, keys) for name, keys in screen.items()} for screen in defaults]
    usable, problems = {}, []
    for name, own in wanted.items():
        beside = [pair for screen in screens if name in screen for pair in screen.items()]
        if not beside:
            problems.append(f"keys.{name} is ignored: the help lists the ids")
        elif "" in own:
            problems.append(f"keys.{name} is ignored: {given[name]!r} is no key")
        elif taken := next((other for other, keys in beside if other != name and set(own) & set(keys)), ""):
            problems += [f"keys.{name} is ignored: {taken} has that key"] if name in given else []
        else:
            usable[name] = ",".join(own)
    return usable, problems


def _given_way(defaults: list[dict[str, list[str]]], chosen: set[str]) -> dict[str, list[str]]:
    found = {}
    for name, keys in (pair for screen in defaults for pair in screen.items()):
        if name in _YIELDING and chosen.intersection(keys):
            letter = keys[0] if len(keys[0]) == 1 else name[0]
            spare = letter.upper() if letter.upper() not in (*chosen, *keys) else f"ctrl+{letter.lower()}"
            found[name] = [key for key in keys if key not in chosen] or [spare]
    return found


def _spelled(keys: str) -> list[str]:
    """As Textual does. Only a single letter keeps its case, and what is no key is empty."""
    return [_key(name.strip()) for name in keys.split(",")] if keys != "," else ["comma"]


def _key(name: str) -> str:
    if len(name) == 1:
        return next(iter(Binding.make_bindings([Binding(name, "")]))).key if name.isprintable() else ""
    *modifiers, last = (_ALIASES.get(part, part) for part in name.lower().split("+"))
    if modifiers == ["shift"] and len(last) == 1 and last.isalpha():
        return last.upper()
    known = len(last) == 1 or last in _NAMES or (last and key_to_character(last) is not None)
    if not known or not set(modifiers) <= set(_MODIFIERS):
        return ""
    return "+".join([*sorted(modifiers), _key(last) if len(last) == 1 else last])


def _our_classes(kind: type[DOMNode]) -> Iterator[type[DOMNode]]:
    for child in kind.__subclasses__():
        if child.__module__.startswith("supervisor."):
            yield child
        yield from _our_classes(child)
