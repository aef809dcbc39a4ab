"""Hooks go where each agent reads them, and `status` knows every file that can hold them or switch them off."""

import json
import os
import sys
from pathlib import Path

import pytest

from supervisor.agents.dialects import DIALECTS
from supervisor.agents.hook_status import hook_status
from supervisor.cli.parser import parse
from supervisor.errors import BadInput
from supervisor.places import Places
from tests.agents import logs
from tests.hooks.support import AGENTS, Running, recorded
from tests.hooks.test_installing import CODEX_APPROVALS, SETTINGS
from tests.support.agent import SHOP
from tests.support.git import git, make_repo, write

CLAUDE = DIALECTS["claude-code"].with_ours("")


@pytest.fixture
def root(tmp_path):
    return make_repo(tmp_path / "shop", SHOP).resolve()


@pytest.fixture
def side(root):
    git(root, "worktree", "add", "-q", "../side")
    return root.with_name("side")


@pytest.fixture
def system():
    return Path(os.environ["SUPERVISOR_SYSTEM_ROOT"])


@pytest.fixture
def hooks(capsys, monkeypatch):
    def run(folder, *words):
        monkeypatch.chdir(folder)
        command, arguments = parse(["hooks", *words, "--yes"])
        assert command(arguments) == 0
        return capsys.readouterr().out

    return run


def status(root, agent):
    return next(status for status in hook_status(Places(root), os.environ) if status.agent == agent)


def approve(home, root, source):
    lines = [f'[projects."{root}"]\ntrust_level = "trusted"', '[plugins."guard@mine"]']
    lines += [f'[hooks.state."{source}:{e}:0:0"]\ntrusted_hash = "sha256:{h}"' for e, h in CODEX_APPROVALS.items()]
    write(home, {".codex/config.toml": "\n".join(lines)})
    return DIALECTS["codex"].with_ours("").replace(sys.executable, "/bin/sh")


@pytest.mark.parametrize("agent", ["claude-code", "codex", "kilo"])
def test_from_a_worktree_they_go_into_the_main_checkout_and_out_again(root, side, hooks, agent):
    assert "main checkout" in hooks(side, "install", agent)
    assert (root / DIALECTS[agent].file).exists()
    assert status(side, agent).file == str(root / DIALECTS[agent].file)
    assert (side / ".codex").is_dir() == (agent == "codex")
    assert git(root, "status", "--porcelain") == git(side, "status", "--porcelain") == ""

    hooks(side, "uninstall")
    assert [path.name for tree in (root, side) for path in tree.glob(".[ck]*")] == []


def test_codex_needs_a_folder_in_a_later_worktree_and_keeps_its_approval_there(root, hooks, home):
    write(root, {".codex/hooks.json": approve(home, root, root / ".codex/hooks.json")})
    git(root, "worktree", "add", "-q", "../later")
    later = root.with_name("later")
    assert "has a .codex folder" in status(later, "codex").todo
    (later / ".codex").mkdir()
    assert (status(later, "codex").todo, status(later, "codex").hint) == (
        "",
        "approve the state hooks in codex, with /hooks",
    )


def test_codexs_hooks_in_a_worktree_alone_are_not_called_on(side, hooks):
    write(side, {".codex/hooks.json": DIALECTS["codex"].with_ours("")})
    assert "reads the main checkout's" in status(side, "codex").todo
    hooks(side, "uninstall")
    assert not status(side, "codex").installed


@pytest.mark.parametrize("agent", ["gemini-cli", "pi", "qwen-code"])
def test_an_agent_that_reads_only_its_start_folder_gets_them_there_too(root, hooks, agent):
    folder = root / "web [*] app"
    folder.mkdir()
    hooks(folder, "install", agent)
    file = folder / DIALECTS[agent].file
    assert file.read_text() == (root / DIALECTS[agent].file).read_text()
    assert git(root, "status", "--porcelain") == ""
    file.write_text(file.read_text().replace("3600000", "50000"))
    assert DIALECTS[agent].patience_in(root, os.environ) == (3600 if agent == "pi" else 50)

    hooks(root, "uninstall")
    assert list(folder.iterdir()) == []
    assert "supervisor" not in (root / ".git/info/exclude").read_text()


def test_a_session_in_a_subfolder_is_noticed_and_install_follows_it(root, hooks, home):
    hooks(root, "install", "qwen-code")
    assert "to do: run `supervisor hooks install qwen-code` again" in hooks(root / "shop", "status", "qwen-code")
    assert status(root, "qwen-code").hint == ""
    project = "".join(letter if letter.isalnum() else "-" for letter in str(root / "shop"))
    row = {"uuid": "u", "sessionId": "q", "type": "user", "cwd": str(root / "shop"), "message": {"parts": []}}
    logs.write(home / ".qwen/projects" / project / "chats/q.jsonl", row)
    assert "when qwen starts in shop" in status(root, "qwen-code").hint

    hooks(root, "install")
    assert ((root / "shop/.qwen/settings.json").exists(), status(root, "qwen-code").hint) == (True, "")


@pytest.mark.parametrize("agent", AGENTS)
def test_user_hooks_are_installed_once_from_anywhere_and_count_in_every_tree(root, hooks, home, agent):
    hooks(home, "install", agent, "--user")
    file = DIALECTS[agent].user_file(os.environ)
    text = file.read_text()
    assert "already installed" in hooks(root, "install", agent, "--user")
    assert file.read_text() == text
    assert f"installed for every folder in {file}" in hooks(root, "status", agent)
    assert "uninstall --user" in hooks(root, "uninstall")
    assert git(root, "status", "--porcelain", "--ignored") == ""

    hooks(home, "uninstall", "--user")
    assert (list(home.iterdir()), "not installed" in hooks(home, "status", agent, "--user")) == ([], True)


def test_the_users_linked_settings_stay_linked_and_private_and_come_back_to_the_byte(root, hooks, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "~/work")
    write(root, {"claude.json": SETTINGS})
    (home / "work").mkdir()
    (link := home / "work/settings.json").symlink_to(root / "claude.json")
    assert "Git does not ignore" in hooks(home, "install", "claude-code", "--user")
    assert (link.is_symlink(), json.loads(link.read_text())["env"]) == (True, {"NAME": "Zoë"})
    assert [path.stat().st_mode & 0o777 for path in home.rglob("hooks.*.json")] == [0o600]
    hooks(home, "uninstall", "--user")
    assert (link.is_symlink(), link.read_text()) == (True, SETTINGS)


def test_with_no_name_user_takes_the_agents_that_have_logs_and_one_bad_file_stops_it_all(hooks, home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    write(home, {".claude/projects/x": "", ".gemini/tmp/x": "", ".gemini/settings.json": "{} // mine"})
    with pytest.raises(BadInput, match="cannot be parsed"):
        hooks(home, "install", "--user")
    assert not (home / ".claude/settings.json").exists()
    (home / ".gemini/settings.json").unlink()
    hooks(home, "install", "--user")
    agents = json.loads(hooks(home, "status", "--user", "--json"))["agents"]
    assert [agent["agent"] for agent in agents if agent["installed"]] == ["claude-code", "gemini-cli"]


def test_a_user_hook_says_and_writes_nothing_where_no_supervisor_runs(root, home, tmp_path):
    command = json.loads(CLAUDE)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    before = sorted([*tmp_path.rglob("*"), *home.rglob("*")])
    assert [Running(command, folder, recorded("claude-code", "edit")).answer() for folder in (root, home, "/")] == [
        {}
    ] * 3
    assert sorted([*tmp_path.rglob("*"), *home.rglob("*")]) == before


def claude_plugin(home, files, **copy):
    listed = {"plugins": {"guard@mine": [{"installPath": str(home / "guard"), **copy}]}}
    write(home / "guard", files)
    write(home, {".claude/plugins/installed_plugins.json": json.dumps(listed)})
    write(home, {".claude/settings.json": '{"enabledPlugins": {"guard@mine": true}}'})


@pytest.mark.parametrize(
    "files",
    [
        {"hooks/hooks.json": CLAUDE},
        {".claude-plugin/plugin.json": CLAUDE},
        {".claude-plugin/plugin.json": '{"hooks": ["./more.json"]}', "more.json": CLAUDE},
    ],
)
def test_a_plugins_hooks_count_while_it_is_enabled_for_this_project(root, home, files):
    claude_plugin(home, files)
    assert (status(root, "claude-code").scope, status(root, "claude-code").todo) == ("plugin", "")
    claude_plugin(home, files, projectPath="/elsewhere")
    assert not status(root, "claude-code").installed
    claude_plugin(home, files)
    write(root, {".claude/settings.json": '{"enabledPlugins": {"guard@mine": false}}'})
    assert not status(root, "claude-code").installed


@pytest.mark.parametrize(
    ("policy", "running"),
    [
        ({}, ["project", "plugin", "managed"]),
        ({"allowManagedHooksOnly": True}, ["managed"]),
        ({"allowManagedHooksOnly": True, "enabledPlugins": {"guard@mine": True}}, ["plugin", "managed"]),
        ({"strictPluginOnlyCustomization": ["hooks"]}, ["plugin", "managed"]),
        ({"disableAllHooks": True}, []),
    ],
)
def test_managed_settings_decide_whose_hooks_claude_code_runs(root, home, system, policy, running):
    managed, found = system / "etc/claude-code", []
    write(managed, {"managed-settings.d/10-policy.json": json.dumps(policy)})
    claude_plugin(home, {})
    files = [root / ".claude/settings.local.json", home / "guard/hooks/hooks.json", managed / "managed-settings.json"]
    for file in files:
        write(file.parent, {file.name: CLAUDE})
        found.append(status(root, "claude-code"))
        file.unlink()
    assert [one.scope for one in found if not one.todo] == running
    assert all("10-policy.json" in one.todo for one in found if one.todo)


def test_of_two_installs_the_one_that_works_is_named_first(root, hooks, home):
    write(root, {".claude/settings.local.json": CLAUDE.replace(sys.executable, "/gone/python")})
    hooks(root, "install", "claude-code", "--user")
    found = status(root, "claude-code")
    assert (found.scope, found.todo, found.also) == ("user", "", (".claude/settings.local.json",))


def test_codexs_plugin_needs_its_own_approval_and_yields_to_the_administrator(root, home, system):
    text = approve(home, root, "guard@other:hooks/hooks.json")
    write(home, {".codex/plugins/cache/mine/guard/1.0.0/hooks/hooks.json": text})
    assert "approve the hooks" in status(root, "codex").todo
    approve(home, root, "guard@mine:hooks/hooks.json")
    assert (status(root, "codex").scope, status(root, "codex").todo) == ("plugin", "")

    write(system, {"etc/codex/requirements.toml": "allow_managed_hooks_only = true"})
    assert "allow_managed_hooks_only" in status(root, "codex").todo
    write(system, {"etc/codex/hooks.json": text})
    assert (status(root, "codex").scope, status(root, "codex").todo) == ("managed", "")
    write(root, {".codex/config.toml": "[features]\nhooks = false"})
    assert "features.hooks" in status(root, "codex").todo


@pytest.mark.parametrize(
    ("agent", "file", "text", "step"),
    [
        ("gemini-cli", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
        (
            "gemini-cli",
            ".gemini/settings.json",
            '{"hooksConfig": {"disabled": ["supervisor"]}}',
            "hooksConfig.disabled",
        ),
        ("qwen-code", ".qwen/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("qwen-code", ".qwen/settings.json", '{"security": {"folderTrust": {"enabled": true}}}', "trust the folder"),
        ("pi", ".pi/agent/trust.json", '{"/": false}', "trust the folder"),
    ],
)
def test_status_names_the_setting_that_keeps_hooks_off(root, hooks, home, agent, file, text, step):
    write(home, {file: text})
    assert step in hooks(root, "install", agent).partition("Still to do")[2]
