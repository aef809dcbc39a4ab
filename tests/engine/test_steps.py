"""Each call that changes files is a step. These agents have no hooks."""

import random
import shutil
import time

import pytest

from supervisor.errors import BadInput
from supervisor.events import CallFinished, CallStarted
from supervisor.workspace.attribution import TICK
from supervisor.workspace.steps import agent_steps
from tests.support.agent import GOOD, Agent
from tests.support.cli import supervisor
from tests.support.git import write


def steps(shop):
    return [(step["id"], step["paths"]) for step in shop.commands.steps()]


def lines_changed(shop, step_id):
    step = shop.engine.state.agent_steps[step_id]
    patch = shop.engine.workspace.patch(step.before, step.after)
    return [line for line in patch.splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]


def a_moment_later():
    """The times of files are coarse."""
    time.sleep(2 * TICK)


def unread(shop):
    """The shop's agent, with the engine too busy to read along."""
    return Agent(shop.root, shop.home, session=shop.agent.session)


def test_every_edit_can_be_gone_back_to(shop):
    shop.start().agent.prompt()
    for number in (1, 2, 3):
        shop.agent.says(f"Idea {number}.").writes("README.md", f"v{number}\n").reads()

    listed = shop.commands.steps()

    assert [(step["id"], step["words"], step["exact"]) for step in listed] == [
        (f"step-00{number}", f"Idea {number}.", True) for number in (1, 2, 3)
    ]
    for wanted, text in (("step-002", "v2\n"), ("step-3", "v3\n"), ("before-step-001", "# shop\n")):
        shop.roll_back(wanted)
        assert shop.read("README.md") == text
    assert len(steps(shop)) == 3
    with pytest.raises(BadInput, match="there is no step step-9"):
        shop.roll_back("step-9")


def test_a_script_makes_a_step_and_a_command_that_changes_nothing_does_not(shop):
    shop.start().agent.prompt().shell("python look.py").passes()
    shop.agent.shell("python make.py", does=lambda: write(shop.root, {"a.py": "A\n", "shop/b.py": "B\n"}))

    assert steps(shop) == [("step-001", ["a.py", "shop/b.py"])]


def test_what_the_person_edits_is_in_no_step(shop):
    shop.start().agent.prompt()
    shop.person_writes({"README.md": "mine\n"})
    a_moment_later()
    write(shop.root, {"notes.txt": "not seen yet\n"})
    shop.agent.writes("README.md", "mine\ntheirs\n")
    shop.agent.shell("pytest -q", "1 passed in 0.1s", does=lambda: write(shop.root, {"shop/cart.py": GOOD + "# me\n"}))

    assert steps(shop) == [("step-001", ["README.md"])]
    assert lines_changed(shop, "step-001") == ["+theirs"]


def test_calls_read_at_once_are_told_apart_by_their_files_or_else_say_so(shop):
    shop.start().agent.prompt()
    agent = unread(shop)
    for name, text in (("a.py", "A\n"), ("README.md", "one\n"), ("README.md", "two\n")):
        agent.writes(name, text)
        a_moment_later()

    first, second = shop.commands.steps()

    assert (first["paths"], first["exact"]) == (["a.py"], True)
    assert (second["paths"], second["exact"], len(second["call_ids"])) == (["README.md"], False, 2)
    shop.roll_back("step-001")
    assert (shop.read("a.py"), shop.read("README.md")) == ("A\n", "# shop\n")


def test_a_log_that_comes_late_finds_the_changes_that_the_watcher_saw(shop):
    shop.start().agent.prompt()
    for text in ("one\n", "two\n"):
        unread(shop).writes("README.md", text)
        shop.engine.checkpointer.refresh()
        a_moment_later()

    assert len(steps(shop)) == 2
    assert lines_changed(shop, "step-002") == ["-one", "+two"]


def test_an_edit_that_lands_just_as_the_one_before_is_saved_gets_a_step_of_its_own(shop):
    shop.start().agent.prompt()
    store, agent = shop.engine.workspace.store, unread(shop)
    agent.writes("README.md", "one\n")

    def compare_slowly(*snapshots):
        del store.changed_paths
        a_moment_later()
        agent.writes("README.md", "two\n")
        return store.changed_paths(*snapshots)

    store.changed_paths = compare_slowly
    shop.engine.checkpointer.refresh()

    assert len(steps(shop)) == 2
    assert lines_changed(shop, "step-001") == ["-# shop", "+one"]


def test_an_edit_through_a_link_is_a_step_of_the_file_behind_it(shop):
    (shop.root / "AGENTS.md").symlink_to("README.md")
    shop.start().agent.prompt().writes("AGENTS.md", "rules\n")

    assert steps(shop) == [("step-001", ["README.md"])]


def test_steps_outlast_a_restart_and_those_made_meanwhile_are_found(shop):
    shop.start().agent.prompt().writes("README.md", "one\n")
    shop.stop()
    a_moment_later()
    shop.agent.writes("README.md", "two\n")
    write(shop.root, {"mine.py": "M\n"})
    shop.start().commands.gc()

    assert steps(shop) == [("step-001", ["README.md"]), ("step-002", ["README.md"])]
    assert lines_changed(shop, "step-002") == ["-one", "+two"]
    assert [step.exact for step in agent_steps(shop.engine.workspace)] == [True, False]
    assert len(steps(shop.start())) == 2


def test_a_long_command_that_writes_much_is_one_whole_step(shop, monkeypatch):
    monkeypatch.setattr("supervisor.tree.store._MOST_LENT", 0)
    shop.start().agent.prompt()
    shop.agent.shell("python make.py", does=lambda: [shop.person_writes({f"{name}.py": name}) for name in "abcd"])

    assert steps(shop) == [("step-001", ["a.py", "b.py", "c.py", "d.py"])]


def test_with_no_supervisor_running_the_command_finds_what_can_be_known(shop):
    shop.agent.prompt().says("A note \x1b[31mfirst.").writes("notes.txt", "N\n")
    for text in ("one\n", "two\n"):
        a_moment_later()
        shop.agent.writes("README.md", text)
    supervisor(shop.root, "status")

    first, second = supervisor(shop.root, "steps").stdout.splitlines()

    assert first.endswith('notes.txt  "A note first."  (may hold other edits)')
    assert second.endswith("(2 calls that cannot be told apart)")
    supervisor(shop.root, "rollback", "step-001", "--yes")
    assert (shop.read("notes.txt"), shop.read("README.md")) == ("N\n", "# shop\n")


@pytest.mark.parametrize("name", ["nul\0.py", "half\ud800.py", "long" * 2000], ids=["nul", "surrogate", "long"])
def test_a_name_that_no_file_can_have_makes_no_step(shop, name):
    agent = shop.start().agent.prompt()
    agent.finish(agent.start("Write", file_path=f"{shop.root}/{name}", content=""), "Written.")

    assert steps(shop.agent.writes("a.py", "A\n").shop) == [("step-001", ["a.py"])]


def test_whatever_the_person_does_between_held_calls_each_step_has_the_files_before_and_after_it(shop):
    chance, engine, expected = random.Random(7), shop.start().engine, []

    def change(name):
        top = shop.root / name.partition("/")[0]
        if top.is_dir() != ("/" in name) or chance.random() < 0.2:
            shutil.rmtree(top) if top.is_dir() else top.unlink(missing_ok=True)
        write(shop.root, {name: str(chance.random())})
        (shop.root / name).chmod(chance.choice([0o644, 0o600, 0o755]))

    for number in range(10):
        change(chance.choice(["a", "a/b", "a/c/d", "e"]))
        name, before = chance.choice(["a", "a/b", "a/c/d", "e"]), engine.workspace.store.tree_now()
        call = {"session": "s", "call_id": str(number), "tool": "Bash", "action": "shell", "command": "./change"}
        engine.safeguard.before(started := engine.enricher.started(CallStarted(**call)), time.time())
        engine.checkpointer.steps.about_to_run(started)
        change(name)
        expected.append((before, engine.workspace.store.tree_now()))
        engine.take_from_hook(CallFinished(**call, key=str(number), at=time.time()))
        shop.step()

    assert [(step.tree_before, step.tree) for step in agent_steps(engine.workspace)] == expected
