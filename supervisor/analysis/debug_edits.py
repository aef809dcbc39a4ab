"""`debug-only`: an edit that looks at the problem and tries no fix."""

import re
from collections import Counter
from typing import NamedTuple

from supervisor.analysis.commented_code import DIRECTIVE
from supervisor.analysis.debug_statements import DEBUGGERS, LOGS, PRINTS, THROWAWAY, opening_with
from supervisor.analysis.hunks import Hunk
from supervisor.analysis.lexing import Code

# Lines that come and go with debug output.
_SUPPORT = re.compile(
    r'(?:import )?"(?:fmt|log|os)"|import (?:sys|logging|pprint|traceback)|from pprint import pprint'
    r"|_?log(?:ger)? = logging\.getLogger\(__name__\)"
)


class _Parts(NamedTuple):
    code: list[str]
    output: Counter[str]
    comments: Counter[str]


def debug_only(language: str, hunks: list[Hunk]) -> str:
    """The evidence, or nothing if the edit does more."""
    output: Counter[str] = Counter()
    comments: Counter[str] = Counter()
    for hunk in hunks:
        before, after = _parts(Code(hunk.before, language)), _parts(Code(hunk.after, language))
        if before.code != after.code:
            return ""
        for total, old, new in ((output, before.output, after.output), (comments, before.comments, after.comments)):
            total.update(new)
            total.subtract(old)
    if any(DIRECTIVE.search(comment) for comment, change in comments.items() if change):
        return ""
    # Rewording what a program prints may well be the fix.
    if all(any(not THROWAWAY.search(text) for text in side) for side in (+output, -output)):
        return ""
    for what, changed in (("debug output", output), ("comments", comments)):
        if text := max(+changed or -changed, key=len, default=""):
            return f"only {what} changed: {text}"
    return ""


def _parts(code: Code) -> _Parts:
    pieces, output, done = [], [], 0
    pattern = opening_with(DEBUGGERS[code.language], PRINTS[code.language], LOGS)
    for start, end in code.statements(match.end() for match in pattern.finditer(code.bare)):
        pieces.append(code.uncommented[done:start])
        output.append(" ".join(code.uncommented[start:end].split()))
        done = end
    lines = (line.rstrip("; \t") for line in "".join([*pieces, code.uncommented[done:]]).split("\n"))
    kept = [line for line in lines if line and not _SUPPORT.fullmatch(line.strip())]
    return _Parts(kept, Counter(output), Counter(text for _, text in code.comments))
