"""Draws this folder's pictures from the real app beside the demo's agent: `make screenshots`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from supervisor.demo.stage import staged
from tests.support.person import watching


async def save(person, name, size=(50, 30)):
    await person.pilot.resize_terminal(*size)
    person.app.screen.refresh()
    await person.pilot.pause(0.3)
    # Without its web fonts, so that looking at a picture fetches nothing.
    svg = re.sub(r"@font-face \{.*?\}", "", person.app.export_screenshot(), flags=re.S)
    svg = svg.replace("Fira Code", "Menlo, Consolas, DejaVu Sans Mono").replace(
        "<svg ", '<svg xml:space="preserve" ', 1
    )
    Path(__file__).with_name(f"{name}.svg").write_text(svg)


async def draw():
    with staged(pause=0.3) as stage:
        async with watching(stage.actor.root, log=stage.log, attach=stage.attach) as person:
            await person.sees("Same error twice")
            await save(person, "dialog")
            await person.presses("escape", then="Waiting for your answer")
            await save(person, "pane")
            await save(person, "wide", (120, 30))
            await person.presses("r", then="proceed?")
            await person.presses("3", then="HALT")
            await save(person, "halt")
            await person.presses("1", then="y restore")
            await save(person, "preview", (50, 14))
            await person.presses("escape", then="proceed?")
            await person.presses("escape", then="Waiting for your answer")
            person.app.theme = "light"
            await save(person, "light")


with tempfile.TemporaryDirectory() as home:
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(HOME=home, PATH=path)
    asyncio.run(draw())
