import json
from pathlib import Path

from supervisor.places import Places
from tests.support.cli import Headless, as_json, supervisor
from tests.support.git import write


def problems(folder):
    return {problem["topic"]: problem["text"] for problem in as_json(folder, "doctor", status=1)["problems"]}


def test_it_lists_what_it_found_and_where_it_looked_and_writes_nothing(shop, tmp_path, home):
    shop.agent.prompt().attempt().append(json.dumps({"type": "brand-new", "sessionId": "x"}) + "\n{broken\n")
    before = sorted([*tmp_path.rglob("*"), *home.rglob("*")])
    text = " ".join(supervisor(shop.root, "doctor").stdout.split())
    for words in (
        "claude-code 1 session ~/.claude/projects",
        "codex not found ~/.codex/sessions",
        f"{shop.agent.session} 2 calls",
        "Record types not understood ? claude-code brand-new ×1 ? claude-code (broken) ×1",
        "nothing supervised yet",
        "off: supervisor hooks install claude-code",
        "off, and with no session here: codex",
        "No problem found.",
    ):
        assert words in text
    assert sorted([*tmp_path.rglob("*"), *home.rglob("*")]) == before


def test_it_sees_a_running_engine_and_its_store(shop):
    with Headless(shop.root):
        found = as_json(shop.root, "doctor")
    assert (found["running"], found["store"]["checkpoints"], found["problems"]) == (True, 1, [])


def test_a_busy_log_with_no_tool_call_is_a_warning_and_a_short_chat_is_not(shop):
    shop.agent.prompt().says("Hello.")
    assert as_json(shop.root, "doctor")["problems"] == []
    for number in range(60):
        shop.agent.row("assistant", [{"type": "tool_invocation", "id": str(number), "name": "Bash"}])
    assert "62 records and no tool call" in problems(shop.root)["sessions"]


def test_it_goes_on_past_a_bad_config_and_a_corrupt_database(shop):
    shop.start().agent.prompt().passes()
    shop.stop()
    write(shop.root, {".kiro/refactor/config.json": '{"attempts": {"strict": true,}}'})
    database = Path(Places(shop.root).database)
    database.write_bytes(b"no database " * 500)
    found = problems(shop.root)
    assert "trailing comma" in found["config"]
    assert "is corrupt" in found["store"]
    assert "1 session" in supervisor(shop.root, "doctor", status=1).stdout
    assert database.read_bytes() == b"no database " * 500


def test_it_names_the_step_that_hooks_still_need(shop):
    supervisor(shop.root, "hooks", "install", "claude-code", "--yes")
    hooks = next(hooks for hooks in as_json(shop.root, "doctor", status=None)["hooks"] if hooks["installed"])
    file = shop.root / hooks["file"]
    file.write_text(file.read_text() + "oops")
    assert problems(shop.root)["hooks"].startswith("claude-code: repair it")


def test_it_says_why_a_folder_cannot_be_supervised(tmp_path, home, monkeypatch):
    assert "too wide" in problems(home)["tree"]
    monkeypatch.setenv("PATH", str(tmp_path))
    found = problems(tmp_path)
    assert "git init" in found["tree"]
    assert "cannot be run" in found["git"]
