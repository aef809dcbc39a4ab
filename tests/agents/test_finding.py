import hashlib
import json
import os
import re
import subprocess
import time

import pytest

from supervisor.agents import Companions, Finder, Log, companions, logs_in
from supervisor.agents.opening import describe
from supervisor.config import Config
from supervisor.review.subjects import Subject, Subjects
from tests.agents.logs import Claude, OpenCodeStore, codex_call, codex_meta, write

HOUR_AGO = time.time() - 3600


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "my.app é"
    folder.mkdir()
    return folder


@pytest.fixture
def finder(root, home):
    return Finder(root, {"HOME": str(home)})


def claude(config, cwd, session, name=None, **fields):
    units = str(cwd).encode("utf-16-le").decode("latin-1")
    folder = re.sub("..", lambda m: m[0][0] if re.fullmatch("[A-Za-z0-9]\0", m[0]) else "-", units, flags=re.S)
    folder = folder if len(folder) <= 200 else f"{folder[:200]}-1x2y3z"
    rows = {"type": "mode", "sessionId": session}, Claude(session, str(cwd), **fields).user("Hi")
    return write(config / "projects" / folder / f"{name or session}.jsonl", *rows)


def codex(config, cwd, thread, day="2026/03/01", **more):
    return write(config / f"sessions/{day}/rollout-{thread}.jsonl", codex_meta(thread, cwd, **more))


def gemini(project, session, name=None, **more):
    return write(project / f"chats/{name or session}.jsonl", {"sessionId": session, "projectHash": "x", **more})


def age(folder):
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (1e9, 1e9))


def sessions(finder, since=0):
    return sorted(log.session for log in finder.find(since))


def test_every_agent_is_found_though_it_starts_later(finder, root, home):
    assert finder.find() == []
    store = OpenCodeStore(home / ".local/share/opencode/opencode.db")
    kilo = OpenCodeStore(home / ".local/share/kilo/kilo.db")
    for name, cwd in {"ours": root, "theirs": root.parent}.items():
        kilo.session(name, cwd)
        header = {"type": "session", "version": 3, "id": name, "timestamp": "", "cwd": str(cwd)}
        write(home / f".pi/agent/sessions/-{str(cwd).replace('/', '-')}--/{name}.jsonl", header)
        typed = {"uuid": name, "sessionId": name, "type": "user", "cwd": str(cwd), "message": {"parts": []}}
        write(home / f".qwen/projects/{re.sub('[^A-Za-z0-9]', '-', str(cwd))}/chats/{name}.jsonl", typed)
        claude(home / ".claude", cwd, name)
        codex(home / ".codex", cwd, name)
        gemini(home / ".gemini/tmp" / name, name)
        (home / ".gemini/tmp" / name / ".project_root").write_text(str(cwd))
        store.session(name, cwd)
        start = {"type": "session.start", "data": {"sessionId": name, "context": {"cwd": str(cwd)}}}
        write(home / f".copilot/session-state/{name}/events.jsonl", start)
        write(home / f".kiro/sessions/cli/{name}.jsonl", {"version": "v1", "kind": "Prompt", "data": {}})
        write(home / f".kiro/sessions/cli/{name}.json", {"cwd": str(cwd)})
    (root / ".aider.chat.history.md").write_text("# aider chat started at 2026-03-01 10:00:00\n")
    write(root / ".kiro/refactor/agents/ours.jsonl", {"type": "prompt", "text": "Hi"})

    found = finder.find()
    store.database.close()
    kilo.database.close()

    assert sorted(log.agent for log in found) == sorted(agent for agent, _ in finder.places())
    assert {log.session for log in found} == {"ours", "aider-20260301100000"}


def test_subfolders_belong_to_the_tree_but_lookalikes_and_linked_worktrees_do_not(finder, root, home):
    git = ["git", "-C", str(root), "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in ("init -q", "commit -q --allow-empty -m a", "worktree add -q trees/side"):
        subprocess.run([*git, *command.split()], check=True, capture_output=True)
    (root.parent / "link").symlink_to(root)
    places = {
        "subfolder": root / "src",
        "lookalike": root.with_name("my-app-è"),
        "sibling": root.with_name(f"{root.name}-src"),
        "worktree": root / "trees/side",
        "under-worktree": root / "trees/side/src",
    }
    for name, cwd in places.items():
        claude(home / ".claude", cwd, name)
        codex(home / ".codex", cwd, name)

    assert sessions(finder) == ["subfolder"] * 2
    assert sessions(Finder(root.parent / "link", {"HOME": str(home)})) == ["subfolder"] * 2
    assert sessions(Finder(root / "trees/side", {"HOME": str(home)})) == ["under-worktree"] * 2 + ["worktree"] * 2


@pytest.mark.parametrize("name", ["ship 🚀 it", "long/" * 50 + "end"])
def test_claude_codes_folder_is_found_for_odd_paths(name, root, home):
    claude(home / ".claude", root / name, "s1")

    assert sessions(Finder(root / name, {"HOME": str(home)})) == ["s1"]


def test_variables_come_from_the_given_environment_alone(root, home, tmp_path):
    claude(home / ".claude", root, "unseen")
    claude(tmp_path / "a", root, "claude")
    codex(tmp_path / "b", root, "codex")
    gemini(tmp_path / "c/.gemini/tmp" / hashlib.sha256(bytes(root)).hexdigest(), "gemini")
    env = {"CLAUDE_CONFIG_DIR": f"{tmp_path}/a", "CODEX_HOME": f"{tmp_path}/b", "GEMINI_CLI_HOME": f"{tmp_path}/c"}

    assert sessions(Finder(root, env)) == ["claude", "codex", "gemini"]
    assert Finder(root, {}).find() == []


def test_a_log_is_found_once_enough_of_it_is_written(finder, root, home):
    path = codex(home / ".codex", root, "t1")
    data = path.read_bytes()
    path.write_bytes(data[:40])
    assert finder.find() == []

    path.write_bytes(data)
    assert sessions(finder) == ["t1"]

    path.unlink()
    assert finder.find() == []


def test_among_many_old_sessions_a_call_is_cheap_and_a_resumed_one_is_found(finder, root, home, monkeypatch):
    old = [codex(home / ".codex", root, f"t{n}", f"2025/01/{n % 28 + 1:02}") for n in range(1500)]
    age(home)
    assert finder.find(HOUR_AGO) == []
    touched, stat = [], os.stat
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda path: touched.append(path) or stat(path))
        finder.find(HOUR_AGO)
    assert len(touched) < 450

    write(old[700], codex_call("c"))
    assert [sessions(finder, HOUR_AGO) for _ in range(4)][-1] == ["t700"]

    write(old[3], codex_call("c"))
    write(home / ".codex/history.jsonl", {"text": "Go on"})
    codex(home / ".codex", root, "new", "2025/02/01")
    assert sessions(finder, HOUR_AGO) == ["new", "t3", "t700"]
    assert len(finder.find()) == 1501


@pytest.mark.parametrize("earlier", [False, True])
def test_a_new_log_changes_one_of_the_watched_folders(finder, root, home, earlier):
    today = time.strftime("%Y/%m/%d")
    for start in (
        lambda name: claude(home / ".claude", root, name),
        lambda name: codex(home / ".codex", root, name, today),
    ):
        if earlier:
            start("earlier")
        age(home)
        finder.find()
        folders = [folder for folder in finder.folders() if folder.is_relative_to(home)]

        start("new")

        assert any(folder.stat().st_mtime > 1e9 for folder in folders)


def test_subagents_are_found_in_every_layout(finder, root, home):
    config, project = home / ".claude", home / ".gemini/tmp/app"
    parents = [claude(config, root, "s1"), codex(home / ".codex", root, "t1"), gemini(project, "g1")]
    (project / ".project_root").write_text(str(root))
    children = [
        claude(config, root, "s1", "agent-old", isSidechain=True, agentId="old"),
        claude(config, root, "s1", "s1/subagents/agent-new", isSidechain=True, agentId="new"),
        codex(home / ".codex", root, "kid", "2026/03/02", parent_thread_id="t1"),
        gemini(project, "kid", "g1/kid", kind="subagent"),
    ]
    stranger = claude(config, root, "s2", "agent-other", isSidechain=True)
    os.utime(parents[1], (1_772_500_000, 1_772_500_000))

    assert sorted(child.path for parent in parents for child in Companions().of(Log(parent))) == sorted(children)
    assert {log.path for log in finder.find() if log.subagent} == {*children, stranger}


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_folder_that_many_sessions_share_is_read_once_for_their_subagents(root, home, monkeypatch, agent):
    def family(n):
        if agent == "codex":
            return codex(home, root, f"t{n}"), codex(home, root, f"kid{n}", parent_thread_id=f"t{n}")
        return claude(home, root, f"s{n}"), claude(home, root, f"s{n}", f"agent-{n}", isSidechain=True, agentId=f"a{n}")

    families, looked_at = [family(n) for n in range(20)], []
    monkeypatch.setattr(companions, "describe", lambda path: looked_at.append(path) or describe(path))
    subjects = Subjects(Config())

    for parent, _ in families:
        subjects.review(Subject(parent.name, Log(parent)), None, for_tools=True)

    assert [looked_at.count(child) for _, child in families] == [1] * 20
    shared = Companions()
    assert all([log.path for log in shared.of(Log(parent))] == [child] for parent, child in families)


def test_a_home_made_log_that_is_a_link_is_not_followed(finder, root, tmp_path):
    folder = root / ".kiro/refactor/agents"
    folder.mkdir(parents=True)
    (folder / "link.jsonl").symlink_to(write(tmp_path / "outside.jsonl", {"type": "prompt", "text": "Hi"}))

    assert finder.find() == []


def test_a_folder_gives_its_logs_and_a_file_gives_itself(tmp_path):
    logs = [claude(tmp_path / "a", "/p", "s1"), codex(tmp_path / "b", "/p", "t1")]
    (tmp_path / "README.md").write_text("# Logs\n")
    (tmp_path / "package.json").write_text(json.dumps({"name": "x"}, indent=2))
    os.mkfifo(tmp_path / "pipe.jsonl")

    assert [log.path for log in logs_in(tmp_path)] == logs
    assert logs_in(tmp_path / "later.jsonl") == [Log(tmp_path / "later.jsonl")]
