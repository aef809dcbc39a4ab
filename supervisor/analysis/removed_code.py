"""`code-removed`: the names that a change takes out of the project's own code."""

import re

from supervisor.analysis.change import ChangedFile, both_sides
from supervisor.events import Finding
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name, is_product
from supervisor.text import one_line

MOST = 50
_DEFINED = lazy(
    r"\b(?:def|class|function|fn|struct|enum|interface|trait|type|func(?: \([^()\n]{0,200}\))?)[ \t]+(\w+)"
    r"|^(?:export )?(?:const |var )?(\w+)(?:: [^=\n]{1,80})? = "
    r"|^[ \t]*(?:public|protected) [\w<>\[\], .]{0,120}?(\w+)\(",
    re.MULTILINE,
)
_NAME = lazy(r"\w+")


def defines_a_name(code: str) -> bool:
    return _DEFINED.search(code) is not None


def gone(path: str, before: str, after: str) -> list[Finding]:
    """A name that is still mentioned may have moved, so it is not gone."""
    defined = dict.fromkeys(found[found.lastindex or 0] for found in _DEFINED.finditer(before))
    left = set(_NAME.findall(after)) if any(name in after for name in defined) else set()
    return [_finding(path, name) for name in defined if name not in left][:MOST]


def removed(changes: list[ChangedFile]) -> list[Finding]:
    product = [change for change in changes if is_product(change.path)]
    sides, _ = both_sides("code-removed", product, lambda version: version.text)
    found = [item for path, (before, after) in sides.items() for item in gone(path, before, after)]
    found += [_finding(c.path, file_name(c.path).partition(".")[0]) for c in product if not c.after.exists]
    elsewhere = {m[m.lastindex or 0] for _, after in sides.values() for m in _DEFINED.finditer(after)} if found else ()
    return [item for item in found if item.subject not in elsewhere][:MOST]


def _finding(path: str, name: str) -> Finding:
    return Finding("code-removed", path, f"removes {one_line(name, 100)}", name)
