"""Output that an agent keeps beside its log."""

import os
import stat

_KEPT = 256 * 1024  # from each end


def read_side_file(path: str) -> tuple[str, bool] | None:
    """Its text and whether the middle is left out. None unless it is a regular file: a log can name anything."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            data = file.read(2 * _KEPT + 1)
            cut = len(data) > 2 * _KEPT
            if cut:
                file.seek(-_KEPT, os.SEEK_END)
                data = data[:_KEPT] + "\n[…]\n".encode() + file.read(_KEPT)
    except (OSError, ValueError):
        return None
    return data.decode(errors="replace"), cut
