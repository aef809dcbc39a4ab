"""Draws this folder's pictures from the real app beside the demo's agents: `make screenshots`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from screenshots.recording import recording
from supervisor.demo.stage import staged
from tests.support.person import watching, watching_demo

HERE = Path(__file__).parent


async def picture(person, size=(50, 30)):
    await person.pilot.resize_terminal(*size)
    person.app.screen.refresh()
    await person.pilot.pause(0.3)
    # Without its web fonts, so that looking at a picture fetches nothing.
    svg = re.sub(r"@font-face \{.*?\}", "", person.app.export_screenshot(simplify=True), flags=re.S)
    return svg.replace("Fira Code", "Menlo, Consolas, DejaVu Sans Mono").replace(
        "<svg ", '<svg xml:space="preserve" ', 1
    )


async def one_agent():
    with staged(pause=0.3) as stage:
        async with watching(stage.actor.root, log=stage.log, attach=stage.attach) as person:
            await person.sees("Same error twice")
            (HERE / "dialog.svg").write_text(await picture(person))
            await person.presses("escape", then="Waiting for your answer")
            (HERE / "pane.svg").write_text(await picture(person))
            (HERE / "wide.svg").write_text(await picture(person, (120, 30)))
            await person.presses("r", then="proceed?")
            await person.presses("3", then="HALT")
            (HERE / "halt.svg").write_text(await picture(person))
            await person.presses("1", then="y restore")
            (HERE / "preview.svg").write_text(await picture(person, (50, 14)))
            await person.presses("escape", then="proceed?")
            await person.presses("escape", then="Waiting for your answer")
            person.app.theme = "light"
            (HERE / "light.svg").write_text(await picture(person))


async def five_agents():
    """One gets stuck, the search finds the edit that broke its test, and only that one goes."""
    scenes = []
    with staged(pause=0.8, board=True) as stage:
        async with watching_demo(stage) as person:
            for keys, texts, seconds in (
                ((), ("5 agents", "Grams or ounces?", "tests fail", "not checked"), 3),
                ((), ("Same error twice", "proceed?"), 5),
                (("b",), ("python -m unittest", "y "), 3),
                (("y",), ("makes it pass",), 4),
                (("r",), ("y re",), 3),
                (("y",), ("5 agents", "passes"), 4),
            ):
                await person.presses(*keys)
                await person.sees(*texts)
                person.app.clear_notifications()
                scenes.append((await picture(person), seconds))
    (HERE / "board.svg").write_text(scenes[0][0])
    (HERE / "recording.svg").write_text(recording(scenes))


with tempfile.TemporaryDirectory() as home:
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=home, PATH=path)
    asyncio.run(five_agents())
    asyncio.run(one_agent())  # last, since its choice of theme is kept
