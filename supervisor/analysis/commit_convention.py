"""Whether a project writes conventional commits, from its tools' settings or else from its history."""

import re
from collections.abc import Mapping, Sequence

from supervisor.analysis.commit_message import SUBJECT, TYPES, Convention, written_by_git
from supervisor.lazy_regex import lazy

HISTORY = 30  # commits that are looked at
_MOST = 2 / 3
_ENDINGS = ("", ".json", ".yaml", ".yml", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_PRESET = r"conventional|config-angular|type-enum"
_CHECKER = r"commitlint|commitizen|conventional|cocogitto|\bcog verify|\bcz check|\bconvco\b"
_ALWAYS = r"\A"
# Each file, with the text in it that shows the format to be in use.
SETTINGS = {
    **{f"{name}{ending}": _PRESET for name in (".commitlintrc", "commitlint.config") for ending in _ENDINGS},
    **{f"{dot}cz.{ending}": r"commitizen|conventional" for dot in ("", ".") for ending in ("toml", "json", "yaml")},
    **dict.fromkeys((".czrc", ".gitlint", "committed.toml"), "conventional"),
    **dict.fromkeys(("cog.toml", ".convco", ".versionrc", ".versionrc.json", "release-please-config.json"), _ALWAYS),
    **dict.fromkeys((".pre-commit-config.yaml", ".husky/commit-msg", ".githooks/commit-msg"), _CHECKER),
    **dict.fromkeys(("lefthook.yml", "lefthook.yaml", ".lefthook.yml"), _CHECKER),
    "pyproject.toml": r"^\[tool\.(?:commitizen|semantic_release)\b",
    "package.json": r"@commitlint/config-(?:conventional|angular)|cz-conventional-changelog",
}
# The same tools can be set up for another format.
_OTHER_FORMAT = lazy(r"gitmoji|cz[-_](?:jira|customiz|emoji)|commit_parser *= *.(?:emoji|scipy|tag)")


def convention(settings: Mapping[str, str], subjects: Sequence[str], wanted: bool | None = None) -> Convention | None:
    """`settings` has the text of the files in SETTINGS. `wanted` is the person's own choice, which wins."""
    if wanted is False:
        return None
    subjects = [subject for subject in subjects if not written_by_git(subject)]
    formed = [parts for subject in subjects if (parts := SUBJECT.fullmatch(subject))]
    # "parser: accept tabs" has the form too, but names a part of the project.
    typed = [parts for parts in formed if parts["type"] in TYPES]
    usual = bool(typed) and len(typed) >= _MOST * len(subjects)
    if tool := _set_up_in(settings):
        return Convention(f"{tool} asks for it", types=())
    if not (usual or wanted):
        return None
    own = [parts["type"] for parts in formed] if usual else []
    return Convention(
        "commit.conventional is true" if wanted else "the latest commits have it",
        tuple(dict.fromkeys((*TYPES, *own))),
        scoped=usual and all(parts["scope"] for parts in typed),
    )


def _set_up_in(settings: Mapping[str, str]) -> str:
    texts = {name: re.sub(r"(?m)^[ \t]*+(?:#|//).*", "", text) for name, text in settings.items()}
    if any(_OTHER_FORMAT.search(text) for text in texts.values()):
        return ""
    return next((name for name, text in texts.items() if re.search(SETTINGS[name], text, re.MULTILINE)), "")
