"""A program that died with a stack trace: Node, Go, Rust, Ruby and Java. The innermost frame of ours names it."""

from collections.abc import Callable

from supervisor.checks.readers.reading import Reading
from supervisor.checks.readers.rust import PANIC
from supervisor.checks.readers.stacks import ERROR, SCRIPT
from supervisor.checks.signatures import assertion, exception
from supervisor.lazy_regex import pattern

Crash = tuple[str, str, list[tuple[str, str]]]  # the message, how it failed, and each frame's file and function

_NODE_END = pattern(r"^(?:Node\.js|Bun) v\d+\.|^ ?Exception during run: ")
_NODE_FRAME = pattern(rf"^ +at (?:async )?(?:(?:\w+\.)?(\S+) \()?((?:file://)?[^\s():]+{SCRIPT}):\d+")
_NODE_PLACE = pattern(rf"^((?:file://)?/\S+{SCRIPT}):\d+$|imported from (\S+{SCRIPT})$")
_GO = pattern(r"^(?:panic|fatal error): (.*)")
_GO_FRAME = pattern(r"\.(\w+)\(.*\n\t(\S+\.go):\d+")
_RUBY = pattern(r"^(\S+\.rb):\d+:in [`'](?:\w+[#.])?([^'\n]+)': (.*) \((?:\w+::)*(\w+)\)$")
_RUBY_FRAME = pattern(r"^\tfrom (\S+\.rb):\d+:in [`']([^'\n]+)'")
_JAVA = pattern(r'^Exception in thread "main" (.*)')
_JAVA_FRAME = pattern(r"^\tat (?!java\.|jdk\.)[\w.$]+\.([\w$<>]+)\((\w+\.(?:java|kt)):\d+\)")


def _node(text: str) -> Crash | None:
    """Programs log errors with stacks and go on; only an uncaught one ends with the runtime's version."""
    end = _NODE_END.search(text)
    if not end:
        return None
    text = text[end.end() :] if "Exception" in end[0] else text[max(end.start() - 10_000, 0) : end.start()]
    above, caret, below = text.rpartition("^\n")
    if not (error := ERROR.search(below)):
        return None
    places = _NODE_PLACE.findall(above[-1500:] + caret + error[1])
    frames = [(file, name) for name, file in _NODE_FRAME.findall(below)] + [(a or b, "") for a, b in places]
    return error[1], exception(error[1]), frames


def _go(text: str) -> Crash | None:
    found = _GO.search(text)
    if not found:
        return None
    frames = [(file, name) for name, file in _GO_FRAME.findall(text, found.end(), found.end() + 10_000)]
    return found[0], "panic " + assertion(found[1].removeprefix("runtime error: ")), frames


def _rust(text: str) -> Crash | None:
    found = PANIC.search(text)
    return (found[2] or found[4], assertion(found[2] or found[4]), [(found[3], found[1])]) if found else None


def _ruby(text: str) -> Crash | None:
    found = _RUBY.search(text)
    if not found:
        return None
    message = f"{found[4]}: {found[3]}"
    return message, exception(message), [(found[1], found[2]), *_RUBY_FRAME.findall(text)]


def _java(text: str) -> Crash | None:
    found = _JAVA.search(text)
    frames = [(file, name) for name, file in _JAVA_FRAME.findall(text)]
    return (found[1], exception(found[1]), frames) if found else None


_LANGUAGES: tuple[Callable[[str], Crash | None], ...] = (_node, _go, _rust, _ruby, _java)


def crash(text: str, reading: Reading) -> None:
    for message, how, frames in filter(None, (language(text) for language in _LANGUAGES)):
        own = [(file, name) for file, name in frames[:200] if reading.folder.own(file)]
        if own:
            path, name = reading.folder.own(own[0][0]), own[0][1]
            named = f"{path}::{name}" if name and name[0] != "<" else path
            reading.test(named, how, message, path, [file for file, _ in own])
            return
