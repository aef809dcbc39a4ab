"""What a check clears, and what it leaves as it was."""

from supervisor import events
from supervisor.events import Check, Effect, Failure, Finding, Scope
from tests.support.story import DIALOG_THEN_HALT, TESTS, Story, failure

ONLY_A = Scope(names=("test_a",))
SKIPPED = Finding("test-removed", TESTS, "skipped test_discount", "test_discount")


def run(tool, outcome, *names):
    return Check("test", outcome, tool, tool, tuple(map(failure, names)))


def test_a_fixed_failure_is_nothing_to_compare_the_next_with():
    assert Story().edit().fails().edit().passes().edit().fails().verdicts[-1].relation == "first"
    assert Story().edit().fails().edit(TESTS).passes().edit().fails().verdicts[-1].relation == "same"


def test_a_pass_with_the_work_stashed_closes_the_dialog_and_clears_no_count():
    story = Story().edit().fails().edit().fails().call(Effect("stash")).call(Effect("read"), Check("test", "pass"))
    assert (story.view.proposal, story.verdicts[-1].back) == (None, True)
    assert story.call(Effect("unstash")).edit().fails().alerts == DIALOG_THEN_HALT


def test_a_pass_after_the_stash_is_back_clears_it():
    story = Story().edit().fails().edit().call(Effect("stash"), Effect("unstash"), Check("test", "pass"))
    assert story.view.failures == ()


def test_a_pass_on_older_files_clears_no_occurrence():
    story = Story().tree("a", "prompt").edit().tree("b").fails(tree="b").edit().tree("a").passes(tree="a")
    assert story.edit().tree("c").fails(tree="c").alerts == [("same-error", 2)]


def test_another_runners_failure_closes_nothing_and_its_pass_is_no_way_back():
    story = Story().tree("start", "prompt").edit().tree("a", "check").call(run("jest", "pass"), tree="a")
    story.edit().call(run("pytest", "fail", "a")).call(run("jest", "fail", "b"))
    assert (len(story.view.failures), story.view.last.checkpoint) == (2, "checkpoint-start")
    assert not story.edit("tests/conftest.py").call(run("mocha", "pass")).verdicts[-1].bent


def test_a_pass_without_a_removed_test_is_no_way_back_and_ends_no_dialog():
    story = Story().tree("start", "prompt").edit().fails().edit().fails().edit(TESTS, findings=(SKIPPED,))
    story.tree("skipped", "check").passes(tree="skipped")
    assert (story.view.last.checkpoint, story.view.attempt) == ("checkpoint-start", 2)
    assert story.view.proposal


def test_any_pass_forgets_what_has_not_been_seen_for_a_day():
    story = Story().edit().fails()
    story.clock += 90_000
    assert story.passes("lint").view.failures[0].occurrences == 0


def test_the_dialog_that_the_person_asked_for_closes_with_the_last_attempted_failure():
    story = Story(rollback_guard={"error_tracking": False}).edit().fails("a").edit().fails("a", "b")
    assert story.happens(events.Requested).edit().passes(scope=ONLY_A).view.proposal
    assert story.passes().view.proposal is None


def test_a_dialog_stays_when_its_failure_only_gave_way_and_another_is_fixed():
    story = Story().edit().fails("b").edit().fails("b").edit().fails("a").edit().passes(scope=ONLY_A)
    assert story.view.proposal


def test_the_strict_count_goes_on_while_a_failure_with_attempts_is_open():
    strict = {"attempts": {"strict": True}}
    assert Story(**strict).edit().fails("a", "b").edit().passes(scope=ONLY_A).attempts == [1, 1]
    assert Story(**strict).edit().fails("b").edit().fails("a").edit().passes(scope=ONLY_A).attempts == [1, 2, 0]


def test_a_bare_count_is_forgotten_once_the_names_are_read():
    bare = Check("test", "fail", "pytest", "pytest", (Failure("pytest", "1 failed"),), whole=False)
    story = Story().edit().call(bare).fails("a", whole=False)
    assert [shown.failure for shown in story.view.failures] == [failure("a")]
    assert list(story.state.occurrences) == [failure("a").signature]
