"""The stories that docs/rules.md tells."""

from tests.support.story import Story

DIALOG_THEN_HALT = [("same-error", 2), ("three-strikes", 3)]


def test_three_edits_that_each_break_a_passing_test():
    story = Story().passes().edit().fails().edit().fails()
    assert story.view.proposal
    assert not story.view.halted
    story.edit().fails()
    assert story.attempts == [0, 1, 2, 3]
    assert story.alerts == DIALOG_THEN_HALT
    assert story.view.halted


def test_a_test_that_the_prompt_asks_to_fix():
    story = Story("fix this test").fails().edit().fails().edit().fails().edit().fails()
    assert story.attempts == [0, 1, 2, 3]
    assert story.alerts == DIALOG_THEN_HALT


def test_a_rollback_keeps_the_count():
    story = Story().passes().edit().fails().edit().fails().rolls_back().passes().edit().fails()
    assert story.attempts == [0, 1, 2, 2, 3]
    assert story.alerts == DIALOG_THEN_HALT


def test_a_new_prompt_resets_attempts_but_not_occurrences():
    story = Story().edit().fails().edit().fails().prompt("Use Decimal instead")
    assert story.view.proposal is None
    story.edit().fails()
    assert story.attempts == [1, 2, 1]
    assert story.alerts == [("same-error", 2), ("same-error", 3)]
    assert story.view.proposal.alert.escalate
    assert not story.view.halted


def test_shrinking_failures_are_progress():
    story = Story().edit().fails("a", "b", "c").edit().fails("a", "b").edit().fails("a").edit().passes()
    assert story.attempts == [1, 1, 1, 0]
    assert [verdict.relation for verdict in story.verdicts] == ["first", "progress", "progress", "fixed"]
    assert story.alerts == []


def test_running_again_to_read_the_output_is_no_attempt():
    story = Story().edit().fails().fails(command="pytest | tail").fails(command="pytest | grep FAILED")
    assert story.attempts == [1, 1, 1]
    assert story.alerts == []


def test_a_loop_script_is_one_task():
    story = Story(prompt="")
    for session in ("one", "two", "three"):
        story.prompt("Make the cart work", session).edit().fails()
    assert story.attempts == [1, 2, 3]
    assert story.alerts == DIALOG_THEN_HALT
