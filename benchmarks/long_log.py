"""Writes a long Claude Code log with the shape of real ones: 12 KB and five rows a call, and one call in seven a check.

Of the calls, 32% read, 23% edit, 22% run some other command and 8% use another tool. Commands, files and failures
are drawn at random, so that no cache can answer for them.
"""

import json
import random
from datetime import UTC, datetime
from typing import IO, Any

ROOT = "/home/dev/shop"
CODE = (
    "    {a}_{b} = self.{c}.get({a!r}, {n})",
    "    if not {a} or {b}.{c} > {n}:",
    '        raise ValueError(f"{a} has no {b}: {{{c}}}")',
    "    # The {a} of a {b} is its {c}.",
    "def {a}_{b}(self, {c}: int = {n}) -> list[str]:",
    "    return [{a}.{b} for {a} in {c}]",
    "",
)
OTHER = (
    "git status --short && git diff --stat -- {path}",
    'grep -rn "{a}_{b}" {folder} --include="*.py" | head -{n}',
    "sed -n '{n},{n}0p' {path}",
    "cd {root}/{folder} && ls -la && wc -l {a}*.py 2>/dev/null",
    "git log --oneline -{n} -- {path}",
    "git add {path} && git commit -m \"$(cat <<'EOF'\n{text}\n\n{text}\nEOF\n)\"",
    "python3 - <<'EOF'\nimport json\nprint(json.load(open('{a}.json'))['{b}'][{n}])\nEOF",
    "find {folder} -name '*{a}*' -not -path '*/node_modules/*' | sort | head -{n}",
)


class Session:
    def __init__(self, file: IO[str], seed: int = 1) -> None:
        self.file, self.random, self.at = file, random.Random(seed), 1.77e9
        pick = self.random.choices
        self.words = ["".join(pick("etaoinshrdlucmfwypvbg", k=self.random.randint(3, 9))) for _ in range(3000)]
        self.lines = [self.fill(self.random.choice(CODE)) for _ in range(20000)]
        self.paths = [self.fill("src/{a}/{b}.py") for _ in range(400)]
        self.failing: list[str] = []
        self.written = self.calls = 0

    def fill(self, form: str, **more: str) -> str:
        a, b, c = self.random.choices(self.words, k=3)
        return form.format(a=a, b=b, c=c, n=self.random.randint(2, 99), root=ROOT, **more)

    def size(self, median: int, spread: float = 1.0) -> int:
        return min(int(self.random.lognormvariate(0, spread) * median), median * 30) + 1

    def prose(self, median: int) -> str:
        return " ".join(self.random.choices(self.words, k=self.size(median))).capitalize() + "."

    def code(self, median: int, spread: float = 1.0) -> list[str]:
        return self.random.choices(self.lines, k=self.size(median, spread))

    def id(self) -> str:
        return f"{self.random.getrandbits(128):032x}"

    def row(self, kind: str, **fields: Any) -> None:
        self.at += self.random.expovariate(0.5)
        stamp = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        row = {"parentUuid": self.id(), "isSidechain": False, "userType": "external", "cwd": ROOT, "sessionId": "long"}
        row |= {"version": "2.1.40", "gitBranch": "main", "type": kind, **fields, "uuid": self.id(), "timestamp": stamp}
        self.written += self.file.write(json.dumps(row, separators=(",", ":")) + "\n")

    def assistant(self, response: str, block: dict[str, Any], stop: str | None = None) -> None:
        usage = {"input_tokens": 3, "cache_creation_input_tokens": self.size(900), "output_tokens": self.size(150)}
        usage |= {"cache_read_input_tokens": self.size(60000, 0.4)}
        tiers = {"cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}}
        message = {"model": "claude-sonnet-4-5", "id": response, "type": "message", "role": "assistant"}
        more = {"content": [block], "stop_reason": stop, "stop_sequence": None, "usage": usage | tiers}
        self.row("assistant", message=message | more, requestId=f"req_{self.id()}")

    def call(self, tool: str, arguments: dict[str, Any], text: str, details: Any, failed: bool = False) -> None:
        response, call_id, chance = f"msg_{self.id()}", f"toolu_{self.id()}", self.random.random
        if chance() < 0.46:
            self.assistant(response, {"type": "thinking", "thinking": self.prose(110), "signature": self.id() * 9})
        if chance() < 0.36:
            self.assistant(response, {"type": "text", "text": self.prose(22)})
        self.assistant(response, {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, "tool_use")
        for _ in range(1 + (chance() < 0.3)):
            data = {"type": "hook_progress", "hookEvent": "PostToolUse", "hookName": tool, "command": self.prose(30)}
            self.row("progress", data=data, toolUseID=call_id, parentToolUseID=call_id)
        result = {"tool_use_id": call_id, "type": "tool_result", "content": text, "is_error": failed}
        self.row("user", message={"role": "user", "content": [result]}, toolUseResult=details)
        self.calls += 1

    def shell(self, command: str, output: str, code: int = 0) -> None:
        text = f"Exit code {code}\n{output}" if code else output
        details = f"Error: {text}" if code else {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        self.call("Bash", {"command": command, "description": self.prose(5)}, text, details, bool(code))

    def edit(self, path: str) -> None:
        old, new, around = self.code(3), self.code(7), [f" {line}" for line in self.random.choices(self.lines, k=6)]
        lines = [*around[:3], *(f"-{line}" for line in old), *(f"+{line}" for line in new), *around[3:]]
        hunk = {"oldStart": 40, "oldLines": len(old) + 6, "newStart": 40, "newLines": len(new) + 6, "lines": lines}
        arguments = {"file_path": path, "old_string": "\n".join(old), "new_string": "\n".join(new)}
        details = {"filePath": path, "oldString": arguments["old_string"], "newString": arguments["new_string"]}
        details |= {"originalFile": "\n".join(self.code(350, 0.7))}
        self.call("Edit", arguments, f"The file {path} has been updated.", details | {"structuredPatch": [hunk]})

    def check(self) -> None:
        """Half of them fail, and a failure often comes again."""
        chance, number = self.random.random, self.size(30)
        if chance() < 0.5:
            self.failing = []
        elif not self.failing or chance() < 0.6:
            self.failing = [self.fill("{a}_{b}") for _ in range(self.size(1))]
        failing, area, tool = self.failing, self.words[self.calls // 60 % 3000], self.calls // 200 % 3
        noise = "\n".join(self.code(8)) if failing else ""
        if tool == 0:
            command, test = f"uv run pytest tests/test_{area}.py -q", f"tests/test_{area}.py"
            parts = [
                f"____ test_{n} ____\n\n{noise}\nE       assert {number} == 0\n\n{test}:9: AssertionError"
                for n in failing
            ]
            parts += [f"FAILED {test}::test_{name} - assert {number} == 0" for name in failing]
            parts.append((f"{len(failing)} failed, " if failing else "") + f"{number} passed in {chance():.2f}s")
        elif tool == 1:
            command = f"cd {ROOT} && go test ./internal/{area}/... -timeout {number}s"
            parts = [f"--- FAIL: Test{n} (0.01s)\n    {area}_test.go:{number}: got {number}\n{noise}" for n in failing]
            parts.append(("FAIL\nFAIL" if failing else "ok  ") + f"\texample.com/shop/internal/{area}\t{chance():.3f}s")
        else:
            command = f"npx tsc --noEmit -p packages/{area}"
            parts = [f"packages/{area}/a.ts({number},5): error TS2304: Cannot find name '{name}'." for name in failing]
        piped = chance() < 0.5
        self.shell(
            command + (f" 2>&1 | tail -{number + 200}" if piped else ""),
            "\n".join(parts),
            int(bool(failing) and not piped),
        )

    def turn(self) -> None:
        self.row("user", message={"role": "user", "content": self.prose(25)})
        for kind in self.random.choices("resco", (32, 23, 22, 15, 8), k=self.size(12)):
            path = self.paths[(self.calls // 40 + self.random.randrange(8)) % len(self.paths)]
            if kind == "r":
                lines = self.code(40, 1.2)
                numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(lines, 1))
                file = {"filePath": path, "content": "\n".join(lines), "numLines": len(lines)}
                self.call("Read", {"file_path": f"{ROOT}/{path}"}, numbered, {"type": "text", "file": file})
            elif kind == "e":
                self.edit(f"{ROOT}/{path}")
            elif kind == "s":
                more = {"path": path, "folder": path.rpartition("/")[0], "text": self.prose(25)}
                self.shell(self.fill(self.random.choice(OTHER), **more), "\n".join(self.code(12, 1.4)))
            elif kind == "c":
                self.check()
            else:
                todos = [{"content": self.prose(8), "status": "pending"} for _ in range(5)]
                self.call("TodoWrite", {"todos": todos}, self.prose(40), {"oldTodos": todos, "newTodos": todos})
        self.assistant(f"msg_{self.id()}", {"type": "text", "text": self.prose(80)}, "end_turn")


def write_log(path: str, megabytes: float) -> int:
    """Returns the number of calls."""
    with open(path, "w", encoding="ascii") as file:
        session = Session(file)
        while session.written < megabytes * 1e6:
            session.turn()
    return session.calls
