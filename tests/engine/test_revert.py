"""One step or hunk goes, and all the rest stays, to the byte."""

import errno
import os
import random
from unittest.mock import Mock

import pytest

from supervisor.errors import BadInput, Refused, TreeMoved
from supervisor.places import Places
from supervisor.rules.gatekeeper import due
from supervisor.service.client import Client
from supervisor.tree import restorer
from supervisor.workspace.results import hunk_to_keep
from tests.support.agent import GOOD, bad
from tests.support.cli import as_json, supervisor
from tests.support.git import write

MANY = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(12))


def doubled(*numbers):
    text = MANY
    for n in numbers:
        text = text.replace(f"return {n}\n", f"return {n} * 2\n")
    return text


@pytest.fixture
def shop(shop):
    """Three steps, each of which doubles one function."""
    write(shop.root, {"many.py": MANY})
    shop.start().agent.prompt()
    for made in ((1,), (1, 5), (1, 5, 9)):
        shop.agent.writes("many.py", doubled(*made))
    return shop


def steps(shop):
    return [step["id"] for step in shop.commands.steps()]


def hunks(shop, *compared):
    files = Client(Places(shop.root)).hunks(*shop.commands.compare(*compared), listed=True)
    return [hunk.id for file in files for hunk in file.hunks]


def revert(shop, *ids, **options):
    return shop.commands.restore(shop.commands.preview_revert(ids, **options).token)


def test_a_step_goes_and_the_agent_is_told_what_went(shop):
    result = revert(shop, steps(shop)[1])
    assert shop.read("many.py") == doubled(1, 9)
    assert 'many.py line 22: "return 5 * 2" is gone, and "return 5" is back' in result.note
    assert "All other changes stay" in result.note
    assert shop.decisions[-1] == f"Revert complete: took {steps(shop)[1]} out of 1 file"
    shop.commands.restore(shop.commands.preview("undo").token)
    assert shop.read("many.py") == doubled(1, 5, 9)


def test_the_note_tells_of_every_revert_that_the_agent_has_not_heard_of(shop):
    first, _, third = hunks(shop)
    revert(shop, first)
    note = revert(shop, third).note
    waiting = "".join(message.text for message in due(shop.engine.state, shop.agent.session))
    assert all(gone in text for gone in ("1 * 2", "9 * 2") for text in (note, waiting))


def test_ids_hold_after_other_reverts_other_edits_and_a_gc(shop):
    shop.person_writes({"many.py": "# mine\n" + doubled(1, 5, 9)})
    _, first, second, third = hunks(shop)
    shop.person_writes({"many.py": "# mine\n# and more\n" + doubled(1, 5, 9)})
    revert(shop, third)
    shop.start().commands.gc()
    revert(shop, first, first)
    assert shop.read("many.py") == "# mine\n# and more\n" + doubled(5)
    with pytest.raises((Refused, BadInput), match=first):
        revert(shop, second, first)
    assert shop.read("many.py") == "# mine\n# and more\n" + doubled(5)


def test_a_hunk_between_two_older_states_can_go(shop):
    [hunk] = hunks(shop, *steps(shop)[:2])
    revert(shop, hunk)
    assert shop.read("many.py") == doubled(1, 9)


def test_an_overlap_names_the_step_in_the_way_and_changes_nothing(shop):
    tripled = doubled(1, 5, 9).replace("5 * 2", "5 * 3")
    shop.agent.writes("many.py", tripled)
    first, second, _, fourth = steps(shop)
    with pytest.raises(Refused, match=f"{fourth} overlaps {second} in many.py line 22"):
        revert(shop, first, second)
    assert shop.read("many.py") == tripled
    revert(shop, second, fourth)
    assert shop.read("many.py") == doubled(1, 9)


def test_an_edit_after_the_preview_stops_the_revert(shop):
    preview = shop.commands.preview_revert((steps(shop)[0],))
    write(shop.root, {"many.py": doubled(1, 5, 9) + "# mine\n"})
    with pytest.raises(TreeMoved):
        shop.commands.restore(preview.token)
    assert shop.read("many.py") == doubled(1, 5, 9) + "# mine\n"


def test_an_edit_while_the_preview_is_made_is_not_lost(shop, monkeypatch):
    store, plan = shop.engine.workspace.store, shop.engine.workspace.store.plan
    mine = doubled(1, 5, 9) + "# mine\n"
    monkeypatch.setattr(store, "plan", lambda *given: (write(shop.root, {"many.py": mine}), plan(*given))[1])
    with pytest.raises(TreeMoved):
        revert(shop, steps(shop)[0])
    assert shop.read("many.py") == mine


def test_whole_files_modes_links_and_odd_names_go_back(shop):
    root, odd = shop.root, os.fsdecode(b'-o "d\xff\n*.txt')
    shop.person_writes({"gone": "x", "run": "a\n", odd: "one\n"})

    def does():
        (root / "gone").unlink()
        (root / "run").chmod(0o751)
        (root / "link").symlink_to("run")
        (root / odd).write_text("two\n")
        write(root, {"new/deep/file": "n"})

    before, mode = set(os.listdir(root)), (root / "run").stat().st_mode
    shop.agent.shell("python tidy.py", does=does)
    shop.person_writes({"run": "a\nmine\n"})
    revert(shop, steps(shop)[-1])
    assert set(os.listdir(root)) == before
    assert [shop.read(name) for name in ("gone", "run", odd)] == ["x", "a\nmine\n", "one\n"]
    assert (root / "run").stat().st_mode == mode


@pytest.mark.parametrize("later", [{"gone/mine": "mine"}, {".gitignore": "gone\n", "gone": "mine"}])
def test_a_file_does_not_come_back_over_what_took_its_place(shop, later):
    shop.person_writes({"gone": "x"}).agent.shell("rm gone", does=(shop.root / "gone").unlink)
    shop.person_writes(later)
    with pytest.raises(Refused, match="gone"):
        revert(shop, steps(shop)[-1])
    assert shop.read(list(later)[-1]) == "mine"


@pytest.mark.parametrize(("encoding", "ending"), [("latin-1", "\r\n"), ("utf-16", "\n")])
def test_several_steps_go_in_any_order_in_any_encoding(shop, encoding, ending):
    def version(made):
        return ending.join(f"é {n} {'new' if n in made else 'old'}" for n in range(5)).encode(encoding)

    path, chance = shop.root / "text", random.Random(encoding)
    path.write_bytes(version([]))
    order = chance.sample(range(5), 5)
    shop.person_writes({})
    for number in range(5):
        shop.agent.shell("python edit.py", does=lambda: path.write_bytes(version(order[: number + 1])))  # noqa: B023
    chosen = chance.sample(range(5), 3)
    revert(shop, *(steps(shop)[3 + number] for number in chosen))
    assert path.read_bytes() == version([line for number, line in enumerate(order) if number not in chosen])


def halt(shop):
    shop.agent.passes().attempt().attempt().attempt()
    assert shop.view.halted


def test_a_revert_is_no_answer_to_the_dialog(shop):
    halt(shop)
    revert(shop, steps(shop)[0])
    assert (shop.view.attempt, bool(shop.view.halted), bool(shop.view.proposal)) == (3, True, True)


def test_a_revert_that_the_dialog_offered_answers_it(shop):
    halt(shop)
    revert(shop, *hunks(shop), answers=True)
    assert shop.read("shop/cart.py") == GOOD
    assert (shop.view.attempt, bool(shop.view.halted), bool(shop.view.proposal)) == (0, False, False)
    assert "User selected: Revert 1 hunk" in shop.decisions


def test_an_interrupted_revert_is_finished_as_a_revert(shop, monkeypatch):
    halt(shop)
    first = steps(shop)[0]
    with monkeypatch.context() as full_disk, pytest.raises(Refused, match="finish it or undo it"):
        full_disk.setattr(restorer, "create", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        revert(shop, first)
    preview = shop.start().commands.preview("finish")
    assert preview.title == f"Finish the interrupted revert of {first}"
    assert '"return 1 * 2" is gone' in shop.commands.restore(preview.token).note
    assert (shop.read("many.py"), bool(shop.view.halted)) == (doubled(5, 9), True)


def test_a_failure_after_a_revert_is_not_the_agents_attempt(shop):
    shop.agent.passes().attempt()
    revert(shop, steps(shop)[0])
    shop.agent.fails()
    assert shop.view.attempt == 1
    shop.agent.attempt()
    assert shop.view.attempt == 2


def test_a_rollback_keeps_single_hunks(shop):
    shop.agent.writes("shop/cart.py", bad(1))
    preview = shop.commands.preview("last")
    result = shop.commands.restore(preview.token, (hunk_to_keep("many.py", hunks(shop)[1]),))
    assert (shop.read("many.py"), shop.read("shop/cart.py")) == (doubled(5), GOOD)
    assert "Some of the changes were kept in: many.py" in result.note
    shop.commands.restore(shop.commands.preview("undo").token)
    assert (shop.read("many.py"), shop.read("shop/cart.py")) == (doubled(1, 5, 9), bad(1))


def test_a_rollback_that_keeps_a_hunk_still_notices_a_later_edit(shop):
    preview, keep = shop.commands.preview("last"), (hunk_to_keep("many.py", hunks(shop)[1]),)
    write(shop.root, {"many.py": doubled(1, 5, 9, 11)})
    with pytest.raises(TreeMoved):
        shop.commands.restore(preview.token, keep)
    assert shop.read("many.py") == doubled(1, 5, 9, 11)


def test_each_scope_starts_where_it_says(shop):
    def lines(name):
        files = Client(Places(shop.root)).hunks(*shop.commands.scope(name).snapshots)
        return [hunk.line // 4 for file in files for hunk in file.hunks]

    assert lines("looked") == lines("turn") == [1, 5, 9]
    shop.agent.passes().writes("many.py", doubled(1, 2, 5, 9)).fails().prompt("Go on")
    shop.agent.writes("many.py", doubled(1, 2, 3, 5, 9))
    shop.person_writes({"many.py": doubled(1, 2, 3, 4, 5, 9)})
    shop.commands.looked_at(shop.commands.scope("task").snapshots[1])
    shop.agent.writes("many.py", doubled(1, 2, 3, 4, 5, 6, 9))
    shop.start().commands.gc()
    assert [lines(name) for name in ("looked", "turn", "good")] == [[6], [3, 4, 6], [2, 3, 4, 6]]
    assert lines("task") == [1, 2, 3, 4, 5, 6, 9]


def test_from_the_command_line(shop):
    shop.stop()
    listed = as_json(shop.root, "diff", "--scope", "turn")
    assert [(hunk["path"], hunk["line"]) for hunk in listed] == [("many.py", 6), ("many.py", 22), ("many.py", 38)]
    hunk = listed[1]["id"]
    assert "Revert 1 hunk: changes 2 lines in 1 file" in supervisor(shop.root, "revert", hunk, "--dry-run").stdout
    assert "no terminal" in supervisor(shop.root, "revert", hunk, status=1).stderr
    assert "no step or hunk nonsense" in supervisor(shop.root, "revert", hunk, "nonsense", "-y", status=2).stderr
    assert shop.read("many.py") == doubled(1, 5, 9)
    supervisor(shop.root, "revert", hunk, "--yes")
    assert "taken out already" in supervisor(shop.root, "revert", hunk, "--yes", status=1).stderr
    assert shop.read("many.py") == doubled(1, 9)
