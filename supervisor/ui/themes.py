"""Themes are small files of colour roles. Ours ship with the package; a user's lie in their config folder."""

import contextlib
import tomllib
from functools import lru_cache
from pathlib import Path

from rich.style import Style
from textual.color import Color, ColorParseError
from textual.theme import BUILTIN_THEMES, Theme

from supervisor.config import user_folder
from supervisor.errors import BadInput

DEFAULT = "dark"
ROLES = ("background", "surface", "panel", "text", "muted", "accent", "pass", "warn", "fail")


class Palette:
    """Turns words such as "fail bold" or "on-panel" into a style."""

    def __init__(self, name: str, colours: dict[str, Color], dark: bool) -> None:
        self.name, self.colours, self.dark = name, colours, dark
        self.ansi = colours["background"].ansi is not None
        self.style = lru_cache(maxsize=None)(self._style)

    def textual_theme(self) -> Theme:
        css = {role: colour.css for role, colour in self.colours.items()}
        own = {"muted": css["muted"], "block-cursor-background": css["panel"], "block-cursor-foreground": css["text"]}
        return Theme(
            self.name,
            primary=css["accent"],
            accent=css["accent"],
            success=css["pass"],
            warning=css["warn"],
            error=css["fail"],
            foreground=css["text"],
            background=css["background"],
            surface=css["surface"],
            panel=css["panel"],
            dark=self.dark,
            ansi=self.ansi,
            variables=own | BUILTIN_THEMES["ansi-dark"].variables if self.ansi else own,
        )

    def _style(self, words: str) -> Style:
        return sum(map(self._word, words.split()), Style())

    def _word(self, word: str) -> Style:
        colours = self.colours
        if word in ("muted", "faint") and self.ansi:
            return Style(dim=True)
        if word == "faint":
            return Style(color=colours["background"].blend(colours["muted"], 0.5).rich_color)
        if word in colours:
            return Style(color=colours[word].rich_color)
        kind, _, role = word.partition("-")
        if kind == "on":
            return Style(bgcolor=colours[role].rich_color)
        if kind == "tint" and self.ansi:
            return Style(color=colours[role].rich_color)
        if kind == "tint":
            return Style(bgcolor=colours["background"].blend(colours[role], 0.16).rich_color)
        if kind == "mark" and self.ansi:
            return Style(reverse=True)
        if kind == "mark":  # syntax colours are too weak on this ground
            ground = colours["background"].blend(colours[role], 0.4)
            return Style(color=colours["text"].rich_color, bgcolor=ground.rich_color, bold=True)
        return Style.parse(word)


def load_palettes() -> tuple[dict[str, Palette], list[str]]:
    """Returns them with what is wrong in the user's files."""
    package = Path(__file__).parent.parent
    # In a checkout they lie beside the package.
    ours = package / "themes" if (package / "themes").is_dir() else package.parent / "themes"
    palettes: dict[str, Palette] = {DEFAULT: _read(ours / f"{DEFAULT}.toml", {})}
    problems = []
    for path in [*sorted(ours.glob("*.toml")), *sorted((user_folder() / "themes").glob("*.toml"))]:
        try:
            palettes[path.stem] = _read(path, palettes)
        except BadInput as error:
            problems.append(str(error))
    return palettes, problems


def kept_theme() -> str:
    try:
        return (user_folder() / "theme").read_text(errors="replace").strip()
    except OSError:
        return DEFAULT


def keep_theme(name: str) -> None:
    with contextlib.suppress(OSError):
        user_folder().mkdir(parents=True, exist_ok=True)
        (user_folder() / "theme").write_text(name + "\n")


def _read(path: Path, known: dict[str, Palette]) -> Palette:
    hint = f"the keys are dark, {', '.join(ROLES)}"
    if not path.stem.replace("-", "").replace("_", "").isalnum():
        raise BadInput(f"{path}: a theme's name may hold only letters, digits, - and _")
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadInput(f"{path}: {error}", hint) from None
    dark = bool(values.pop("dark", True))
    base = known.get(DEFAULT if dark else "light")
    colours = dict(base.colours) if base else {}
    for role, value in values.items():
        if role not in ROLES:
            raise BadInput(f"{path}: unknown key {role}", hint)
        try:
            colours[role] = Color.parse(str(value))
        except ColorParseError:
            raise BadInput(f"{path}: {role} is no colour", 'write it as "#rrggbb"') from None
    return Palette(path.stem, colours, dark)
