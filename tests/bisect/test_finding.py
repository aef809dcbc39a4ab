"""`supervisor bisect` names the edit that broke a check, or says why it cannot."""

import json

import pytest

from supervisor.bisect import search
from supervisor.bisect.job import Job
from supervisor.bisect.search import Search
from tests.bisect.work import PYTEST, SUMS, UNITTEST, places, suite
from tests.support.cli import Headless, as_json, supervisor


def counting(tally):
    """Code for a test file: `turn` is how often it has been run."""
    return f"with open({str(tally)!r}, 'ab') as file:\n    turn = file.tell()\n    file.write(b'.')\n"


def test_one_bad_edit_among_good_ones_is_named_and_can_be_reverted_alone(new_work, tmp_path):
    (tally := tmp_path / "runs").touch()
    work = new_work({"test_sums.py": suite(counting(tally))}).begin().goes_wrong()
    work.stop()
    with Headless(work.root):
        attempt = as_json(work.root, "status")["attempt"]
        done = supervisor(work.root, "bisect", "--yes", "--json")
        found = json.loads(done.stdout)
        assert (found["result"], places(found)) == ("found", [("sums.py", 14)])
        assert found["step"] == as_json(work.root, "steps")[2]["id"]
        assert found["runs"] == tally.stat().st_size - 2 <= 12
        assert done.stderr.index("Four is two and three.") < done.stderr.index("Confirming with the whole command")
        assert as_json(work.root, "status")["attempt"] == attempt
        assert found["hunks"][0] in as_json(work.root, "diff")
        supervisor(work.root, "revert", found["hunks"][0]["id"], "--yes")
    assert work.check() == 0
    assert "return 3 + 3" in work.read("sums.py")


def test_it_shows_only_the_check_and_runs_nothing_without_consent(new_work, tmp_path):
    (tally := tmp_path / "runs").touch()
    rest = tmp_path / "deployed"
    work = new_work({"test_sums.py": suite(counting(tally))}, f"touch {rest}; {UNITTEST} && touch {rest}")
    work.begin().goes_wrong().stop()
    rest.unlink()
    asked = supervisor(work.root, "bisect", status=1)
    assert f"$ {UNITTEST}\n" in asked.stdout
    assert "Databases, containers and files outside this folder are real" in asked.stdout
    assert "no terminal" in asked.stderr
    assert tally.stat().st_size == 2
    assert work.bisect()["result"] == "found"
    assert not rest.exists()


def test_two_faults_under_pytest_beside_a_test_that_always_failed(new_work):
    work = new_work({"test_old.py": "def test_old():\n    assert 0\n"}, f"{PYTEST} 2>&1 | tail -60")
    work.start().agent.prompt("Tidy the sums")
    work.check()
    work.edit("return 1\n", "return 7\n")
    work.edit("return 3\n", "return 2 + 1\n")
    work.edit("return 5\n", "return 7\n")
    work.check()
    found = work.search()
    assert (found.result, found.step.id, [hunk.line for hunk in found.hunks]) == ("found", "step-001", [2, 18])
    assert (
        found.why == "Reverting these 2 hunks makes it pass, and keeps the 1 other. That does not end 1 other failure."
    )


def test_with_checkpoints_and_no_steps_it_names_the_checkpoint(new_work):
    work = new_work()
    run = ["run", "--", "bash", "-c", f"{UNITTEST.replace(' -S', ' -S -B')}"]
    supervisor(work.root, *run)
    for name, old, new in (("fine", "n 1", "n +1"), ("wrong", "n 3", "n -3"), ("later", "n 5", "n +5")):
        (work.root / "sums.py").write_text(work.read("sums.py").replace(old, new))
        supervisor(work.root, "checkpoint", name)
    supervisor(work.root, *run, status=1)
    found = work.bisect()
    assert (found["result"], places(found)) == ("found", [("sums.py", 10)])
    assert found["step"].endswith("-wrong")


def test_if_no_supervisor_ever_ran_it_starts_from_the_last_commit(new_work):
    work = new_work()
    work.agent.prompt("Tidy the sums")
    found = work.goes_wrong().bisect()
    assert (found["result"], places(found)) == ("found", [("sums.py", 14)])
    supervisor(work.root, "revert", found["hunks"][0]["id"], "--yes")
    assert work.check() == 0


def test_the_store_may_be_collected_while_it_runs(new_work, isolation):
    work = new_work().begin().goes_wrong()

    def collect(progress):
        if progress.runs == 1:
            for step in work.engine.state.agent_steps.values():
                work.engine.workspace.store.drop_step(step.id, step.size)
            work.commands.gc()

    found = Job(work.commands.bisect_case(), isolation).wait(collect)
    assert (found.result, found.step.id, [hunk.line for hunk in found.hunks]) == ("found", "step-003", [14])


def test_a_new_test_that_never_passed_has_no_culprit_and_nothing_is_run(new_work):
    work = new_work().begin()
    work.edit("return 1\n", "return 0 + 1\n")
    work.agent.writes("test_sums.py", suite() + "    def test_seven(self):\n        self.assertEqual(sums.six(), 7)\n")
    work.check()
    assert work.bisect() == {"result": "never-passed", "step": None, "hunks": [], "runs": 0}


def test_a_test_that_failed_from_the_start_has_none_either(new_work):
    work = new_work({"sums.py": SUMS.replace("return 4", "return 0")})
    work.start().agent.prompt("Mend test_four")
    work.check()
    work.edit("return 0\n", "return 5\n")
    work.check()
    assert work.bisect() == {"result": "never-passed", "step": None, "hunks": [], "runs": 0}


def test_skipping_the_test_again_is_no_pass(new_work):
    skipped = suite().replace("    def test_four", "    @unittest.skip('later')\n    def test_four")
    work = new_work({"test_sums.py": skipped, "sums.py": SUMS.replace("return 4", "return 0")}).begin()
    work.agent.writes("test_sums.py", suite())
    work.check()
    assert work.search().result == "never-passed"


@pytest.mark.parametrize("fails", ["turn % 2", "turn in (1, 2) or turn > 3 and turn % 2"])
def test_a_flaky_test_blames_no_edit(new_work, tmp_path, fails):
    (tally := tmp_path / "runs").touch()
    work = new_work({"test_sums.py": suite(counting(tally) + f"if {fails}:\n    sums.three = lambda: 0\n")}).begin()
    work.edit("return 1\n", "return 0 + 1\n")
    work.edit("return 2\n", "return 1 + 1\n")
    assert work.check() != 0
    found = work.search()
    assert (found.result, found.step, found.hunks) == ("flaky", None, ())


def test_a_cause_outside_the_saved_files_cannot_be_reproduced(new_work):
    work = new_work({"test_sums.py": suite("if os.path.exists('.env'):\n    sums.one = lambda: 0\n")}).begin()
    work.edit("return 2\n", "return 1 + 1\n")
    (work.root / ".env").write_text("WRONG=1\n")
    work.check()
    assert work.search().result == "cannot-reproduce"


def test_a_reversal_that_breaks_another_test_is_widened_until_the_whole_command_passes(new_work):
    code = "BASE = 1\n\n\n" + SUMS.replace("return 1", "return BASE").replace("return 2", "return BASE + 1")
    work = new_work({"sums.py": code}).begin()
    work.edit("return 3", "return 1 + 2")
    work.agent.writes("sums.py", work.read("sums.py").replace("BASE = 1", "BASE = 0").replace("BASE + 1", "BASE + 2"))
    work.check()
    found = work.search()
    assert (found.result, found.step.id, [hunk.line for hunk in found.hunks]) == ("found", "step-002", [1, 9])


def test_if_no_reversal_suits_the_whole_command_only_the_step_is_given(new_work):
    work = new_work().begin()
    work.agent.writes("sums.py", SUMS.replace("return 4\n", "return 5\ndef seven():\n    return 7\n"))
    # An ignored test, which no reversal can take back, needs the new function.
    (work.root / ".git/info/exclude").write_text("test_local.py\n")
    (work.root / "test_local.py").write_text("from sums import seven\n")
    work.check()
    found = work.search()
    assert (found.result, found.step.id, found.hunks) == ("step-only", "step-001", ())
    assert "leave test_local failing" in found.why


def test_at_its_limit_it_gives_the_step_and_offers_no_reversal(new_work, isolation, tmp_path, monkeypatch):
    work = new_work().begin()
    work.agent.writes("sums.py", SUMS.replace("return", "return 0 +").replace("+ 4", "+ 5"))
    work.check()
    monkeypatch.setattr(search, "MOST_RUNS", 7)
    monkeypatch.setattr("supervisor.bisect.leftovers.ON_LINUX", False)  # this process has other children
    (folder := tmp_path / "own").mkdir()
    found = Search(work.commands.bisect_case(), str(folder), isolation, lambda _: None, lambda: None).conclusion()
    assert (found.result, found.step.id, found.hunks, found.runs) == ("step-only", "step-001", (), 6)
    assert 14 in [hunk.line for hunk in found.suspects]


def test_a_state_that_hangs_is_given_up_on(new_work, isolation, tmp_path, monkeypatch):
    work = new_work().begin()
    work.edit("def one", "while True: pass\ndef one")
    work.edit("while True: pass\n", "def four(): pass\n")
    work.edit("return 4\n", "return 5\n")
    work.edit("return 6\n", "return 3 + 3\n")
    work.check()
    monkeypatch.setattr(search, "SHORTEST_LIMIT", 2.0)
    monkeypatch.setattr("supervisor.bisect.leftovers.ON_LINUX", False)
    monkeypatch.setattr(
        "supervisor.bisect.ranking.weights",
        lambda files, *_: {h.id: 9 if b"while" in f.after.data else 1 for f in files for h in f.hunks},
    )
    (folder := tmp_path / "own").mkdir()
    told = []
    found = Search(work.commands.bisect_case(), str(folder), isolation, told.append, lambda: None).conclusion()
    assert "Trying step-001" in [progress.doing for progress in told]
    assert (found.result, found.step.id) == ("found", "step-003")


def test_with_nothing_failing_it_says_so(new_work):
    work = new_work().begin()
    work.stop()
    assert "no check is failing" in supervisor(work.root, "bisect", "--yes", status=1).stderr
