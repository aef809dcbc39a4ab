"""`supervisor hooks install`, `uninstall` and `status`."""

import json
import os
import shlex
import sys

import pytest

from supervisor.agents.dialects import DIALECTS
from supervisor.agents.hook_status import hook_status
from supervisor.cli.parser import parse
from supervisor.errors import BadInput, Refused
from supervisor.places import Places
from tests.hooks.support import AGENTS, installed_command
from tests.support.agent import SHOP, Agent
from tests.support.cli import supervisor
from tests.support.git import git, make_repo, write

CLAUDE = ".claude/settings.local.json"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "guard --strict"}]}
SETTINGS = json.dumps({"env": {"NAME": "Zoë"}, "hooks": {"PreToolUse": [THEIRS], "Stop": []}}, indent=None)
# What Codex itself saved for our handlers, with /bin/sh as their program.
CODEX_APPROVALS = {
    "pre_tool_use": "1e20100a8723610a1b5d59ba7ce7396dd7f1bb39ce4cc6a2d714346efb14f565",
    "post_tool_use": "a51a53b392cac5ca2df62c71c81a934a9dfbf6e2da30f951aace64baeca21d8d",
    "user_prompt_submit": "28d16d91d8e612c5ed5dd115acea74080de2b7976c4740c9fa459f8ce5480643",
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repo(tmp_path / "shop", SHOP))
    return tmp_path.resolve() / "shop"


@pytest.fixture
def hooks(root, capsys):
    def run(*words):
        command, arguments = parse(["hooks", *words])
        assert command(arguments) == 0
        return capsys.readouterr().out

    return run


def files(root):
    return {
        path: path.is_file() and path.read_bytes() for path in root.rglob("*") if "supervisor" not in path.parts[:-1]
    }


def todo(root, agent):
    return next(status.todo for status in hook_status(Places(root), os.environ) if status.agent == agent)


@pytest.mark.parametrize("agent", AGENTS)
def test_install_is_shown_repeatable_invisible_to_git_and_undone_to_the_byte(root, hooks, agent):
    assert git(root, "status", "--porcelain") == ""
    before = files(root)
    assert f"create {DIALECTS[agent].file}" in hooks("install", agent, "--yes")
    installed = files(root)
    assert "already installed" in hooks("install", agent)
    assert files(root) == installed
    assert git(root, "--no-optional-locks", "status", "--porcelain") == ""
    assert f"installed in {DIALECTS[agent].file}" in hooks("status", agent)
    hooks("uninstall", "--yes")
    assert files(root) == before
    assert "No hooks are installed" in hooks("uninstall", agent)


def test_the_command_is_the_one_that_is_promised(root, hooks):
    hooks("install", "codex", "--yes")
    promised = "-EP -c 'from supervisor.hook import main; main()' codex 2>/dev/null || true"
    assert installed_command(root, "codex") == f"{shlex.quote(sys.executable)} {promised}"


@pytest.mark.parametrize(
    ("agent", "hour"),
    [
        ("claude-code", '"timeout": 3600,'),
        ("codex", '"timeout": 3600,'),
        ("gemini-cli", '"timeout": 3600000\n'),
        ("qwen-code", '"timeout": 3600000,'),
        ("copilot-cli", '"timeoutSec": 3600\n'),
    ],
)
def test_each_timeout_is_an_hour_in_its_agents_unit(root, hooks, agent, hour):
    hooks("install", agent, "--yes")
    text = (root / DIALECTS[agent].file).read_text()
    assert (text.count(hour), DIALECTS[agent].patience(text)) == (1, 3600)


def test_without_a_yes_it_shows_the_change_and_makes_none(root):
    done = supervisor(root, "hooks", "install", "claude-code", status=1)
    assert "PreToolUse" in done.stdout
    assert "--yes" in done.stderr
    assert not (root / ".claude").exists()


def test_the_users_own_hooks_keep_their_place_and_come_back_to_the_byte(root, hooks):
    write(root, {CLAUDE: SETTINGS})
    (root / CLAUDE).chmod(0o600)
    hooks("install", "claude-code", "--yes")
    merged = json.loads((root / CLAUDE).read_text())
    assert (merged["env"], merged["hooks"]["PreToolUse"][0]) == ({"NAME": "Zoë"}, THEIRS)
    assert (root / CLAUDE).stat().st_mode & 0o777 == 0o600
    hooks("uninstall", "claude-code", "--yes")
    assert (root / CLAUDE).read_text() == SETTINGS


def test_what_was_added_since_survives_an_uninstall_even_in_our_own_group(root, hooks):
    hooks("install", "claude-code", "--yes")
    settings = json.loads((root / CLAUDE).read_text()) | {"model": "mine"}
    settings["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    write(root, {CLAUDE: json.dumps(settings)})
    hooks("uninstall", "--yes")
    assert json.loads((root / CLAUDE).read_text()) == {
        "hooks": {"PreToolUse": [{"hooks": THEIRS["hooks"]}]},
        "model": "mine",
    }


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}', '{"a": 1, "a": 2}', "{} // x", b'{"a": "\xff"}'],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_is_written(root, hooks, text):
    write(root, {CLAUDE: text})
    before = files(root)
    with pytest.raises(BadInput, match=r"settings\.local\.json cannot be parsed"):
        hooks("install", "claude-code", "--yes")
    assert files(root) == before


def test_another_plugin_of_our_name_and_a_link_out_of_the_project_are_left_alone(root, hooks, home):
    write(root, {DIALECTS["opencode"].file: "export const Mine = () => ({})"})
    (root / ".claude").symlink_to(home)
    before = files(root)
    with pytest.raises(BadInput, match="did not write"):
        hooks("install", "opencode", "--yes")
    with pytest.raises(Refused, match="outside the project"):
        hooks("install", "claude-code", "--yes")
    hooks("uninstall", "opencode", "--yes")
    assert (files(root), list(home.iterdir())) == (before, [])


def test_a_tracked_file_gets_a_warning(root, hooks):
    write(root, {".gemini/settings.json": "{}"})
    git(root, "add", ".")
    assert "Git tracks .gemini/settings.json" in hooks("install", "gemini-cli", "--yes")


def test_with_no_name_it_takes_the_agents_that_have_worked_here(root, hooks, home, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Refused, match="no agent"):
        patch.setenv("PATH", "")
        hooks("install", "--yes")
    Agent(root, home).prompt()
    hooks("install", "--yes")
    assert [s["agent"] for s in json.loads(hooks("status", "--json"))["agents"] if s["installed"]] == ["claude-code"]


@pytest.mark.parametrize("agent", ["claude-code", "opencode"])
def test_after_our_program_has_moved_status_says_so_and_install_mends_it(root, hooks, agent):
    hooks("install", agent, "--yes")
    file = root / DIALECTS[agent].file
    good = file.read_text()
    file.write_text(good.replace(sys.executable, "/gone/python"))
    assert f"supervisor hooks install {agent}" in todo(root, agent)
    hooks("install", agent, "--yes")
    assert (file.read_text(), todo(root, agent)) == (good, "")


def test_status_names_each_step_that_codex_still_needs(root, hooks, home):
    assert "trust the folder" in hooks("install", "codex", "--yes")
    file = root / ".codex/hooks.json"
    file.write_text(file.read_text().replace(sys.executable, "/bin/sh"))
    config = f'[projects."{root}"]\ntrust_level = "trusted"\n'
    for event, saved in CODEX_APPROVALS.items():
        write(home, {".codex/config.toml": config})
        assert "approve the hooks" in hooks("status", "codex")
        config += f'[hooks.state."{file}:{event}:0:0"]\ntrusted_hash = "sha256:{saved}"\n'
    write(home, {".codex/config.toml": config})
    assert todo(root, "codex") == ""
    hooks("install", "codex", "--yes")
    assert "approve the hooks" in todo(root, "codex")


def test_status_knows_what_else_keeps_hooks_from_running(root, hooks, home):
    for agent in ("claude-code", "gemini-cli", "copilot-cli"):
        hooks("install", agent, "--yes")
    assert "trust the folder" in todo(root, "gemini-cli")
    assert "trust the folder" in todo(root, "copilot-cli")
    write(home, {".gemini/trustedFolders.json": json.dumps({str(root.parent): "TRUST_FOLDER"})})
    write(home, {".copilot/config.json": "// managed\n" + json.dumps({"trustedFolders": [str(root)]})})
    write(home, {".claude/settings.json": '{"disableAllHooks": true}'})
    assert todo(root, "gemini-cli") == todo(root, "copilot-cli") == ""
    assert "disableAllHooks" in todo(root, "claude-code")


def test_status_says_when_hooks_really_fire(hooked):
    assert "No supervisor runs" in supervisor(hooked.root, "hooks", "status").stdout
    hooked.supervise()
    assert "firing" not in supervisor(hooked.root, "hooks", "status").stdout
    hooked.fire("prompt")
    assert ", firing" in supervisor(hooked.root, "hooks", "status").stdout
