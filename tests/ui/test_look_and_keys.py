"""Sizes, themes and keys."""

import pytest
from rich.cells import cell_len

from supervisor.config import user_folder
from supervisor.errors import BadInput
from supervisor.rules.decisions import LABELS
from supervisor.ui.themes import load_palettes
from tests.support.git import write
from tests.support.person import watching
from tests.support.shop import configure

pytestmark = pytest.mark.usefixtures("either_client")

SIZES = [(40, 12), (50, 30), (80, 24), (160, 45)]
LONG = "shop/" + "very-long-folder/" * 9 + "買い物かご.py"


async def test_every_screen_is_whole_at_every_size_and_through_a_resize(shop):
    async with watching(shop.root) as person:

        async def whole(*texts):
            for size in SIZES:
                await person.pilot.resize_terminal(*size)
                await person.sees(*texts)
                assert max(map(cell_len, person.screen.splitlines())) <= size[0]

        shop.agent.prompt("割引の計算を簡単にして " * 30).writes(LONG, "x = '買'\n").says(
            "REFACTOR_BATCH_a_COMPLETE"
        ).fails()
        await whole(
            "Rollback", "Refactoring batch failed. How would you like to proceed?", *LABELS.values(), "esc later"
        )
        for key, texts in {
            "1": ("Rollback to", "y restore", "esc back"),
            "2": ("Checkpoints", "000-init", "esc back"),
            "t": ("Tell the agent", "esc back"),
            "f": ("Failure report", "esc back"),
        }.items():
            await person.presses(key)
            await whole(*texts)
            await person.presses("escape", then="proceed?")
        await person.presses("escape")
        await whole("○ 1/3", "Changes", "stabilization off", "Activity", "? help")
        assert "買い物かご.py" in person.words
        for key, text in {"d": "x = '買'", "i": "Details", "v": "Checklist", "S": "Off.", "?": "Help"}.items():
            await person.presses(key)
            await whole(text, "esc back")
            await person.presses("escape", then="Activity")


async def test_a_key_is_rebound_by_its_id(shop):
    configure(shop.root, keys={"rollback": "b", "no-such-id": "z", "verify": "d", "history": "zzz"})
    async with watching(shop.root) as person:
        await person.sees("b rollback", "keys.no-such-id is ignored", "diff has that key", "'zzz' is no key")
        await person.presses("r", "b", then="Manual request")
        await person.presses("escape")
        await person.no_longer_sees("How would you like")
        await person.presses("B", then="you ✗")
    assert shop.decisions.count("Triggered: Manual request") == 1


async def test_the_palette_runs_commands_and_keeps_the_chosen_theme(shop):
    async with watching(shop.root) as person:
        await person.presses("ctrl+p", *"checkpo", then="Save a checkpoint")
        await person.presses("escape", "ctrl+p", *"theme", then="Choose the colours")
        await person.presses("enter", then="high-contrast")
        await person.presses(*"light")
        await person.no_longer_sees("high-contrast")
        await person.presses("enter")
        await person.until((user_folder() / "theme").exists)
    async with watching(shop.root) as person:
        assert person.app.theme == "light"


async def test_a_users_theme_loads_and_a_bad_one_is_named(shop):
    write(user_folder(), {"themes/mine.toml": 'accent = "#ff00ff"\n', "themes/bad.toml": 'accent = "[/x]"\n'})
    async with watching(shop.root, theme="mine") as person:
        assert person.app.palette.style("accent").color.triplet == (255, 0, 255)
        await person.sees("accent is no colour")
    with pytest.raises(BadInput, match="there is no theme neon"):
        async with watching(shop.root, theme="neon"):
            pass


async def test_no_color_is_honoured(shop, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(shop.root) as person:
        shop.agent.prompt().attempt().attempt()
        await person.sees("Same error twice")
        styles = [segment.style for strip in person.app.screen._compositor.render_strips() for segment in strip]
        assert all(c is None or c.is_default for style in styles if style for c in (style.color, style.bgcolor))
    assert not (user_folder() / "theme").exists()


def luminance(colour):
    red, green, blue = (v / 12.92 if v <= 0.03928 else ((v + 0.055) / 1.055) ** 2.4 for v in colour.normalized)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colour-blind", 4.5), ("high-contrast", 7)]
)
def test_text_is_readable_in_each_theme(name, least):
    colours = load_palettes()[0][name].colours
    for role in ("text", "muted", "accent", "pass", "warn", "fail"):
        for ground in ("background", "surface"):
            dim, bright = sorted(luminance(colours[key]) + 0.05 for key in (role, ground))
            assert bright / dim >= least, (role, ground)
