"""A stand-in for Claude Code: it really edits files, and appends what that agent would log."""

import json
import re
import time
import uuid
from datetime import UTC, datetime

GOOD = "def total(prices, discount=0):\n    return sum(prices) - sum(prices) * discount // 100\n"
SHOP = {
    "shop/cart.py": GOOD,
    "tests/test_cart.py": "from shop.cart import total\n\n\ndef test_discount():\n    assert total([999], 10) == 900\n",
    "README.md": "# shop\n",
}
PASSING = "...                                                                      [100%]\n3 passed in 0.10s"
FAILING = """..F                                                                      [100%]
=================================== FAILURES ===================================
________________________________ test_discount _________________________________

    def test_discount():
>       assert total([999], 10) == 900
E       {message}

tests/test_cart.py:5: AssertionError
=========================== short test summary info ============================
FAILED tests/test_cart.py::test_discount - {message}
1 failed, 2 passed in 0.12s"""
TASK = "Simplify the discount calculation"


def bad(number):
    return f"def total(prices, discount=0):\n    return int(sum(prices) * (1 - discount / 100))  # try {number}\n"


def project_folder(projects, root):
    return projects / re.sub(r"[^A-Za-z0-9]", "-", str(root))


class Agent:
    def __init__(self, root, home, log=None, session=None, clock=time.time):
        self.root, self.clock = root, clock
        self.session = session or str(uuid.uuid4())
        folder = project_folder(home / ".claude" / "projects", root)
        self.log = log or folder / f"{self.session}.jsonl"
        self.tries = 0

    def row(self, role, content, message=(), **more):
        stamp = datetime.fromtimestamp(self.clock(), UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        row = {"type": role, "uuid": str(uuid.uuid4()), "sessionId": self.session, "cwd": str(self.root)}
        body = {"role": role, "content": content, **dict(message)}
        self.append(json.dumps({**row, "version": "2.1.358", "timestamp": stamp, "message": body, **more}) + "\n")
        return self

    def append(self, text):
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a") as file:
            file.write(text)

    def prompt(self, text=TASK):
        return self.row("user", text, promptSource="typed")

    def says(self, text, **message):
        return self.row("assistant", [{"type": "text", "text": text}], {"id": str(uuid.uuid4()), **message})

    def start(self, tool, **arguments):
        call_id = f"toolu_{uuid.uuid4().hex[:12]}"
        self.row("assistant", [{"type": "tool_use", "id": call_id, "name": tool, "input": arguments}])
        return call_id

    def finish(self, call_id, text, error=False, **result):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": error}
        return self.row("user", [block], toolUseResult=f"Error: {text}" if error else result)

    def shell(self, command, output="", exit_code=0, does=None):
        call_id = self.start("Bash", command=command)
        if does:
            does()
        return self.finish(
            call_id, f"Exit code {exit_code}\n" * bool(exit_code) + output, bool(exit_code), stdout=output
        )

    def reads(self, name="shop/cart.py"):
        return self.finish(self.start("Read", file_path=str(self.root / name)), "…")

    def writes(self, name, text):
        path = self.root / name
        if path.exists():
            call_id = self.start("Edit", file_path=str(path), old_string=path.read_text(), new_string=text)
        else:
            call_id = self.start("Write", file_path=str(path), content=text)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return self.finish(call_id, "The file has been updated.", filePath=str(path))

    def passes(self, command="pytest -q"):
        return self.shell(command, PASSING)

    def fails(self, command="pytest -q", message="assert 899 == 900"):
        return self.shell(command, FAILING.format(message=message), 1)

    def ends_turn(self, text="Done."):
        return self.says(text, stop_reason="end_turn")

    def relocates(self, root):
        """As `EnterWorktree` does: the whole log moves to the other folder's project."""
        self.root, moved = root, project_folder(self.log.parents[1], root) / self.log.name
        moved.parent.mkdir(exist_ok=True)
        self.log = self.log.rename(moved)
        self.append(json.dumps({"type": "relocated", "sessionId": self.session, "relocatedCwd": str(root)}) + "\n")
        return self

    def attempt(self):
        self.tries += 1
        return self.says(f"Idea {self.tries}.").writes("shop/cart.py", bad(self.tries)).fails()
