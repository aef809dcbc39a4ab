"""What git does to a file between a commit and the working tree, worked out without running any of it."""

import hashlib
from collections.abc import Collection

from msgspec import Struct

from supervisor.tree.git import Git

_OPAQUE = ("filter", "ident", "working-tree-encoding")


class Conversion(Struct, frozen=True):
    opaque: str  # the attribute that names a conversion which we do not reproduce
    text: bool  # line endings are converted
    guess: bool  # but only if the file looks like text
    crlf: bool  # a checkout writes CRLF

    def checked_out(self, stored: bytes) -> bytes:
        if not (self.text and self.crlf) or (self.guess and (b"\r" in stored or _is_binary(stored))):
            return stored
        return stored.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")

    def as_stored(self, working: bytes, stored: bytes | None) -> bytes:
        """The bytes that git would commit, as far as they can be known."""
        if self.opaque and stored and stored.startswith(b"version https://git-lfs"):
            return stored if b"oid sha256:" + hashlib.sha256(working).hexdigest().encode() in stored else working
        if not self.text or (self.guess and (_is_binary(working) or b"\r\n" in (stored or b""))):
            return working
        return working.replace(b"\r\n", b"\n")


def _is_binary(data: bytes) -> bool:
    return b"\0" in data or data.count(b"\r") != data.count(b"\r\n")


def settings(git: Git) -> dict[str, str]:
    rows = (row.partition("\n") for row in git.fields("config", "-z", "--list"))
    return {key: value.lower() if has_value else "true" for key, has_value, value in rows}


def is_on(value: str) -> bool:
    return value in ("true", "yes", "on", "1")


def conversions(git: Git, config: dict[str, str], paths: Collection[str]) -> dict[str, Conversion]:
    fields = git.fields("check-attr", "-z", "--stdin", "text", "eol", *_OPAQUE, paths=paths) if paths else []
    attributes: dict[str, dict[str, str]] = {path: {} for path in paths}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value != "unspecified":
            attributes[path][name] = value
    autocrlf = config.get("core.autocrlf", "")
    usually_crlf = is_on(autocrlf) or (autocrlf != "input" and config.get("core.eol") == "crlf")
    unmarked = "auto" if is_on(autocrlf) or autocrlf == "input" else "unset"
    found = {}
    for path, values in attributes.items():
        eol = values.get("eol")
        text = values.get("text", "set" if eol in ("lf", "crlf") else unmarked)
        opaque = next((name for name in _OPAQUE if values.get(name, "unset") != "unset"), "")
        found[path] = Conversion(
            opaque, text != "unset", text == "auto", eol == "crlf" or (eol != "lf" and usually_crlf)
        )
    return found
