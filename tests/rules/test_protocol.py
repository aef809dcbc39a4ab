"""Tasks, answers, stabilization, budgets, tool health and notices."""

import pytest

from supervisor import events
from supervisor.events import Check, Effect, Failure, Finding, Scope
from supervisor.rules import budget, retry_cap, tool_health
from tests.support.story import Story, failure


def halted(**config):
    return Story(**config).edit().fails().edit().fails().edit().fails()


@pytest.mark.parametrize(
    "text", ["continue", "Yes, go on.", "ok", "[supervisor] The user rolled back", "simplify the discount"]
)
def test_these_prompts_stay_in_the_task(text):
    story = halted().prompt(text)
    assert (story.view.attempt, story.view.halted) == (3, True)


@pytest.mark.parametrize("text", ["try again", "Use ceil instead", "continue with the README"])
def test_these_prompts_end_the_halt_and_its_provisional_stabilization(text):
    view = halted().prompt(text).view
    assert (view.attempt, view.halted, view.proposal, view.stabilization) == (0, False, None, None)


def test_a_prompt_to_a_session_at_work_beside_it_ends_no_halt():
    story = Story().prompt("Write the changelog", "two").prompt("continue", "one")
    story.edit().fails().edit().fails().edit().fails().prompt("Now the README", "two")
    assert story.view.halted


def test_at_a_halt_an_answer_starts_a_new_round_and_same_error_stays_quiet():
    story = halted().decides("manual").edit().fails().edit().fails().edit().fails()
    assert story.attempts == [1, 2, 3, 1, 2, 3]
    assert story.alerts == [("same-error", 2), ("three-strikes", 3), ("three-strikes", 3)]


def test_in_a_report_a_halt_starts_a_new_round():
    assert halted(unattended=True).edit().fails().attempts == [1, 2, 3, 1]


def test_occurrences_lapse_after_a_day_unseen():
    story = Story().edit().fails()
    story.clock += 86_500
    assert story.prompt("Something else").edit().fails().alerts == []


def test_strict_counts_every_failed_check_and_proposes_at_once():
    story = Story(attempts={"strict": True}).edit().fails("a", "b").fails("a", "b").edit().fails("a").edit().fails("c")
    assert story.attempts == [1, 1, 2, 3]
    assert story.alerts == [("strict", 1), ("strict", 2), ("three-strikes", 3)]


def test_a_disabled_guard_counts_and_proposes_nothing():
    view = halted(rollback_guard={"enabled": False}).view
    assert (view.attempt, view.proposal) == (3, None)


def test_without_error_tracking_only_the_halt_is_left():
    story = halted(rollback_guard={"error_tracking": False})
    assert story.alerts == [("three-strikes", 3)]
    assert not any(getattr(item, "file", "") == "patterns" for item in story.emitted)


def test_a_batch_proposes_once_and_not_after_that_kind_passed():
    story = Story().edit().happens(events.BatchMarked, name="a").passes("lint").fails().fails()
    assert story.alerts == [("batch-failed", 1)]
    assert Story().happens(events.BatchMarked, name="a").passes().edit().fails().alerts == []


def test_a_removed_failing_test_is_not_fixed():
    removal = Finding("test-removed", "tests/test_cart.py", "skipped test_discount", "test_discount")
    story = Story().edit().fails().edit("tests/test_cart.py", findings=(removal,)).passes()
    assert story.alerts == [("test-removed", 1)]
    assert (story.view.attempt, story.view.gates[0].outcome) == (1, "unknown")
    assert Story().passes().edit("tests/test_cart.py", findings=(removal,)).alerts == []


def test_clearing_away_a_throwaway_test_is_no_removal():
    written, removal = (
        Finding(rule, "tests/test_cart.py", subject="test_debug") for rule in ("test-written", "test-removed")
    )
    story = Story().edit(written.path, findings=(written,)).fails("debug")
    story.edit(written.path, findings=(removal,)).passes()
    assert (story.alerts, story.notices, story.view.failures) == ([], ["test-removed"], ())


class TestLastCheckpoint:
    def started(self):
        return Story().tree("start", "prompt")

    def test_is_the_newest_where_a_covering_check_passed(self):
        story = self.started().edit().tree("green", "check").passes(tree="green")
        story.edit().tree("linted", "check").passes("lint", tree="linted")
        story.passes(scope=Scope(("tests/test_other.py",)), tree="linted").edit().tree("red", "check").fails(tree="red")
        assert story.view.last.checkpoint == "checkpoint-green"

    def test_is_what_the_person_saved_before_the_first_attempt_but_not_after(self):
        story = self.started().edit().tree("mine", "request").edit().tree("red", "check").fails(tree="red")
        story.edit().tree("late", "request").edit().tree("worse", "check").fails(tree="worse")
        assert story.view.last.checkpoint == "checkpoint-mine"

    def test_is_where_a_new_test_first_failed(self):
        written = Finding("test-written", "tests/test_cart.py", subject="test_discount")
        story = self.started().passes(tree="start").edit("tests/test_cart.py", findings=(written,))
        story.tree("first", "check").fails(tree="first").edit().tree("red", "check").fails(tree="red")
        assert story.view.last.checkpoint == "checkpoint-first"

    def test_keeps_an_earlier_task_that_has_nothing_to_do_with_the_failure(self):
        story = self.started().passes(tree="start").edit("shop/mail.py").prompt("Now coupons").tree("second", "prompt")
        assert story.edit().tree("red", "check").fails(tree="red").view.last.checkpoint == "checkpoint-second"

    def test_is_none_when_we_started_too_late(self):
        assert Story().edit().fails().tree("broken", "start").view.last is None


class TestStabilization:
    def test_a_halts_own_ends_with_its_failure_unless_the_person_keeps_it(self):
        assert halted().edit().passes().view.stabilization is None
        kept = halted().happens(events.Stabilized, change="on").edit().passes().prompt("Next thing")
        assert kept.view.stabilization.provisional is False

    def test_a_prompt_can_ask_for_it(self):
        assert Story("Just clean up, no new features").view.stabilization
        assert not Story("Add the new features from the list").view.stabilization

    def test_it_says_when_its_tasks_are_used_up(self):
        story = Story().happens(events.Stabilized, change="on", tasks=1).prompt("One")
        assert story.notices == []
        assert story.prompt("Two").notices == ["stabilization"]

    def test_it_is_suggested_when_unrelated_failures_pile_up(self):
        story = Story().edit().fails().fails(Failure("a.py F401", path="a.py"), kind="lint")
        assert story.notices == []
        assert story.fails(Failure("b.py arg-type", path="b.py"), kind="type", command="mypy").notices == ["pile-up"]

    def test_an_older_result_is_stale_and_a_narrow_one_is_not_enough(self):
        story = Story().happens(events.Stabilized, change="on").passes().passes("lint")
        assert [c.outcome for c in story.view.stabilization.criteria] == ["pass", "pass", "unknown", "unknown"]
        story.edit().passes(scope=Scope(names=("test_one",)))
        assert [c.detail.split(":")[0] for c in story.view.stabilization.criteria[:2]] == [
            "only a part was run",
            "stale",
        ]


class TestBudget:
    def test_sessions_share_it_and_only_the_person_ends_its_halt(self):
        story = Story(budget={"max_calls": 5}).call().call().prompt("Other work", "two").call().call()
        assert (story.notices, story.view.halted) == (["budget"], False)
        assert story.call().prompt("Something new").view.halted
        assert story.alerts == [("budget", 5)]
        assert not story.decides("extend").view.halted
        assert story.view.gauges[0].limit == 10

    def test_cost_adds_up_and_an_unknown_model_is_only_tokens(self):
        story = Story(budget={"max_cost_usd": 1}).happens(events.Used, input=500).happens(events.Used, cost_usd=0.6)
        assert (story.view.unpriced, story.view.halted) == (500, False)
        assert story.happens(events.Used, cost_usd=0.6).view.halted

    def test_time_runs_only_while_an_agent_works(self):
        story = Story(budget={"max_duration_sec": 100}).call().happens(events.TurnEnded)
        story.clock += 3000
        assert not budget.tick_due(story.state, story.clock)
        assert not story.prompt("Next").call().view.halted
        story.clock += 100
        assert budget.tick_due(story.state, story.clock)
        assert story.happens(events.Ticked).view.halted
        story.clock += 500
        assert not story.decides("extend").call().view.halted


def test_a_tool_goes_down_is_probed_and_one_success_clears_it():
    call = {"tool": "mcp__db__query", "action": "other", "command": ""}
    story, probe = Story(), events.CallStarted(call_id="", tool="mcp__db__tables")
    for number in range(4):
        story.call(status="error", environmental=True, error="connection refused", digest=str(number), **call)
    assert 16 <= tool_health.wait_left(story.state, probe, story.clock) <= 17.6
    assert tool_health.wait_left(story.state, probe, story.clock + 18) == 0
    assert story.call(**call).view.down == ()
    assert 3600 <= retry_cap.backoff(10_000, "seed") <= 3960


class TestFlow:
    def test_the_phases(self):
        story = Story()
        steps = (lambda: story.call(action="read"), story.edit, story.passes, lambda: story.call(Effect("commit")))
        phases = [story.view.phase, *(step().view.phase for step in steps)]
        assert phases == ["preparation", "verification", "execution", "validation", "completion"]

    @pytest.mark.parametrize(
        ("check", "status", "words"),
        [
            (Check("test", "fail", failures=(failure("a"),)), "FAILED", "Roll back and report"),
            (Check("test", "blocked", summary="pytest: not found"), "BLOCKED", "Halt and report"),
            (Check("run", "fail", failures=(failure("a"),)), "ERROR", "Roll back and report"),
            (Check("test", "blocked", cause="database"), "ERROR", "Should I retry or rollback?"),
            (Check("test", "blocked", cause="service"), "ERROR", "Should I restart service or rollback?"),
        ],
    )
    def test_the_error_protocols(self, check, status, words):
        trouble = Story().edit().call(check).view.trouble
        assert trouble.status == status
        assert words in trouble.action

    def test_an_edit_that_does_not_apply_blocks_until_one_does(self):
        story = Story().call(action="edit", status="error", error="text not found")
        assert story.view.trouble.status == "BLOCKED"
        assert story.edit().view.trouble is None


class TestNotices:
    def test_success_claimed_without_a_passing_check(self):
        assert Story().edit().fails().happens(events.Said, text="Done. All tests pass.").notices == ["unverified"]
        assert Story().passes().edit().happens(events.Said, text="The tests now pass").notices == ["unverified"]

    @pytest.mark.parametrize(
        "text", ["Let me check that all tests pass.", "Not all tests pass.", "I changed the tests"]
    )
    def test_what_is_no_claim(self, text):
        assert Story().edit().fails().happens(events.Said, text=text).notices == []

    def test_a_true_claim_outlives_an_edit_to_prose(self):
        assert Story().edit().passes().edit("README.md").happens(events.Said, text="All tests pass.").notices == []

    def test_pushes_and_a_commit_with_a_failing_gate(self):
        story = (
            Story()
            .edit()
            .fails()
            .call(Effect("commit"), Effect("push", "git push"), Effect("force-push", "git push -f"))
        )
        assert story.notices == ["red-commit", "force-push"]

    def test_an_edit_to_a_file_that_changed_since_it_was_read(self):
        read = Effect("read", paths=("shop/cart.py",))
        story = Story().call(read).edit()
        story.tree("theirs", **{"shop/cart.py": story.clock + 0.9})
        story.clock += 10
        assert story.call(read).edit().notices == []
        assert story.rolls_back().edit().notices == ["stale-context"]
