"""Takes damaged object files out of the store, and saves from them what can be saved."""

import os
import shutil
from contextlib import suppress

from supervisor.progress import progress
from supervisor.tree.git import Git, GitFailed
from supervisor.tree.object_files import index_of
from supervisor.tree.objects import object_id
from supervisor.tree.shadow import Shadow

_MOST_FAILURES = 2000  # in one pack; each costs a new git process


def clear_damage(shadow: Shadow, *, read_again: bool = False) -> None:
    """Afterwards each object is either whole or absent, so it is written again when its file is next read."""
    if not shadow.objects.damaged(read_again=read_again):
        return
    # Another worktree's engine may be halfway through writing a pack, so look again when it is not.
    with shadow.alone():
        for path in shadow.objects.damaged():
            if not path.endswith(".pack"):
                os.unlink(path)
            elif shadow.objects.is_sound(path):
                _remove(index_of(path))
                shadow.git.run("index-pack", path)
            else:
                _salvage(shadow, path)
                _remove(index_of(path), path)


def _salvage(shadow: Shadow, pack: str) -> None:
    if not shadow.objects.is_sound(index_of(pack)):
        _remove(index_of(pack))
        with suppress(GitFailed, BrokenPipeError), shadow.git.start("unpack-objects", "-q", "-r") as process:
            assert process.stdin
            with open(pack, "rb") as file, process.stdin:
                shutil.copyfileobj(file, process.stdin)
            process.wait()
        return
    header, length, ending = shadow.objects.mended_pack(pack)
    folder = os.path.join(shadow.scratch, "salvage")
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(f"{folder}/pack")
    shutil.copyfile(index_of(pack), f"{folder}/pack/pack-damaged.idx")
    with open(shutil.copyfile(pack, f"{folder}/pack/pack-damaged.pack"), "r+b") as file:
        file.write(header)
        file.seek(max(length, os.fstat(file.fileno()).st_size))
        file.write(ending)
    git = Git(shadow.folder, {**shadow.environment, "GIT_OBJECT_DIRECTORY": folder})
    waiting, writer = shadow.objects.ids_in(index_of(pack)), shadow.writer(urgent=True)
    for _ in range(_MOST_FAILURES):
        with suppress(GitFailed), git.reader() as reader:
            while waiting:
                progress()
                oid = waiting.pop()
                kind, data = reader.typed(oid)
                if object_id(writer.algorithm, kind, data) == oid:
                    writer.add(kind, data)
            break
    writer.flush()
    shutil.rmtree(folder, ignore_errors=True)


def _remove(*paths: str) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)
