"""Tool health: what keeps failing for reasons of environment is marked down for a while, never for good."""

from supervisor.bounded import remember
from supervisor.events import Call, CallFinished
from supervisor.lazy_regex import lazy
from supervisor.rules import alerts
from supervisor.rules.retry_cap import backoff
from supervisor.rules.rule import Rule
from supervisor.rules.state import Health, State, Task

DOWN_AFTER = 3
_PROGRAM = lazy(r"(?:cd [^;&|]{1,500}(?:&&|;) *)?(?:\w{1,80}=\S{0,500} +){0,9}([\w./+-]{1,200})")


def tool_name(call: Call) -> str:
    """An MCP server goes down as a whole; in the shell it is the program."""
    if call.action == "shell":
        program = _PROGRAM.match(call.command.lstrip())
        return program[1] if program else ""
    if call.tool.startswith("mcp__"):
        return "mcp " + call.tool.split("__")[1]
    return call.tool if call.action == "other" else ""


def on_result(state: State, task: Task, call: CallFinished) -> None:
    if not state.health and not call.environmental:
        return
    name = tool_name(call)
    if call.environmental and name:
        health = state.health.get(name, Health())
        health.failures, health.error = health.failures + 1, call.error
        remember(state.health, name, health, 50)
        if health.failures >= DOWN_AFTER:
            health.until = (call.at or state.now) + backoff(health.failures, call.key)
            alerts.notify(state, task, "tool-down", f"{name} is marked down: {call.error}", call)
    elif call.status in ("ok", "error"):
        state.health.pop(name, None)
        if call.effects(("install", "add-dependency")):
            for health in state.health.values():
                health.until = 0.0


def wait_left(state: State, call: Call, now: float) -> float:
    """Seconds until this call's tool is due for a probe."""
    health = state.health.get(tool_name(call))
    return max(health.until - now, 0.0) if health else 0.0


RULE = Rule(after_deeds=on_result)
