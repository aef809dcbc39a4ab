"""Reaching past the screen: the clipboard, the terminal's title and desktop notifications."""

import contextlib
import os
import shutil
import subprocess

from supervisor.text import one_line

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
# program, and the variable that shows that it can work here
_COPIERS = (
    (["tmux", "load-buffer", "-w", "-"], "TMUX"),
    (["wl-copy"], "WAYLAND_DISPLAY"),
    (["xclip", "-selection", "clipboard"], "DISPLAY"),
    (["pbcopy"], "TERM_PROGRAM"),
)


def copy_with_programs(text: str) -> None:
    """Beside OSC 52, which works over SSH but which tmux and some terminals drop."""
    for words, variable in _COPIERS:
        if variable in os.environ and shutil.which(words[0]):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(
                    words, input=text.encode(errors="replace"), stdout=quiet, stderr=quiet, timeout=3, check=False
                )


def title(text: str) -> str:
    return f"\x1b]2;{one_line(text, 80)}\x07"


def notification(text: str) -> str:
    """Each family of terminals has its own sequence, and the others ignore it."""
    text, term = one_line(text, 120).replace(";", ","), os.environ.get("TERM", "")
    if "KITTY_WINDOW_ID" in os.environ or "kitty" in term:
        sequence = f"\x1b]99;;supervisor: {text}\x1b\\"
    elif "VTE_VERSION" in os.environ or term.startswith(("foot", "rxvt")):
        sequence = f"\x1b]777;notify;supervisor;{text}\x07"
    else:
        sequence = f"\x1b]9;supervisor: {text}\x07"
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\" if "TMUX" in os.environ else sequence
