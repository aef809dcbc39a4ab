import msgspec
import pytest

from supervisor.events import CallFinished, Effect, Prompted, Said
from supervisor.rules import spinning


@pytest.fixture
def spin():
    spin = spinning.Spin()
    spinning.on_prompt(spin, Prompted(text="Add a discount"))
    return spin


def edit(change, path="cart.py", status="ok"):
    deeds = (Effect("write", paths=(path,)),) if status == "ok" else ()
    return CallFinished(
        call_id="c", tool="Edit", action="edit", paths=(path,), digest=f"e{change}", status=status, deeds=deeds
    )


def read(path, **more):
    return CallFinished(
        call_id="c", tool="Read", action="read", digest=path, deeds=(Effect("read", paths=(path,)),), **more
    )


def reasons(spin, calls):
    return [reason for call in calls if (reason := spinning.on_call(spin, call))]


def turns(spin, prompts, replies, calls=()):
    found = []
    for prompt, reply in zip(prompts, replies, strict=True):
        found.append(spinning.on_prompt(spin, Prompted(text=prompt)))
        reasons(spin, calls)
        spinning.on_said(spin, Said(text=reply))
        found.append(spinning.on_turn_ended(spin))
    return list(filter(None, found))


def test_edits_that_keep_failing_are_reported_once(spin):
    calls = [call for n in range(30) for call in (edit(n, status="error"), read("cart.py"))]

    assert reasons(spin, calls) == ["6 edits in a row to cart.py failed to apply"]


def test_a_second_spin_after_progress_is_reported_too(spin):
    failing = [edit(n, status="error") for n in range(8)]

    assert len(reasons(spin, [*failing, edit("good"), *failing])) == 2


def test_failed_edits_that_are_spread_out_or_denied_are_ordinary(spin):
    mended = [edit(n, status="error" if n % 3 else "ok") for n in range(30)]
    apart = [edit(n, f"{n}.py", "error") for n in range(30)]

    assert reasons(spin, [*mended, *apart, *[edit(n, status="denied") for n in range(30)]]) == []


def test_reading_round_and_round_is_reported_once(spin):
    (reason,) = reasons(spin, [read(name) for _ in range(40) for name in "abc"])

    assert "round and round" in reason


@pytest.mark.parametrize(
    "calls",
    [
        [call for n in range(40) for call in (read("a"), read(f"new{n}"))],
        [call for n in range(40) for call in (read("a"), read("b"), edit(n))],
        [read(name, subagent=f"kid{n}") for n in range(20) for name in "abc"],
        [read("build.log", command="sleep 30; tail build.log")] * 40,
    ],
    ids=["exploring", "editing", "sub-agents", "waiting"],
)
def test_ordinary_rereading(spin, calls):
    assert reasons(spin, calls) == []


def test_edits_that_undo_each_other_are_reported_without_trees(spin):
    assert reasons(spin, [edit(n % 2) for n in range(20)]) == ["the same edits to cart.py are made and undone"]


def test_trees_and_edits_give_one_reason_between_them(spin):
    found = [spinning.on_tree(spin, "t1")]
    for n in range(20):
        found += [spinning.on_call(spin, edit(n % 2)), spinning.on_tree(spin, f"t{n % 2}")]

    assert len(list(filter(None, found))) == 1


@pytest.mark.parametrize(("trees", "count"), [("ababababab", 1), ("abcabcabcabc", 1), ("aba", 0), ("abacadaeafag", 0)])
def test_trees_that_go_back_and_forth(spin, trees, count):
    assert sum(bool(spinning.on_tree(spin, tree)) for tree in trees) == count


def test_switching_branches_while_the_agent_waits_is_not_its_spin(spin):
    spinning.on_turn_ended(spin)

    assert not any(spinning.on_tree(spin, tree) for tree in "ab" * 20)


def test_going_back_and_forth_at_the_persons_word_is_ordinary(spin):
    found = []
    for n in range(20):
        spinning.on_prompt(spin, Prompted(text=("make it red", "make it blue")[n % 2]))
        found += [spinning.on_call(spin, edit(n % 2)), spinning.on_tree(spin, f"t{n % 2}")]

    assert not any(found)


@pytest.mark.parametrize("calls", [[], [read("plan.md")]])
def test_turns_that_do_nothing_are_reported_once(spin, calls):
    replies = [f"I will start on it ({n})." for n in range(12)]

    assert turns(spin, ["continue"] * 12, replies, calls) == ["4 turns in a row did nothing"]


def test_a_conversation_is_ordinary(spin):
    assert turns(spin, [f"What about {n}?" for n in range(9)], ["It is fine."] * 9) == []
    assert turns(spin, ["yes"] * 9, [f"Is part {n} right?" for n in range(9)]) == []


def test_a_spin_stays_small_and_can_be_stored(spin):
    for n in range(1000):
        reasons(spin, [edit(n), edit(n, f"{n}.py", "error"), read(f"{n}.py")])
        spinning.on_tree(spin, f"t{n}")
    stored = msgspec.json.encode(spin)

    assert msgspec.json.decode(stored, type=spinning.Spin) == spin
    assert len(stored) < 5000
