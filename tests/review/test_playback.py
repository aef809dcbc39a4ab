import shutil
from contextlib import closing
from pathlib import Path

from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.places import Places
from supervisor.review.replay import LOGGED, JournalPlayback, LogPlayback
from supervisor.review.sessions import Catalogue
from supervisor.rules.reducer import apply
from supervisor.rules.view import view
from supervisor.workspace import step_maker
from tests.support.agent import GOOD, TASK
from tests.support.cli import supervisor


def loaded(shop, session=None):
    playback = JournalPlayback(Places(shop.root), session or shop.agent.session)
    playback.load()
    return closing(playback)


def test_every_scene_shows_what_the_live_engine_had_then(shop, monkeypatch):
    first, second, live = shop.agent, shop.new_agent(), {}

    def watched(state, event):
        emitted = apply(state, event)
        live.setdefault(state.serial, {agent.session: view(state, agent.session) for agent in (first, second)})
        return emitted

    monkeypatch.setattr("supervisor.workspace.recorder.apply", watched)
    shop.start()
    first.prompt().passes().attempt().attempt()
    shop.commands.answer("dismiss")
    second.prompt("Add a coupon").writes("shop/coupon.py", "RATE = 5\n").fails(message="assert 5 == 900")
    shop.start()
    first.attempt()
    shop.person_writes({"README.md": "# mine\n"})
    shop.roll_back()
    shop.commands.stabilize("on")
    second.writes("shop/coupon.py", "RATE = 6\n").passes()
    rows = list(shop.engine.workspace.recorder.rows)
    for session in (first.session, second.session):
        with loaded(shop, session) as playback:
            scenes = playback.recording.scenes
            assert [scene.view for scene in scenes] == [live[scene.folded][session] for scene in scenes]
            assert {scene.view.attempt for scene in scenes} >= {0, 1}
            own = [row for row in playback.recording.rows if row.session and row.text != "Put the dialog off"]
            # The live view leaves out routine checkpoints, and joins repeated edits.
            assert [row for row in own if row.kind not in ("checkpoint", "edit")] == [
                row for row in rows if row.session == session and row.kind not in ("checkpoint", "edit")
            ]


def test_the_diff_comes_from_the_store_and_from_the_log_where_that_no_longer_holds_the_files(shop, monkeypatch):
    monkeypatch.setattr(step_maker, "MAX_STEPS", 1)
    agent = shop.start().agent.prompt().passes()
    agent.writes("shop/cart.py", "A = 1\n").writes("shop/cart.py", "A = 2\n").fails()
    with loaded(shop) as playback:
        first, second = (playback.recording.scenes[index] for index in playback.recording.marks["edit"])
        assert (playback.changes(first).since, playback.patch(first).logged) == (LOGGED, True)
        assert "+A = 1" in playback.patch(first).patch
        assert (playback.changes(second).since, playback.patch(second).logged) == ("checkpoint-000-init", False)
        assert "+A = 2" in playback.patch(second).patch
        assert "A = 1" not in playback.patch(second).patch


def test_each_edit_has_its_own_state_to_restore(shop):
    agent = shop.start().agent.prompt().passes()
    agent.writes("shop/cart.py", "A = 1\n").says("And now two.").writes("shop/cart.py", "A = 2\n").fails()
    with loaded(shop) as playback:
        recording = playback.recording
        moments = sorted(index for kind in ("pass", "edit", "said", "fail") for index in recording.marks[kind])
        assert [recording.restorable_at(index) for index in moments] == [
            *("checkpoint-000-init", "step-001", "step-001", "step-002", "checkpoint-001-red")
        ]
        assert not playback.patch(recording.scenes[moments[1]]).logged


def test_edits_made_while_nobody_watched_are_not_shown_as_no_change(shop):
    agent = shop.start().agent.prompt().passes()
    shop.stop()
    agent.attempt()
    shop.start()
    with loaded(shop) as playback:
        scene = playback.recording.scenes[playback.recording.marks["fail"][0]]
        assert [change.path for change in playback.changes(scene).files] == ["shop/cart.py"]


def test_with_the_store_gone_the_logs_edits_stand_in(supervised):
    shutil.rmtree(Path(Places(supervised.root).store, "shadow"))
    with loaded(supervised) as playback:
        last = playback.recording.scenes[-1]
        assert playback.changes(last).since == LOGGED
        assert "# simple enough" in playback.patch(last).patch
        assert playback.attempt_diff(playback.recording.series_at(0).attempts[0]).logged


def test_a_logs_changes_are_those_of_the_task_up_to_the_scene(shop):
    agent = shop.agent.prompt().writes("a.py", "x = 1\n").shell("sed -i s/a/b/ b.py").writes("a.py", "x = 2\n")
    agent.prompt("Something else").writes("c.py", GOOD)
    playback = LogPlayback(Log(agent.log), Config())
    playback.load()
    files = [
        [(f.status, f.path, f.added, f.removed) for f in playback.changes(scene).files]
        for scene in playback.recording.scenes
    ]
    added, shell = ("A", "a.py", 1, 0), ("M", "b.py", 0, 0)
    assert files == [[], [added], [added, shell], [("A", "a.py", 2, 1), shell], [], [("A", "c.py", 2, 0)]]


def test_the_list_joins_the_journal_with_the_logs_that_nobody_watched(shop):
    watched, resumed, unwatched = shop.start().agent, shop.new_agent(), shop.new_agent()
    watched.prompt().attempt().attempt().attempt()
    resumed.prompt("Tidy up").passes()
    shop.stop()
    resumed.attempt()
    unwatched.prompt("Add a coupon").reads()
    catalogue = Catalogue(Config(), Places(shop.root))
    catalogue.list_sessions()
    list(catalogue.read_logs())
    assert {(e.prompt, e.log is None, e.strikes, e.outcome) for e in catalogue.entries} == {
        (TASK, True, 3, "halted"),
        ("Tidy up", True, 0, "passed"),
        ("Tidy up", False, 1, "failing"),
        ("Add a coupon", False, 0, "no check"),
    }
    assert [entry.log for entry in catalogue.named(resumed.session[:13])] == [None]


def test_without_a_terminal_it_lists_the_sessions_or_says_what_is_wrong(supervised, home):
    root, session = supervised.root, supervised.agent.session
    fields = supervisor(root, "replay").stdout.rstrip("\n").split("\t")
    assert fields[:2] + fields[3:] == [session, "claude-code", "supervised", "3 strikes", "passed", TASK]
    assert "needs a terminal" in supervisor(root, "replay", session[:8], status=2).stderr
    assert "no log or session nope" in supervisor(home, "replay", "nope", status=2).stderr
    assert "is not an agent log" in supervisor(root, "replay", "README.md", status=2).stderr
