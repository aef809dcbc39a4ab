"""`supervisor errors`."""

import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from supervisor.errors import BadInput
from supervisor.memory import export
from supervisor.memory.model import Pattern
from supervisor.memory.store import Memory
from supervisor.places import Places
from tests.memory.stories import SECRET, solved, tell
from tests.support.agent import SHOP
from tests.support.cli import as_json, supervisor
from tests.support.git import make_repo


def test_report_fail_solve_list_show_and_forget(shop):
    def errors(*words, **options):
        return supervisor(shop.root, "errors", *words, **options)

    assert "No errors yet" in errors().stdout
    name = as_json(shop.root, "errors", "report", "KeyError: 'sku' in \x1b[31mcart", "--message", "No sku")["patternId"]
    errors("fail", name, "Used get()", "--agent", "dev")
    assert "Importance 2; dev is struggling." in errors("fail", name, "--agent", "dev").stdout
    errors("solve", name, "Set a default", "--step", "pytest -q")
    listed = errors("list", "SKU", "unverified").stdout
    assert f"{name}  open, unverified !2  2 failed" in listed and "dev is struggling: 2 strikes" in listed
    shown = errors("show", name).stdout
    assert shown.startswith("KeyError: 'sku' in cart\nNo sku\n")
    assert all(text in shown for text in ("Unverified solution, user", "To verify: pytest -q", "Used get()"))
    assert as_json(shop.root, "errors", "forget", name) == {"forgotten": name}
    assert f"there is no pattern {name}" in errors("show", name, status=2).stderr
    assert tell(shop.root, "report", errorSignature="KeyError: 'skus' in cart").type == "first_occurrence"


def test_an_error_that_is_reported_again_after_something_new_gains_an_attempt(shop):
    tried = ["A", "A", "B", "B", None, "C"]
    replies = [tell(shop.root, "report", errorSignature="Boom", attemptedSolution=text) for text in tried]
    assert [reply.attempts for reply in replies] == [0, 0, 1, 1, 1, 2]


def test_a_near_match_is_found_behind_many_newer_patterns_with_the_same_words(shop):
    old = tell(shop.root, "report", errorSignature="ValueError: the invoice ledger has no opening balance")
    for number in range(70):
        tell(shop.root, "report", errorSignature=f"ValueError: balance of the ledger{number} opening no invoice has")
    reply = tell(shop.root, "report", errorSignature="ValueError: the invoice ledger has no opening balances")
    assert [near.pattern_id for near in reply.similar] == [old.pattern_id]


def test_a_team_shares_its_memory(shop, tmp_path):
    solved(shop.start())
    tell(shop.root, "report", errorSignature="Boom ☃")
    exported = supervisor(shop.root, "errors", "export").stdout
    (tmp_path / "team.jsonl").write_text(exported)
    clone = make_repo(tmp_path / "clone", SHOP)
    assert as_json(clone, "errors", "import", tmp_path / "team.jsonl") == {"read": 2, "new": 2}
    assert as_json(clone, "errors", "import", "-", stdin=None, input=exported) == {"read": 2, "new": 0}
    assert supervisor(clone, "errors", "export").stdout == exported
    reply = tell(clone, "report", errorSignature="tests/test_cart.py::test_discount")
    assert (reply.solution, reply.verified, reply.attempts) == ("Round the total up.", True, 2)


def test_an_import_is_masked_and_never_replaces_a_fix_that_was_proved_here(shop, entries):
    solved(shop.start())
    with Memory(Places(shop.root)) as memory:
        line = json.loads(next(export.export(memory)))
        line["solutions"][0] |= {"text": "Theirs", "at": 9e9}
        other = {"pattern": {"id": "x", "signature": f"Bad token {SECRET}"}}
        export.merge(memory, export.read([json.dumps(line).encode(), json.dumps(other).encode()], "team"))
    ours, theirs = entries()
    assert ours.solutions[0].text == "Round the total up."
    assert theirs.pattern.signature.startswith("Bad token") and SECRET not in theirs.pattern.signature


@pytest.mark.parametrize(
    "line",
    [
        b"{",
        b"[]",
        b'{"pattern": {"id": "\xff", "signature": "x"}}',
        b'{"pattern": {"id": "a", "signature": " "}}',
        b'{"format": 2, "pattern": {"id": "a", "signature": "x"}}',
        b'{"x":' + b"[" * 100_000,
    ],
    ids=range(6),
)
def test_a_bad_line_of_an_import_is_named(line):
    with pytest.raises(BadInput, match=r"team\.jsonl, line 2"):
        export.read([b'{"pattern": {"id": "a", "signature": "fine"}}', line], "team.jsonl")


@pytest.mark.parametrize("cause", ["is corrupt", "newer version"])
def test_a_database_that_is_corrupt_or_newer_is_left_as_it_is(shop, cause):
    tell(shop.root, "report", errorSignature="Boom")
    path = Path(Places(shop.root).database)
    if cause == "is corrupt":
        path.write_bytes(b"garbage" * 1000)
    else:
        sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    before = path.read_bytes()
    assert cause in supervisor(shop.root, "errors", "report", "Bang", status=2).stderr
    assert path.read_bytes() == before


def test_a_second_connection_does_not_cut_the_first_off_from_other_processes(shop):
    tell(shop.root, "report", errorSignature="One")
    with Memory(Places(shop.root)) as first:
        Memory(Places(shop.root)).close()
        supervisor(shop.root, "errors", "report", "Two")
        with first.writing():
            first.save(Pattern("err-3", "Three"))
        assert len(as_json(shop.root, "errors")["patterns"]) == 3


def test_only_the_server_imports_the_sdk():
    code = "import sys, supervisor.cli.memory, supervisor.engine.engine; print({'mcp', 'rapidfuzz'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
