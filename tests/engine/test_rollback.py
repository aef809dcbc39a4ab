"""What the engine adds to a restore: its target, whose files they are, and what files cannot undo."""

import json
import time

import pytest

from supervisor.agents.source import Log
from supervisor.engine.engine import Engine
from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.workspace import retention
from tests.support.agent import FAILING, GOOD, PASSING, SHOP, Agent, bad
from tests.support.cli import until
from tests.support.git import git, make_repo, write


def test_a_result_is_not_pinned_on_files_that_changed_before_the_log_was_read(shop):
    shop.start().agent.prompt()
    burst = Agent(shop.root, shop.home, session=shop.agent.session)
    burst.writes("shop/cart.py", GOOD + "# tidy\n").passes().writes("shop/cart.py", bad(1)).fails()
    shop.step()
    assert [c.gates for c in shop.engine.state.checkpoints.values()] == [{}, {"test": "fail"}]
    assert shop.view.last.checkpoint == "checkpoint-000-init"
    shop.agent.writes("shop/cart.py", bad(2)).fails()
    assert shop.view.attempt == 2


def test_files_seen_ahead_of_their_log_are_not_taken_for_older_ones(shop):
    shop.start().agent.prompt()
    Agent(shop.root, shop.home, session=shop.agent.session).attempt()
    time_passes()
    write(shop.root, {"shop/cart.py": bad(2)})
    shop.step().agent.shell("sed -i s/1/2/ shop/cart.py").fails()
    assert shop.view.attempt == 2


def time_passes():
    """File times are coarse, so wait until the file system's clock has moved on."""
    mark = time.time()
    while time.time() < mark + 0.02:
        pass


def test_a_check_during_which_the_person_edits_has_no_gate(shop):
    shop.start().agent.prompt().writes("shop/cart.py", bad(1))
    call = shop.agent.start("Bash", command="pytest -q")
    time_passes()
    shop.person_writes({"shop/cart.py": GOOD + "# mine\n"}).agent.finish(call, "3 passed in 0.1s")
    assert all(checkpoint.gates == {} for checkpoint in shop.engine.state.checkpoints.values())


def test_a_checks_artefacts_are_no_change_and_not_the_persons(shop):
    shop.start().agent.prompt().attempt()
    call = shop.agent.start("Bash", command="pytest -q --cov")
    shop.person_writes({".coverage": "data"})
    shop.agent.finish(call, "Exit code 1\n" + FAILING.format(message="assert 1 == 2"), error=True)
    shop.agent.fails()
    assert shop.view.attempt == 1
    assert not any(file.outside for file in shop.commands.preview("last").files)


def test_a_log_with_times_from_another_clock_still_gets_gates(shop):
    agent = shop.start().new_agent(clock=lambda: 1_700_000_000)
    agent.prompt().writes("shop/cart.py", GOOD + "# tidy\n").passes().attempt().attempt()
    preview = shop.commands.preview("last")
    assert (preview.target, [file.outside for file in preview.files]) == ("checkpoint-001-green", [False])


def test_starting_late_falls_back_on_the_last_commit_and_says_so(shop):
    write(shop.root, {"notes.txt": "mine\n"})
    shop.new_agent(clock=lambda: time.time() + 5).prompt().attempt().attempt()
    preview = shop.start().commands.preview("last")
    assert {file.path: file.outside for file in preview.files} == {"notes.txt": True, "shop/cart.py": False}
    assert "all uncommitted work goes" in " ".join(preview.warnings)
    shop.commands.restore(preview.token, ("notes.txt",))
    assert (shop.read("shop/cart.py"), shop.read("notes.txt")) == (GOOD, "mine\n")


def test_the_preview_names_what_files_cannot_undo(shop):
    agent = shop.start().agent.prompt().attempt()
    commands = [
        "alembic upgrade head",
        "psql -c 'DELETE FROM carts'",
        "kubectl apply -f a.yml",
        "pip install rich",
        "git push",
    ]
    for command in commands:
        agent.shell(command)
    first, *warnings = shop.commands.preview("last").warnings
    assert "may still be working" in first
    assert [command in warning for command, warning in zip(commands, warnings, strict=True)] == [True] * 5
    assert "Should I create rollback migration?" in warnings[0]
    assert "Revert to previous version?" in warnings[2]


def test_the_agents_commits_stay_and_the_preview_gives_the_command(shop):
    start = git(shop.root, "rev-parse", "HEAD")
    shop.start().agent.prompt().attempt().shell(
        "git commit -am wip", does=lambda: git(shop.root, "commit", "-qam", "wip")
    )
    head, preview = git(shop.root, "rev-parse", "HEAD"), shop.commands.preview("last")
    assert f"Commit {head[:8]} stays (not pushed): wip" in preview.warnings
    assert preview.advice[0].startswith(f"git reset --soft {start[:7]}")
    shop.commands.restore(preview.token)
    assert (shop.read("shop/cart.py"), git(shop.root, "rev-parse", "HEAD")) == (GOOD, head)


def test_a_failed_checkpoint_shows_and_is_never_offered(shop, monkeypatch):
    def full_disk(*_, **__):
        raise Refused("No space left on device")

    shop.start().agent.prompt()
    with monkeypatch.context() as broken:
        broken.setattr(shop.engine.workspace.store, "snapshot", full_disk)
        shop.agent.attempt().attempt()
        assert (shop.view.attempt, shop.view.checkpoint_failure) == (2, "No space left on device")
        assert list(shop.engine.state.checkpoints) == ["checkpoint-000-init"]
    shop.roll_back()
    assert (shop.read("shop/cart.py"), shop.view.checkpoint_failure) == (GOOD, "")


def test_a_batch_that_the_journal_cannot_take_is_read_again(shop, monkeypatch):
    def full_disk(*_):
        raise Refused("database or disk is full")

    shop.start().agent.prompt().attempt()
    Agent(shop.root, shop.home, session=shop.agent.session).writes("shop/cart.py", bad(2)).fails()
    with monkeypatch.context() as broken:
        broken.setattr(shop.engine.workspace.recorder.journal, "append", full_disk)
        with pytest.raises(Refused):
            shop.step()
    assert shop.view.attempt == 1
    shop.engine.rewind()
    assert shop.step().view.attempt == 2


@pytest.mark.parametrize(("days", "most_bytes", "left"), [(2, 10**9, 3), (31, 10**9, 1), (2, 1, 1), (0, 1, 3)])
def test_old_sessions_are_pruned_by_age_and_size_and_a_live_one_never(shop, monkeypatch, days, most_bytes, left):
    with monkeypatch.context() as past:
        now = time.time
        past.setattr(time, "time", lambda: now() - days * 86400)
        shop.start().new_agent(clock=time.time).prompt()
        for number in (1, 2):
            shop.person_writes({"notes.txt": str(number)}).commands.checkpoint()
    shop.new_agent().prompt("Something new")
    monkeypatch.setattr(retention, "MAX_BYTES", most_bytes)
    shop.commands.gc()
    files = [json.loads(path.read_text())["id"] for path in shop.root.glob(".kiro/refactor/checkpoints/*/*.json")]
    assert sorted(files) == list(shop.engine.state.checkpoints)
    assert len(files) == left
    shop.person_writes({"notes.txt": "3"}).roll_back()
    assert shop.read("notes.txt") == "2"


def test_linked_worktrees_share_the_store_and_keep_their_own_counts(tmp_path, home, shop):

    linked = tmp_path.resolve() / "my app.v2 é"
    git(shop.root, "worktree", "add", "-q", "--detach", str(linked))
    shop.start()
    other = Engine(Places(linked / "shop"))
    other.start()
    Agent(linked, home).prompt().attempt()
    other.catch_up()
    assert (other.view().attempt, shop.step().view.attempt) == (1, 0)
    assert other.places.database == shop.engine.places.database
    other.close()


def test_a_session_of_another_repository_is_not_ours(tmp_path, home, shop):
    Agent(make_repo(tmp_path / "shop-two", SHOP), home).prompt().attempt()
    assert shop.start().view.agent == ""


def test_a_pass_without_the_failing_test_clears_nothing_and_is_no_place_to_go_back_to(shop):
    shop.start().agent.prompt().passes().attempt().attempt()
    burst = Agent(shop.root, shop.home, session=shop.agent.session)
    burst.shell("rm tests/test_cart.py", does=(shop.root / "tests/test_cart.py").unlink).passes()
    assert (shop.step().view.attempt, len(shop.view.removed)) == (2, 1)
    shop.person_writes({"notes.txt": "later"}).roll_back()
    assert (shop.read("shop/cart.py"), shop.read("tests/test_cart.py")) == (GOOD, SHOP["tests/test_cart.py"])


def test_when_the_files_are_green_again_a_rollback_goes_no_further(shop):
    shop.start().agent.prompt().passes().writes("shop/feature.py", "x = 1\n").passes().attempt().attempt()
    shop.agent.writes("shop/cart.py", GOOD)
    preview = shop.commands.preview("last")
    assert (preview.target, preview.files) == ("checkpoint-001-green", ())


def test_started_in_mid_task_it_goes_back_to_what_it_first_saw(shop):
    shop.agent.prompt().writes("shop/cart.py", GOOD + "# good work\n").passes()
    shop.start().agent.attempt().attempt()
    shop.roll_back()
    assert shop.read("shop/cart.py") == GOOD + "# good work\n"


def test_a_task_that_comes_in_one_burst_starts_from_the_checkpoint_before_it(shop):
    write(shop.root, {"shop/cart.py": GOOD + "# uncommitted\n"})
    shop.start()
    Agent(shop.root, shop.home, clock=lambda: 1_700_000_000).prompt().attempt().attempt()
    shop.step().roll_back()
    assert shop.read("shop/cart.py") == GOOD + "# uncommitted\n"


def test_a_rollback_that_keeps_everything_is_refused_and_answers_nothing(shop):
    shop.start().agent.prompt().attempt().attempt()
    with pytest.raises(Refused, match="every file is kept"):
        shop.roll_back(keep=("shop/cart.py",))
    assert shop.view.proposal


def test_another_sessions_work_is_marked(shop):
    other = shop.start().new_agent().prompt("Write the docs")
    shop.agent.prompt().attempt()
    other.writes("docs.md", "theirs\n")
    shop.agent.attempt()
    assert {f.path: f.outside for f in shop.commands.preview("last").files} == {"docs.md": True, "shop/cart.py": False}


def test_bytecode_does_not_hide_that_the_files_went_back(shop):
    shop.start().agent.prompt().passes().attempt().attempt()
    shop.person_writes({"shop/__pycache__/cart.pyc": "new", "shop/cart.py": GOOD}).agent.passes().attempt()
    assert shop.view.halted


def test_a_session_from_elsewhere_is_not_judged_by_our_files(shop, tmp_path):
    shop.start()
    elsewhere = Agent(make_repo(tmp_path / "other", SHOP), shop.home, log=shop.agent.log)
    shop.engine.follower.named = Log(elsewhere.log)
    for step in (elsewhere.prompt, elsewhere.attempt, elsewhere.attempt):
        step()
        shop.step()
    assert shop.view.attempt == 2


def test_a_log_that_grows_while_it_is_read_still_gets_its_checkpoints(shop, monkeypatch):
    shop.start().agent.prompt()
    busy, read = Agent(shop.root, shop.home, session=shop.agent.session).attempt(), shop.engine.follower.read

    def read_as_it_grows():
        batch = read()
        busy.says("And another thing.")
        return batch

    monkeypatch.setattr(shop.engine.follower, "read", read_as_it_grows)
    shop.engine.read()
    assert shop.engine.state.checkpoints["checkpoint-001-red"].gates == {"test": "fail"}


@pytest.mark.parametrize("name", ["settings.yaml", "schema.sql", "prices.json", "CMakeLists.txt", "requirements.txt"])
def test_a_file_that_changes_between_a_pass_and_its_log_line_is_in_no_green_checkpoint(shop, name):
    shop.start().agent.prompt()
    late = Agent(shop.root, shop.home, session=shop.agent.session)
    late.writes("shop/cart.py", GOOD + "# tidied\n").passes()
    passed = time.time()
    until(lambda: write(shop.root, {name: "broken"}) or (shop.root / name).stat().st_ctime > passed)
    shop.step()
    assert shop.view.gates[0].outcome == "pass"
    assert not any(checkpoint.gates for checkpoint in shop.engine.state.checkpoints.values())


def test_data_that_a_check_writes_as_it_runs_and_prose_written_after_it_leave_it_green(shop):
    shop.start().agent.prompt().writes("shop/cart.py", GOOD + "# tidied\n")
    late = Agent(shop.root, shop.home, session=shop.agent.session)
    late.shell("pytest -q", PASSING, does=lambda: write(shop.root, {"results.json": "{}"}))
    write(shop.root, {"NOTES.md": "passed"})
    assert shop.step().engine.state.checkpoints["checkpoint-001-green"].gates == {"test": "pass"}


def test_each_active_task_is_inspected_and_one_removal_is_one_alert(shop):
    other = shop.start().new_agent()
    shop.agent.prompt().attempt()
    other.prompt("Translate the manual").reads()
    shop.person_writes({"tests/test_cart.py": ""})
    assert shop.view.session == other.session
    assert [finding.subject for finding in shop.engine.view(shop.agent.session).removed] == ["test_discount"]
    assert sum("A failing test was deleted" in line for line in shop.decisions) == 1
