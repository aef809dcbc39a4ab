"""What a rule is: the functions that the reducer calls, each at its moment. A rule gives only those that it needs."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from supervisor.events import CallFinished, Check, Effect, Event
from supervisor.rules.state import Alert, State, Task, Verdict


class Rule(Struct, frozen=True):
    events: Mapping[type[Event], Callable[[State, Any], None]] = {}
    # After those, a finished call is gone through deed by deed, in this order.
    before_deeds: Callable[[State, Task, CallFinished], None] | None = None
    on_effect: Callable[[State, Task, CallFinished, Effect], None] | None = None
    before_count: Callable[[State, Task, CallFinished, Check], None] | None = None
    on_verdict: Callable[[State, Task, CallFinished, Verdict], None] | None = None
    judge: Callable[[State, Task, Verdict], Alert | None] | None = None  # the highest of these alerts is raised
    after_deeds: Callable[[State, Task, CallFinished], None] | None = None
