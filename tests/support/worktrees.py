"""A repository's other worktrees, and a supervisor of them all."""

import contextlib
import os
import subprocess

from supervisor.places import Places
from supervisor.service.client import Subscriber
from supervisor.service.connect import connect
from supervisor.service.survey import survey
from supervisor.service.trees import Trees
from tests.support.git import git


def worktree(root, place):
    path = (root / place).resolve()
    with (root / ".git/info/exclude").open("a") as file:
        file.write(".claude\n.worktrees\n")
    git(root, "worktree", "add", "-q", str(path))
    return path


def status(root):
    with connect(Places(root)) as client:
        return client.status()


def rows(root):
    def fail(where, error):
        raise error

    return survey(root and Places(root), fail)


class Listener:
    def __init__(self):
        self.frames, self.problems, self.fatal = {}, {}, []

    def tree_came(self, client):
        return Subscriber(lambda frame: self.frames.update({client.places.root: frame}))

    def tree_went(self, client):
        self.frames.pop(client.places.root, None)

    def problems_changed(self, problems):
        self.problems = problems

    def has(self, root):
        return (frame := self.frames.get(str(root))) and frame.ready and frame


@contextlib.contextmanager
def supervising(root, **options):
    trees, listener = Trees(root and Places(root), "a test", **options), Listener()
    try:
        trees.start(listener, listener.fatal.append)
        yield listener
    finally:
        trees.stop()
    assert not listener.fatal


@contextlib.contextmanager
def process(*words):
    with subprocess.Popen(words or ["sleep", "600"], env=os.environ) as started:
        try:
            yield started
        finally:
            started.kill()
