"""Random edits, ignore rules, checkpoints, restores and undos, judged against the disk and plain git."""

import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from tests.support.git import make_repo
from tests.tree.project import Project, difference, shown

PATHS = st.sampled_from(["a", "a/b", "a/b/c", "a/x.log", "d", "d/e", "d/x.log", "x.log", "-\n"])
RULES = st.lists(st.sampled_from(["*.log", "a", "d/", "b", "!x.log", "/d/*", ".gitignore"]), max_size=2).map("\n".join)
EDITS = st.lists(
    st.one_of(
        st.tuples(st.just("file"), PATHS, st.sampled_from([0o644, 0o600, 0o755])),
        st.tuples(st.just("link"), PATHS, st.sampled_from(["a", "d", "..", "nowhere"])),
        st.tuples(st.sampled_from(["delete", "folder", "track", "chmod"]), PATHS, st.none()),
        st.tuples(st.just("rules"), st.sampled_from([".gitignore", "a/.gitignore", ".git/info/exclude"]), RULES),
    ),
    min_size=1,
    max_size=5,
)


def is_under(path, tops):
    return any(path == top or path.startswith(f"{top}/") for top in tops)


class History(RuleBasedStateMachine):
    def __init__(self, folder, tally):
        super().__init__()
        self.project = Project(make_repo(Path(tempfile.mkdtemp(dir=folder)), {}))
        self.tally = tally
        self.checkpoints = []
        self.undo_gives = None
        self.writes = 0

    def clear_way_to(self, path):
        for folder in reversed(path.relative_to(self.project.root).parents):
            above = self.project.root / folder
            if above.is_symlink() or above.is_file():
                above.unlink()
            above.mkdir(exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    def visible(self):
        listed = self.project.git("ls-files", "-zco", "--exclude-standard").split("\0")
        return {path: found for path, found in self.project.files().items() if path in listed}

    @initialize(edits=EDITS)
    def start(self, edits):
        self.checkpoint(edits)

    @rule(edits=EDITS)
    def edit(self, edits):
        for kind, name, detail in edits:
            path = self.project.root / name
            if kind == "track":
                self.project.git("add", "-f", "--", name, check=False)
            elif kind == "chmod":
                if isinstance(self.project.files().get(name, ["absent"])[0], int):
                    path.chmod(path.stat().st_mode ^ 0o040)
            else:
                self.clear_way_to(path)
            if kind == "file":
                self.writes += 1  # no two writes are alike, so a lost one cannot hide
                path.write_bytes(b"%04d\r\n" % self.writes)
                path.chmod(detail)
            elif kind == "link":
                os.symlink(detail, path)
            elif kind == "folder":
                path.mkdir()
            elif kind == "rules":
                path.write_text(detail)

    @rule(edits=EDITS)
    def checkpoint(self, edits):
        self.edit(edits)
        snapshot, visible = self.project.checkpoint(), self.visible()
        for earlier, files, _ in self.checkpoints:
            assert (earlier.tree == snapshot.tree) == (files == visible)
        self.checkpoints.append((snapshot, visible, set(self.project.files()) - set(visible)))

    @rule(edits=EDITS, data=st.data(), keep=st.sets(PATHS, max_size=1))
    def restore(self, edits, data, keep):
        self.edit(edits)
        snapshot, saved, ignored_then = data.draw(st.sampled_from(self.checkpoints))
        before, visible = self.project.files(), self.visible()
        plan = self.project.store.plan(snapshot.id)
        assert self.project.files() == before
        done = self.project.store.apply(plan, keep)
        after = self.project.files()

        assert difference(before, after) == {path: s for path, s in shown(plan).items() if path not in done.kept}
        assert keep or not done.kept
        assert not any(is_under(path, keep) for path in done.paths)
        for path in before.keys() | saved.keys():
            left = is_under(path, [*plan.untouched, *done.kept])
            if path in saved:
                assert after.get(path) == (before.get(path) if left and path not in done.paths else saved[path])
            elif path in ignored_then or path not in visible:
                assert after.get(path) == before[path]
            else:
                assert left or path not in after
        self.remember(before, after)

    @precondition(lambda self: self.undo_gives)
    @rule()
    def undo(self):
        before, gives = self.project.files(), self.undo_gives
        plan = self.project.undo()
        after = self.project.files()
        assert set(shown(plan)) <= set(gives)
        assert all(after.get(path) == found for path, found in gives.items() if path not in plan.untouched)
        self.remember(before, after)

    @rule(collect=st.booleans())
    def restart(self, collect):
        assert self.project.restart() is None
        if collect:
            self.project.store.gc()

    def remember(self, before, after):
        """Whatever has just left the disk must come back with an undo, at once and exactly."""
        if before != after:
            self.project.undo()
            assert self.project.files() == before
            self.project.undo()
            assert self.project.files() == after
            self.undo_gives = {path: before.get(path) for path in difference(before, after)}
            self.tally.append(self.undo_gives)


def test_no_history_loses_a_byte(tmp_path):
    restores = []
    limits = settings(max_examples=25, stateful_step_count=12)
    run_state_machine_as_test(lambda: History(tmp_path, restores), settings=limits)
    assert len(restores) > 25
