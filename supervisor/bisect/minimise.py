"""The two searches, over anything that can be tried: the first state that fails, and the fewest hunks to reverse."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate

_EXPECTED = 0.1  # how many more hunks are thought to be needed than the runs so far have shown
_MOST_SKIPPED = 3
_MOST_WEIGHED = 16  # of the latest needs, since the work can double with each


def first_failing(weights: Sequence[float], fails: Callable[[int], bool | None]) -> int:
    """The last state is known to fail, and the one before the first to pass. A weight is how suspect a state is.

    `fails` gives None for a state that says nothing, as in the middle of a rename. That one is skipped.
    """
    suspects, known, skipped = list(range(len(weights))), list(weights), 0
    while len(suspects) > 1:
        sums = list(accumulate(known[state] for state in suspects))
        at = min(range(len(suspects) - 1), key=lambda n: abs(sums[n] - sums[-1] / 2))
        failed = fails(suspects[at])
        if failed is None and skipped < _MOST_SKIPPED:
            skipped += 1
            known[suspects[at + 1]] += known[suspects.pop(at)]
        else:
            suspects = suspects[at + 1 :] if failed is False else suspects[: at + 1]
    return suspects[0]


def fewest(weights: Sequence[float], passes: Callable[[frozenset[int]], bool]) -> Iterator[frozenset[int]]:
    """Ever smaller sets of hunks whose reversal passes. All of them together must pass, and none at all must fail.

    This is probabilistic delta debugging (ProbDD), started from the weights. Each run leaves out the least suspect
    hunks. If it passes they are innocent, and if it fails at least one of them is needed.
    """
    total, kept = sum(weights), frozenset(range(len(weights)))
    priors = [_EXPECTED * weight / total for weight in weights]
    needs = [kept]  # each holds a hunk that is needed
    while left_out := _next_to_leave_out(kept, needs, priors):
        if passes(kept - left_out):
            kept -= left_out
            needs = [need - left_out for need in needs]
            yield kept
        else:
            needs.append(left_out)
    # A hunk may have been needed only by another, which has gone since.
    for hunk in sorted(kept, key=lambda n: weights[n]):
        if len(kept) > 1 and passes(kept - {hunk}):
            kept -= {hunk}
            yield kept


def _next_to_leave_out(kept: frozenset[int], needs: list[frozenset[int]], priors: list[float]) -> frozenset[int]:
    """As many as leave an even chance of a pass. Empty once every hunk is known to be needed."""
    telling = [need for need in dict.fromkeys(needs) if not any(other < need for other in needs)]
    chances = _chances(kept, [need for need in telling if len(need) > 1][-_MOST_WEIGHED:], priors)
    left_out: set[int] = set()
    risk = 0.0
    for hunk in sorted(kept.difference(*(need for need in telling if len(need) == 1)), key=lambda n: (chances[n], n)):
        if left_out and risk + chances[hunk] / 2 > 0.5:
            break
        if not any(hunk in need and len(need) <= len(left_out) + 1 and need - {hunk} <= left_out for need in telling):
            left_out.add(hunk)
            risk += chances[hunk]
    return frozenset(left_out)


def _chances(kept: frozenset[int], needs: list[frozenset[int]], priors: list[float]) -> dict[int, float]:
    """How likely each hunk is to be needed. One that lies in two needs explains both, so it is the likelier."""
    groups = {hunk: frozenset(n for n, need in enumerate(needs) if hunk in need) for hunk in kept}
    masses: dict[frozenset[int], float] = defaultdict(float)
    for hunk, group in groups.items():
        masses[group] += priors[hunk]

    @cache
    def explain(unmet: frozenset[int]) -> tuple[float, dict[frozenset[int], float]]:
        """The weight of all ways to meet these needs, and of those that take a hunk from each group."""
        total, shares = 0.0 if unmet else 1.0, dict.fromkeys(masses, 0.0)
        for group, mass in masses.items():
            if unmet and min(unmet) in group:
                weight, others = explain(unmet - group)
                total += mass * weight
                shares = {other: share + mass * others[other] for other, share in shares.items()}
                shares[group] += mass * weight
        return total, shares

    total, shares = explain(frozenset(range(len(needs))))
    return {hunk: priors[hunk] * (1 + shares[group] / total / masses[group]) for hunk, group in groups.items()}
