"""Checkpoints, their gates, and the way back from a failure."""

from msgspec.structs import astuple

from supervisor import events
from supervisor.events import Check, Effect, Failure, Scope
from tests.support.story import TESTS, Story, failure

MAIL = failure("old", path="tests/test_mail.py")


class Work(Story):
    def __init__(self):
        super().__init__()
        self.tree("start", "prompt")

    def asks(self, text="Look at the rounding"):
        return self.happens(events.TurnEnded).prompt(text).tree(self.state.tree, "prompt")

    def green(self, name=None, **fields):
        name = name or self.state.tree
        return self.tree(name, "check").passes(tree=name, **fields)

    def red(self, name=None, *failures):
        name = name or self.state.tree
        return self.tree(name, "check").fails(*failures, tree=name)

    @property
    def way(self):
        last = self.view.last
        return last.checkpoint.removeprefix("checkpoint-"), last.why, last.prompts


class TestTheWayBack:
    def test_crosses_follow_ups(self):
        work = Work().edit().green("good")
        at = work.clock
        assert work.edit().red("a").asks().edit().red("b").way == ("good", "the test passed", 2)
        assert work.view.last.at == at

    def test_is_the_start_of_the_task_when_nothing_has_passed(self):
        work = Work()
        at = work.clock
        assert work.edit().red("a").asks().edit().red("b").way == ("start", "the task began", 2)
        assert work.view.last.at == at

    def test_crosses_tasks_when_the_failure_was_there_as_this_one_began(self):
        work = Work().green().edit("shop/rate.py").tree("a").asks("Now coupons").asks("And tax").red()
        assert work.way == ("start", "the test passed", 3)

    def test_crosses_tasks_whose_unchecked_edits_may_have_caused_it(self):
        def after(earlier, later="shop/coupon.py", failing=MAIL):
            return earlier(Work().green()).tree("a").asks("Now coupons").edit(later).red("b", failing).way[0]

        assert after(lambda work: work.edit("shop/mail.py")) == "start"
        assert after(lambda work: work.edit("smtp.py"), failing=Failure("t", points_to=("smtp.py",))) == "start"
        assert after(lambda work: work.edit("shop/coupon.py")) == "start"
        assert after(lambda work: work.call(Effect("write", "python3"))) == "start"
        assert after(lambda work: work.edit("shop/tax.py")) == "a"

    def test_counts_no_prompt_whose_work_came_before_the_pass(self):
        work = Work().edit().green("good").asks("Now coupons").edit().tree("a").asks("And tax").red()
        assert work.way == ("good", "the test passed", 2)

    def test_stays_on_the_branch(self):
        work = Work().green().edit().tree("other").prompt("Now the other branch")
        work.happens(
            events.Checkpointed, id="checkpoint-other", tree="other", snapshot="s", reason="prompt", branch="b"
        )
        assert work.fails(tree="other").way[0] == "other"

    def test_stays_in_the_task_when_nothing_fails(self):
        assert Work().green().edit().tree("a").asks("Now coupons").edit().tree("b").way == ("a", "the task began", 1)

    def test_is_never_files_on_which_it_failed(self):
        work = Work().edit().red("a").edit().red("b").tree("a", "request").edit().red("a")
        assert work.way[0] == "start"
        assert Work().edit().tree("a", "request").red().way[0] == "start"

    def test_is_not_the_files_as_they_are_unless_they_have_just_gone_back(self):
        work = Work().edit().green("a").edit().green("b")
        assert work.way[0] == "a"
        assert work.rolls_back("checkpoint-a").tree("a").green().way[0] == "a"

    def test_for_an_old_failure_is_before_the_first_fix(self):
        work = Work().red(None, MAIL).edit().red("feature", MAIL)
        assert work.way == ("start", "the task began", 1)
        work.edit("shop/mail.py").red("a", MAIL).asks().edit("shop/mail.py").red("b", MAIL)
        assert work.way == ("feature", "no fix had been tried", 2)

    def test_for_a_new_test_keeps_the_test_once_a_fix_was_tried(self):
        work = Work().green().writes_test("test_discount").red("first")
        at = work.clock - 2
        assert work.way[0] == "start"
        assert work.edit().red("a").way == ("first", "the new test first failed", 1)
        assert work.rolls_back("checkpoint-first").tree("first", "restore").way[0] == "first"
        assert work.view.last.at == at

    def test_for_a_new_test_that_has_passed_is_that_pass(self):
        assert Work().writes_test("test_discount").edit().green("good").edit().red("a").way[0] == "good"

    def test_is_what_the_person_saved_after_the_pass(self):
        work = Work().green().edit().tree("mine", "request")
        at = work.clock
        assert work.edit().red("a").way == ("mine", "you saved it", 1)
        assert work.view.last.at == at

    def test_skips_a_bent_pass_even_for_another_failure(self):
        work = Work().green().edit().red("a").edit(TESTS).green("loose").green().asks("Now mail").green()
        assert work.edit("shop/mail.py").green("good").edit().red("b", MAIL).way[0] == "good"
        work = Work().green().edit().red("a").edit(TESTS).green("loose").edit("shop/mail.py").red("b", MAIL)
        assert work.way[0] == "start"

    def test_skips_bent_files_that_pass_again_in_the_next_task(self):
        work = Work().green().edit().red("a").edit(TESTS).green("loose").asks("Put it right").green()
        assert work.edit(TESTS).edit().red("b").way[0] == "start"

    def test_skips_what_was_pruned(self):
        work = Work().edit().green("a").edit().green("b").tree("c", "request").edit().red("d")
        work.happens(events.Pruned, ids=("checkpoint-b", "checkpoint-c", "unknown"))
        assert work.way[0] == "a"
        assert work.happens(events.Pruned, ids=("checkpoint-a", "checkpoint-start")).view.last is None

    def test_after_a_late_start_discards_less_than_the_last_commit_would(self):
        late = Story().edit().tree("late", "start").edit().tree("a").fails(tree="a").view.last
        assert (late.checkpoint, late.why) == ("checkpoint-late", "watching began")
        saved = Story().edit().tree("mine", "request").view.last
        assert (saved.checkpoint, saved.why) == ("checkpoint-mine", "you saved it")
        assert Story().edit().tree("mine", "request").fails(tree="mine").view.last is None

    def test_is_not_a_start_that_may_hold_half_an_edit(self):
        def start(action):
            story = Story().happens(events.CallStarted, call_id="c", tool="t", action=action).tree("a", "start")
            return story.view.last and story.view.last.why

        assert (start("read"), start("edit")) == ("the task began", None)


class TestACheckpoint:
    def saved(self, story, reason, **fields):
        fields = {"id": "checkpoint-a", "tree": "a", "snapshot": "s1", **fields}
        return story.happens(events.Checkpointed, reason=reason, **fields)

    def test_gains_marks_and_names_and_follows_the_branch(self):
        story = self.saved(Story(), "request", name="mine", files_changed=("a.py",))
        created = story.clock
        self.saved(story.prompt("More", "two"), "request", name="mine")
        self.saved(story, "check", snapshot="s2", branch="main", commit="c0", skipped=("big.bin",))
        assert astuple(story.state.checkpoints["checkpoint-a"]) == (
            *("checkpoint-a", "a", "s2", "one", created, story.clock, "main", "c0", ("a.py",), ("big.bin",)),
            *({"one", "two"}, ["request", "check"], ["mine"], {}, False),
        )
        assert self.saved(story, "check", id="checkpoint-b", tree="b").state.checkpoints_made == 2

    def test_of_a_commit_is_no_mark_of_the_task(self):
        assert self.saved(Story(), "commit").prompt("More").view.last is None

    def test_belongs_to_the_task_of_its_session(self):
        story = Story().prompt("Add coupons", "two")
        story.session = "one"
        tasks = story.tree("a", "prompt").state.tasks.values()
        assert [bool(task.start) for task in tasks] == [True, False]

    def test_that_failed_is_told_until_one_succeeds(self):
        story = Story().happens(events.CheckpointFailed, cause="disk full")
        assert (story.notices, story.said) == (["checkpoint-failed"], ["Checkpoint failed: disk full"])
        assert story.view.checkpoint_failure == "disk full"
        assert story.tree("a", "check").view.checkpoint_failure == ""

    def test_of_the_present_files_is_the_base_of_a_freeze(self):
        story = self.saved(Story().tree("b").happens(events.Stabilized, change="on"), "check")
        assert story.view.stabilization.base == ""
        assert story.tree("b", "check").tree("c", "check").view.stabilization.base == "checkpoint-b"

    def test_that_the_person_asked_for_shows_when_the_files_go_back_to_it(self):
        def back_to(reason):
            story = Story().edit().tree("a", reason).edit().tree("b").fails(tree="b").edit().tree("a").passes(tree="a")
            return story.verdicts[-1].back

        assert (back_to("request"), back_to("prompt"), back_to("check")) == (True, True, False)


class TestAGate:
    def gate(self, story):
        gate = story.state.gates["test"]
        return gate.outcome, gate.partial

    def test_is_kept_with_the_checkpoint_that_was_checked(self):
        work = Work().call(Check("test", "pass", summary="3 passed"), tree="start", tree_after="with leftovers")
        assert astuple(work.state.gates["test"]) == ("pass", "3 passed", "with leftovers", 0, False, False)
        assert work.state.checkpoints["checkpoint-start"].gates == {"test": "pass"}

    def test_is_not_set_by_a_program_or_with_the_work_stashed(self):
        assert Story().passes("run").call(Effect("stash"), Check("test", "pass")).state.gates == {}

    def test_does_not_pass_for_a_run_that_leaves_a_failure_out(self):
        other = Scope(("tests/tax",))
        assert self.gate(Story().edit().fails().passes(scope=other)) == ("fail", False)
        assert self.gate(Story().edit().fails().edit().passes(scope=other)) == ("unknown", False)
        assert self.gate(Story().edit().fails(kind="lint").passes()) == ("pass", False)
        assert self.gate(Story().edit().fails().rolls_back().passes()) == ("pass", False)

    def test_knows_a_part_from_the_whole(self):
        parts = Scope(names=("a",)), Scope(left_out=("a",)), Scope(("a/b/t.py",))
        assert all(self.gate(Story().passes(scope=scope))[1] for scope in parts)
        assert not any(self.gate(Story().passes(scope=Scope((path,))))[1] for path in ("v1.2/b/tests", "a/.hidden"))

    def test_keeps_the_result_that_says_more_about_the_same_files(self):
        part = Scope(names=("a",))
        story = Story().passes().passes(scope=part).call(Check("test", "unknown")).call(Check("test", "blocked"))
        assert self.gate(story) == ("pass", False)
        assert self.gate(story.fails(scope=part)) == ("fail", True)
        assert self.gate(Story().passes(scope=part).passes()) == ("pass", False)
        assert self.gate(Story().passes().edit().call(Check("test", "unknown"))) == ("unknown", False)


class TestTheWayBackFromAProblemThatOnlyThePersonSees:
    def tries(self, work, name):
        return work.edit("list.css").tree(name).happens(events.Said, text="Fixed.")

    def stated(self):
        return self.tries(Work(), "feature").asks("The order list does not scroll")

    def test_is_before_the_first_fix_and_keeps_earlier_work(self):
        work = self.stated()
        stated = work.clock - 2
        self.tries(work, "a").asks("It is still broken")
        self.tries(work, "b").asks("It is still broken")
        assert work.way == ("feature", "no fix had been tried", 2)
        assert work.view.last.at == stated

    def test_counts_the_latest_prompt_once_it_has_work(self):
        work = self.tries(self.stated(), "a").asks("It is still broken")
        assert work.way[2] == 1
        assert self.tries(work, "b").way[2] == 2

    def test_is_where_the_person_said_that_it_works(self):
        work = self.tries(Work(), "good").tree("good", "check").happens(events.Marked, word="works", tree="good")
        self.tries(work, "a").happens(events.Marked, word="broken", tree="a")
        assert work.way[:2] == ("good", "you said that it works")
