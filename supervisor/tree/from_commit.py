"""The last commit as a snapshot: its files as they would be in this working tree."""

import os
import stat
import tempfile
import unicodedata
from collections.abc import Container
from contextlib import suppress

from supervisor.places import git_folders
from supervisor.tree.conversions import Conversion, conversions, is_on, settings
from supervisor.tree.disk import LINK, OURS, TOO_LARGE, Unsaved, covering, read_file, same_name
from supervisor.tree.files import SavedFiles, usual_mode
from supervisor.tree.git import SUBMODULE, Git, ObjectReader
from supervisor.tree.manifest import Notes
from supervisor.tree.objects import Writer, object_id
from supervisor.tree.shadow import Shadow
from supervisor.tree.snapshotter import Snapshotter
from supervisor.tree.types import SIZE_CAP, Head, SavedFile


def committed_files(shadow: Shadow, snapshotter: Snapshotter, now: Notes, writer: Writer) -> tuple[SavedFiles, Notes]:
    """Starts from the files just saved, so that only those that differ are read from the user's repository."""
    root, git = shadow.places.root, Git(shadow.places.root)
    config, current = settings(git), dict(snapshotter.files.root.walk())
    skipped = {
        p[:-1]: "a nested repository" for p, it in snapshotter.listing.folders.items() if p and it.rules.prefix == p
    }
    sparse = {row[2:] for row in git.fields("ls-files", "-z", "-t") if row[0] == "S"}
    wanted: dict[str, SavedFile] = {}
    spellings = {same_name(path): path for path in current if not path.isascii()}
    for row in git.fields("ls-tree", "-r", "-z", now.head.commit):
        header, _, path = row.partition("\t")
        mode, _, oid = header.split()
        path = _as_on_disk(root, path, current, spellings)
        if int(mode, 8) == SUBMODULE:
            skipped[path] = "a submodule"
        elif path in sparse:
            if path in current:
                skipped[path] = "git is told to skip it in this working tree"
        elif _is_safe(path):
            wanted[path] = SavedFile(_mode(int(mode, 8), current.get(path), config, shadow.umask), oid)
    differing = [path for path, entry in wanted.items() if path not in current or current[path].oid != entry.oid]
    with git.reader() as reader:
        for path, conversion in conversions(git, config, differing).items():
            try:
                oid = _checked_out(f"{root}/{path}", wanted[path], current.get(path), conversion, reader, writer)
                wanted[path] = wanted[path]._replace(oid=oid)
            except Unsaved as why:
                skipped[path] = str(why)
                del wanted[path]
    extra = [path for path in current if path not in wanted]
    edits: dict[str, SavedFile | None] = dict.fromkeys(extra)
    edits.update((path, entry) for path, entry in wanted.items() if entry != current.get(path))
    ignored = now.ignored
    if extra and any(_is_rule_file(path) for path in edits):
        ignored |= _ignored_then(shadow, now.head.commit, [path for path in wanted if _is_rule_file(path)], extra)
    return snapshotter.files.edited(edits), Notes(Head(now.head.commit, now.head.branch), skipped, ignored)


def _as_on_disk(root: str, path: str, current: Container[str], spellings: dict[str, str]) -> str:
    """Git holds an accent composed, where macOS may list the same file with it decomposed."""
    other = None if path.isascii() or path in current else spellings.get(same_name(path))
    if other and unicodedata.normalize("NFC", other) == unicodedata.normalize("NFC", path):
        with suppress(OSError):
            if os.path.samestat(os.lstat(f"{root}/{path}"), os.lstat(f"{root}/{other}")):
                return other
    return path


def _is_safe(path: str) -> bool:
    """A commit can be made to hold paths that git would refuse to check out."""
    return not covering({OURS}, path) and not {"", ".", "..", ".git"} & set(path.lower().split("/"))


def _is_rule_file(path: str) -> bool:
    return path.rpartition("/")[2] == ".gitignore"


def _mode(mode: int, present: SavedFile | None, config: dict[str, str], umask: int) -> int:
    """A commit knows only whether a file is executable, so the rest of its permissions stay as they are."""
    if mode == LINK and not is_on(config.get("core.symlinks", "true")):
        mode = stat.S_IFREG
    if not present or LINK in (mode, present.mode):
        return usual_mode(mode, umask)
    if not (mode ^ present.mode) & stat.S_IXUSR or not is_on(config.get("core.filemode", "true")):
        return present.mode
    return present.mode | (present.mode & 0o444) >> 2 if mode & stat.S_IXUSR else present.mode & ~0o111


def _checked_out(
    path: str, entry: SavedFile, present: SavedFile | None, conversion: Conversion, reader: ObjectReader, writer: Writer
) -> str:
    data = reader.read(entry.oid, SIZE_CAP + 1)
    if entry.mode != LINK:
        found = read_file(path) if present and (conversion.text or conversion.opaque) else None
        unchanged = found and conversion.as_stored(found[1], data) == data
        if found and present and unchanged and object_id(writer.algorithm, "blob", found[1]) == present.oid:
            return present.oid
        if conversion.opaque:
            raise Unsaved(f"git converts it (the {conversion.opaque} attribute)")
        data = conversion.checked_out(data)
    if len(data) > SIZE_CAP:
        raise Unsaved(TOO_LARGE)
    return writer.add("blob", data)


def _ignored_then(shadow: Shadow, commit: str, rule_files: list[str], paths: list[str]) -> set[str]:
    """Those of `paths` that the commit's own rules ignore: a `.env` must outlive an emptied `.gitignore`."""
    root = shadow.places.root
    with Git(root).reader() as reader:
        rules = reader.files(f"{commit}^{{tree}}", rule_files)
    with tempfile.TemporaryDirectory(dir=shadow.scratch) as folder:
        for path, data in rules.items():
            os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
            with open(f"{folder}/{path}", "wb") as file:
                file.write(data)
        return Git(folder, {"GIT_DIR": git_folders(root)[0], "GIT_WORK_TREE": "."}).ignored(paths)
