"""What the notes and briefs hold, and what they must not say."""

from tests.support.agent import FAILING, GOOD, bad

BOTH = """FAILED tests/test_cart.py::test_empty - assert 1 == 0
FAILED tests/test_cart.py::test_discount - assert 899 == 900
2 failed in 0.1s"""


def test_each_holds_an_edit_that_was_judged_progress(shop):
    agent = shop.start().agent.prompt().passes().writes("shop/cart.py", bad(0)).shell("pytest -q", BOTH, 1)
    agent.writes("shop/empty.py", "SPECIAL_CASE = 0\n").fails()
    agent.attempt().attempt()

    report = shop.commands.failure_report()
    shop.commands.answer("escalate")
    for text in (report, shop.document("handoff"), shop.document("escalation-brief")):
        assert "\n+SPECIAL_CASE = 0" in text
    assert "Also edited in this task: shop/empty.py" in report


def test_a_brief_points_at_the_change_that_broke_a_passing_test(shop):
    shop.start().agent.prompt().passes().attempt().attempt()
    shop.commands.answer("escalate")

    brief = shop.document("escalation-brief")
    assert 'It passed before attempt 1 changed "shop/cart.py"' in brief
    assert not any(words in brief for words in ("lie elsewhere", "none of them edited", "may not bear"))


def test_no_error_is_quoted_that_the_output_had_cut_off(shop):
    agent = shop.start().agent.prompt().passes()
    for number in range(2):
        output = FAILING.format(message="A...").partition("short test summary info")[2]
        agent.writes("shop/cart.py", bad(number)).shell("pytest -q | tail -3", output, 1)
    report = shop.commands.failure_report()
    shop.roll_back()

    assert shop.read("shop/cart.py") == GOOD
    for text in (report, shop.document("handoff"), shop.document("note")):
        assert "test_discount" in text and "A..." not in text and 'gave ""' not in text
