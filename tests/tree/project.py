"""A repository with its store, and ways to see what is really on disk."""

import os
import stat

from supervisor.places import Places
from supervisor.tree.store import Store
from supervisor.tree.types import SIZE_CAP
from tests.support.git import git, write


def on_disk(root, *, skip=(".git",)):
    """Every file and link below `root`: its permissions and bytes. It shares no code with the store."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in skip]
        for name in {*folders, *names} - set(skip):
            path = os.path.join(folder, name)
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                found[os.path.relpath(path, root)] = ("link", os.readlink(path))
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[os.path.relpath(path, root)] = (stat.S_IMODE(mode), file.read())
    return found


def folders_in(root):
    return {p.relative_to(root) for p in root.rglob("*") if p.is_dir() and ".git" not in p.parts and not p.is_symlink()}


def difference(before, after):
    """As a plan spells it."""
    paths = {path for path, _ in before.items() ^ after.items()}
    return {path: "A" if path not in before else "D" if path not in after else "M" for path in paths}


def shown(plan):
    return {change.path: change.status for change in plan.changes}


def sentinel(folder):
    """A command that passes its input on in capitals, and the file that it leaves when it runs."""
    mark, script = folder / "sentinel-ran", folder / "sentinel"
    script.write_text(f"#!/bin/sh\ntouch '{mark}'\ntr a-z A-Z\n")
    script.chmod(0o755)
    return str(script), mark


class Project:
    def __init__(self, root):
        self.root = root
        self.places = Places(root)
        self.restart()

    def restart(self):
        self.store = Store(self.places)
        return self.store.open()

    def git(self, *words, **options):
        return git(self.root, *words, **options)

    def write(self, files):
        write(self.root, files)

    def write_huge(self, name):
        with open(self.root / name, "wb") as file:
            file.truncate(SIZE_CAP + 1)

    def commit(self, subject, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", subject)

    def files(self):
        return on_disk(self.root)

    def checkpoint(self):
        snapshot = self.store.snapshot()
        self.store.keep(snapshot.id, snapshot.id)
        return snapshot

    def carry_out(self, plan):
        """Every restore in these tests also checks that the preview was what happened."""
        before = self.files()
        self.store.apply(plan)
        assert difference(before, self.files()) == shown(plan)
        return plan

    def restore(self, snapshot, *paths):
        return self.carry_out(self.store.plan(snapshot.id, paths))

    def undo(self):
        return self.carry_out(self.store.plan_undo())

    def goes_back(self, damage):
        """Saves, lets `damage` loose, and checks the restore and its undo byte for byte."""
        good, snapshot = self.files(), self.checkpoint()
        damage()
        broken = self.files()
        assert broken != good
        plan = self.restore(snapshot)
        assert self.files() == good
        self.undo()
        assert self.files() == broken
        return plan

    def check_store(self):
        assert git(f"{self.places.store}/shadow", "fsck", "--strict", "--no-dangling") == ""
