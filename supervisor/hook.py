"""What an agent's hook runs: forwards the payload to this tree's supervisor, and prints its answer.

Installed settings call `main()` with the agent's name as the one argument, so neither may ever change. It runs on
every tool call, so it imports only what Python has loaded anyway. Whatever goes wrong, it prints nothing and exits 0.
"""

import _socket
import os
import sys

REQUEST = b"hook "  # then the agent, `here` or `above`, the tree's identity, a newline and the payload
HEARTBEAT = b"\n"
ANSWER = b"="  # then what to print, and a newline
SILENCE = 3.0  # seconds with no heartbeat, after which the supervisor counts as hung


def main() -> None:
    try:
        if answer := _ask(sys.argv[1], sys.stdin.buffer.read()):
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def _ask(agent: str, payload: bytes) -> bytes:
    # Claude Code runs hooks wherever its shell has gone, which may be outside the project.
    project = os.environ.get("CLAUDE_PROJECT_DIR", "") if agent == "claude-code" else ""
    for number, (root, address) in enumerate(_trees(os.curdir) + (_trees(project) if project else [])):
        if connection := _connect(address, identity := _identity(root)):
            connection.sendall(REQUEST + f"{agent} {'above' if number else 'here'} {identity}\n".encode() + payload)
            connection.shutdown(_socket.SHUT_WR)
            return _answer(connection)
    return b""


def _connect(address: str, identity: str) -> _socket.socket | None:
    path, owner = _first_line(address), _first_line(os.path.join(os.path.dirname(address), "owner"))
    beside = os.path.join(os.path.dirname(address), "socket")  # where it is just after the tree was renamed
    # An engine of the first release names no owner. In a copy, its socket is another than the one beside the address.
    if not path or owner not in (identity, "") or (not owner and _identity(beside) not in ("", _identity(path))):
        return None
    for place in (beside, path):
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(SILENCE)
        try:
            connection.connect(place)
        except OSError:
            connection.close()
        else:
            return connection
    return None


def _answer(connection: _socket.socket) -> bytes:
    parent, received = os.getppid(), b""
    # An agent that drops a held call may end only the shell that started us.
    while (chunk := connection.recv(65536)) and os.getppid() == parent:
        received = (received + chunk).lstrip(HEARTBEAT)
        if received.startswith(ANSWER) and received.endswith(b"\n"):
            return received[1:-1]
    return b""


def _trees(folder: str) -> list[tuple[str, str]]:
    """`Places.root` and `Places.address` of each working tree around the folder, from the inside out."""
    found: list[tuple[str, str]] = []
    try:
        folder = os.path.realpath(folder)
    except OSError:
        return found
    while folder != os.path.dirname(folder):
        if os.path.isdir(git_dir := _git_dir(folder)):
            common = _first_line(os.path.join(git_dir, "commondir"))
            name = _worktree_name(folder, git_dir) if common else "main"
            found.append((folder, os.path.join(git_dir, common, "supervisor", "trees", name, "address")))
        folder = os.path.dirname(folder)
    return found


def _git_dir(root: str) -> str:
    entry = os.path.join(root, ".git")
    return os.path.realpath(os.path.join(root, _first_line(entry).removeprefix("gitdir: ") or entry))


def _worktree_name(root: str, git_dir: str) -> str:
    original = os.path.dirname(os.path.join(git_dir, _first_line(os.path.join(git_dir, "gitdir"))))
    is_copy = _identity(original) != _identity(root) and _git_dir(original) == git_dir
    if not is_copy and (name := _first_line(os.path.join(git_dir, "supervisor-tree"))):
        return name
    import hashlib

    return f"worktree-{hashlib.sha256(os.fsencode(root if is_copy else os.path.basename(git_dir))).hexdigest()[:16]}"


def _identity(path: str) -> str:
    try:
        info = os.stat(path)
    except OSError:
        return ""
    return f"{info.st_dev}:{info.st_ino}"


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096).rstrip(b"\r\n"))
    except OSError:
        return ""
