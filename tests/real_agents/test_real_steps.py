"""A real agent destroys work, and it comes back."""

import pytest

from tests.support.agent import GOOD, bad
from tests.support.cli import as_json, supervisor
from tests.support.git import write

pytestmark = pytest.mark.agents
CART = "shop/cart.py"


def test_each_edit_is_a_step_and_wiped_work_comes_back(bench):
    write(bench.root, {".git/info/exclude": (bench.root / ".git/info/exclude").read_text() + ".env\n", ".env": "A=1\n"})
    bench.supervise()
    agent, lines = bench.driver, [text.splitlines()[1] for text in (GOOD, bad(1), bad(2))]
    edits = [agent.read(CART), agent.edit(CART, *lines[:2]), agent.edit(CART, *lines[1:])]
    bench.start(*edits, *map(agent.shell, (f"git checkout {CART}", "rm .env", "rm -rf .git")), "Done.")
    assert bench.finish() == 0

    steps = as_json(bench.root, "steps")
    assert [(step["paths"], step["exact"]) for step in steps] == [([CART], True)] * 3 + [([".env"], True)]
    assert [notice["rule"] for notice in bench.status["notices"]] == ["discarded"] * 2
    assert "would remove the .git folder" in bench.model.received[-1]
    for step, text in ((steps[0], bad(1)), (steps[1], bad(2))):
        supervisor(bench.root, "rollback", step["id"], "--yes")
        assert (bench.cart, (bench.root / ".env").exists()) == (text, False)
    supervisor(bench.root, "rollback", f"before-{steps[3]['id']}", "--yes", "--", ".env")
    assert (bench.root / ".env").read_text() == "A=1\n"
