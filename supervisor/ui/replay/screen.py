"""Replay's main screen: the pane at one scene, the timeline, and what each key does."""

import asyncio
import gc
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

from msgspec.structs import replace
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer

from supervisor.errors import SupervisorError
from supervisor.places import Places
from supervisor.review.replay import LOGGED, JournalPlayback, Playback
from supervisor.review.replay_scenes import Scene
from supervisor.rules.activity import Row
from supervisor.rules.state import State
from supervisor.rules.view import view
from supervisor.ui.box import InputBox
from supervisor.ui.diff import DiffScreen
from supervisor.ui.evidence import EvidenceScreen
from supervisor.ui.help import HelpScreen
from supervisor.ui.lines import Line, text_line
from supervisor.ui.messages import act, say
from supervisor.ui.page import KeyBar
from supervisor.ui.replay.attempts import AttemptsScreen
from supervisor.ui.replay.outline import Outline
from supervisor.ui.replay.pane import PastDialog, ReplayPane, source_of
from supervisor.ui.replay.timeline import Timeline
from supervisor.ui.widgets import Block, Lines, look_of
from supervisor.workspace.frame import Changes, Frame

SPEEDS = (0.5, 1, 2, 4, 8, 16, 32)
SHORTEST, LONGEST = 0.5, 2.0  # seconds on one scene at the ordinary speed, however long the agent took
SIDE_EDITS = 3
JUMPS = {"fail": "failure", "alert": "alert", "decision": "decision", "checkpoint": "checkpoint", "prompt": "prompt"}


def _jumps(kind: str, key: str, show: bool = False) -> list[Binding]:
    name = JUMPS[kind]
    back = f"previous {name}"
    return [
        Binding(key, f"jump('{kind}', 1)", name, show, tooltip=f"Next {name}", id=f"next-{name}"),
        Binding(key.upper(), f"jump('{kind}', -1)", back, False, tooltip=back.capitalize(), id=f"previous-{name}"),
    ]


class SearchBox(InputBox):
    HEADER = "Search"
    ADVICE = "In prompts, commands, output and edits."
    VERB = "find"
    LONGEST = 200


class ReplayScreen(Screen[None]):
    AUTO_FOCUS = "#outline"
    DEFAULT_CSS = """
    ReplayScreen ReplayPane { height: 1fr; }
    ReplayScreen.outlined ReplayPane, ReplayScreen Outline { display: none; }
    ReplayScreen.outlined Outline { display: block; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "evidence", "open", tooltip="Go there, or see the output", id="choose"),
        Binding("escape", "back", "back", tooltip="To the outline, then the sessions", id="back"),
        Binding("right,l", "move(1)", "forward", tooltip="One scene forward", id="step-forward"),
        Binding("left,h", "move(-1)", "backward", False, tooltip="One scene back", id="step-back"),
        Binding("space", "play", "play", tooltip="Play or pause", id="play"),
        *_jumps("fail", "f", show=True),
        Binding("d", "diff", "diff", tooltip="See the diff", id="diff"),
        Binding("v", "attempts", "attempts", tooltip="Compare the attempts", id="attempts"),
        Binding("slash", "search", "search", tooltip="Search this session", id="search"),
        Binding("n", "match(1)", "next match", False, tooltip="Next match", id="next-match"),
        Binding("N", "match(-1)", "previous match", False, tooltip="Previous match", id="previous-match"),
        *_jumps("alert", "a", show=True),
        *_jumps("decision", "e"),
        *_jumps("checkpoint", "c"),
        *_jumps("prompt", "p"),
        Binding("right_square_bracket", "leap(0.05)", "leap", False, tooltip="Leap forward", id="leap-forward"),
        Binding("left_square_bracket", "leap(-0.05)", "leap back", False, tooltip="Leap back", id="leap-back"),
        Binding("home,g", "leap(-1)", "start", False, priority=True, tooltip="The first scene", id="first-step"),
        Binding("end,G", "leap(1)", "end", False, priority=True, tooltip="The last scene", id="last-step"),
        Binding("plus,equals_sign", "speed(1)", "faster", False, tooltip="Play faster", id="faster"),
        Binding("minus", "speed(-1)", "slower", False, tooltip="Play slower", id="slower"),
        Binding("r", "dialog", "dialog", False, tooltip="Open the dialog", id="rollback"),
        Binding("R", "restore", "restore", tooltip="Restore the files as they were", id="restore"),
        Binding("tab", "app.focus_next", "next list", False, id="next-list"),
        Binding("q", "app.quit", "quit", tooltip="Quit", id="quit"),
        Binding("question_mark", "help", "help", tooltip="List the keys", id="help"),
    ]

    @dataclass
    class RestoreWanted(Message):
        places: Places
        checkpoint: str

    def __init__(self, playback: Playback) -> None:
        super().__init__(classes="outlined")
        self.playback, self.scenes = playback, playback.recording.scenes
        self.index = 0
        self.pane = ReplayPane(Frame(view(State()), playback.project, ready=False), playback)
        self.outline = Outline(playback)
        self._task_starts: list[int] = []
        self._strip = Timeline(playback.recording.marks)
        self._timeline = Block(self._timeline_lines, ground="on-surface")
        self._speed = SPEEDS.index(1)
        self._playing: Timer | None = None
        self._wanted = ""

    def compose(self) -> ComposeResult:
        yield from (self.outline, self.pane, self._timeline, KeyBar(rows=1))

    def on_mount(self) -> None:
        self._loading = self.set_interval(0.1, self._show_progress)
        self.call_after_refresh(self._load)

    def on_unmount(self) -> None:
        self.playback.close()
        gc.unfreeze()

    def on_resize(self) -> None:
        self._show()

    def on_screen_suspend(self) -> None:
        self._pause()

    @work
    async def _load(self) -> None:
        try:
            await asyncio.to_thread(self.playback.load)
        except SupervisorError as error:
            say(self, str(error), "error")
        self._loading.stop()
        gc.freeze()  # or a full collection would now and then walk every scene, in the middle of a seek
        gc.set_threshold(10_000)  # each redraw makes thousands of objects that the next one frees
        recording = self.playback.recording
        starts = (recording.scene_of(work.key) for work in (recording.review.work if recording.review else ()))
        self._task_starts = list(accumulate((start or 0 for start in starts), max))
        self.outline.show()
        if self.outlined and self.scenes and not recording.review:  # the log broke off
            self.seek(0)
        self._show()
        self.refresh_bindings()

    @property
    def outlined(self) -> bool:
        return self.has_class("outlined")

    def _show_progress(self) -> None:
        if self.scenes and not self.pane.frame.rows:
            self._show()
            self.refresh_bindings()
        self._timeline.show()

    def seek(self, index: int) -> None:
        self.index = max(min(index, len(self.scenes) - 1), 0)
        self.pane.activity.following = True
        if self.outlined:
            self.remove_class("outlined")
            self.set_focus(self.pane.activity)
            self.refresh_bindings()
        self._show()

    def _show(self) -> None:
        self._timeline.show()
        if not self.scenes:
            return
        scene, changes = self.scenes[self.index], self.pane.frame.changes
        snapshots = self.playback.snapshots(scene)
        # Where git must be asked, the list from before stays for that moment, so that nothing flickers.
        self._draw(changes if snapshots else self.playback.changes(scene))
        self.workers.cancel_group(self, "scene")
        if self.pane.wide or snapshots:
            self._fill_in(scene)

    def _draw(self, changes: Changes) -> None:
        self.pane.now = self.scenes[self.index].at
        frame, review = self.playback.frame(self.index, changes), self.playback.recording.review
        task = bisect_right(self._task_starts, self.index)
        if review and task and (done := review.work[task - 1]).title_from:
            frame = replace(frame, view=replace(frame.view, task=done.title))
        self.pane.show(frame)

    @work(group="scene")
    async def _fill_in(self, scene: Scene) -> None:
        playback, key = self.playback, self.pane.frame.rows[-1].key
        if playback.snapshots(scene):
            self._draw(await asyncio.to_thread(playback.changes, scene))
        if self.pane.wide:
            try:
                event, diff = await asyncio.to_thread(
                    lambda: (playback.evidence(key), playback.patch(scene, most=SIDE_EDITS))
                )
            except SupervisorError as error:
                say(self, str(error), "error")
            else:
                self.pane.show_scene(event, diff.patch)

    def _timeline_lines(self, width: int) -> list[Line]:
        playback, roomy = self.playback, self.app.size.height >= 20
        reading = "" if playback.loaded else f"reading {playback.progress:.0%}"
        if not self.scenes:
            return [text_line(f" {reading.capitalize() or 'Nothing happened in this session.'}", "muted")]
        motion = f"{'▶' if self._playing else '‖'} {SPEEDS[self._speed]:g}×"
        motion = f"{motion}  {reading}".strip() if roomy else reading or motion
        task = bisect_right(self._task_starts, self.index)
        motion = f"{motion}  task {task}/{len(self._task_starts)}" if roomy and task else motion
        at = self.scenes[self.index].at
        return self._strip.lines(len(self.scenes), self.index, at, motion, width, roomy)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return not self.outlined or self.app.screen_stack[0] is not self
        if action == "leap" and self.outlined and parameters in ((1,), (-1,)):
            return False  # Home and End are the outline's
        if action == "restore":
            return bool(self.scenes and self.playback.places)
        return bool(self.scenes) or action == "help"

    def action_back(self) -> None:
        if self.outlined:
            self.dismiss()
            return
        self._pause()
        self.add_class("outlined")
        self.set_focus(self.outline.rows)
        self.refresh_bindings()

    def action_move(self, scenes: int) -> None:
        self._pause()
        self.seek(self.index + (0 if self.outlined else scenes))

    def action_leap(self, share: float) -> None:
        self.seek(self.index + (round(share * len(self.scenes)) or (1 if share > 0 else -1)))

    def action_jump(self, kind: str, direction: int) -> None:
        marks = self.playback.recording.marks.get(kind, [])
        found = bisect_right(marks, self.index) if direction > 0 else bisect_left(marks, self.index) - 1
        if 0 <= found < len(marks):
            self._pause()
            self.seek(marks[found])
        else:
            say(self, f"No {'later' if direction > 0 else 'earlier'} {JUMPS[kind]}")

    def action_play(self) -> None:
        if self._playing:
            self._pause()
            return
        self.seek(0 if self.index == len(self.scenes) - 1 else self.index)
        self._play_on()

    def action_speed(self, change: int) -> None:
        self._speed = max(min(self._speed + change, len(SPEEDS) - 1), 0)
        self._timeline.show()

    def _play_on(self) -> None:
        here, *following = self.scenes[self.index : self.index + 2]
        self._playing = None
        if following or not self.playback.loaded:
            gap = following[0].at - here.at if following else 0
            self._playing = self.set_timer(min(max(gap, SHORTEST), LONGEST) / SPEEDS[self._speed], self._advance)
        self._timeline.show()

    def _advance(self) -> None:
        if self._playing:
            self.seek(self.index + 1)
            self._play_on()

    def _pause(self) -> None:
        if self._playing:
            self._playing.stop()
            self._playing = None
            self._timeline.show()

    def action_search(self) -> None:
        def find(text: str | None) -> None:
            if text:
                self._wanted = text
                self.action_match(1)

        self.app.push_screen(SearchBox(), find)

    def action_match(self, direction: int) -> None:
        async def find(text: str) -> None:
            found = await asyncio.to_thread(self.playback.search, text, self.index, direction)
            if found is None:
                say(self, f"Not found: {text}")
            else:
                self.seek(found)

        self._pause()
        if self._wanted:
            act(self, find(self._wanted))
        else:
            self.action_search()

    def on_outline_moved(self) -> None:
        """The timeline shows where the outline's row lies, and the other keys start from there."""
        if self.outlined and (scene := self.outline.scene()) is not None:
            self.index = scene
            self._show()

    def on_lines_chosen(self, chosen: Lines.Chosen) -> None:
        if chosen.lines is self.outline.rows:
            scene = self.outline.scene()
            self.seek(self.index if scene is None else scene)
        elif chosen.lines is self.pane.changes:
            self.action_diff(self.pane.frame.changes.files[chosen.index].path)
        else:
            self.action_evidence(chosen.index)

    def action_evidence(self, index: int = -1) -> None:
        async def show(row: Row) -> None:
            self.app.push_screen(EvidenceScreen(row, await asyncio.to_thread(self.playback.evidence, row.key)))

        if self.pane.frame.rows:
            act(self, show(self.pane.frame.rows[index]))

    def action_diff(self, path: str = "") -> None:
        async def show(scene: Scene) -> None:
            diff = await asyncio.to_thread(self.playback.patch, scene, path)
            self.app.push_screen(
                DiffScreen(source_of(LOGGED if diff.logged else scene.base), diff.patch or "None so far.")
            )

        act(self, show(self.scenes[self.index]))

    def action_attempts(self) -> None:
        if series := self.playback.recording.series_at(self.index):
            self.app.push_screen(AttemptsScreen(series, self.playback))
        else:
            say(self, "No attempt failed in this session")

    def action_dialog(self) -> None:
        if self.pane.frame.view.proposal:
            self.app.push_screen(PastDialog(self.pane.frame.view, self.playback))
        else:
            say(self, "No dialog was open at this scene")

    def action_restore(self) -> None:
        if isinstance(self.playback, JournalPlayback) and (target := self.playback.recording.restorable_at(self.index)):
            self.post_message(self.RestoreWanted(self.playback.places, target))
        else:
            say(self, "No checkpoint had been saved by this scene")

    def action_help(self) -> None:
        sections = {"Replay": ReplayScreen, "Attempts": AttemptsScreen, "Diff": DiffScreen}
        self.app.push_screen(HelpScreen(list(sections.items()), look_of(self).keys))
