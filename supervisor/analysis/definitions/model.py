"""One public definition."""

from typing import NamedTuple


class Definition(NamedTuple):
    name: str
    kind: str  # an "alias" only keeps a name alive: a constant, an import or a re-export
    line: int
    signature: str = ""  # as shown
    shape: str = ""  # the part of it that callers depend on
