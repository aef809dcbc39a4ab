"""The searches are exact whatever the rank says, and quick when it is right."""

from hypothesis import given
from hypothesis import strategies as st

from supervisor.bisect.minimise import fewest, first_failing

WEIGHTS = st.lists(st.sampled_from([0.001, 0.2, 1.0, 12.0, 700.0]), min_size=1, max_size=60)


def answer_and_runs(weights, passes):
    tried = set()
    sets = [frozenset(range(len(weights))), *fewest(weights, lambda hunks: tried.add(hunks) or passes(hunks))]
    return sets[-1], len(tried)


@given(WEIGHTS, st.data())
def test_it_finds_exactly_the_hunks_that_are_needed(weights, data):
    needed = data.draw(st.sets(st.integers(0, len(weights) - 1), min_size=1, max_size=4))
    assert answer_and_runs(weights, lambda hunks: needed <= hunks)[0] == needed


@given(WEIGHTS, st.data())
def test_a_hunk_that_breaks_without_another_does_not_stay_in_the_answer(weights, data):
    fault, caller, callee = (data.draw(st.integers(0, len(weights) - 1)) for _ in range(3))
    answer, _ = answer_and_runs(weights, lambda hunks: fault in hunks and (callee not in hunks or caller in hunks))
    assert answer == ({fault, caller} if callee == fault else {fault})


def test_one_fault_in_128_hunks_takes_about_seven_runs_and_fewer_with_a_good_rank():
    assert max(answer_and_runs([1.0] * 128, lambda hunks, n=n: n in hunks)[1] for n in range(128)) <= 9
    assert answer_and_runs([1.0] * 126 + [500.0] * 2, lambda hunks: 126 in hunks)[1] <= 3


@given(WEIGHTS, st.data())
def test_it_finds_the_first_failing_state_past_one_that_says_nothing(weights, data):
    first, broken = (data.draw(st.integers(0, len(weights) - 1)) for _ in range(2))
    assert first_failing(weights, lambda n: None if n == broken != first else n >= first) == first
