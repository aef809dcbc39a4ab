"""Follow-ups, new tasks and new sessions."""

import pytest

from supervisor import events
from supervisor.events import Effect
from supervisor.rules.tasks import MAX_SESSIONS
from supervisor.rules.view import view
from tests.support.story import DIALOG_THEN_HALT, Story, failure

TASK = "Simplify the discount"
MAIL = failure("old", path="tests/test_mail.py")


def halted():
    return Story().edit().fails().edit().fails().edit().fails()


class TestAFollowUp:
    @pytest.mark.parametrize(
        "text", ["Look at the rounding", "四捨五入を見てください", "retry", "ok, try that again now"]
    )
    def test_keeps_the_task_and_starts_a_new_round(self, text):
        story = halted().prompt(text)
        assert (story.view.task, story.view.attempt, story.view.halted) == (TASK, 0, False)
        assert story.log[-2:] == [
            "Halt ended: the person gave new information",
            "Stabilization off: the person gave new information",
        ]
        assert story.edit().fails().edit().fails().edit().fails().view.halted

    @pytest.mark.parametrize(
        "text",
        [
            "sigue",
            "继续",
            "Weiter!",
            "продолжай",
            "fortsätt",
            "ok keep going please",
            "Sí, continúa por favor",
            "好的，请继续吧",
            "Ja, bitte mach weiter",
            "はい、そのまま続けてください",
        ],
    )
    def test_that_only_says_go_on_keeps_the_count(self, text):
        assert halted().prompt(text).view.attempt == 3

    def test_that_repeats_the_last_one_keeps_the_count(self):
        assert Story().edit().fails().prompt("Use ceil").edit().fails().prompt("use ceil!").view.attempt == 1

    def test_in_mid_turn_changes_nothing(self):
        story = Story().edit().happens(events.Prompted, text="Keep the names short", mid_turn=True).fails()
        story.happens(events.Prompted, text="And add no comments", mid_turn=True).edit().fails()
        assert (story.view.task, story.attempts) == (TASK, [1, 2])

    def test_between_a_fix_and_its_check_is_in_mid_turn(self):
        assert Story().edit().fails().edit().prompt("Keep the names short").fails().attempts == [1, 2]
        story = Story().edit().fails().edit().happens(events.TurnEnded).prompt("Keep the names short").fails()
        assert (story.attempts, story.alerts) == ([1, 1], [("same-error", 2)])
        assert not halted().edit().prompt("Use ceil instead").view.halted

    def test_may_turn_to_other_work(self):
        story = Story().edit().fails(MAIL).prompt("Now add coupons").edit("shop/coupon.py").fails(MAIL)
        assert story.edit().fails(MAIL).reasons == ["", "there-before", ""]

    def test_can_name_the_failure(self):
        assert Story().edit().fails(MAIL).prompt("See test_old").edit("shop/smtp.py").fails(MAIL).reasons == ["", ""]

    def test_brings_the_dialog_back_after_a_manual_fix(self):
        story = Story().edit().fails().edit().fails().decides("manual").prompt("You try it").edit().fails()
        assert story.alerts[-1] == ("same-error", 3)

    def test_can_come_through_the_dialog(self):
        story = halted().decides("tell", text="Use ceil")
        assert (story.view.task, story.view.attempt, story.view.halted) == (TASK, 0, False)
        assert Story().decides("tell", text="Use ceil").view.task == "Use ceil"

    def test_answers_an_escalation_whatever_it_says(self):
        story = halted().decides("escalate").prompt("yes")
        assert (story.view.halted, story.view.attempt) == (False, 0)
        assert story.log[-1] == "Halt ended: the person answered the escalation"


class TestANewTask:
    @pytest.mark.parametrize(
        "story",
        [
            lambda: Story().edit().fails().edit().passes(),
            lambda: Story().fails(),
            lambda: Story().edit().fails().call(Effect("commit")),
            lambda: Story().edit().fails().edit().fails().decides("mute"),
            lambda: Story().edit().fails().prompt("Why is that").prompt("I see now").prompt("And then what"),
        ],
    )
    @pytest.mark.parametrize("text", ["Add coupons", "try again"])
    def test_begins_once_no_failure_holds_the_old_one(self, story, text):
        begun = story().prompt(text)
        assert (begun.view.task, begun.view.failures, begun.view.working) == (text, (), True)
        assert len(begun.state.tasks) == 1

    def test_waits_through_a_question_or_two(self):
        story = Story().edit().fails().prompt("Why is that").prompt("I see now").prompt("Then mend it")
        assert story.view.task == TASK

    def test_waits_for_an_old_failure_that_was_worked_on_and_for_a_halt(self):
        assert Story().fails().edit().fails().prompt("Use ceil").view.task == TASK
        assert halted().call(Effect("commit")).prompt("Use ceil").view.task == TASK

    def test_closes_the_dialog_of_the_old_one(self):
        story = Story().edit().fails().edit().fails().call(Effect("commit")).prompt("Add coupons")
        assert story.log[-1] == "Proposal closed: a new task began"

    def test_does_not_begin_at_our_own_note(self):
        assert Story().prompt("[supervisor] The user rolled back").view.task == TASK

    def test_starts_from_a_recent_checkpoint_that_no_agent_has_written_since(self):
        def start(wait=0, then=lambda story: story):
            story = then(Story().edit().tree("done", "check"))
            story.clock += wait
            last = story.prompt("Add coupons").view.last
            return last and last.checkpoint

        assert start() == start(3598) == "checkpoint-done"
        assert start(3599) is None
        assert start(then=lambda story: story.edit()) is None
        assert start(then=lambda story: story.happens(events.Pruned, ids=("checkpoint-done",))) is None

    def test_knows_the_files_that_it_started_from(self):
        story = Story().tree("done", "check").prompt("Add coupons").edit().fails(MAIL, tree="done")
        assert story.reasons == ["there-before"]
        assert story.edit("shop/mail.py").fails(MAIL, tree="new").verdicts[-1].struck


class TestANewSession:
    def test_has_its_own_count_and_leaves_a_live_halt_alone(self):
        story = halted().prompt("What does the README say?", "two")
        assert (view(story.state, "two").attempt, view(story.state, "two").halted) == (0, False)
        assert (view(story.state, "one").halted, story.view.session) == (True, "one")

    def test_ends_the_halt_of_one_that_has_gone(self):
        story = halted()
        story.clock += 4000
        assert not story.prompt("Add coupons", "two").view.halted

    def test_ends_the_halt_that_it_takes_over(self):
        story = halted().prompt(f"{TASK}\n\nAn earlier session got stuck on this.", "two")
        assert (story.view.halted, story.view.attempt, story.view.session) == (False, 0, "two")
        assert halted().prompt(f"{TASK}s table", "two").view.halted

    def test_that_only_says_go_on_takes_the_task_up(self):
        assert Story().edit().fails().prompt("continue", "two").edit().fails().edit().fails().alerts == DIALOG_THEN_HALT
        assert Story(prompt="").prompt("continue").view.task == "continue"

    def test_finds_its_task_among_several(self):
        story = Story().edit().fails().prompt("Add coupons", "two").prompt(TASK, "three")
        assert (story.view.session, story.view.attempt) == ("three", 1)

    def test_works_on_the_task_at_hand_until_it_is_prompted(self):
        story = Story().edit().fails()
        story.session = "two"
        assert story.edit().fails().attempts == [1, 2]
        assert story.view.session == "two"

    def test_keeps_what_was_first_said_of_it(self):
        story = Story().happens(events.SessionStarted, agent="codex", cwd="/a", log="a.jsonl")
        session = story.happens(events.SessionStarted, agent="other", cwd="/b", log="b.jsonl").state.sessions["one"]
        assert (session.agent, session.cwd, session.log, session.at) == ("codex", "/a", "a.jsonl", story.clock)

    def test_pushes_out_the_one_that_has_been_quiet_longest(self):
        story = Story()
        for number in range(1, MAX_SESSIONS):
            story.prompt(f"Task {number}", f"s{number}")
        story.prompt("continue", "one")
        assert len(story.state.sessions) == MAX_SESSIONS
        sessions = story.prompt("Last", "last").state.sessions
        assert (len(sessions), "s1" in sessions, "one" in sessions) == (MAX_SESSIONS, False, True)


def test_a_session_counts_its_calls_and_knows_which_are_running():
    story = Story().call(call_id="done").happens(events.CallStarted, call_id="done", tool="Bash", counted=False)
    story.happens(events.CallStarted, call_id="own", tool="Bash")
    story.happens(events.CallStarted, call_id="sub", tool="Bash", subagent="a")
    session = story.state.sessions["one"]
    assert (session.calls, list(session.running), session.finished) == (3, ["own", "sub"], {"done": True})
    story.happens(events.TurnEnded).happens(events.Unread, reason="broken").happens(events.Unread, reason="broken")
    assert (session.working, list(session.running), story.view.unread) == (False, ["sub"], 2)
    assert story.call().view.working is True


class TestAFreezeFromAPrompt:
    def frozen(self):
        return Story("Just clean up, no new features")

    def test_outlasts_a_fix_and_a_nod(self):
        mode = self.frozen().edit().fails().edit().passes().prompt("go on").view.stabilization
        assert mode.provisional

    def test_yields_to_a_prompt_that_asks_for_something_else(self):
        assert self.frozen().prompt("Añade cupones").view.stabilization is None
        assert self.frozen().edit().fails().prompt("Añade cupones").view.stabilization is None
        assert self.frozen().prompt("Now the cart, still no new features").view.stabilization

    def test_stays_when_the_person_keeps_it(self):
        assert self.frozen().happens(events.Stabilized, change="on").prompt("Add coupons").view.stabilization
