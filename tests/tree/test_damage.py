"""A lost or half-written object costs only the checkpoints that need it."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from supervisor.errors import Refused
from supervisor.places import Places
from supervisor.service.connect import connect
from tests.support.cli import as_json, supervisor
from tests.support.git import git, make_repo, write
from tests.tree.project import on_disk
from tests.tree.test_faults import killed_at

MANY = {f"many/{number}": f"{number}\n" * 50 for number in range(150)}  # enough for a pack


def flip(path, chance):
    data = bytearray(path.read_bytes())
    if data:
        data[chance.randrange(len(data))] ^= 0x55
    path.write_bytes(data)


HARMS = {
    "deleted": lambda path, _: path.unlink(),
    "emptied": lambda path, _: path.write_bytes(b""),
    "halved": lambda path, _: os.truncate(path, path.stat().st_size // 2),
    "flipped": flip,
}


def harm(path, how, chance=None):
    path.chmod(0o600)
    HARMS[how](path, chance or random.Random(1))


def object_files(root):
    return sorted(path for path in Path(Places(root).store, "shadow/objects").rglob("*") if path.is_file())


def blob_of(root, name):
    oid = git(root, "hash-object", name).strip()
    return Path(Places(root).store, "shadow/objects", oid[:2], oid[2:])


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("how", HARMS)
def test_an_object_is_written_again_while_its_file_is_there(project, how, restart):
    project.write(MANY)
    project.checkpoint()
    project.write({"work.txt": "precious\n" * 99})
    first, earlier = project.checkpoint(), project.files()
    for path in object_files(project.root):
        harm(path, how)
    if restart:
        project.restart()
    project.write({"later": "1"})
    second, later = project.checkpoint(), project.files()
    shutil.rmtree(project.root / "many")
    (project.root / "work.txt").unlink()
    project.restore(second)
    assert project.files() == later
    # The first one's list of files cannot be made again, but it may have lain in the readable part of a pack.
    if lost := project.store.damage([first.id]):
        assert lost == {first.id: []}
    else:
        assert how in ("halved", "flipped")
        project.restore(first)
        assert project.files() == earlier


@pytest.mark.parametrize(
    ("ending", "how"), [(".pack", "flipped"), (".pack", "halved"), (".idx", "emptied"), (".idx", "deleted")]
)
def test_what_is_still_readable_of_a_damaged_pack_is_saved(project, ending, how):
    project.write(MANY)
    project.checkpoint()
    oids = {git(project.root, "hash-object", name).strip() for name in list(MANY)[::5]}
    shutil.rmtree(project.root / "many")
    harm(next(path for path in object_files(project.root) if path.suffix == ending), how)
    project.checkpoint()
    lost = project.store._shadow.git.absent(oids)
    assert len(lost) <= {"flipped": 1, "halved": 22}.get(how, 0)


def test_doctor_names_what_is_lost_and_each_hint_works(shop):
    root = shop.root
    supervisor(root, "checkpoint", "old")
    write(root, {"a.txt": "a", "b.txt": "b"})
    supervisor(root, "checkpoint", "partly")
    harm(blob_of(root, "a.txt"), "halved")
    before = set(object_files(root))
    write(root, {"a.txt": "newer", "b.txt": "newer"})
    supervisor(
        root,
        "checkpoint",
        "wholly",
    )
    write(root, {"a.txt": "newest", "b.txt": "newest"})
    for path in set(object_files(root)) - before:
        harm(path, "emptied")

    found = as_json(root, "doctor", status=1)
    assert found["store"]["lost"] == {"checkpoint-001-partly": ["a.txt"], "checkpoint-002-wholly": []}
    assert "supervisor gc" in found["problems"][0]["text"]
    assert as_json(root, "gc")["pruned"] == 1
    assert as_json(root, "doctor")["store"]["lost"] == {"checkpoint-001-partly": ["a.txt"]}

    assert "rollback ID -- PATH" in supervisor(root, "rollback", "partly", "--yes", status=1).stderr
    supervisor(root, "rollback", "partly", "--yes", "--", "b.txt")
    assert (shop.read("a.txt"), shop.read("b.txt")) == ("newest", "b")
    supervisor(root, "rollback", "old", "--yes")
    supervisor(root, "undo", "--yes")
    assert shop.read("a.txt") == "newest"


@pytest.mark.parametrize(
    "name", ["shadow", "shadow/format.json", "shadow/config", "shadow/HEAD", "trees/main/restores/000001"]
)
def test_new_checkpoints_are_taken_whatever_else_of_the_store_is_damaged(shop, name):
    supervisor(shop.root, "checkpoint", "old")
    write(shop.root, {"a.txt": "1"})
    supervisor(shop.root, "rollback", "old", "--yes")
    path = Path(Places(shop.root).store, name)
    shutil.rmtree(path) if path.is_dir() else path.write_text("")
    write(shop.root, {"a.txt": "2"})
    supervisor(shop.root, "checkpoint", "new")
    write(shop.root, {"a.txt": "3"})
    supervisor(shop.root, "gc")
    supervisor(shop.root, "rollback", "new", "--yes")
    assert shop.read("a.txt") == "2"


@pytest.mark.parametrize("setting", ["refstorage = reftable", "objectformat = sha256"])
def test_a_store_that_git_made_in_another_default_format_is_mended(project, setting):
    saved, files = project.checkpoint(), project.files()
    config = f"[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\t{setting}\n"
    write(
        Path(project.places.store, "shadow"),
        {"config": config, "HEAD": "ref: refs/heads/.invalid\n", "refs/heads": "x"},
    )
    project.write({"app.py": "changed"})
    project.restart()
    project.store.gc()
    project.restore(saved)
    assert project.files() == files
    project.check_store()


class Life:
    """One repository, and what its user may count on."""

    def __init__(self, folder, chance):
        self.root, self.chance = make_repo(folder / "tree-0", MANY), chance
        self.saved, self.others = {}, {}  # checkpoints, to their files; trees that were copied from, likewise
        self.damaged_since = set()
        self.restored = 0

    def files(self):
        return on_disk(self.root, skip=(".git", ".kiro"))

    def edit(self):
        write(self.root, {self.chance.choice(["a", "b/c", "many/7"]): self.chance.randbytes(40)})

    def checkpoint(self):
        name = f"saved {len(self.saved)}"
        with connect(Places(self.root)) as client:
            client.checkpoint(name)
        self.saved[name] = self.files()

    def rollback(self):
        name, before = self.chance.choice(list(self.saved)), self.files()
        with connect(Places(self.root)) as client:
            try:
                client.restore(client.preview("specific", name).token)
            except Refused:
                assert name in self.damaged_since
                assert self.files() == before
                return
            assert self.files() == self.saved[name]
            if before != self.saved[name]:
                client.restore(client.preview("undo").token)
                assert self.files() == before
                self.restored += 1

    def damage(self):
        for path in self.chance.sample(found := object_files(self.root), min(len(found), 3)):
            harm(path, self.chance.choice(list(HARMS)), self.chance)
        self.damaged_since |= self.saved.keys()

    def copy(self):
        self.others[self.root] = self.files()
        self.root = self.root.with_name(f"{self.root.name}c")
        subprocess.run(["cp", "-a", next(reversed(self.others)), self.root], check=True)

    def move(self):
        self.root = self.root.rename(self.root.with_name(f"{self.root.name}m"))

    def kill(self):
        """In a checkpoint, a collection or a rollback. An interrupted rollback is then undone."""
        before, name = self.files(), self.chance.choice(sorted(self.saved.keys() - self.damaged_since) or [""])
        command = self.chance.choice(["checkpoint", "gc", "rollback"] if name else ["checkpoint", "gc"])

        def work():
            with connect(Places(self.root)) as client:
                client.restore(client.preview("specific", name).token) if command == "rollback" else getattr(
                    client, command
                )()

        killed_at(self.chance.randrange(150), work)
        with connect(Places(self.root)) as client:
            client.checkpoint()
            if client.status()["interrupted"] or self.files() != before:
                client.restore(client.preview("undo").token)
        assert self.files() == before


@pytest.mark.parametrize("seed", range(4))
def test_no_mix_of_damage_copies_moves_and_kills_loses_a_byte(tmp_path, seed):
    life = Life(tmp_path, random.Random(seed))
    life.checkpoint()
    mishaps = [life.damage, life.copy, life.move, life.kill, life.damage, life.kill]
    life.chance.shuffle(mishaps)
    for mishap in mishaps:
        for step in (life.edit, mishap, life.checkpoint, life.edit, life.rollback):
            step()
    assert life.restored
    for root, files in life.others.items():
        assert on_disk(root, skip=(".git", ".kiro")) == files
