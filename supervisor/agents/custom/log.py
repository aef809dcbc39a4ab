"""Our own format, for a home-made agent. docs/agents.md describes it."""

import os
from pathlib import Path
from typing import Self

from supervisor.agents import edit_formats
from supervisor.agents.coerce import JsonObject, absolute, digest, dollars, integer, seconds, string
from supervisor.agents.reader import Reader, status_of
from supervisor.events import Edit
from supervisor.text import show_path

FOLDER = ".kiro/refactor/agents"
_REQUIRED = {"session": "id", "prompt": "text", "said": "text", "edit": "path", "command": "command"}


class Custom(Reader, kw_only=True):
    agent = "custom"

    @classmethod
    def recognise(cls, row: JsonObject, path: Path) -> Self | None:
        kind = string(row.get("type"))
        if not (string(row.get(_REQUIRED.get(kind, ""))) or (kind == "usage" and "output" in row)):
            return None
        header, folder = row if kind == "session" else {}, show_path(os.path.dirname(os.path.abspath(path)))
        root = folder.removesuffix(f"/{FOLDER}") if folder.endswith(f"/{FOLDER}") else ""
        return cls(
            session=string(header.get("id")) or show_path(path.stem),
            cwd=absolute(string(header.get("cwd")), root),
            at=seconds(row.get("time")),
        )

    def record(self, row: JsonObject) -> None:
        kind = row.get("type")
        if kind in _REQUIRED and not string(row.get(_REQUIRED[kind])):
            self.unread("broken", kind)
            return
        key, call_id = self.own_key(f"{self.count}:{digest(row)}"), string(row.get("id")) or f"record-{self.count}"
        self.at = seconds(row.get("time")) or self.at
        if kind == "prompt":
            self.prompted(key, row["text"])
        elif kind == "said":
            self.said(key, row["text"])
        elif kind == "command":
            cwd, code = absolute(string(row.get("cwd")), self.cwd), integer(row.get("exit_code"))
            opened = self.call(key, call_id, kind, None, "shell", command=row["command"], cwd=cwd)
            self.out.append(opened.call)
            self.finish(opened, status_of(code), string(row.get("output")), code)
        elif kind == "edit":
            change = row["kind"] if row.get("kind") in ("add", "delete") else "modify"
            edit = Edit(absolute(row["path"], self.cwd), change, edit_formats.hunks(string(row.get("diff"))))  # type: ignore[arg-type]
            opened = self.call(key, call_id, kind, edit, "edit", edits=(edit,))
            self.out.append(opened.call)
            self.finish(opened, "ok")
        elif kind == "usage":
            self.model = string(row.get("model")) or self.model
            tokens = row.get("input"), row.get("output"), row.get("cache_read"), row.get("cache_write")
            self.out.append(self.usage(key, *tokens, dollars(row.get("cost_usd"))))
        elif kind == "end":
            self.turn_ended(key)
        elif kind != "session":
            self.unread("unknown", kind)
