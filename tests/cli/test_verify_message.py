"""`verify` asks for conventional commits only of the projects that write them."""

import pytest

from supervisor.config import CommitSettings, Config
from supervisor.places import Places
from supervisor.verify import ChecklistItem, checklist
from tests.support.git import git, make_repo, write

PLAIN = ["Add the cart", "Round down", "fix: a typo"]
CONVENTIONAL = ["feat(cart): add it", "fix: round down", "deps: update", "docs: say how", "fix: a typo", "ci: cache"]


def project(folder, history, files=()):
    make_repo(folder, {"a.txt": "a", **dict(files)})
    for number, subject in enumerate(history):
        git(folder, "commit", "-q", "--allow-empty", "-m", subject, *(["--amend"] if number == 0 else []))
    return folder


def judged(root, message=None, item="commit-message", **settings):
    config, tests = Config(commit=CommitSettings(**settings)), ChecklistItem("tests", "unknown", "")
    items = checklist(Places(str(root)), config, tests, staged=message is not None, message=message)
    return next(found for found in items if found.id == item)


@pytest.mark.parametrize("history", [PLAIN, ["cart: add it", "parser: accept tabs", "docs: say how"]])
def test_a_project_with_its_own_style_is_asked_only_for_a_message(tmp_path, history):
    root = project(tmp_path, history)
    assert [judged(root, message).status for message in ("Tidy up", "")] == ["pass", "fail"]
    assert judged(root, "Tidy up", conventional=True).status == "fail"


def test_a_conventional_history_asks_for_the_format_as_it_is_used_there(tmp_path):
    root = project(tmp_path, CONVENTIONAL)
    assert "the latest commits have it" in judged(root, "Tidy up").detail
    messages = ("fix: no scope", "deps: its own type", "fixup! Tidy up", "tweak: a new type")
    assert [judged(root, message).status for message in messages] == ["pass", "pass", "pass", "fail"]
    assert judged(root, "Tidy up", conventional=False).status == "pass"


def test_the_last_commit_is_judged_by_those_before_it(tmp_path):
    assert judged(project(tmp_path, ["feat(cart): add it", "Tidy up"])).status == "fail"


def test_a_bot_does_not_set_the_style(tmp_path):
    root = project(tmp_path, ["Add the cart"])
    for _ in range(3):
        git(root, "commit", "-q", "--allow-empty", "-m", "chore(deps): bump", "--author", "bump[bot] <b@example.com>")
    assert judged(root, "Tidy up").status == "pass"


def test_a_tool_that_is_set_up_for_the_format_asks_for_it(tmp_path):
    root = project(tmp_path, PLAIN)
    for name, text, status in [
        ("commitlint.config.mjs", "export default {extends: ['@commitlint/config-conventional']}", "fail"),
        ("pyproject.toml", "[tool.commitizen]\nversion = '1'", "fail"),
        ("cog.toml", "", "fail"),
        (".pre-commit-config.yaml", "hooks:\n- id: conventional-pre-commit", "fail"),
        (".pre-commit-config.yaml", "hooks:\n# - id: commitizen\n- id: supervisor-message", "pass"),
        ("pyproject.toml", "[tool.commitizen]\nname = 'cz_jira'", "pass"),
    ]:
        write(root, {name: text})
        item = judged(root, "Tidy up")
        assert (item.status, name in item.detail) == (status, status == "fail"), text
        (root / name).unlink()


def test_a_fixup_needs_no_attribution_of_its_own(tmp_path):
    root = project(tmp_path, PLAIN)
    found = [judged(root, text, "attribution", attribution="By an agent") for text in ("fixup! Round down", "Tidy")]
    assert [item.status for item in found] == ["unknown", "fail"]
