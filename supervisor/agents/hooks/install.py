"""Installing and uninstalling, as a list of file changes that can be shown before they are made."""

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from supervisor.agents.hooks import receipts, settings
from supervisor.agents.hooks.dialect import Dialect
from supervisor.agents.hooks.files import read_own, read_table
from supervisor.errors import BadInput, Refused
from supervisor.places import Places, worktrees_of


class SettingsEdit(Struct, frozen=True):
    path: Path
    before: str | None  # None where there is no file
    after: str | None
    is_folder: bool = False  # an empty one, whose text is "" while it exists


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


class FileInstaller:
    """For one settings file. Empty folders between it and `top` go when it does."""

    def __init__(self, dialect: Dialect, path: Path, top: Path, receipt: Path) -> None:
        self.dialect, self.path, self._top, self._receipt = dialect, path, top, receipt

    def to_install(self) -> list[SettingsEdit]:
        before = read(self.path)
        after = rewritten(self.path, before, self.dialect.with_ours)
        return [] if before == after else [SettingsEdit(self.path, before, after)]

    def to_uninstall(self) -> list[SettingsEdit]:
        if settings.CODE not in read_own(self.path):
            return []
        before, receipt = read(self.path), read_table(self._receipt)
        after: str | None = rewritten(self.path, before, self.dialect.without_ours)
        if after != before and receipt.get("after") == before:
            after = receipt["before"]  # to the byte
        elif not after:
            after = ("{}\n" if self.path.suffix == ".json" else "") if self.path.is_symlink() else None
        return [] if before == after else [SettingsEdit(self.path, before, after)]

    def apply(self, changes: list[SettingsEdit]) -> None:
        for change in changes:
            try:
                if change.path == self.path:
                    self._keep_receipt(change)
                if not change.is_folder:
                    self._write(change.path, change.after)
                elif change.after is None:
                    change.path.rmdir()
                else:
                    change.path.mkdir(exist_ok=True)
            except OSError as error:
                raise Refused(f"cannot write {change.path}: {error.strerror}") from None

    def _keep_receipt(self, change: SettingsEdit) -> None:
        """Merging lays the file out anew, so the user's own text is kept for the day that ours is removed."""
        before, after, kept = change.before, change.after, read_table(self._receipt)
        if before is not None and kept.get("after") == before:
            before = kept["before"]  # installed again, as after an upgrade
        self._receipt.unlink(missing_ok=True)
        if after and settings.CODE in after:
            is_theirs = before is not None and self.dialect.without_ours(before) == before
            self._remember({"before": before or "", "after": after} if is_theirs else {})

    def _remember(self, facts: dict[str, str]) -> None:
        if facts:
            receipts.keep(self._receipt, **facts)

    def _write(self, path: Path, text: str | None) -> None:
        if text is None:
            path.unlink()
            with contextlib.suppress(OSError):
                for folder in path.relative_to(self._top).parents[:-1]:
                    (self._top / folder).rmdir()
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


class UserInstaller(FileInstaller):
    """For every folder."""

    def __init__(self, dialect: Dialect, env: Mapping[str, str]) -> None:
        path, home = dialect.user_file(env), Path(env.get("HOME", "/"))
        super().__init__(dialect, path, home if path.is_relative_to(home) else path.parent, receipts.user_receipt(path))


class Installer(FileInstaller):
    """For one tree, or for a folder in it."""

    def __init__(self, places: Places, dialect: Dialect, folder: str = "") -> None:
        top, receipt = Path(places.root, folder), receipts.project_receipt(places, dialect.agent, folder)
        super().__init__(dialect, top / dialect.file, top, receipt)
        self._places, self._folder = places, folder
        self._exclude = Path(places.store).parent / "info" / "exclude"
        pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", str(Path(folder, dialect.file))).replace("\n", "?")
        # Worktrees share that file, so each has lines of its own.
        self._excluding = f"# supervisor hooks ({places.name})\n/{pattern}\n"

    def to_install(self) -> list[SettingsEdit]:
        if not self.path.resolve().is_relative_to(self._places.root):
            raise Refused(f"{self.path} links to outside the project", "hooks go only into the project's own settings")
        changes, excluded = super().to_install(), read(self._exclude)
        # A file that the user made is theirs to hide or to commit.
        if changes and changes[0].before is None and self._excluding not in (excluded or ""):
            lines = (excluded.removesuffix("\n") + "\n" if excluded else "") + self._excluding
            changes.insert(0, SettingsEdit(self._exclude, excluded, lines))
        return changes + [SettingsEdit(path, None, "", True) for path in self._needed() if not os.path.lexists(path)]

    def to_uninstall(self) -> list[SettingsEdit]:
        changes, excluded = super().to_uninstall(), read(self._exclude)
        # What the agent has added to a file that we made is local too, and stays hidden.
        if changes[0].after is None if changes else not os.path.lexists(self.path):
            if excluded and self._excluding in excluded:
                changes.append(SettingsEdit(self._exclude, excluded, excluded.replace(self._excluding, "")))
            if changes:
                changes += [SettingsEdit(path, "", None, True) for path in self._needed() if _is_empty_folder(path)]
        return changes

    def _needed(self) -> list[Path]:
        """The folders without which the agent would not look for this file from the other worktrees."""
        serves_others = self.dialect.needs_folder and self._places.name == "main"
        trees = worktrees_of(self._places.root)[1:] if serves_others else []
        return [Path(tree, self.dialect.file).parent for tree in trees]

    def _remember(self, facts: dict[str, str]) -> None:
        if facts := facts | ({"folder": self._folder} if self._folder else {}):
            self._places.create()
            super()._remember(facts)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and next(path.glob("*"), None) is None
