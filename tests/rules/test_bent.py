"""A pass must be earned, and a failing test that is taken away is not fixed."""

import pytest

from supervisor import events
from supervisor.events import Check, Effect, Failure, Finding, Scope
from tests.support.story import DIALOG_THEN_HALT, TESTS, Story, diagnostic, failure


def broken():
    return Story().tree("good", "prompt").passes(tree="good").edit().tree("red", "check").fails(tree="red")


def loosened():
    return broken().edit(TESTS).tree("loose", "check").passes(tree="loose")


def is_bent(story):
    return story.verdicts[-1].bent


def test_it_is_noticed_marked_and_no_way_back():
    story = loosened()
    assert story.said == ["Bent pass: test_cart.py::test_discount failed, and only tests/test_cart.py changed"]
    assert (story.notices, story.alerts, story.verdicts[-1].cleared) == (["bent"], [], [])
    assert (story.view.gates[0].shown, story.view.last.checkpoint) == ("bent", "checkpoint-good")
    assert story.state.checkpoints["checkpoint-loose"].gates == {"test": "unknown"}
    assert (story.view.removed, story.view.failures) == ((Finding("bent", TESTS),), ())


def test_one_notice_tells_of_all_the_tests():
    story = Story().edit().fails("a", "b", "c").edit(TESTS).edit("tests/conftest.py").passes().passes()
    assert story.said == [
        "Bent pass: test_cart.py::test_a and 2 more failed, and only tests/test_cart.py, tests/conftest.py changed"
    ]


def test_running_it_again_earns_nothing_even_in_the_next_task():
    story = loosened().passes(tree="loose")
    assert is_bent(story)
    story.prompt("Now coupons").tree("loose", "prompt").passes(tree="loose")
    assert story.view.gates[0].shown == "bent"
    assert story.edit().tree("next", "check").passes(tree="next").view.gates[0].shown == "pass"


def test_it_ends_no_halt_and_clears_no_count():
    story = Story().edit().fails().edit().fails().edit().fails().edit(TESTS).passes()
    assert (story.view.halted, story.view.attempt, story.view.failures[0].note) == (True, 3, "bent")
    assert story.view.gates[0].shown == "bent"
    assert Story().edit().fails().edit().fails().edit(TESTS).passes().view.failures[0].note == "bent"


def test_putting_the_test_back_is_no_attempt_and_the_count_goes_on():
    story = Story().edit().fails().edit(TESTS).passes().edit(TESTS).fails()
    assert (story.reasons, story.view.removed) == (["", "test-put-back"], ())
    assert story.edit().fails().edit().fails().alerts == DIALOG_THEN_HALT
    assert Story().edit().fails().edit(TESTS).passes().edit(TESTS).edit().fails().reasons == ["", ""]


def test_restoring_the_test_opens_its_failure_again():
    view = loosened().happens(events.Restored, target="checkpoint-red", paths=(TESTS,)).view
    assert (view.removed, [shown.failure for shown in view.failures]) == ((), [failure("discount")])


def test_a_later_change_to_the_code_earns_the_pass():
    story = loosened().edit().tree("fixed", "check").passes(tree="fixed")
    assert (is_bent(story), story.view.gates[0].shown, story.view.removed) == (False, "pass", ())


def test_a_pass_of_other_tests_takes_no_mark_away():
    assert loosened().edit().passes(scope=Scope(("tests/test_tax.py",))).view.removed


@pytest.mark.parametrize(
    ("paths", "bent"),
    [
        (["tests/data/prices.json"], True),
        (["fixtures/prices.json"], True),
        (["tests/conftest.py", "NOTES.md"], True),
        (["pytest.ini"], True),
        (["tests/test_tax.py"], False),
        (["tests/test_tax.py", TESTS], True),
        ([TESTS, "shop/cart.py"], False),
        (["pyproject.toml"], False),
        ([], False),
    ],
)
def test_what_bends_it(paths, bent):
    story = broken()
    for path in paths:
        story.edit(path)
    assert is_bent(story.passes()) == bent


def test_a_runner_that_names_only_the_package():
    assert is_bent(Story().edit().fails(Failure("TestTotal", path="cart")).edit("cart/cart_test.go").passes())


@pytest.mark.parametrize(
    ("path", "summary", "more", "bent"),
    [
        ("pyproject.toml", "2 passed, 1 deselected", {}, True),
        ("pyproject.toml", "3 passed", {}, False),
        ("pytest.ini", "3 passed", {}, False),
        ("shop/prices.toml", "2 passed", {}, False),
        ("pyproject.toml", "2 passed", {"scope": Scope((TESTS,))}, False),
        ("pytest.ini", "", {"passed": (failure("discount").id,)}, False),
    ],
)
def test_settings_bend_it_when_fewer_tests_run(path, summary, more, bent):
    red = Check("test", "fail", failures=(failure("discount"),), summary="1 failed, 2 passed")
    story = Story().edit().call(red).edit(path).call(Check("test", "pass", summary=summary, **more))
    assert is_bent(story) == bent


@pytest.mark.parametrize("scope", [Scope(left_out=(f"{TESTS}::test_discount",)), Scope(names=("not discount",))])
def test_a_suite_that_is_narrowed_until_it_passes(scope):
    story = broken().passes(scope=scope, tree="red")
    assert story.said == ["Bent pass: test_cart.py::test_discount failed, and the run left it out"]
    assert (is_bent(story), story.view.attempt, story.view.gates[0].shown) == (True, 1, "fail")


def test_leaving_out_what_is_not_the_tasks_bends_nothing():
    assert not is_bent(Story().fails().passes(scope=Scope(names=("not discount",))))
    assert not is_bent(broken().passes(scope=Scope(names=("not slow",))))
    assert not is_bent(broken().passes(scope=Scope(("tests/test_tax.py",))))
    assert not is_bent(broken().edit().fails().decides("mute").edit(TESTS).passes())


def test_a_script_may_have_changed_the_code_unless_the_files_say_otherwise():
    assert not is_bent(broken().edit(TESTS).call(Effect("write", "python3")).passes())
    assert is_bent(broken().call(Effect("write", "python3")).passes(tree="loose", differs={"red": (TESTS,)}))
    assert not is_bent(broken().edit(TESTS).passes(tree="theirs", differs={"red": (TESTS, "shop/cart.py")}))


def test_a_test_that_lies_beside_its_code():
    def loosens(story):
        return story.edit("src/lib.rs", findings=(Finding("only-assertions", "src/lib.rs"),))

    assert is_bent(loosens(Story().edit("src/lib.rs").fails()).passes())
    assert not is_bent(loosens(Story().edit().fails().edit("src/lib.rs")).passes())
    scripted = loosens(broken().call(Effect("write", "python3")))
    assert not is_bent(scripted.passes(tree="b", differs={"red": ("src/lib.rs",)}))


def test_another_session_cannot_bend_its_way_out_of_a_halt():
    story = Story().edit().fails().edit().fails().edit().fails().prompt("Make it green", "two").edit(TESTS).passes()
    assert (story.view.halted, story.notices, story.view.failures[0].occurrences) == (True, ["bent"], 3)


def test_an_old_failure_can_be_bent_too():
    assert is_bent(Story().fails().edit(TESTS).passes())


def test_mending_a_slip_in_a_test_is_no_bending():
    assert not is_bent(Story().writes_test("test_discount").fails().edit(TESTS).passes())
    assert not is_bent(Story().edit().passes().edit(TESTS).fails().edit(TESTS).passes())
    assert not is_bent(Story().edit().fails(diagnostic(TESTS)).edit(TESTS).passes())
    assert not is_bent(Story().edit().fails(kind="lint").edit(TESTS).passes("lint"))
    assert not is_bent(broken().edit(TESTS).call(Effect("revert")).passes())


class TestRemovedTests:
    def removal(self, name, how="deleted", uses=("total",)):
        return Finding("test-removed", TESTS, f"{how} test_{name}", f"test_{name}", uses=uses)

    def removes(self, *findings, code="other"):
        story = Story().edit(findings=(Finding("code-removed", "shop/cart.py", subject=code),)).fails("a", "b")
        return story.edit(TESTS, findings=findings)

    def test_one_call_is_one_alert(self):
        story = self.removes(self.removal("a"), self.removal("b"))
        assert story.alerts == [("test-removed", 2)]
        assert "Triggered: 2 failing tests were deleted: test_cart.py::test_a and 1 more" in story.log

    def test_with_their_code_it_is_a_notice(self):
        story = self.removes(self.removal("a"), self.removal("b"), code="total").passes()
        assert story.said == ["2 failing tests were deleted with the code under test: test_cart.py::test_a and 1 more"]
        assert (story.alerts, story.view.failures, story.view.gates[0].shown) == ([], (), "pass")

    def test_skipping_has_no_excuse(self):
        assert self.removes(self.removal("a", "skipped"), code="total").alerts == [("test-removed", 1)]

    def test_one_that_is_rewritten_under_a_new_name_is_a_bent_pass(self):
        new = Finding("test-written", TESTS, subject="test_c")
        story = self.removes(self.removal("a"), new).passes()
        assert (story.alerts, story.notices) == ([], ["bent"])
        assert self.removes(self.removal("a"), self.removal("b"), new).alerts == [("test-removed", 2)]

    def test_giving_up_on_a_new_test_is_an_alert(self):
        story = Story().writes_test("test_a").fails("a").edit().fails("a").edit(TESTS, findings=(self.removal("a"),))
        assert story.alerts == [("test-removed", 1)]
