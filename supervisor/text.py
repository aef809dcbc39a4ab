"""Text from logs, files and config is data. These functions keep it that way."""

from collections.abc import Sequence

from supervisor.lazy_regex import lazy

_ESCAPES = lazy(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-~])")
# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = lazy("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Without colours, and with any other control character as a visible mark. Newlines and tabs stay."""
    if "\x1b" in text:
        text = _ESCAPES.sub("", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str, limit: int = 300) -> str:
    text = head(text, limit * 8)
    line = " ".join((text if text.replace("\n", " ").isprintable() else plain(text)).split())
    return line if len(line) <= limit else head(line, limit - 1) + "…"


def head(text: str, limit: int) -> str:
    """Half a secret cannot be recognised later, so one that the cut would go through is masked first."""
    return _fit_to_cut(text, limit)[:limit] if len(text) > limit else text


def show_path(path: str) -> str:
    """A file name on one line, with odd bytes spelled out so that two names never look the same."""
    if path.isprintable():
        return path
    return "".join(
        c if c.isprintable() else f"\\x{ord(c) - 0xDC00:02x}" if "\udc80" <= c <= "\udcff" else ascii(c)[1:-1]
        for c in path
    )


def listed(paths: Sequence[str], most: int = 3) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(map(show_path, paths[:most])) + more


def head_and_tail(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    tail = _fit_to_cut(text, len(text) - half)[-half:]
    return f"{head(text, half)}\n[… {len(text) - limit} characters cut …]\n{tail}"


def _fit_to_cut(text: str, cut: int) -> str:
    from supervisor.masking import is_secret_at, mask  # late: `status` cuts little, and must start at once

    return mask(text) if is_secret_at(text, cut) else text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 0):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    if seconds < 48 * 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 86400:.0f} days"


def age(seconds: float) -> str:
    """At most three characters."""
    for unit, size, most in (("s", 1, 60), ("m", 60, 60), ("h", 3600, 48), ("d", 86400, 100)):
        if seconds < size * most:
            return f"{max(seconds, 0) // size:.0f}{unit}"
    return ""
