"""Counting with real files: what the log does not name, the snapshots do."""

import json

from tests.support.agent import GOOD, SHOP, TASK, bad
from tests.support.cli import supervisor
from tests.support.git import write

TESTS = "tests/test_cart.py"
LOOSE = SHOP[TESTS].replace("== 900", "> 0")


def script(shop, files):
    return shop.agent.shell("python3 change.py", does=lambda: write(shop.root, files))


def report(shop, *options):
    return supervisor(shop.root, "report", str(shop.agent.log), *options).stdout


def test_a_test_that_a_script_loosened_is_put_back(shop):
    shop.start().agent.prompt().passes().attempt()
    script(shop, {TESTS: LOOSE}).passes()
    assert [notice.rule for notice in shop.view.notices if notice.rule == "bent"] == ["bent"]
    assert not any(name.endswith("green") for name in shop.engine.state.checkpoints)
    shop.commands.restore(shop.commands.preview_put_back().token, ())
    assert (shop.read(TESTS), shop.read("shop/cart.py"), shop.view.removed) == (SHOP[TESTS], bad(1), ())


def test_a_bent_pass_reaches_status_and_a_report_of_the_log_alone(shop):
    shop.start().agent.prompt().passes().attempt().fails().writes(TESTS, LOOSE).passes()
    shop.stop()
    status, record = json.loads(supervisor(shop.root, "status", "--json").stdout), json.loads(report(shop, "--json"))
    assert (status["gates"]["test"], status["green"]) == ("bent", False)
    (notice,) = record["notices"]
    assert notice in status["notices"]
    assert (notice["rule"], notice["call_id"]) == ("bent", record["checks"][-1]["call_id"])
    assert [(check["reason"], check["bent"]) for check in record["checks"][2:]] == [("rerun", False), (None, True)]
    assert record["tasks"][0]["result"] == "bent"
    for text in (report(shop), report(shop, "--format", "markdown")):
        assert "Tests bent or removed" in text
        assert "1 time: nothing that bears on it changed" in text


def test_notes_from_a_script_and_the_persons_edit_are_no_attempts(shop):
    shop.start().agent.prompt().attempt()
    script(shop, {"NOTES.md": "An idea\n"}).fails()
    shop.person_writes({"shop/cart.py": bad(7)}).agent.fails("pytest -v")
    assert shop.view.attempt == 1
    script(shop, {"shop/cart.py": bad(8)}).fails("pytest tests/test_cart.py")
    assert shop.view.attempt == 2


def test_a_rollback_after_a_follow_up_goes_to_where_the_test_passed(shop):
    shop.start().agent.prompt().passes().attempt().prompt("Look at the rounding").attempt()
    assert (shop.view.task, shop.view.last.prompts) == (TASK, 2)
    shop.roll_back()
    assert shop.read("shop/cart.py") == GOOD


def test_deleting_a_test_with_its_code_is_only_a_notice(shop):
    agent = shop.start().agent.prompt("Drop total").writes("shop/cart.py", "RATE = 5\n").fails()
    agent.writes(TESTS, "import shop.cart\n").passes()
    record = json.loads(report(shop, "--json"))
    assert (record["alerts"], [notice["rule"] for notice in record["notices"]]) == ([], ["test-removed"])
    assert (shop.view.rung, shop.view.removed, shop.view.notices[0].rule) == (None, (), "test-removed")


def test_a_log_shows_a_new_test_being_proved(shop):
    agent = shop.agent.prompt().writes(TESTS, "").writes(TESTS, SHOP[TESTS]).passes()
    for _ in range(3):
        agent.attempt().writes("shop/cart.py", GOOD)
    assert json.loads(report(shop, "--json"))["alerts"] == []


def test_a_poll_moves_on_and_a_retry_only_takes_another_time(shop):
    agent = shop.agent.prompt()
    for number in range(4):
        agent.shell("./wait-for-jobs", f"{number} of 5 jobs done", 8)
    assert json.loads(report(shop, "--json"))["alerts"] == []
    for number in range(3):
        agent.shell("./deploy", f"12:00:0{number} refused after 0.{number}s", 1)
    assert [alert["rule"] for alert in json.loads(report(shop, "--json"))["alerts"]] == ["retry-cap"]
