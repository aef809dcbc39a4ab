"""Settings: the project's config.json over the user's, over the defaults."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import msgspec

from supervisor.errors import BadInput

Positive = Annotated[int, msgspec.Meta(ge=1)]
Amount = Annotated[float, msgspec.Meta(gt=0)]
Dollars = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error: it would otherwise switch a guard off without a word."""


class RollbackGuard(Section, frozen=True):
    enabled: bool = True
    auto_execute: bool = False
    error_tracking: bool = True
    max_same_error: Positive = 2
    escalation_command: str = "/dialogue-resolution"


class Attempts(Section, frozen=True):
    max_attempts: Positive = 3
    strict: bool = False


class Budget(Section, frozen=True):
    max_calls: Positive | None = None
    max_cost_usd: Amount | None = None
    max_duration_sec: Amount | None = None


class Price(Section, frozen=True, omit_defaults=True):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None

    def of(self, fresh: int, output: int, read: int, written: int, for_an_hour: int) -> float:
        """`for_an_hour` is a part of `written`."""
        reading = self.input if self.cache_read is None else self.cache_read
        writing = self.input if self.cache_write is None else self.cache_write
        hourly = 2 * self.input if self.cache_write_1h is None else self.cache_write_1h
        cached = read * reading + (written - for_an_hour) * writing + for_an_hour * hourly
        return (fresh * self.input + output * self.output + cached) / 1e6


def price_for(model: str, prices: dict[str, Price]) -> Price | None:
    """A name may be a glob. The model's own name wins, and then the longest."""
    names = [name for name in prices if fnmatchcase(model.lower(), name.lower().replace("[", "[[]"))]
    return prices[max(names, key=lambda name: ("*" not in name, len(name)))] if names else None


class Checks(Section, frozen=True):
    test: str | None = None
    lint: str | None = None
    type: str | None = None
    build: str | None = None

    def commands(self) -> dict[str, str]:
        return {kind: command for kind, command in msgspec.structs.asdict(self).items() if command}


class CommitSettings(Section, frozen=True):
    attribution: str | None = None
    conventional: bool | None = None  # unset, the project's tools and history decide


class Verify(Section, frozen=True):
    scope: tuple[str, ...] = ()


class Notify(Section, frozen=True):
    bell: bool = True
    title: bool = True
    desktop: bool = True
    waiting: bool = True
    done: bool = False


class Person(Section, frozen=True):
    question: bool = True
    dialog: bool = True


class Config(Section, frozen=True):
    rollback_guard: RollbackGuard = RollbackGuard()
    attempts: Attempts = Attempts()
    person: Person = Person()
    budget: Budget = Budget()
    prices: dict[str, Price] = {}
    checks: Checks = Checks()
    commit: CommitSettings = CommitSettings()
    verify: Verify = Verify()
    notify: Notify = Notify()
    keys: dict[str, str] = {}


def user_folder() -> Path:
    import platformdirs

    return platformdirs.user_config_path("supervisor")


def config_files(root: Path | None) -> list[Path]:
    """In rising order of precedence."""
    project = [root / ".kiro" / "refactor" / "config.json"] if root else []
    return [user_folder() / "config.json", *project]


def load_config(root: Path | None) -> Config:
    merged: dict[str, dict[str, Any]] = {}
    for path in config_files(root):
        for section, values in _read(path).items():
            merged.setdefault(section, {}).update(values)
    return msgspec.convert(merged, Config)


def _read(path: Path) -> dict[str, Any]:
    if path.is_symlink() and path.parent.name == "refactor":
        raise BadInput(f"{path} is a symlink", "links under .kiro/refactor are never followed; put the file there")
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}", "make it a readable file, or remove it") from None
    try:
        text = data.decode(json.detect_encoding(data))
        values: dict[str, Any] = json.loads(text) if text.strip() else {}
        msgspec.convert(values, Config)
    except (UnicodeDecodeError, RecursionError):
        raise BadInput(f"{path} is not JSON text", "save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: {error.msg}", _syntax_hint(error)) from None
    except msgspec.ValidationError as error:
        raise BadInput(f"{path}: {str(error).replace('`$.', '`')}", "docs/configuration.md lists the keys") from None
    return values


def _syntax_hint(error: json.JSONDecodeError) -> str:
    if error.doc[error.pos :].startswith(("/", "#")):
        return "JSON allows no comments"
    if re.search(r",\s{0,200}[}\]]", error.doc[max(error.pos - 200, 0) : error.pos + 200]):
        return "JSON allows no trailing comma"
    return "the file must be one JSON object"
