"""Installing and uninstalling, as a list of file changes that can be shown before they are made."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from supervisor.agents.hooks.dialect import Dialect, read_table
from supervisor.errors import BadInput, Refused
from supervisor.places import Places


class SettingsEdit(Struct, frozen=True):
    path: Path
    before: str | None  # None where there is no file
    after: str | None


def read(path: Path) -> str | None:
    try:
        if path.exists() and not path.is_file():
            raise BadInput(f"{path} is not a regular file", "move it away")
        return path.read_bytes().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def rewritten(path: Path, text: str | None, rewrite: Callable[[str], str]) -> str:
    try:
        result = rewrite(text or "")
        result.encode()
    except ValueError as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
        raise BadInput(f"{path} cannot be parsed: {cause}", "it is unchanged; it must be plain JSON") from None
    return result


class Installer:
    def __init__(self, places: Places, dialect: Dialect) -> None:
        self._places, self._dialect = places, dialect
        self.path = Path(places.root, dialect.file)
        self._exclude = Path(places.store).parent / "info" / "exclude"
        # Worktrees share that file, so each has lines of its own.
        self._excluding = f"# supervisor hooks ({places.name})\n/{dialect.file}\n"
        self._receipt = Path(places.own, f"hooks-{dialect.agent}.json")

    def to_install(self) -> list[SettingsEdit]:
        if not self.path.resolve().is_relative_to(self._places.root):
            raise Refused(f"{self.path} links to outside the project", "hooks go only into the project's own settings")
        before, excluded = read(self.path), read(self._exclude)
        changes = [SettingsEdit(self.path, before, rewritten(self.path, before, self._dialect.with_ours))]
        # A file that the user made is theirs to hide or to commit.
        if before is None and self._excluding not in (excluded or ""):
            lines = (excluded.removesuffix("\n") + "\n" if excluded else "") + self._excluding
            changes.insert(0, SettingsEdit(self._exclude, excluded, lines))
        return [change for change in changes if change.before != change.after]

    def to_uninstall(self) -> list[SettingsEdit]:
        before, excluded, receipt = read(self.path), read(self._exclude), read_table(self._receipt)
        after: str | None = rewritten(self.path, before, self._dialect.without_ours)
        if before is None or after == before:
            after = before
        elif receipt.get("after") == before:
            after = receipt["before"]  # to the byte
        elif not after:
            after = "{}\n" if self.path.is_symlink() else None
        changes = [SettingsEdit(self.path, before, after)]
        # What the agent has added to a file that we made is local too, and stays hidden.
        if excluded and after is None:
            changes.append(SettingsEdit(self._exclude, excluded, excluded.replace(self._excluding, "")))
        return [change for change in changes if change.before != change.after]

    def apply(self, changes: list[SettingsEdit]) -> None:
        for change in changes:
            try:
                if change.path == self.path:
                    self._keep_receipt(change)
                self._write(change.path, change.after)
            except OSError as error:
                raise Refused(f"cannot write {change.path}: {error.strerror}") from None

    def _keep_receipt(self, change: SettingsEdit) -> None:
        """Merging lays the file out anew, so the user's own text is kept for the day that ours is removed."""
        without = self._dialect.without_ours
        if change.before is not None and change.after and without(change.before) == change.before:
            self._places.create()
            self._receipt.write_text(json.dumps({"before": change.before, "after": change.after}))
        else:
            self._receipt.unlink(missing_ok=True)

    def _write(self, path: Path, text: str | None) -> None:
        if text is None:
            path.unlink()
            with contextlib.suppress(OSError):
                for folder in Path(self._dialect.file).parents[:-1]:
                    Path(self._places.root, folder).rmdir()
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        # A running agent may read the file at any moment.
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".supervisor-")
        try:
            with open(descriptor, "wb") as file:
                file.write(text.encode(errors="surrogateescape"))
            os.chmod(temporary, path.stat().st_mode & 0o777 if path.exists() else 0o644)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
