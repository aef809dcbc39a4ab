import msgspec
import pytest

from supervisor.rules.signs import judge, streak

ERROR = "TypeError: cart.total is not a function"


class Talk:
    """Stores and loads the streak at every prompt, as the state's cache may."""

    def __init__(self, *prompts):
        self.streak, self.at = streak.Streak(), 0.0
        self.heard = [self.prompt(text) for text in prompts]

    def prompt(self, text, then="edit", after=60.0):
        self.streak = msgspec.json.decode(msgspec.json.encode(self.streak), type=streak.Streak)
        self.at += after
        heard = streak.on_prompt(self.streak, judge(text), self.at)
        if then:
            streak.on_call(self.streak, edited=then == "edit")
        return heard


def test_a_problem_raises_the_question_and_then_the_dialog_once():
    talk = Talk("The list does not scroll", "It still does not scroll", "still broken", "that didn't work either")

    assert talk.heard == [("new", 0, ""), ("back", 1, "maybe-back"), ("back", 2, "came-back"), ("back", 3, "")]
    assert [heard.keeps_task for heard in talk.heard] == [False, True, True, True]
    assert (talk.streak.problem.name, talk.streak.problem.began) == ("The list does not scroll", 60)


@pytest.mark.parametrize(
    "prompts",
    [
        (ERROR, ERROR, f"hmm {ERROR}"),
        ("the export button does not respond",) * 3,
        ("页面打不开", "还是不行", "仍然报错"),
        ("Кнопка не работает", "не помогло", "всё ещё не работает"),
        ("The page is blank", "now I get a different error", "still broken"),
    ],
)
def test_ways_to_come_back_twice(prompts):
    assert Talk(*prompts).heard[-1] == ("back", 2, "came-back")


def test_still_makes_a_problem_of_the_request_before_it():
    talk = Talk("Centre the title", "still off", "still wrong")

    assert talk.heard == [("", 0, ""), ("back", 1, ""), ("back", 2, "came-back")]
    assert (talk.streak.problem.name, talk.streak.problem.began) == ("Centre the title", 60)


def test_still_in_a_sessions_first_prompt_begins_a_problem():
    assert Talk("The build is still failing").heard == [("new", 0, "")]


def test_refinement_is_silent():
    talk = Talk("Add a banner", "a bit more", "a bit more", "still a bit too small", "now make it blue", "a bit more")

    assert set(talk.heard) == {("", 0, "")}


def test_different_bugs_in_a_row_open_no_dialog():
    talk = Talk("The menu does not open", "the footer is missing", "checkout crashes", "search is broken")

    assert "came-back" not in [heard.speak for heard in talk.heard]


def test_a_bug_that_is_called_another_begins_afresh():
    talk = Talk("The menu does not open", "Another issue: checkout crashes", "That works, but search is broken")

    assert talk.heard == [("new", 0, "")] * 3


def test_it_works_ends_the_problem():
    assert Talk(ERROR, ERROR, "works now", ERROR).heard[2:] == [("ends", 0, ""), ("new", 0, "")]


def test_the_persons_mark_ends_the_problem():
    talk = Talk(ERROR, ERROR)
    streak.on_works(talk.streak)

    assert talk.prompt(ERROR) == ("new", 0, "")


def test_retyping_before_the_agent_answers_is_no_return():
    talk = Talk()

    assert [talk.prompt(ERROR, then="") for _ in range(3)] == [("new", 0, ""), ("same", 0, ""), ("same", 0, "")]


def test_with_nothing_to_roll_back_there_is_only_the_question():
    talk = Talk()

    assert [talk.prompt(ERROR, then="run").speak for _ in range(4)] == ["", "", "maybe-back", ""]


def test_the_same_error_returns_to_its_problem_past_another():
    talk = Talk(ERROR, "Unrelated: the docs are broken", ERROR)

    assert (talk.heard[-1].relation, talk.streak.problem.name) == ("back", ERROR)


def test_a_problem_is_forgotten_after_many_prompts():
    assert Talk(ERROR, *[f"rename part {n}" for n in range(streak.FAR)], ERROR).heard[-1] == ("new", 0, "")


def test_a_complaint_on_the_next_day_is_a_new_problem():
    assert Talk("The menu does not open").prompt("checkout crashes", after=86400).relation == "new"


def test_the_agents_words_raise_the_question_once():
    talk = Talk("The menu does not open", "the icon is missing")
    replies = ["Let me look.", "My previous fix was incomplete.", "The real cause is the z-index."]

    assert [streak.on_said(talk.streak, text) for text in replies] == ["", "maybe-back", ""]


def test_the_agents_words_alone_raise_nothing():
    talk = Talk("Add a banner")

    assert streak.on_said(talk.streak, "My previous fix did not work. The real cause is elsewhere.") == ""


@pytest.mark.parametrize(
    ("same", "name", "speak"), [(True, "The menu is broken", "came-back"), (False, "it hangs", "")]
)
def test_the_answer_joins_or_parts_two_reports(same, name, speak):
    talk = Talk("The menu is broken", "it hangs")
    streak.on_answer(talk.streak, same=same)

    assert (talk.prompt("checkout crashes").speak, talk.streak.problem.name) == (speak, name)


def test_yes_joins_a_report_that_was_taken_for_a_new_problem():
    talk = Talk("The menu is broken", "go ahead", "checkout crashes")
    assert talk.heard[-1].relation == "new"

    streak.on_answer(talk.streak, same=True)

    assert (talk.streak.problem.name, talk.streak.problem.back) == ("The menu is broken", 1)


def test_a_streak_stays_small():
    talk = Talk(*[text for n in range(100) for text in (ERROR, f"Another bug: page {'x' * n} crashes")])

    assert len(msgspec.json.encode(talk.streak)) < 5000
