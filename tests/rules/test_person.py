"""The person as a check: their marks, and prompts that bring a problem back."""

import pytest

from supervisor import events
from supervisor.events import PERSON_SHELL
from tests.support.story import DIALOG_THEN_HALT, Story

PROBLEM = "The order list does not scroll"


def fix(story, path="list.css", claim="Fixed."):
    return story.edit(path).happens(events.Said, text=claim).happens(events.TurnEnded)


def mark(story, word, **fields):
    return story.happens(events.Marked, word=word, **fields)


def comes_back(times, **config):
    story = Story(PROBLEM, **config)
    for _ in range(times):
        fix(story).prompt("It is still broken")
    return story


def test_one_clear_return_asks_and_the_next_prompt_takes_the_question_away():
    story = comes_back(1)
    assert (story.view.attempt, story.view.question, story.view.task) == (1, True, PROBLEM)
    assert (story.alerts, story.notices) == ([], ["maybe-back"])
    assert not story.prompt("Add a footer").view.question


def test_two_returns_open_the_dialog_and_no_number_of_them_halts():
    story = comes_back(2)
    alert = story.view.proposal.alert
    assert (alert.rule, alert.escalate, alert.failures[0].id) == ("came-back", True, PROBLEM)
    story = comes_back(6)
    assert (story.alerts, story.view.halted, story.view.attempt) == ([("came-back", 2)], False, 2)


def test_ordinary_refinement_is_no_attempt():
    story = Story("Give the title some room")
    for words in ("a bit more", "now make it blue", "still a bit too dark", "and centre it"):
        fix(story).prompt(words)
    assert (story.alerts, story.notices, story.view.attempt, story.view.failures) == ([], [], 0, ())


@pytest.mark.parametrize(
    ("settings", "alerts", "notices"),
    [
        ({"question": False}, [("came-back", 2)], []),
        ({"dialog": False}, [], ["maybe-back"]),
        ({"question": False, "dialog": False}, [], []),
    ],
)
def test_a_setting_switches_each_off(settings, alerts, notices):
    story = comes_back(2, person=settings)
    assert (story.alerts, story.notices) == (alerts, notices)


def test_a_problem_that_returns_after_other_work_has_all_its_attempts():
    story = fix(comes_back(1), "second.css").prompt("Add a footer")
    assert (story.view.task, story.view.attempt, story.view.failures) == ("Add a footer", 0, ())
    fix(story, "footer.html").prompt("The order list still does not scroll")
    history = story.verdicts[-1].struck[0].history
    assert [attempt.approach.paths for attempt in history] == [["list.css"], ["second.css", "footer.html"]]
    assert story.alerts == [("came-back", 2)]


def test_it_works_in_a_prompt_ends_the_problem_and_its_dialog():
    story = fix(comes_back(2)).prompt("It works now, thanks")
    assert (story.view.attempt, story.view.proposal, story.view.failures) == (0, None, ())


def test_marks_count_like_any_check_whatever_is_typed_between_them():
    story = Story("Centre the title")
    for words in ("it is on the left", "still broken", None):
        mark(fix(story), "broken")
        if words:
            story.prompt(words)
    assert (story.attempts, story.alerts) == ([1, 2, 3], DIALOG_THEN_HALT)
    assert (story.view.halted, story.view.task, story.notices) == (True, "Centre the title", [])
    story.prompt("The parent is a flex box")
    assert (story.view.halted, story.view.attempt) == (False, 0)


def test_a_mark_with_no_fix_since_the_last_is_no_attempt():
    story = mark(Story("Centre the title"), "broken")
    mark(mark(fix(story), "broken"), "broken")
    assert (story.reasons, story.view.attempt) == (["no-fix", "", "rerun"], 1)


def test_a_mark_after_a_rollback_is_no_attempt():
    story = mark(fix(Story("Centre the title")), "broken")
    mark(fix(story).rolls_back(), "broken")
    assert (story.reasons, story.view.attempt) == (["", "older-files"], 1)


def test_works_ends_the_halt_and_shows_as_a_gate():
    story = Story("Centre the title")
    for _ in range(3):
        mark(fix(story), "broken")
    assert (story.view.gates[0].kind, story.view.gates[0].outcome) == ("person", "fail")
    mark(story, "works")
    assert (story.view.halted, story.view.proposal, story.view.gates[0].outcome) == (False, None, "pass")


def test_a_mark_confirms_what_the_prompts_showed_and_can_then_halt():
    story = mark(comes_back(3), "broken")
    assert (story.alerts[-1], story.view.attempt, story.view.halted) == (("three-strikes", 3), 3, True)


def test_yes_makes_the_return_a_verdict_and_no_takes_it_back():
    story = mark(comes_back(1), "same")
    assert (story.view.attempt, story.view.question, story.alerts) == (1, False, [])
    mark(fix(story), "broken")
    assert story.alerts == [("same-error", 2)]
    story = mark(comes_back(1), "different")
    assert (story.view.attempt, story.view.question, story.view.failures) == (0, False, ())


def test_a_muted_problem_raises_nothing_more():
    story = comes_back(2).decides("mute")
    for _ in range(3):
        mark(fix(story), "broken")
    assert (story.alerts, story.view.attempt) == ([("came-back", 2)], 0)


def test_a_passing_suite_does_not_answer_the_person():
    story = comes_back(2).edit().passes()
    assert (story.view.attempt, story.view.proposal.alert.rule) == (2, "came-back")


def test_two_sessions_keep_their_own_problems():
    story = comes_back(1).prompt("The menu does not open", session="two")
    fix(story, "menu.js").prompt("It is still broken")
    assert story.alerts == []


def test_a_command_that_the_person_runs_does_not_set_the_agent_working():
    story = fix(Story()).call(tool=PERSON_SHELL, by_person=True)
    assert not story.view.working


def test_an_agent_that_spins_is_an_alert_and_a_notice_but_no_dialog():
    story = Story().happens(events.Hooked, agent="claude-code", did="fired")
    for number in range(12):
        story.call(tool="Edit", action="edit", paths=("cart.py",), status="error", digest=f"try {number}")
    assert (story.alerts, story.notices, story.view.proposal) == ([("no-progress", 1)], ["no-progress"], None)
    (message,) = story.state.outbox
    assert "no progress" in message.text and "cart.py" in message.text
