"""A project with no tests: the way back, the documents and the error memory, with the person as the only check."""

import pytest

from supervisor.errors import Refused
from supervisor.memory.store import Memory
from supervisor.places import Places
from tests.support.cli import as_json, supervisor
from tests.support.shop import Shop

PROBLEM = "The order list does not scroll"
STYLE, BEFORE = "list.css", ".orders { overflow: hidden }\n"


@pytest.fixture
def site(tmp_path, home):
    site = Shop(tmp_path, home, {STYLE: BEFORE}).start()
    yield site
    site.stop()


def fix(site, value):
    site.agent.writes(STYLE, f".orders {{ overflow: {value} }}\n").says(f"Fixed with {value}.", stop_reason="end_turn")


def twice_back(site):
    site.agent.prompt("Add a footer").writes("footer.html", "<footer>\n").prompt(PROBLEM)
    for value in ("auto", "scroll"):
        fix(site, value)
        site.agent.prompt("It still does not scroll")


def remembered(site):
    with Memory(Places(site.step().root)) as memory:
        return [memory.entry(pattern) for pattern in memory.search()]


def test_the_way_back_is_before_the_first_fix_and_keeps_earlier_work(site):
    twice_back(site)
    assert (site.view.last.why, site.view.last.prompts) == ("no fix had been tried", 2)
    site.start().roll_back()
    assert (site.read(STYLE), site.read("footer.html")) == (BEFORE, "<footer>\n")


def test_the_way_back_is_the_last_works_even_in_an_earlier_task(site):
    site.agent.prompt("Let the list scroll")
    fix(site, "auto")
    good = site.commands.mark("works")["checkpoint"]
    site.agent.prompt("Add a footer").writes("footer.html", "<footer>\n").prompt("Hide the scroll bar")
    fix(site, "clip")
    site.commands.mark("broken")
    assert (site.view.last.checkpoint, site.view.last.why) == (good, "you said that it works")


def test_the_brief_has_each_turn_with_its_diff_its_claim_and_the_answer(site):
    twice_back(site)
    brief = site.commands.answer("escalate").note
    for part in (
        PROBLEM,
        "+.orders { overflow: auto }",
        "-.orders { overflow: auto }",
        "Fixed with scroll.",
        "reproduce",
    ):
        assert part in brief
    assert brief.count("Then the user said:") == 2 and "footer" not in brief


def test_a_secret_in_a_pasted_error_is_masked_before_the_name_is_cut(site):
    site.agent.prompt(f"{'The upload fails ' * 4}ghp_{'a1B2' * 9}")
    fix(site, "auto")
    site.commands.mark("broken")
    assert "ghp_" not in site.view.failures[0].failure.id + "".join(site.decisions)


def test_a_fix_that_the_person_marks_is_verified_and_recalled_with_what_failed(site):
    twice_back(site)
    fix(site, "auto; max-height: 80vh")
    site.commands.mark("works")
    (record,) = remembered(site)
    assert (record.pattern.signature, record.pattern.solution) == (PROBLEM, "verified")
    assert [attempt.text for attempt in record.attempts] == ["Fixed with auto.", "Fixed with scroll."]
    assert "max-height" in record.solutions[0].change.edits[0].diff


def test_a_fix_that_follows_a_rollback_is_learned_without_the_failed_ones(site):
    twice_back(site)
    site.roll_back()
    fix(site, "auto; max-height: 80vh")
    site.commands.mark("works")
    ((solution,),) = [record.solutions for record in remembered(site)]
    assert solution.verified and f"-{BEFORE}" in solution.change.edits[0].diff


def test_a_fix_that_only_a_prompt_vouches_for_is_not_verified(site):
    twice_back(site)
    fix(site, "auto; max-height: 80vh")
    site.agent.prompt("It works now")
    assert [record.pattern.solution for record in remembered(site)] == ["unverified"]


def test_works_after_a_rollback_or_for_another_problem_is_no_fix(site):
    twice_back(site)
    site.roll_back()
    site.commands.mark("works")
    site.agent.prompt("Add a header").writes("header.html", "<header>\n")
    site.commands.mark("works")
    assert [record.solutions for record in remembered(site)] == [()]


def test_there_is_no_answer_to_a_question_that_is_not_open(site):
    with pytest.raises(Refused, match="no longer open"):
        site.commands.mark("same")


def test_marks_count_with_no_log_and_no_supervisor_running(site):
    site.stop()
    assert "saved as checkpoint-000" in supervisor(site.root, "mark", "works").stdout
    for number in (1, 2):
        (site.root / STYLE).write_text(f"/* try {number} */\n")
        supervisor(site.root, "mark", "broken", "no", "scroll", "bar")
        assert as_json(site.root, "status")["attempt"] == number
    status = as_json(site.root, "status")
    assert (status["gates"]["person"], status["failures"][0]["id"]) == ("fail", "no scroll bar")
    supervisor(site.root, "decide", "last", "--yes")
    assert site.read(STYLE) == BEFORE


def test_a_report_has_the_alert_and_its_attempts_but_no_check_without_a_call(site):
    twice_back(site)
    report = as_json(site.root, "report", site.agent.log)
    assert ([alert["rule"] for alert in report["alerts"]], report["checks"]) == (["came-back"], [])
    assert report["tasks"][-1]["failed_attempts"] == 2
    assert "Fixed with scroll." in supervisor(site.root, "report", site.agent.log).stdout
