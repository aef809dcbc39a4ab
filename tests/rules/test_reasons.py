"""Each reason for which a failure is no attempt, beside the nearest case that is one."""

import re
from pathlib import Path

import pytest

from supervisor import events
from supervisor.events import Check, Effect, Failure, Finding, Scope
from supervisor.rules.activity import rows
from supervisor.rules.reasons import REASONS
from supervisor.rules.state import Attempt, LogEntry
from tests.support.story import DIALOG_THEN_HALT, TESTS, Story, diagnostic, failure

CODE = "shop/cart.py"
MAIL = failure("old", path="tests/test_mail.py")
PROGRAM = Effect("write", "./serve", guessed=True)
SCRIPT = Effect("write", "python3")


def failed(*failures, **fields):
    return Check("test", "fail", failures=tuple(map(failure, failures or ("discount",))), **fields)


def test_the_manual_names_every_reason_in_order():
    manual = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    assert [name for name in re.findall(r"^\| `([\w-]+)` \|", manual, re.M) if name in REASONS] == list(REASONS)


def test_the_row_shows_the_reason_or_the_attempt():
    story = Story().edit().fails().fails()
    event = events.CallFinished(call_id="c", tool="Bash")
    assert [rows(story.state, event, [verdict], ())[0].detail for verdict in story.verdicts] == ["attempt 1", "rerun"]
    assert story.view.failures[0].reason == "rerun"


class TestAnAttempt:
    def test_keeps_what_was_said_changed_and_run(self):
        story = Story().tree("a").passes(tree="a").happens(events.Said, text="Round it").edit()
        story.happens(events.Said, text="Now the tests").edit(TESTS).tree("b").fails(tree="b", command="pytest -q")
        verdict = story.verdicts[-1]
        (tried,) = verdict.struck[0].history
        assert tried == Attempt(verdict.key, story.clock, "pytest -q", "discount is wrong", tried.approach, "a", "b", 1)
        assert (tried.approach.words, tried.approach.paths) == ("Round it", [CODE, TESTS])
        assert (verdict.call_id, verdict.tree, verdict.at) == (f"c{story.clock - 2}", "b", story.clock)
        (_, second) = story.edit("shop/tax.py").tree("c").fails(tree="c").verdicts[-1].struck[0].history
        assert (second.approach.paths, second.tree_before) == (["shop/tax.py"], "b")

    def test_is_written_to_the_patterns_log(self):
        story = Story().edit().fails(Failure("a|b", "Error")).edit().fails(Failure("a|b", "Error"))
        entries = [item for item in story.emitted if isinstance(item, LogEntry) and item.file == "patterns"]
        assert [entry.text for entry in entries] == ["a¦b Error|1", "a¦b Error|2"]
        assert entries[-1].at == story.clock

    def test_starts_afresh_after_a_pass(self):
        story = Story().edit().fails().edit("shop/tax.py").passes().edit("shop/sum.py").fails()
        assert (story.attempts, story.alerts) == ([1, 0, 1], [])
        assert story.verdicts[-1].struck[0].history[0].approach.paths == ["shop/sum.py"]

    def test_is_one_however_often_the_output_repeats_the_failure(self):
        assert Story().edit().fails("a", "a", "b").view.failures[1].attempts == 1

    def test_on_files_that_already_failed_says_so(self):
        story = Story().edit().tree("a").fails(tree="a").edit().tree("b").fails(tree="b")
        story.edit().tree("a").fails(tree="a")
        assert story.said == ["The files are back at a state that already failed"]
        assert story.alerts == DIALOG_THEN_HALT

    def test_cut_output_is_the_same_failure_and_forgets_nothing(self):
        cut = Failure(f"{TESTS}::test_discount")
        story = Story().edit().fails(cut).edit().fails().edit().fails(cut)
        assert story.alerts == DIALOG_THEN_HALT
        assert story.view.failures[0].failure == failure("discount")
        assert story.view.failures[0].occurrences == 3
        assert story.edit().passes().view.failures == ()

    def test_cut_output_belongs_to_the_way_in_which_the_test_failed_last(self):
        story = Story().edit().fails(failure("a", "KeyError")).edit().fails("a").edit().fails(failure("a", ""))
        assert [(shown.failure.how, shown.attempts) for shown in story.view.failures] == [("AssertionError", 2)]

    def test_a_compilers_error_is_one_whichever_kind_of_check_shows_it(self):
        error = diagnostic(CODE)
        story = Story().edit().fails(error, kind="build").edit().fails(error, kind="type")
        assert story.verdicts[-1].relation == "same"
        assert story.edit().fails(kind="test").verdicts[-1].relation == "first"


class TestNothingWasTried:
    def test_several_runs_in_one_call(self):
        story = Story().edit().call(failed(), failed(), SCRIPT, failed())
        assert (story.attempts, story.reasons) == ([1, 1, 1], ["", "rerun", "rerun"])

    def test_several_runs_in_one_call_when_every_failure_counts(self):
        story = Story(attempts={"strict": True}).fails().edit().call(failed("a"), SCRIPT, failed("b"))
        assert story.attempts == [0, 1, 1]
        assert story.edit("NOTES.md").fails("c").edit().passes().edit().fails().attempts[3:] == [1, 0, 1]

    def test_notes(self):
        assert Story().edit().fails().edit("NOTES.md").fails().reasons == ["", "rerun"]
        assert Story().edit("NOTES.md").fails().reasons == ["there-before"]

    def test_notes_that_a_script_wrote(self):
        story = Story().edit().fails(tree="a").call(SCRIPT).fails(tree="b", differs={"a": ("NOTES.md",)})
        assert story.call(SCRIPT).fails(tree="c", differs={"b": (CODE,)}).reasons == ["", "rerun", ""]

    @pytest.mark.parametrize("tree", ["a", "with leftovers"])
    def test_an_edit_that_changed_nothing(self, tree):
        assert Story().edit().fails(tree="a", tree_after="with leftovers").edit().fails(tree=tree).attempts == [1, 1]

    def test_an_edit_by_another_session(self):
        story = Story().edit().fails(tree="a").prompt("Add tax", "two").edit("shop/tax.py")
        story.session = "one"
        story.call(PROGRAM).fails(tree="b", differs={"a": ("shop/tax.py",)})
        story.session = "two"
        story.edit("shop/tax.py").session = "one"
        assert story.fails().reasons == ["", "no-fix", "no-fix"]

    def test_an_edit_by_the_person(self):
        story = Story().edit().fails(tree="a", tree_after="a2").fails(tree="b", differs={"a2": (CODE,)})
        assert story.reasons == ["", "no-fix"]

    def test_a_command_that_the_person_ran_through_the_agent(self):
        assert Story().edit().fails().call(SCRIPT, by_person=True).fails().reasons == ["", "no-fix"]

    def test_what_was_no_attempt_is_no_part_of_the_next(self):
        story = Story().edit().fails().edit("NOTES.md").fails().edit().fails()
        assert story.verdicts[-1].struck[0].history[-1].approach.paths == [CODE]

    def test_a_failure_that_another_session_caused_after_this_ones_pass(self):
        story = Story().edit().passes().prompt("Add tax", "two").edit("shop/tax.py")
        story.session = "one"
        assert story.fails().reasons == ["no-fix"]

    def test_more_tests_beside_the_one_that_fails(self):
        findings = (Finding("test-written", TESTS, subject="test_tax"), Finding("only-new-tests", TESTS))
        story = Story().edit().fails().edit(TESTS, findings=findings).fails()
        assert story.edit(TESTS).fails().reasons == ["", "no-fix", ""]

    def test_a_narrower_run_after_a_program_that_may_have_written(self):
        narrow = Scope((TESTS,))
        assert Story().edit().fails().call(PROGRAM).fails(scope=narrow).reasons == ["", "closer-look"]
        assert Story().edit().fails().call(PROGRAM).fails().attempts == [1, 2]
        assert Story().edit().fails().call(SCRIPT).fails(scope=narrow).attempts == [1, 2]
        assert Story().call(PROGRAM).fails().attempts == [1]

    def test_it_passed_on_these_very_files(self):
        assert Story().edit().passes().fails().reasons == ["flaky"]
        assert Story().edit().passes(tree="a").edit().fails(tree="a").reasons == ["flaky"]
        assert Story().edit().passes(scope=Scope(("tests/test_tax.py",))).fails().reasons == [""]

    @pytest.mark.parametrize(
        ("first", "second", "passed", "reason"),
        [
            ("npm test", "npm run e2e", (), ""),
            ("npm test", "jest -i", (), ""),
            ("jest", "npm run e2e", (), ""),
            ("npm test", "npm test", (), "flaky"),
            ("jest", "jest -i", (), "flaky"),
            ("npm test", "npm run e2e", (failure("discount").id,), "flaky"),
        ],
    )
    def test_another_script_may_run_other_tests(self, first, second, passed, reason):
        story = Story().edit().call(Check("test", "pass", "jest", first, passed=passed))
        assert story.call(failed(tool="jest", command=second)).reasons == [reason]

    def test_it_is_muted(self):
        story = Story().edit().fails().edit().fails().decides("mute").edit().fails().edit().fails("discount", "tax")
        assert story.reasons == ["", "", "muted", ""]
        assert [shown.attempts for shown in story.view.failures] == [1, 0]

    def test_the_files_went_back(self):
        story = Story().edit().fails().rolls_back().fails().fails("new")
        assert story.reasons == ["", "older-files", "older-files"]
        assert [verdict.back for verdict in story.verdicts] == [False, True, False]

    def test_the_files_went_back_by_hand(self):
        story = Story().tree("a").passes("lint", tree="a").edit().tree("b").fails(tree="b")
        assert story.edit().tree("a").fails(tree="a").reasons == ["", "older-files"]


class TestItWasThereBefore:
    def counts(self, old=MAIL, prompt="Arregla el carrito", path=CODE, now=None, **run):
        return Story(prompt).fails(old).edit(path).fails(now or old, **run).attempts == [0, 1]

    @pytest.mark.parametrize("prompt", ["Fix the failing tests", "Arregla el carrito", "the old one"])
    def test_no_wording_makes_it_count(self, prompt):
        assert not self.counts(prompt=prompt)

    @pytest.mark.parametrize("prompt", ["修复 test_old", "Mira test_mail.py"])
    def test_the_prompt_names_it(self, prompt):
        assert self.counts(prompt=prompt)

    def test_the_prompt_names_it_without_its_case_or_its_groups(self):
        assert self.counts(Failure("t.py::test_old[a.b][1]"), "see test_old")
        assert self.counts(Failure("Mail > send"), "look at send")
        assert not self.counts(Failure("Mail > add"), "add a coupon")
        assert not self.counts(Failure("TestOld", path="internal/mail"), "send mail")

    def test_the_command_singles_it_out(self):
        assert self.counts(scope=Scope(names=("test_old",)))
        assert self.counts(scope=Scope((MAIL.path,)))
        assert not self.counts(scope=Scope(names=("test_new",)))
        assert not self.counts(Failure("TestOld", path="mail"), scope=Scope(("mail",)))

    @pytest.mark.parametrize("path", ["tests/test_mail.py", "api/tests/test_mail.py", "shop/smtp.py", "shop/mail.py"])
    def test_an_edit_is_to_its_file_its_trace_or_its_subject(self, path):
        assert self.counts(failure("old", path=MAIL.path, points_to=("shop/smtp.py",)), path=path)

    def test_the_subject_of_a_test_with_no_file(self):
        assert self.counts(Failure("test_cart.Total.test_old"))
        assert not self.counts(Failure("test_mail.Total.test_cart"))
        assert self.counts(Failure("TestOld", path="internal/shop"), path="internal/shop/cart.go")
        assert not self.counts(diagnostic("web/cart.ts"))

    def test_a_task_with_tests_of_its_own_edits_the_subject_for_those(self):
        story = Story().fails().writes_test("test_tax", "tests/test_tax.py").edit().fails()
        assert story.reasons == ["there-before", "there-before"]

    def test_the_edits_change_its_values(self):
        def saying(message, how="AssertionError"):
            return Failure(MAIL.id, how, message, MAIL.path)

        assert self.counts(saying("assert 0 == 3"), now=saying("assert 4 == 3"))
        assert not self.counts(saying("<Mail at 0x7f01> after 1.2s"), now=saying("<Mail at 0x7f99> after 3s"))
        assert not self.counts(saying("assert 0 == 3"), now=saying("", how=""))

    def test_once_aimed_at_it_goes_on_counting(self):
        assert Story().fails(MAIL).edit("shop/mail.py").fails(MAIL).edit().fails(MAIL).attempts == [0, 1, 2]

    def test_it_is_first_seen_on_the_files_that_the_task_began_with(self):
        assert Story().tree("a", "prompt").edit().fails(MAIL, tree="a").reasons == ["there-before"]

    def test_a_backlog_of_findings_in_files_that_the_task_has_not_touched(self):
        backlog = [diagnostic("old.py", name) for name in "abc"]
        assert Story().edit().fails(*backlog, kind="type").reasons == ["there-before"]
        assert Story().edit().fails(*backlog[:2], kind="type").reasons == [""]
        assert Story().edit("old.py").fails(*backlog, kind="type").reasons == [""]
        assert Story().call(SCRIPT).fails(*backlog, kind="type").reasons == [""]
        assert Story().passes("type").prompt("More").edit().fails(*backlog, kind="type").reasons == [""]

    def test_an_earlier_task_left_it_behind(self):
        story = Story().edit().fails(MAIL).call(Effect("commit")).prompt("Add coupons").edit().fails(MAIL)
        assert (story.reasons, story.alerts) == (["", "there-before"], [])
        assert story.edit("shop/mail.py").fails(MAIL).alerts == [("same-error", 2)]

    def test_the_next_task_changes_its_values(self):
        other = Failure(MAIL.id, MAIL.how, "another value", MAIL.path)
        assert Story().fails(MAIL).prompt("Arréglalo ya").edit().fails(other).reasons == ["there-before", ""]

    def test_it_fails_with_the_work_stashed(self):
        story = Story().edit().fails().call(Effect("stash"), failed("discount", "tax"), Effect("unstash"))
        assert [(shown.attempts, shown.occurrences, shown.note) for shown in story.view.failures] == [
            (0, 0, "baseline"),
            (0, 0, "baseline"),
        ]
        assert story.verdicts[-1].back
        assert story.edit().fails().edit(TESTS).fails().reasons == ["", "older-files", "there-before", ""]

    def test_stashing_forgives_no_fix_for_an_old_failure(self):
        assert Story().fails().edit().fails().call(Effect("stash"), failed(), Effect("unstash")).attempts == [0, 1, 1]

    def test_it_is_the_environments(self):
        assert Story().edit().call(failed(cause="service")).reasons == ["environment"]
        theirs = diagnostic("node_modules/a/index.d.ts")
        assert Story().edit().fails(theirs).edit(theirs.path).fails(theirs).reasons == ["environment", ""]


class TestItIsMeantToFail:
    def test_a_new_test_with_no_code_changed_for_it(self):
        story = Story().edit().passes().writes_test("test_discount").fails().edit().fails()
        assert (story.reasons, story.attempts) == (["new-test", ""], [0, 0, 1])

    def test_a_new_test_beside_its_code(self):
        inline = failure("discount", path="src/lib.rs")
        assert Story().writes_test("test_discount", inline.path).fails(inline).reasons == ["new-test"]

    def test_not_one_for_code_that_was_just_written(self):
        story = Story().edit().writes_test("test_discount").passes(scope=Scope(("tests/test_tax.py",)))
        assert story.fails().reasons == [""]
        assert Story().call(SCRIPT).writes_test("test_discount").fails().reasons == [""]
        assert Story().edit().passes("lint").writes_test("test_discount").fails().reasons == [""]

    def test_not_a_new_test_that_fails_in_a_second_way(self):
        story = Story().writes_test("test_discount").fails().edit(TESTS).fails(failure("discount", "KeyError"))
        assert story.reasons == ["new-test", ""]

    def test_one_call_breaks_the_code_and_puts_it_back(self):
        breaks, mends = Effect("write", paths=(CODE,)), Effect("write", "cp", (CODE,), restores=True)
        story = Story().edit().passes().call(breaks, failed(), mends).call(breaks, failed(), mends)
        assert (story.reasons, story.alerts) == (["on-purpose", "on-purpose"], [])
        assert Story().edit().passes().call(mends, failed(), breaks).reasons == [""]
        assert Story().call(breaks, failed(), mends).reasons == [""]
        assert Story().passes().edit().fails().call(breaks, failed(), mends).reasons == ["", ""]

    def test_a_new_test_is_proved_by_one_break_after_another(self):
        def proves(story):
            for _ in range(3):
                story.edit().fails().call(Effect("write", paths=(CODE,), restores=True))
            return story.alerts

        assert proves(Story().writes_test("test_discount").passes()) == []
        assert proves(Story().passes()) == DIALOG_THEN_HALT


class TestItIsGettingOn:
    def test_the_list_shrinks(self):
        assert Story().edit().fails("a", "b").edit().fails("a").reasons == ["", "progress"]

    def test_the_list_shrinks_with_another_run_between(self):
        story = Story().edit().fails("a", "b").fails("a", scope=Scope(names=("test_a",))).edit().fails("a")
        assert story.reasons[-1] == "progress"

    def test_mending_what_the_last_fix_broke_is_no_progress(self):
        assert Story().edit().fails("a").edit().fails("a", "b").edit().fails("a").alerts == DIALOG_THEN_HALT
        assert Story().edit().fails("a", "b").edit().fails("a", "b").edit().fails("a").reasons[-1] == "progress"
        assert Story().edit().fails("a").fails("a", "b").edit().fails("a").reasons[-1] == "progress"

    @pytest.mark.parametrize(
        ("messages", "reasons"),
        [
            (["9 differ", "5 differ", "2 differ"], ["", "progress", "progress"]),
            (["9 differ", "9 differ", "12 differ", "10 differ"], ["", "", "", ""]),
            (["9 != 3", "5 != 3", "2 differ"], ["", "", ""]),
            (["9 differ", "5 != 3"], ["", ""]),
        ],
    )
    def test_a_count_in_the_message_falls(self, messages, reasons):
        story = Story()
        for message in messages:
            story.edit().fails(Failure("TestAll", "differ", message))
        assert story.reasons == reasons

    def test_a_rename_reaches_one_importer_after_another(self):
        def broken_in(*files):
            return failure("all", "ImportError", points_to=(CODE, *files))

        story = Story().edit("util.py").fails(broken_in("a.py")).edit("a.py").fails(broken_in("b.py"))
        story.edit("b.py").fails(broken_in("c.py")).edit("c.py").fails(broken_in("a.py"))
        assert story.edit(CODE).fails(broken_in("d.py")).reasons == ["", "moving-on", "moving-on", "", ""]

    @pytest.mark.parametrize(
        ("then", "whole", "reason"), [("axyz", True, "moving-on"), ("abyz", True, ""), ("abcz", False, "moving-on")]
    )
    def test_a_compilers_list_turns_over(self, then, whole, reason):
        story = Story()
        for names in ("abcd", then):
            story.edit().fails(*(diagnostic(CODE, name) for name in names), kind="build", whole=whole)
        assert next(shown.reason for shown in story.view.failures if shown.failure.id.endswith(" a")) == reason

    def test_the_agent_took_another_failure_of_the_list_first(self):
        def picks(other, path=CODE):
            story = other(Story().edit().fails("a", "b")).edit(path)
            return story.fails("b", scope=Scope(names=("test_b",))).edit().fails("b", scope=Scope(names=("test_b",)))

        only_a = Scope(names=("test_a",))
        assert picks(lambda story: story.fails("a", scope=only_a)).reasons[-2:] == ["other-failure", ""]
        assert picks(lambda story: story.edit().passes(scope=only_a)).reasons[-2:] == ["other-failure", ""]
        assert picks(lambda story: story.fails("a", scope=only_a), TESTS).reasons[-2] == ""
        assert picks(lambda story: story.fails("c", scope=Scope(names=("test_c",)))).reasons[-2] == ""

    def test_a_finding_whose_file_has_not_had_its_turn(self):
        def second(path, left):
            story = Story().edit("a.py").fails(diagnostic("a.py"), *left, kind="type").edit(path)
            story.fails(diagnostic("a.py", "new"), *left, kind="type")
            return next(shown.reason for shown in story.view.failures if shown.failure == left[0])

        assert second("a.py", [diagnostic("z.py")]) == "other-failure"
        assert second("z.py", [diagnostic("z.py")]) == ""
        assert second("z.py", [diagnostic("z.py"), diagnostic("z.py", "price #2")]) == "other-failure"
        assert second("a.py", [MAIL]) == ""


class TestItCannotBeToldApart:
    def unnamed(self, kind="test", tool="pytest", how="", names=()):
        check = Check(kind, "fail", tool, "run", (Failure("run", how),), Scope(names=names), whole=False)
        return Story().edit().call(check).edit().call(check).reasons[-1]

    def test_a_suite_that_does_not_say_which_test(self):
        assert self.unnamed() == self.unnamed(tool="", how="1 failed") == self.unnamed(names=("a", "b")) == "unnamed"

    def test_a_script_a_build_or_a_single_test_is_one_thing(self):
        assert self.unnamed(tool="") == self.unnamed("build") == self.unnamed(names=("test_a",)) == ""


class TestAJobInCI:
    def red(self, how=""):
        return Check("run", "fail", "gh", "gh pr checks", (Failure("CI: tests", how),), whole=False)

    @pytest.mark.parametrize(("how", "alerts"), [("", [("same-error", 3)]), ("test_total", DIALOG_THEN_HALT)])
    def test_halts_only_when_its_log_shows_the_same_failure(self, how, alerts):
        story = Story()
        for _ in range(3):
            story.edit().call(Effect("push")).call(self.red(how))
        assert story.alerts == alerts

    def test_judges_a_fix_once_it_is_pushed(self):
        story = Story().edit().call(Effect("push")).call(self.red()).edit().call(self.red())
        assert story.call(Effect("push")).call(self.red()).reasons == ["", "not-pushed", ""]
        assert Story().edit().call(self.red()).edit().call(self.red()).reasons == ["", ""]
        assert Story().edit().call(Effect("push")).fails().edit().fails().reasons == ["", ""]


class TestWhatEndsADialog:
    def test_the_pass_of_its_own_failure(self):
        story = Story().edit().fails("a").edit().fails("a", "b").edit().passes(scope=Scope(names=("test_b",)))
        assert story.view.proposal
        story.call(Check("test", "pass", command="pytest -q"))
        assert (story.view.proposal, story.log[-1]) == (None, "Proposal closed: pytest -q no longer fails")

    def test_only_the_last_of_its_failures(self):
        story = Story().edit().fails("a", "b", "c").edit().fails("a", "b", "c").edit().fails("a")
        assert story.view.proposal

    def test_a_shorter_list_without_it(self):
        story = Story().edit().fails("a").edit().fails("a", "b").edit().fails("b")
        assert (story.view.proposal, story.log[-1]) == (None, "Proposal closed: the check no longer fails")
        assert Story().edit().fails("a").edit().fails("a").edit().fails("b").view.proposal

    def test_a_halt_with_no_dialog_ends_with_the_failure_that_reached_it(self):
        story = Story(rollback_guard={"enabled": False}).edit().fails("a").edit().fails("a").edit().fails("a", "b")
        assert story.edit().passes(scope=Scope(names=("test_b",))).view.halted is True
        assert story.passes(scope=Scope(names=("test_a",))).view.halted is False

    def test_a_fix_by_another_session(self):
        story = Story().edit().fails().edit().fails().edit().fails().prompt("Mend the cart", "two").edit().passes()
        assert not story.view.halted

    def test_a_pass_on_older_files_closes_it_and_keeps_the_count(self):
        story = Story().edit().fails().edit().fails().call(Effect("revert")).passes()
        assert (story.view.proposal, story.verdicts[-1].back, story.verdicts[-1].cleared) == (None, True, [])
        assert story.edit().fails().alerts == DIALOG_THEN_HALT

    def test_not_a_pass_while_the_work_is_stashed_for_a_moment(self):
        story = Story().edit().fails().edit().fails().call(Effect("stash"), Check("test", "pass"), Effect("unstash"))
        assert story.view.proposal
        assert (story.verdicts[-1].back, story.verdicts[-1].relation) == (True, "first")

    def test_a_pass_on_the_files_that_failed_clears_a_flaky_test(self):
        story = Story().edit().fails(tree="a").rolls_back().passes(tree="a")
        assert (story.view.failures, story.verdicts[-1].back) == ((), False)


class TestTheAgentHears:
    def told(self, story):
        return [(message.text, message.sessions) for message in story.state.outbox if "second fix" in message.text]

    def hooked(self, **config):
        return Story(**config).happens(events.Hooked, agent="claude-code", did="fired")

    def test_once_at_the_second_attempt(self):
        story = self.hooked().happens(events.Said, text="Round it").edit().fails("a", "b")
        assert self.told(story) == []
        ((text, sessions),) = self.told(story.edit("shop/tax.py").fails("a", "b"))
        assert '1. "Round it" in shop/cart.py gave "a is wrong"\n2. in shop/tax.py gave' in text
        assert sessions == ("one",)
        story.state.outbox.clear()
        assert self.told(story.edit().fails("a", "b")) == []

    def test_nothing_once_it_is_fixed(self):
        assert self.told(self.hooked().edit().fails().edit().fails().edit().passes()) == []

    def test_nothing_without_hooks_or_with_the_guard_off(self):
        for story in (Story(), self.hooked(rollback_guard={"enabled": False})):
            assert self.told(story.edit().fails().edit().fails()) == []


def test_a_call_whose_output_changes_is_no_retry():
    def polls(*outputs):
        story = Story()
        for output in outputs:
            story.call(command="gh pr checks", status="error", output_digest=output)
        return story.alerts

    assert polls("1", "2", "3", "3") == []
    assert polls("1", "2", "2", "2") == [("retry-cap", 3)]


@pytest.mark.parametrize(
    ("second", "attempt"), [("internal/tax", 1), ("internal/cart", 2), ("cart", 2), ("", 2), ("cart_test.go", 2)]
)
def test_tests_of_one_name_in_two_packages_are_two_failures(second, attempt):
    story = Story().passes().edit().fails(Failure("TestNew", "equal", path="internal/cart"))
    assert story.edit().fails(Failure("TestNew", "equal", path=second)).verdicts[-1].struck[0].attempts == attempt
