"""What the live view and replay share: themes, keys, help, copying and the editor."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, ClassVar

from textual.app import App, SuspendNotSupported, SystemCommand
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.screen import Screen

from supervisor.errors import BadInput
from supervisor.outgoing import shareable
from supervisor.text import one_line, show_path
from supervisor.ui import terminal, themes
from supervisor.ui.messages import OpenInEditor, Say
from supervisor.ui.themes import Palette


class BaseApp(App[int]):
    TITLE = "supervisor"
    CSS = """
    ToastRack { margin-bottom: 1; }
    Toast { width: auto; max-width: 100%; padding: 0 1; margin: 0; background: $panel; }
    CommandPalette > Vertical { margin-top: 0; }
    CommandPalette SearchIcon { display: none; }
    CommandPalette #--input, CommandPalette #--input.--list-visible { border: none; padding: 0; }
    CommandPalette CommandList { scrollbar-size-vertical: 1; scrollbar-background: $surface; max-height: 70vh; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, theme: str = "", keys: Mapping[str, str] = {}) -> None:
        # Otherwise Textual answers NO_COLOR with shades of grey, which are colours too.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self.crash: BaseException | None = None
        self._palettes, self._theme_problems = themes.load_palettes()
        if theme and theme not in self._palettes:
            cause = next((p for p in self._theme_problems if f"/{theme}.toml" in p), f"there is no theme {theme}")
            raise BadInput(cause, f"choose from {', '.join(self._palettes)}")
        if theme:
            themes.keep_theme(theme)
        for palette in self._palettes.values():
            self.register_theme(palette.textual_theme())
        name = "terminal" if self.no_color else theme or themes.kept_theme()
        self.theme = name if name in self._palettes else themes.DEFAULT
        for name in set(self.available_themes) - set(self._palettes):
            self.unregister_theme(name)
        self.keys: Mapping[str, str] = {}
        self._configured_keys: Mapping[str, str] = {}
        self._first_keys = keys

    @property
    def palette(self) -> Palette:
        return self._palettes[self.theme]

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"muted": "gray"}

    def on_mount(self) -> None:
        self.rebind(self._first_keys)
        first = self.theme
        self.theme_changed_signal.subscribe(self, lambda _: self._keep_theme(first))
        for problem in self._theme_problems:
            self.say(problem, "warning")

    def _keep_theme(self, first: str) -> None:
        if self.theme != first or (not self.no_color and themes.kept_theme() in self._palettes.keys() - {first}):
            themes.keep_theme(self.theme)

    def rebind(self, keys: Mapping[str, str]) -> None:
        if keys == self._configured_keys:
            return
        from supervisor.ui.keys import usable_keys

        self._configured_keys = keys
        self.keys, problems = usable_keys(keys)
        if problems:
            self.say(f"config.json: {'; '.join(problems)}", "warning")
        self.set_keymap(self.keys)

    def key_for(self, binding_id: str, default: str) -> str:
        return self.keys.get(binding_id, default).partition(",")[0]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        own = {
            active.binding.action: active.binding for active in screen.active_bindings.values() if active.node is screen
        }
        for action, binding in own.items():
            if binding.tooltip:
                yield SystemCommand(
                    binding.description.capitalize(), binding.tooltip, partial(screen.run_action, action)
                )
        yield SystemCommand("Theme", "Choose the colours", self.action_change_theme)

    def say(self, text: str, severity: SeverityLevel = "information") -> None:
        self.clear_notifications()
        self.notify(one_line(text, 400), severity=severity, markup=False, timeout=8 if len(text) > 60 else 4)

    def on_say(self, message: Say) -> None:
        self.say(message.text, message.severity)

    def copy(self, what: str, text: str, file: str) -> None:
        """No terminal says whether a copy worked, so the file is always named."""
        text = shareable(text)
        self.copy_to_clipboard(text)
        self.run_worker(partial(terminal.copy_with_programs, text), thread=True)
        if len(file) > self.size.width - 4:  # a session's id alone would fill a row
            file = f"{file.partition('/')[0]}/…/{os.path.basename(file)}"
        self.say(f"{what} copied. Also in {file}")

    def send(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def on_open_in_editor(self, message: OpenInEditor) -> None:
        full = os.path.join(message.root, message.path)
        if not os.path.isfile(full):
            self.say(f"{show_path(message.path)} is not there now", "warning")
            return
        try:
            editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
        except ValueError as error:
            self.say(f"$EDITOR cannot be read: {error}", "error")
            return
        problem = ""
        try:
            with self.suspend():
                try:
                    subprocess.run([*editor, full], check=False)
                except OSError as error:
                    problem = f"cannot run {editor[0]}: {error.strerror}. Set $EDITOR."
        except SuspendNotSupported:
            problem = "this terminal cannot hand over to an editor"
        if problem:
            self.say(problem, "error")

    def _handle_exception(self, error: Exception) -> None:
        self.crash = self.crash or getattr(error, "error", error)
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        """Textual would print every local variable. `launch` writes a crash log instead."""
