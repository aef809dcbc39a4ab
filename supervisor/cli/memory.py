"""`supervisor errors` and `supervisor mcp`."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from supervisor.cli.output import say, say_json
from supervisor.errors import DONE, BadInput
from supervisor.places import Places
from supervisor.text import count, one_line

if TYPE_CHECKING:
    from supervisor.memory.store import Memory

LISTED = 50


def errors_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true")
    parser.set_defaults(words=[], all=False)
    actions = parser.add_subparsers(metavar="ACTION", dest="action")

    def action(name: str, summary: str, *, of_one: bool = False, by_agent: bool = False) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        own.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
        if of_one:
            own.add_argument("patternId", metavar="ID")
        if by_agent:
            own.add_argument("--agent", dest="agentId", default="user", metavar="NAME", help="who says so")
        return own

    listing = action("list", "list the patterns, the latest first (the default)")
    listing.add_argument("words", nargs="*", metavar="WORD", help="only those with all of these words")
    listing.add_argument("--all", action="store_true", help=f"not only the latest {LISTED}")
    action("show", "show a pattern's attempts and its fix", of_one=True)
    report = action("report", "report an error, and hear what is known of it", by_agent=True)
    report.add_argument("errorSignature", metavar="SIGNATURE", help="the error's one line, or a failing test's id")
    report.add_argument("--message", dest="errorMessage", metavar="TEXT", help="the error in full")
    report.add_argument("--context", dest="contextSnapshot", metavar="TEXT", help="the code where it happened")
    report.add_argument("--project", dest="projectContext", metavar="NAME")
    report.add_argument("--tried", dest="attemptedSolution", metavar="TEXT", help="what was tried")
    solve = action("solve", "record a solution, as unverified", of_one=True, by_agent=True)
    solve.add_argument("solution", metavar="SOLUTION")
    solve.add_argument("--step", dest="verificationSteps", action="append", metavar="TEXT", help="how to verify it")
    fail = action("fail", "record a failed attempt", of_one=True, by_agent=True)
    fail.add_argument("attemptedSolution", nargs="?", metavar="TRIED")
    action("forget", "delete a pattern with its attempts and its fix", of_one=True)
    action("export", "print the memory as JSONL")
    action("import", "merge an export into the memory").add_argument(
        "file", metavar="FILE", help="- for standard input"
    )


def errors(arguments: argparse.Namespace) -> int:
    from supervisor.memory.store import Memory

    if arguments.action in ("report", "solve", "fail"):
        record, text = _tell(arguments)
    else:
        with Memory(Places()) as memory:
            if arguments.action == "export":
                return _export(memory)
            handler = {"show": _show, "forget": _forget, "import": _import}.get(arguments.action, _list)
            record, text = handler(memory, arguments)
    if arguments.json:
        import msgspec

        say_json(msgspec.to_builtins(record))
    else:
        say(text)
    return DONE


def mcp(arguments: argparse.Namespace) -> int:
    from supervisor.mcp.server import serve

    serve()
    return DONE


def _tell(arguments: argparse.Namespace) -> tuple[Any, str]:
    from supervisor.memory import claims

    fields = {name: getattr(arguments, name, None) for name in claims.Request.__struct_encode_fields__}
    reply = claims.tell(Places(), fields)
    lines = [f"{reply.pattern_id}  {reply.message}"]
    if arguments.action == "report":
        lines += [f"Failed: {attempt}" for attempt in reply.failed_attempts]
        lines += [f"Similar: {near.pattern_id}  {one_line(near.signature, 100)}" for near in reply.similar]
        lines += filter(None, [reply.solution and f"Solution: {reply.solution}", reply.diff])
        lines += [f"Verify: {step}" for step in reply.verification_steps or ()]
    if reply.agent_status != "active":
        lines.append(f"Importance {reply.importance}; {one_line(arguments.agentId)} is {reply.agent_status}.")
    return reply, "\n".join(lines)


def _list(memory: "Memory", arguments: argparse.Namespace) -> tuple[Any, str]:
    from supervisor.memory.wording import ago, label

    patterns = memory.search(" ".join(arguments.words), -1 if arguments.all or arguments.json else LISTED)
    standings = memory.standings()
    lines = [
        f"{p.id}  {label(p):16} !{p.importance} {p.attempts:2} failed {ago(p.last_seen):>11}  "
        + one_line(p.signature, 100)
        for p in patterns
    ]
    if not patterns:
        lines.append("No pattern matches." if arguments.words else "No errors yet. Each check that fails adds its own.")
    elif len(patterns) == LISTED and not arguments.all:
        lines.append(f"These are the latest {LISTED}; --all lists the rest.")
    lines += [f"{one_line(s.agent)} is {s.status}: {count(s.strikes, 'strike')}" for s in standings if s.strikes]
    agents = [{"agent": s.agent, "status": s.status, "strikes": s.strikes} for s in standings]
    return {"patterns": patterns, "agents": agents}, "\n".join(lines)


def _show(memory: "Memory", arguments: argparse.Namespace) -> tuple[Any, str]:
    from supervisor.memory.wording import sections

    entry = memory.entry(memory.get(arguments.patternId))
    return entry, "\n\n".join("\n".join(filter(None, section)) for section in sections(entry))


def _forget(memory: "Memory", arguments: argparse.Namespace) -> tuple[Any, str]:
    with memory.writing():
        pattern = memory.get(arguments.patternId)
        memory.forget(pattern)
    return {"forgotten": pattern.id}, f"Forgot {pattern.id}: {one_line(pattern.signature, 100)}"


def _export(memory: "Memory") -> int:
    from supervisor.memory import export

    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in export.export(memory))
    return DONE


def _import(memory: "Memory", arguments: argparse.Namespace) -> tuple[Any, str]:
    from supervisor.memory import claims, export

    claims.require_tracking(memory.places)
    try:
        with open(sys.stdin.fileno() if arguments.file == "-" else arguments.file, "rb") as file:
            entries = export.read(iter(lambda: file.readline(export.MAX_LINE + 1), b""), arguments.file)
    except OSError as error:
        raise BadInput(f"cannot read {arguments.file}: {error.strerror}") from None
    new = export.merge(memory, entries)
    return {"read": len(entries), "new": new}, f"Merged {count(len(entries), 'pattern')}, {new:,} of them new."
