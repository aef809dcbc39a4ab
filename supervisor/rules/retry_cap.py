"""`retry-cap`: the same call fails again and again with nothing changed."""

import zlib

from supervisor.bounded import remember
from supervisor.events import CallFinished
from supervisor.rules import alerts
from supervisor.rules.raising import raise_alert
from supervisor.rules.rule import Rule
from supervisor.rules.state import Alert, Retry, State, Task
from supervisor.text import one_line

CAP = 3
# These change no file of the tree, but may well be what a failing call lacked.
_REMEDIES = ("install", "migration", "data")


def backoff(failures: int, seed: str) -> float:
    """Capped and exponential, plus up to a tenth of jitter. The jitter comes from the seed, so that replay agrees."""
    return float(min(2 ** min(failures, 12), 3600)) * (1 + zlib.crc32(seed.encode(errors="replace")) % 100 / 1000)


def on_result(state: State, task: Task, call: CallFinished) -> None:
    if state.retries and call.status == "ok" and call.effects(_REMEDIES):
        state.retries.clear()
    if call.status in ("denied", "interrupted") or not call.digest:
        return
    if not call.failed():
        state.retries.pop(call.digest, None)
        return
    earlier = state.retries.get(call.digest)
    # What the call itself may have written is no reason to run it again. One whose output moves on is a poll.
    unchanged = earlier and (earlier.change, earlier.output) == (state.changes_before_call, call.output_digest)
    count = earlier.count + 1 if earlier and unchanged else 1
    remember(
        state.retries,
        call.digest,
        Retry(count, state.changes, call.at or state.now, call.error, call.output_digest),
        100,
    )
    if count == CAP:
        reason = f"The same call failed {CAP} times with nothing changed: {one_line(call.command or call.tool, 80)}"
        raise_alert(state, task, Alert("retry-cap", reason, count), call)
        alerts.notify(state, task, "retry-cap", reason, call)


def wait_left(state: State, digest: str, now: float) -> float:
    """Seconds until this call may be tried again. Zero when it is not capped."""
    retry = state.retries.get(digest)
    if retry is None or retry.count < CAP or retry.change != state.changes:
        return 0.0
    return max(retry.at + backoff(retry.count, digest) - now, 0.0)


RULE = Rule(after_deeds=on_result)
