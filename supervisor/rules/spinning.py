"""Notices an agent that spins though no check fails. This is the evidence for the alert `no-progress`.

Keep one `Spin` for each task, and give it that task's events in order. A function that returns text returns a
short reason when the agent has begun to spin, and otherwise "". One spin gives one reason: it is over when the agent
makes an edit that it has not made before, the files reach a new state, or the person says something new.
"""

from zlib import crc32

from msgspec import Struct

from supervisor.bounded import remember
from supervisor.events import CallFinished, Prompted, Said
from supervisor.text import show_path

FAILED_EDITS = 6  # to one file, with none that applied in between
REREADS = 12  # in a row, each of something that has been read twice since anything changed
TREE_RETURNS = 5  # in a row, each to a state that the files have been in
REPEATED_EDITS = 4  # in a row. Two edits that undo each other reach this and TREE_RETURNS together
IDLE_TURNS = 4
MOST_REMEMBERED = 48
_HASHED = 4000  # characters
_CHANGES = ("write", "revert", "add-dependency", "commit")


class TurnSoFar(Struct, omit_defaults=True):
    """What the agent has done since it last stopped."""

    begun: bool = False
    repeats_prompt: bool = False
    did_something: bool = False  # it changed a file, or made a call that it had not made before
    said: str = ""  # the last thing that it said
    asks: bool = False


class Spin(Struct, omit_defaults=True):
    failed_edits: dict[str, int] = {}  # by path
    calls: dict[str, int] = {}  # by sub-agent and digest, how often since the files changed
    rereads: int = 0
    edits: dict[str, bool] = {}  # the digests of those that applied, oldest first
    repeated_edits: int = 0
    trees: dict[str, bool] = {}  # oldest first
    tree_returns: int = 0
    turn: TurnSoFar | None = None  # none while the agent waits
    prompt: int = 0  # hashes of the latest prompt, and of the words that ended the latest turn
    words: int = 0
    idle_turns: int = 0
    reported: bool = False


def on_prompt(spin: Spin, event: Prompted) -> str:
    """Only the same prompt again leaves the counts as they are."""
    prompt = _hash(event.text)
    if prompt == spin.prompt:
        reason = on_turn_ended(spin)  # some logs do not say when a turn ends
        spin.turn = TurnSoFar(repeats_prompt=True)
        return reason
    spin.failed_edits, spin.calls, spin.edits = {}, {}, {}
    spin.trees = dict.fromkeys(list(spin.trees)[-1:], True)
    spin.rereads = spin.repeated_edits = spin.tree_returns = spin.idle_turns = 0
    spin.prompt, spin.turn, spin.reported = prompt, TurnSoFar(), False
    return ""


def on_said(spin: Spin, event: Said) -> None:
    if not event.subagent:
        turn = _turn(spin)
        turn.said, turn.asks = event.text[:_HASHED], "?" in (end := event.text[-200:]) or "？" in end


def on_turn_ended(spin: Spin) -> str:
    """A conversation has turns with no calls too. So an idle one must also repeat the prompt, or the agent's words."""
    turn, spin.turn = spin.turn, None
    if turn is None or not turn.begun:
        return ""
    words = _hash(turn.said)
    repeats = (turn.repeats_prompt and not turn.asks) or (words != 0 and words == spin.words)
    spin.words = words
    spin.idle_turns = spin.idle_turns + 1 if repeats and not turn.did_something else 0
    return _once(spin, f"{IDLE_TURNS} turns in a row did nothing") if spin.idle_turns == IDLE_TURNS else ""


def on_call(spin: Spin, call: CallFinished) -> str:
    """Leave out the calls that the person ran."""
    if call.status in ("denied", "interrupted"):
        return ""
    turn = _turn(spin)
    if call.action == "edit" and call.status == "error":
        return _failed_edit(spin, call)
    if changes := call.effects(_CHANGES):
        turn.did_something, spin.calls, spin.rereads = True, {}, 0
        for effect in changes if spin.failed_edits else ():
            for path in effect.paths:
                spin.failed_edits.pop(path, None)
        return _applied_edit(spin, call) if call.action == "edit" else ""
    key = f"{call.subagent}:{call.digest or call.call_id}"
    times = spin.calls.get(key, 0)
    remember(spin.calls, key, times + 1, MOST_REMEMBERED)
    if not times:
        turn.did_something, spin.rereads = True, 0
    elif times >= 2 and _only_reads(call):
        spin.rereads += 1
        if spin.rereads == REREADS:
            return _once(spin, "the same few files are read round and round, and nothing changes")
    return ""


def on_tree(spin: Spin, tree: str) -> str:
    """The hash of the working tree, whenever it changes. What changes while the agent waits is not its doing."""
    if not tree or tree == next(reversed(spin.trees), ""):
        return ""
    returned = tree in spin.trees
    remember(spin.trees, tree, True, MOST_REMEMBERED)
    if not returned:
        spin.tree_returns, spin.repeated_edits, spin.reported = 0, 0, False
    elif spin.turn:
        spin.tree_returns += 1
        if spin.tree_returns == TREE_RETURNS:
            return _once(spin, "the files go back and forth between the same states")
    return ""


def _failed_edit(spin: Spin, call: CallFinished) -> str:
    reason = ""
    for path in dict.fromkeys(call.paths):
        failures = spin.failed_edits.get(path, 0) + 1
        remember(spin.failed_edits, path, failures, MOST_REMEMBERED)
        if failures == FAILED_EDITS:
            reason = reason or _once(spin, f"{FAILED_EDITS} edits in a row to {show_path(path)} failed to apply")
    return reason


def _applied_edit(spin: Spin, call: CallFinished) -> str:
    """An edit that applies a second time was undone in between. Unlike its diff, its digest is in the journal."""
    digest = call.digest or call.call_id
    if digest == next(reversed(spin.edits), ""):
        return ""
    repeated = digest in spin.edits
    remember(spin.edits, digest, True, MOST_REMEMBERED)
    if not repeated:
        spin.repeated_edits, spin.reported = 0, False
        return ""
    spin.repeated_edits += 1
    if spin.repeated_edits != REPEATED_EDITS:
        return ""
    return _once(spin, f"the same edits to {show_path(call.paths[0]) if call.paths else 'a file'} are made and undone")


def _only_reads(call: CallFinished) -> bool:
    """An agent that waits for a job reads its log again and again, after a `sleep` or outside the project."""
    reads = bool(call.deeds) and all(deed.kind == "read" for deed in call.deeds)
    return reads and "sleep " not in call.command


def _turn(spin: Spin) -> TurnSoFar:
    if spin.turn is None:
        spin.turn = TurnSoFar()
    spin.turn.begun = True
    return spin.turn


def _once(spin: Spin, reason: str) -> str:
    if spin.reported:
        return ""
    spin.reported = True
    return reason


def _hash(text: str) -> int:
    return crc32(" ".join(text[:_HASHED].lower().split()).encode(errors="replace"))
