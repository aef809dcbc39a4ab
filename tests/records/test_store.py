"""The journal, its format version, and the cache of its folded state."""

import sqlite3
from pathlib import Path

import pytest

from supervisor.errors import BadInput
from supervisor.events import CallFinished, Edit, Prompted
from supervisor.places import Places
from supervisor.records.journal import Journal
from supervisor.workspace import recorder


def test_an_event_comes_back_whole_with_its_evidence_kept_apart(shop):
    odd = "caf\udce9 \ud83d"
    call = CallFinished(key=odd, call_id="c", tool="Bash", paths=(odd,), output=odd, edits=(Edit(odd, "add", "+x"),))
    journal = Journal(Places(shop.root))
    journal.append([call], [], {"log": b"1"})
    assert journal.evidence(odd) == call
    assert [(event.paths, event.output) for event in journal.events()] == [((odd,), "")]
    assert journal.unseen([call, Prompted(key="p", text="a"), Prompted(key="p", text="b")]) == [
        Prompted(key="p", text="a")
    ]


def test_events_and_their_position_are_stored_together_or_not_at_all(shop):
    journal = Journal(Places(shop.root))
    with pytest.raises(BadInput):
        journal.append([Prompted(key="a", text="1"), Prompted(key="a", text="2")], [("decisions", "x")], {"log": b"1"})
    assert (list(journal.events()), journal.positions(), journal.lines("decisions")) == ([], {}, [])


@pytest.mark.parametrize("cause", ["corrupt", "newer version"])
def test_a_database_that_cannot_be_used_is_left_as_it_is(shop, cause):
    shop.start().stop()
    path = Path(Places(shop.root).database)
    if cause == "corrupt":
        path.write_bytes(b"not a database" * 500)
    else:
        db = sqlite3.connect(path)
        db.execute("PRAGMA user_version = 99")
        db.close()
    before = path.read_bytes()
    with pytest.raises(BadInput, match=cause):
        shop.start()
    assert path.read_bytes() == before


def test_the_cache_gives_the_state_of_the_whole_journal(shop, monkeypatch):
    shop.start().agent.prompt("Half an emoji \ud83d").passes().attempt().attempt().attempt()
    shop.roll_back()
    shop.stop()
    cache = Path(Places(shop.root).own, "folded")
    older = cache.read_bytes()
    shop.start().agent.attempt()
    live = shop.engine.state, list(shop.engine.workspace.recorder.rows)
    shop.stop()
    for data, used in ((older, True), (older[:-40], False), (b"0" + older, False)):
        cache.write_bytes(data)
        again = recorder.Recorder(Places(shop.root))
        again.load()
        assert (again.state, list(again.rows)) == live
        assert bool(again._kept_serial) == used
        again.journal.close()
