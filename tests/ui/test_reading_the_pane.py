"""What the pane and the dialog tell at a glance."""

import time

import pytest

from tests.hooks.support import Hooked
from tests.support.agent import GOOD, Agent, bad
from tests.support.person import watching


def cases_fail(agent, count):
    failed = "".join(f"FAILED tests/test_cart.py::test_discount[{n}] - assert {n} == 900\n" for n in range(count))
    agent.shell("pytest -q", f"{failed}{count} failed, 2 passed in 0.12s", 1)


async def test_the_dialog_gives_each_attempt_a_line_and_the_cases_of_a_test_one_row(shop):
    agent = shop.start().agent.prompt().passes()
    for number, words in enumerate(("Use a multiplier", "Round instead")):
        cases_fail(agent.says(words).writes("shop/cart.py", bad(number)), 8)
    shop.stop()
    async with watching(shop.root, (80, 30)) as person:
        await person.sees(
            "test_discount, 8 cases",
            "#1 cart.py +1 −1 Use a multiplier 8 fail",
            "#2 cart.py +1 −1 Round instead 8 fail",
        )
        await person.sees("when the test passed. Discards 1 file; copies a note for the agent.")
        await person.sees("Keeps the files. The agent goes on.")
        box = [line for line in person.screen.splitlines() if "│" in line]
        assert all(line[0] == line[-1] == "│" and len(line) == 80 for line in box)


async def test_with_one_failure_an_attempt_shows_its_values(shop):
    agent = shop.start().agent.prompt().passes()
    for number, total in enumerate((880, 899, 899)):
        agent.says("Try").writes("shop/cart.py", bad(number)).fails(message=f"assert {total} == 900")
    shop.stop()
    async with watching(shop.root) as person:
        await person.sees("#1 cart.py Try 880 == 900", "#2 cart.py Try 899 == 900", "#3 cart.py Try same")
        await person.sees("The agent gets 3 new attempts.")


async def test_the_smallest_pane_leads_with_the_state_and_shows_the_error(shop):
    shop.agent.prompt().attempt().start("Bash", command="make")
    async with watching(shop.root, (40, 12)) as person:
        await person.sees("assert 899 == 900", "stabilization off", "▸ Activity")
        state = person.screen.splitlines()[1].split()
        assert (state[0], state[1][-1], state[2], state[-1]) == ("WORKING", "s", "make", "1/3")
        assert not any(word in person.words for word in ("lint", "validation", "checkpoint"))


@pytest.mark.parametrize(
    "command",
    ['git add -A && git commit -qm "Tidy the cart"', "git commit -m \"$(cat <<'EOF'\nTidy the cart\n\nWhy.\nEOF\n)\""],
)
async def test_a_commit_is_a_row_and_tab_moves_the_focus_in_plain_sight(shop, command):
    shop.agent.prompt().writes("shop/cart.py", GOOD + "# a\n").writes("shop/cart.py", GOOD + "# b\n").shell(command)
    async with watching(shop.root) as person:
        await person.sees("✎ shop/cart.py ×2 ● Tidy the cart commit", "M shop/cart.py")
        await person.presses("tab", then="▸ Changes")
        assert "▸ Activity" not in person.words


async def test_after_time_away_one_line_says_what_happened_and_old_times_have_a_date(shop, home):
    then = time.time() - 86400
    agent = Agent(shop.root, home, clock=lambda: then).prompt()
    agent.clock = lambda: time.time() - 3000
    agent.attempt().writes("shop/cart.py", GOOD).passes().shell("git commit -am Done")
    async with watching(shop.root, (60, 30)) as person:
        await person.sees(
            "Away 24h: 1 file, 1 of 2 checks failed, 1 commit", time.strftime("%b %H:%M", time.gmtime(then))
        )
        await person.presses("k")
        await person.no_longer_sees("Away")


def test_a_denied_call_shows_once(tmp_path):
    project = Hooked(tmp_path, "claude-code").supervise()
    try:
        project.strike_out()
        hook = project.held(project.begin("edit"))
        project.do(lambda client: client.answer("escalate"))
        assert hook.answer()
        rows = project.do(lambda client: client.frame().rows)
        assert [row.detail for row in rows if row.detail in ("held", "denied")] == ["denied"]
    finally:
        project.stop()


async def test_a_diagnostic_is_said_once_where_its_name_holds_all_of_it(shop):
    async with watching(shop.root, size=(80, 30)) as person:
        shop.agent.prompt().writes("main.go", "package main\n")
        shop.agent.shell("go build ./...", '# shop\n./main.go:3:2: "bytes" imported and not used\n', 1)
        await person.sees('main.go "bytes" imported and not used')
        assert person.words.count("imported and not used") == 1
        await person.pilot.resize_terminal(40, 12)
        await person.sees('… "bytes" imported and not used')


async def test_the_failure_report_has_the_dialogs_reason_and_names_each_changed_file(shop):
    async with watching(shop.root, size=(80, 40)) as person:
        shop.agent.prompt().passes()
        await person.sees("test ✓")
        shop.agent.says("First some tidying.").writes("shop/labels.py", "x = 1\n")
        await person.sees("A shop/labels.py")
        shop.agent.attempt()
        await person.sees("1/3")
        shop.agent.attempt()
        await person.sees("proceed?")
        await person.presses("f", then='The agent said: "Idea 1."')
        every_change = person.words.partition("Every change")[2]
        assert "─ shop/cart.py ─" in every_change
        assert "─ shop/labels.py ─" in every_change
