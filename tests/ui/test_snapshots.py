"""How the real app looks. `pytest tests/ui/test_snapshots.py --snapshot-update` redraws the pictures."""

import time

import pytest

from supervisor.places import Places
from supervisor.service.host import Host
from supervisor.ui import summary
from supervisor.ui.live.app import LiveApp
from supervisor.workspace import rollback
from tests.support.person import Person

SCREENS = {
    "pane": (2, ["escape"], "Waiting for your answer"),
    "dialog": (2, [], "Continue manual fix"),
    "halt": (3, [], "HALT"),
    "preview": (2, ["1"], "+ return sum(prices)"),
    "history": (2, ["2"], "+ return int("),
}


@pytest.mark.parametrize("size", [(50, 30), (120, 40)], ids=["50x30", "120x40"])
@pytest.mark.parametrize("name", SCREENS)
def test_screen(snap_compare, shop, monkeypatch, name, size):
    attempts, keys, text = SCREENS[name]
    monkeypatch.setattr(time, "localtime", lambda *_: time.gmtime(50_520))
    monkeypatch.setattr(rollback, "duration", lambda _: "4 min")
    monkeypatch.setattr(summary, "age", lambda _: "4s")
    shop.start().agent.prompt().passes()
    for _ in range(attempts):
        shop.agent.attempt()
    shop.stop()
    host = Host(Places(shop.root), role="a test", attended=True)

    async def arrive(pilot):
        person = Person(pilot)
        await person.sees("How would you like to proceed?")
        await person.until(lambda: size[0] < 100 or pilot.app.screen_stack[0].pane._patch)
        await person.presses(*keys)
        if name in ("preview", "history"):  # the pane behind the dialog has a diff too
            await person.no_longer_sees("How would you like to proceed?")
        await person.sees(text)
        await person.until(lambda: name != "pane" or len(pilot.app.screen_stack) == 1)
        pilot.app.screen.refresh()  # reading a dialog's text drew it without the pane behind it

    try:
        assert snap_compare(LiveApp(host.client, on_painted=host.start), terminal_size=size, run_before=arrive)
    finally:
        host.stop()
