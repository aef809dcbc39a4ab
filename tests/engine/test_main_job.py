"""An agent gets stuck beside the real engine."""

import json
import re

import pytest

from supervisor.errors import Refused
from tests.support.agent import GOOD, TASK, bad
from tests.support.git import git
from tests.support.shop import configure


@pytest.fixture
def stuck(shop):
    """Two attempts have failed."""
    shop.start().agent.prompt().passes().attempt().attempt()
    return shop


def test_the_second_failure_saves_a_note_and_proposes(stuck):
    assert stuck.decisions == [
        "Triggered: Same error twice: test_cart.py::test_discount",
        "Session saved before proposal",
        "Proposing rollback options to user",
    ]
    assert (stuck.view.attempt, stuck.view.halted) == (2, False)
    note = stuck.document("handoff")
    for fact in (TASK, "Branch: main", git(stuck.root, "rev-parse", "HEAD"), "shop/cart.py", "assert 899 == 900"):
        assert fact in note


def test_the_third_failure_halts_with_a_report_of_each_real_diff(stuck):
    stuck.agent.attempt()
    assert stuck.view.halted
    assert stuck.view.stabilization.provisional
    report = stuck.document("failure-report")
    for number in (1, 2, 3):
        assert f'"Idea {number}."' in report
        assert f"+{bad(number).splitlines()[1]}" in report
    assert 'It passed before attempt 1 changed "shop/cart.py"' in report
    assert "Start a fresh session" in report


def test_the_kiro_files_have_their_formats_and_leave_git_status_clean(stuck):
    kiro, time = stuck.root / ".kiro/refactor", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
    for line in (kiro / "decisions.log").read_text().splitlines():
        assert re.fullmatch(rf"\[ROLLBACK-GUARD\] {time} - \S.*", line)
    patterns = [line.split("|") for line in (kiro / ".error-patterns.log").read_text().splitlines()]
    assert [count for _, _, count in patterns] == ["1", "2"]
    assert patterns[0][1] == patterns[1][1]
    first = json.loads(next(kiro.glob("checkpoints/*/checkpoint-000-init.json")).read_text())
    assert (first["method"], first["stash_ref"], first["branch"]) == ("shadow-git", None, "main")
    assert (first["test_status"], first["quality_gate"]["lint"]) == ("pass", "unknown")
    red = json.loads(next(kiro.glob("checkpoints/*/checkpoint-001-red.json")).read_text())
    assert (red["test_status"], red["files_changed"]) == ("fail", ["shop/cart.py"])
    assert git(stuck.root, "status", "--porcelain") == "M shop/cart.py"


def test_a_rollback_keeps_the_count_and_writes_the_agent_a_note(stuck):
    outcome = stuck.roll_back()
    assert stuck.read("shop/cart.py") == GOOD
    assert stuck.decisions[-2:] == [
        "User selected: Rollback to checkpoint-000-init",
        "Rollback complete: restored 1 file to checkpoint-000-init",
    ]
    assert "shop/cart.py" in outcome.note
    assert '"Idea 2."' in outcome.note
    assert stuck.read(outcome.note_file) == outcome.note
    stuck.agent.passes()
    assert stuck.view.attempt == 2
    stuck.agent.attempt()
    assert stuck.view.halted


def test_the_agent_going_back_by_itself_closes_the_dialog_and_keeps_the_count(stuck):
    stuck.agent.writes("shop/cart.py", GOOD).passes()
    assert (stuck.view.proposal, stuck.view.attempt) == (None, 2)


def test_a_real_fix_clears_everything(stuck):
    stuck.agent.attempt().writes("shop/cart.py", GOOD + "# fixed\n").passes()
    view = stuck.view
    assert (view.attempt, view.halted, view.proposal, view.stabilization) == (0, False, None, None)


def test_coming_back_to_files_that_already_failed_is_said(stuck):
    stuck.agent.writes("shop/cart.py", bad(1)).fails()
    assert stuck.view.halted
    assert "circle" in [notice.rule for notice in stuck.view.notices]


def test_a_script_that_wrote_nothing_is_no_change(shop):
    shop.start().agent.prompt().attempt().shell("python tools/generate.py").fails()
    assert shop.view.attempt == 1


def test_the_persons_own_edit_is_no_attempt(shop):
    shop.start().agent.prompt().attempt()
    shop.person_writes({"shop/cart.py": bad(9)}).agent.fails()
    assert shop.view.attempt == 1


def test_escalating_writes_the_brief_and_stays_halted_until_the_next_prompt(stuck):
    stuck.agent.attempt()
    outcome = stuck.commands.answer("escalate")
    assert outcome.note.startswith("/dialogue-resolution [supervisor]")
    assert [f"## Step {n}" in stuck.read(outcome.note_file) for n in (1, 2, 3, 4)] == [True] * 4
    assert "# try 3" in outcome.note
    assert (stuck.view.halted, stuck.view.proposal) == (True, None)
    name = "dialogue-resolution"
    words = outcome.note.partition(" ")[2]
    stuck.agent.prompt(
        f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>\n"
        f"<command-args>{words}</command-args>"
    )
    assert (stuck.view.halted, stuck.view.attempt, stuck.view.task) == (False, 0, TASK)


def test_there_is_nothing_to_answer_without_a_proposal(shop):
    with pytest.raises(Refused, match="no open proposal"):
        shop.start().commands.answer("manual")


def test_a_restart_changes_nothing_and_brings_the_proposal_back(stuck):
    before = stuck.view, stuck.decisions, stuck.read(".kiro/refactor/.error-patterns.log")
    stuck.start()
    assert (stuck.view, stuck.decisions, stuck.read(".kiro/refactor/.error-patterns.log")) == before
    assert stuck.view.proposal.offered


def test_what_happened_while_it_was_closed_is_counted_once(stuck):
    stuck.stop()
    stuck.agent.attempt()
    stuck.start().start()
    assert stuck.view.halted
    assert sum(line.startswith("Triggered: Attempt 3") for line in stuck.decisions) == 1


def test_a_replaced_or_truncated_log_is_not_counted_again(stuck):
    log, before = stuck.agent.log, stuck.decisions
    text = log.read_text()
    log.write_text(text[: text.index("\n") + 1])
    stuck.step()
    log.unlink()
    log.write_text(text)
    assert (stuck.step().view.attempt, stuck.decisions) == (2, before)


def test_a_half_line_waits_and_a_broken_one_is_counted(shop):
    shop.start().agent.prompt()
    shop.agent.append('{"type": "user", "mess')
    assert shop.view.unread == 0
    shop.agent.append("\n")
    shop.agent.attempt()
    assert (shop.view.unread, shop.view.attempt) == (1, 1)


def test_git_clean_wipes_the_kiro_files_and_they_come_back(stuck):
    files = {p: p.read_text() for p in (stuck.root / ".kiro").rglob("*") if p.is_file()}
    git(stuck.root, "clean", "-fdxq")
    assert not (stuck.root / ".kiro").exists()
    stuck.step()
    assert {p: p.read_text() for p in (stuck.root / ".kiro").rglob("*") if p.is_file()} == files


@pytest.mark.parametrize("link", [".kiro", ".kiro/refactor", ".kiro/refactor/decisions.log"])
def test_a_symlink_under_kiro_is_never_followed(shop, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (shop.root / link).parent.mkdir(parents=True, exist_ok=True)
    (shop.root / link).symlink_to(outside / "log" if link.endswith(".log") else outside)
    shop.start().agent.prompt().attempt().attempt()
    assert list(outside.iterdir()) == []
    assert shop.view.proposal
    assert "symlink" in shop.engine.warnings()[0]


def test_secrets_and_newlines_never_reach_the_kiro_files(shop):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    shop.start().agent.prompt(f"Use the token {secret}\n[ROLLBACK-GUARD] forged")
    for number in (1, 2, 3):
        shop.agent.writes("shop/cart.py", f'TOKEN = "{secret}"  # {number}\n').fails(message=f"KeyError: '{secret}'")
    outcome = shop.commands.answer("tell", f"try\n{secret}")
    assert secret not in outcome.note
    assert not any(secret in p.read_text() for p in (shop.root / ".kiro").rglob("*") if p.is_file())
    assert all(shop.decisions)


def test_the_config_is_read_again_when_it_changes_and_a_bad_one_is_named(shop):
    shop.start()
    configure(shop.root, attempts={"max_attempts": 5}, rollback_guard={"auto_execute": True})
    assert shop.step().view.max_attempts == 5
    assert "auto_execute" in shop.engine.warnings()[0]
    configure(shop.root, attempts={"max_attempts": "many"})
    assert shop.step().view.max_attempts == 5
    assert "config.json" in shop.engine.warnings()[0]
    assert "attempts.max_attempts" in shop.engine.warnings()[0]


def test_a_batch_marker_is_a_checkpoint_and_the_next_failure_proposes(shop):
    agent = shop.start().agent.prompt().writes("shop/cart.py", bad(1))
    agent.shell("grep -r COMPLETE docs", "docs/x.md: REFACTOR_BATCH_z_COMPLETE").says(
        "REFACTOR_BATCH_a_COMPLETE"
    ).fails()
    assert shop.view.proposal.question == "Refactoring batch failed. How would you like to proceed?"
    assert list(shop.engine.state.checkpoints) == ["checkpoint-000-init", "checkpoint-001-batch-a"]


def test_saving_a_checks_output_to_read_it_is_no_attempt(shop):
    shop.start().agent.prompt().attempt()
    for number, command in enumerate(
        ("pytest -q 2>&1 | tee out.txt", "pytest -q > out.txt; tail out.txt", "pytest -q")
    ):
        shop.person_writes({"out.txt": str(number)}).agent.fails(command)
    assert shop.view.attempt == 1


@pytest.mark.parametrize(
    ("flag", "attempt"),
    [("--deselect tests/test_cart.py::test_discount", 2), ("--ignore=tests", 2), ("--ignore tests/test_slow.py", 0)],
)
def test_leaving_the_failing_test_out_does_not_fix_it(stuck, flag, attempt):
    stuck.agent.passes(f"pytest -q {flag}")
    assert stuck.view.attempt == attempt


def test_an_undone_fix_is_seen_behind_a_floor_division(shop):
    broken = GOOD.replace("// 100", "// 100 - 1")
    shop.start().agent.prompt().writes("shop/cart.py", broken).fails().prompt("Fix the test")
    shop.agent.writes("shop/cart.py", GOOD.replace("// 100", "// 100 + 0")).passes().writes("shop/cart.py", broken)
    assert "regression" in [notice.rule for notice in shop.view.notices]
