"""`debug-only`: an edit that looks at the problem and tries no fix."""

import re
from collections import Counter
from typing import NamedTuple

from supervisor.analysis.commented_code import DIRECTIVE
from supervisor.analysis.debug_statements import DEBUGGERS, LOGS, PRINTS, THROWAWAY, statements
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
        if text := next(iter(+changed or -changed), ""):
            return f"only {what} changed: {text}"
    return ""


def _parts(code: Code) -> _Parts:
    pieces, output, done = [], [], 0
    for match in statements(DEBUGGERS[code.language], PRINTS[code.language], LOGS).finditer(code.bare):
        start = match.start("call")
        if start >= done:
            pieces.append(code.uncommented[done:start])
            done = code.statement_end(start)
            output.append(" ".join(code.uncommented[start:done].split()))
    lines = (line.rstrip("; \t") for line in "".join([*pieces, code.uncommented[done:]]).split("\n"))
    kept = [line for line in lines if line and not _SUPPORT.fullmatch(line.strip())]
    return _Parts(kept, Counter(output), Counter(text for _, text in code.comments))
