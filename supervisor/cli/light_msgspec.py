"""Imports msgspec without typing_extensions, which it takes in if it can. We need none of that, and it is slow."""

import sys
from contextlib import suppress


def import_msgspec_lightly() -> None:
    if "typing_extensions" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    with suppress(ImportError):  # a later msgspec may insist, and is then imported as usual
        import msgspec  # noqa: F401
    del sys.modules["typing_extensions"]
