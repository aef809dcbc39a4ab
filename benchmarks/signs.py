"""Judging a prompt against splitting it into words: `python -m benchmarks.signs`.

A paste of 10 MB is compared with one of 1 MB: if the time is linear, the ratio is at most 10.
The odd pastes are those that make a careless pattern take quadratic time.
"""

import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

from supervisor.rules.signs import judge

ORDINARY_BAR, GROWTH_BAR = 100, 10
ORDINARY = {
    "request": "Move the discount code into its own module, and keep the public names as they are. " * 2,
    "complaint": "I reloaded it and cleared the cache, but the order list still does not scroll on a small screen.",
    "japanese": "ページを再読み込みしましたが、注文の一覧がまだ表示されません。もう一度 cart.js を確認してください。",
    "traceback": "same again\nTraceback (most recent call last):\n"
    + '  File "/srv/shop/cart.py", line 12, in total\n    return prices[name]\n' * 8
    + "KeyError: 'tea'",
}
PASTES = {
    "log": "2026-03-01 10:00:00 INFO served /cart in 12 ms\n",
    "errors": "TypeError: cart.total is not a function\n",
    "one word": "a",
    "one phrase": "still ",
    "slashes": "a/",
    "blank lines": " \n",
    "no spaces": "まだ",
}


def timed(action: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def show(name: str, figures: str, ratio: float, bar: float) -> bool:
    print(f"{name:12} {figures}; ratio {ratio:.1f}, bar {bar}: {'met' if ratio <= bar else 'MISSED'}")
    return ratio <= bar


def main() -> int:
    first = timed(partial(judge, ORDINARY["complaint"]), 1)
    print(f"the first prompt, which compiles the patterns: {first * 1000:.0f} ms")
    met = []
    for name, text in ORDINARY.items():
        ours, trivial = timed(partial(judge, text), 200), timed(partial(re.findall, r"\w+|\W", text), 200)
        met.append(show(name, f"{ours * 1000:.2f} ms, splitting {trivial * 1000:.3f} ms", ours / trivial, ORDINARY_BAR))
    for name, unit in PASTES.items():
        small, large = (timed(partial(judge, unit * (size // len(unit))), 5) for size in (1_000_000, 10_000_000))
        met.append(show(name, f"1 MB {small * 1000:.1f} ms, 10 MB {large * 1000:.1f} ms", large / small, GROWTH_BAR))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
