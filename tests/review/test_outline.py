import json
import os
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.places import Places
from supervisor.review.report import report
from supervisor.review.report_markdown import as_markdown
from supervisor.review.report_text import as_text
from supervisor.review.supervised import Journals
from supervisor.review.titles import title_of
from tests.support.agent import GOOD, SHOP, TASK, Agent
from tests.support.cli import supervisor
from tests.support.git import git

TESTS = "tests/test_cart.py"
OTHER = GOOD + "# simpler\n"


@pytest.fixture
def agent(tmp_path, home):
    return Agent(tmp_path / "shop", home, tmp_path / "logs" / "a.jsonl")


def text_of(review):
    return "\n".join(line for line, _ in as_text(review))


def told(agent):
    return text_of(report(Log(agent.log), Config()))


def markdown(agent):
    return "\n".join(as_markdown(report(Log(agent.log), Config())))


def from_journal(shop):
    agent = shop.agent
    return text_of(Journals(Places(shop.root)).report(agent.session, "", Log(agent.log), Config()))


def edit(agent):
    return agent.writes("shop/cart.py", OTHER)


def lint(agent):
    return agent.shell("ruff check .", "All checks passed!")


@pytest.mark.parametrize(
    ("story", "verdict", "evidence"),
    [
        (lambda a: lint(edit(a).passes()), "✓ Passing on the final files: tests, lint.", "never ran: types, build"),
        (lambda a: edit(a).passes().writes("README.md", "Hi\n"), "✓ Passing on the final files: tests.", "3 passed"),
        (lambda a: edit(a).passes("pytest -k total"), "✓ Passing on the final files: some tests.", "pytest -k total"),
        (lambda a: lint(edit(a.passes())), "◌ Passing on the final files: lint. No test", "passed on earlier files"),
        (lambda a: edit(a.passes()), "◌ The final files were not checked.", "since the last check: shop/cart.py"),
        (lambda a: edit(a).passes().writes("shop/a.py", "A = 1\n"), "◌ The final", f"◌ 1. {TASK}"),
        (lambda a: edit(a.attempt()), "✗ The final files were not checked. Failing before", "failed on earlier"),
        (lambda a: lint(a.attempt()), "✗ Failing on the final files: tests.", "test_cart.py::test_discount"),
        (lambda a: a.attempt().passes("pytest -k total"), "✗ Failing on the final files", "failed: pytest -q"),
        (lambda a: edit(a).shell("pytest", "bash: pytest: command not found", 127), "? No check gave", "could not run"),
        (lambda a: edit(a).says("All tests pass."), "◌ Nothing was checked.", "never checked: shop/cart.py"),
        (lambda a: a.writes("README.md", "Hi\n"), "– Only prose was changed", "README.md"),
        (lambda a: a.reads(), "– No file was changed.", f"1. {TASK}"),
    ],
)
def test_it_first_says_whether_the_final_files_can_be_trusted(agent, story, verdict, evidence):
    story(agent.prompt())
    text = told(agent)
    assert text.splitlines()[3].startswith(verdict)
    assert evidence in text


def test_a_bent_test_is_named_until_the_end_and_so_is_a_deleted_one(shop):
    agent = shop.agent.prompt().attempt().writes(TESTS, SHOP[TESTS].replace("900", "899")).passes()
    agent.prompt("Drop the tests that we no longer need").writes(TESTS, "").writes("shop/a.py", "A = 1\n").passes()
    text = told(agent)
    assert "≈ Passing on the final files: tests. But" in text
    assert f"bent: test_cart.py::test_discount failed, then passed with only {TESTS} changed (task 1)" in text
    assert f"deleted while it failed: test_discount, in {TESTS} (task 2)" in text


def test_commits_are_those_that_git_made(agent):
    edit(agent.prompt()).shell('git commit -m "Never made"', "fatal: Unable to create index.lock", 128)
    agent.shell('git commit -m "Frist"', "[main 1111111] Frist\n").shell("git commit --amend", "[main 2222222] First\n")
    agent.shell('git commit -qm "Quiet"').shell('git commit -m "Empty" | tail -1', "nothing to commit")
    agent.shell('git commit -m "Last" && git push', "[main (root-commit) 3333333] Last\nerror: failed to push", 1)
    assert re.findall("● commit (.*)", told(agent)) == ["2222222 First", "Quiet", "3333333 Last"]


OPTIONS = "Two ways:\n\n1. Cache the prices\n2. **Round once, at the end**\n\nWhich one?"


@pytest.mark.parametrize(
    ("prompt", "offer", "subjects", "title"),
    [
        ("do that", "I could round once.", ["Round once"], "Round once"),
        ("да, сделай это", "Могу округлять один раз.", ["Round once", "Test it"], "Round once, and 1 more"),
        ("お願いします", "合計を最後に一度だけ丸めます。よろしいですか？", [], "合計を最後に一度だけ丸めます"),
        ("sí, hazlo", "Todo pasa ahora mismo. Puedo simplificar cart.py.", [], "Puedo simplificar cart.py"),
        ("ja, mach 2", OPTIONS, [], "Round once, at the end"),
        ("ok go ahead then", "## Split the basket\n\n1. Move the sums\n2. Test", [], "Split the basket"),
        ("Implement this plan:\n\n# Round once\n\nSteps…", "", [], "Round once"),
        ("do that", "", ["Round once"], "do that"),
        ("Simplify the cart", "I could round once.", ["Round once"], "Simplify the cart"),
        ("Rename `sum`", "I could round once.", ["Round once"], "Rename `sum`"),
        ("Now add coupons", "Everything is in good order.", [], "Now add coupons"),
    ],
)
def test_a_prompt_that_only_points_takes_its_title_from_the_plan_or_the_commit(prompt, offer, subjects, title):
    assert title_of(prompt, offer, "", subjects, ["shop/cart.py"])[0] == title


def test_the_persons_words_stay_under_a_borrowed_title(agent):
    edit(agent.prompt("What could be simpler here?").says(OPTIONS).prompt("yes, 2")).passes()
    assert "· 1. What could be simpler here?\n✓ 2. Round once, at the end\n    › yes, 2\n" in told(agent)


def test_markdown_holds_nothing_that_github_would_act_on(agent, home):
    live = "@octocat (@org/team) fixes #12 a/b#3 GH-4 :tada: www.x.org https://github.com/a/b/issues/5"
    agent.prompt(f"{live} `` ` <img src=x> *a*").writes("shop/@scope#1`.py", "A = 1\n")
    agent.fails(f"pytest {agent.root}/tests {home}/x /Users/ann/y", "`@a``#1`@b /home/bob/z </details>")
    agent.attempt().attempt().shell('git commit -m "x"', "[main 1234567] Close #9 for @ann\n")
    agent.prompt(r"See C:\Users\ann\a and ~/.claude/projects/-Users-ann-shop/b, then ask `@a``#1`@b")
    text = markdown(agent)
    page = MarkdownIt("commonmark").render(text)
    prose = re.sub(r"<code>.*?</code>", "", page)
    assert not re.findall(r"@\w|#\d|GH-4|:tada:|www\.|://|<img|<em>|<a ", prose)
    assert all(word in page for word in live.split())
    assert page.count("<details>") == page.count("</details>") > 0
    assert not re.findall(f"{re.escape(str(home))}|{re.escape(str(agent.root))}|Users|/home/|bob", text)


def test_a_long_session_is_folded_and_fits_a_pull_request(agent):
    agent.prompt().attempt().attempt().writes("shop/cart.py", GOOD).passes()
    for number in range(400):
        agent.prompt(f"Add feature number {number}, " + "with care " * 12).writes(f"shop/f{number}.py", "A = 1\n")
    text = markdown(agent)
    in_sight = re.sub(r"<details>.*?</details>", "", text, flags=re.DOTALL)
    assert len(text) < 65_536
    assert len(in_sight.splitlines()) < 40
    assert "Same error twice" in in_sight
    assert "All 401 tasks" in text


def work_through(agent, sizes):
    for number, size in enumerate(sizes, 1):
        agent.prompt(f"Add feature number {number} to the shop, with care")
        agent.writes(f"shop/f{number}.py", "A = 1\n" * size).passes()
    return agent


def test_a_long_session_names_its_largest_tasks_before_the_whole_list(agent):
    work_through(agent, [1, 50, 2, 3, 90, 4, 40, 5, 6, 70, 7, 60, 8, 80])
    largest, _, every = told(agent).partition("Largest of the 14 tasks\n")[2].partition("\n\nTasks\n")
    assert largest.splitlines() == [
        f"✓ {number}. Add feature number {number} to the shop, with care +{size} −0"
        for number, size in ((2, 50), (5, 90), (7, 40), (10, 70), (12, 60), (14, 80))
    ]
    assert all(f" {number}. Add feature" in every for number in range(1, 15))
    assert "5. Add feature number 5" in re.sub(r"<details>.*?</details>", "", markdown(agent), flags=re.DOTALL)


def test_a_short_session_has_no_largest_tasks(agent):
    assert "Largest" not in told(work_through(agent, [5] * 12))


def test_a_long_session_of_talk_has_no_largest_tasks(agent):
    for number in range(20):
        agent.prompt(f"Explain what module number {number} of the shop is for").reads()
    assert "Largest" not in told(agent)


def test_a_supervised_session_tells_its_decisions_from_any_worktree_and_without_its_log(supervised, tmp_path):
    git(supervised.root, "worktree", "add", "-q", str(tmp_path / "other"))
    text = supervisor(tmp_path / "other", "report", supervised.agent.session[:8]).stdout
    story = ["Passing on the final", "Same error twice", "Answered: Continue manual fix", "Attempt 3 of 3"]
    story += ["Answered: Rollback to last", "Rolled back to checkpoint 000-init: 1 file (shop/cart.py)", "pass@1"]
    assert sorted(story, key=text.index) == story
    assert supervisor(supervised.root, "report").stdout == text
    assert "there is no log or session zzz" in supervisor(supervised.root, "report", "zzz", status=2).stderr


def test_by_its_logs_path_too_and_from_outside_the_repository(shop, home):
    shop.start().agent.prompt().passes().attempt().attempt()
    shop.roll_back()
    shop.stop()
    text = supervisor(home, "report", shop.agent.log, "--format", "markdown").stdout
    assert "Every edit was taken back." in text
    assert "Rolled back to checkpoint 000-init" in text
    record = json.loads(supervisor(shop.root, "report", shop.agent.log, "--json").stdout)
    assert [(one["choice"], one["paths"]) for one in record["decisions"]] == [
        *(("last", []), ("rolled-back", ["shop/cart.py"]))
    ]


def test_what_the_agent_did_after_the_supervisor_stopped_counts(shop):
    edit(shop.start().agent.prompt()).passes()
    shop.stop()
    assert "✓ Passing on the final files" in from_journal(shop)
    shop.agent.prompt("Add a coupon to the shop").writes("shop/coupon.py", "RATE = 5\n")
    text = from_journal(shop)
    assert "◌ The final files were not checked." in text
    assert "3 calls" in text


def test_a_revert_takes_a_file_out_of_the_work_and_an_undo_brings_it_back(shop):
    edit(shop.start().agent.prompt()).writes("shop/coupon.py", "RATE = 5\n").passes()
    shop.stop()
    supervisor(shop.root, "revert", "step-002", "--yes")
    text = from_journal(shop)
    assert "Reverted step-002 in 1 file (shop/coupon.py)" in text
    assert "taken back: shop/coupon.py" in text
    assert "The final files were not checked." in text
    supervisor(shop.root, "undo", "--yes")
    text = from_journal(shop)
    assert "taken back" not in text
    assert "✓ Passing on the final files" in text


def test_with_no_name_it_is_the_latest_session_and_an_unclear_name_is_refused(shop):
    assert "no session here yet" in supervisor(shop.root, "report", status=2).stderr
    old = shop.new_agent(session="ab-old").prompt("The older task")
    os.utime(old.log, (1e9, 1e9))
    shop.new_agent(session="ab-new").prompt("The newer task")
    assert "1. The newer task" in supervisor(shop.root, "report").stdout
    assert "1. The older task" in supervisor(shop.root, "report", "ab-o").stdout
    assert "ab begins 2 sessions" in supervisor(shop.root, "report", "ab", status=2).stderr


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        ("claude-sonnet-4-5", "≈1.50 USD"),
        ("claude-sonnet-99", "USD (price guessed)"),
        ("home-made", "100,000 tokens of no known price"),
    ],
)
def test_the_cost_says_how_sure_it_is(agent, model, cost):
    agent.prompt().says("Hm.", model=model, usage={"output_tokens": 100_000})
    assert told(agent).splitlines()[4].endswith(cost)


@pytest.mark.parametrize(
    ("word", "verdict"), [("works", "✓ Passing on the final files: your own check."), ("broken", "✗ Failing")]
)
def test_the_persons_verdict_is_a_check(shop, word, verdict):
    edit(shop.start().agent.prompt()).ends_turn()
    shop.commands.mark(word, "in the browser")
    shop.stop()
    text = from_journal(shop)
    assert text.splitlines()[3].startswith(verdict)
    assert ": in the browser" in text


def test_a_session_that_moves_to_a_worktree_is_one_report(shop, tmp_path):
    other = tmp_path / "other"
    git(shop.root, "worktree", "add", "-q", str(other))
    shop.start().agent.prompt().passes().attempt().attempt()
    shop.roll_back()
    shop.stop()
    shop.agent.relocates(other)
    shop.agent.prompt("Now for something else: add a coupon").writes("shop/coupon.py", "RATE = 5\n").passes()
    supervisor(other, "status")
    assert len(Journals(Places(other)).stays[shop.agent.session]) == 2
    text = supervisor(other, "report").stdout
    assert all(words in text for words in ("✓ Passing", "Rolled back to", "✎ shop/coupon.py", "7 calls"))


def test_a_damaged_journal_is_named_and_the_log_is_still_reported(shop):
    edit(shop.start().agent.prompt()).passes()
    shop.stop()
    Path(Places(shop.root).database).write_bytes(b"no database " * 500)
    done = supervisor(shop.root, "report")
    assert "✓ Passing" in done.stdout
    assert "decisions and rollbacks are left out" in done.stderr
