"""The many ways in which agents describe an edit, as unified hunks."""

from supervisor.agents.coerce import absolute
from supervisor.events import Edit

_CONTEXT = 3


def marked(mark: str, text: str) -> str:
    return mark + text.removesuffix("\n").replace("\n", "\n" + mark) + "\n" if text else ""


def added(path: str, content: str) -> Edit:
    body = marked("+", content)
    lines = body.count("\n")
    return Edit(path, "add", f"@@ -0,0 +1,{lines} @@\n{body}" if body else "")


def deleted(path: str, content: str) -> Edit:
    body = marked("-", content)
    lines = body.count("\n")
    return Edit(path, "delete", f"@@ -1,{lines} +0,0 @@\n{body}" if body else "")


def replaced(old: str, new: str) -> str:
    """One hunk with no line numbers. Only the lines shared at both ends are matched, which takes linear time."""
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    most = min(len(before), len(after))
    head = tail = 0
    while head < most and before[head] == after[head]:
        head += 1
    while tail < most - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    parts = (
        (" ", before[max(head - _CONTEXT, 0) : head]),
        ("-", before[head : len(before) - tail]),
        ("+", after[head : len(after) - tail]),
        (" ", before[len(before) - tail :][:_CONTEXT]),
    )
    return "@@\n" + "".join([f"{mark}{line}\n" for mark, lines in parts for line in lines])


def hunks(diff: str) -> str:
    """A one-file unified diff without its header."""
    if diff.startswith("@@"):
        return diff
    start = diff.find("\n@@")
    return diff[start + 1 :] if start >= 0 else ""


def patched(patch: str, cwd: str) -> tuple[Edit, ...]:
    """The edits in an `apply_patch` envelope."""
    edits: list[Edit] = []
    sections = patch.split("\n*** ")[1:]
    for section, following in zip(sections, [*sections[1:], ""], strict=False):
        title, _, body = section.partition("\n")
        verb, _, name = title.partition(": ")
        path = absolute(name.strip(), cwd)
        body = body.removesuffix("\n") + "\n" if body else ""
        diff = body if not body or body.startswith("@@") else "@@\n" + body
        if verb == "Delete File" or (verb == "Update File" and following.startswith("Move to: ")):
            edits.append(Edit(path, "delete"))
        elif verb in ("Add File", "Move to"):
            edits.append(Edit(path, "add", diff))
        elif verb == "Update File":
            edits.append(Edit(path, "modify", diff))
    return tuple(edits)
