"""What an agent's hook runs: forwards the payload to this tree's supervisor, and prints its answer.

Installed settings call `main()` with the agent's name as the one argument, so neither may ever change. It runs on
every tool call, so it imports only what Python has loaded anyway. Whatever goes wrong, it prints nothing and exits 0.
"""

import _socket
import os
import sys

REQUEST = b"hook "  # then the agent, `here` or `above`, a newline and the payload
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
    for number, address in enumerate(_addresses(os.curdir) + (_addresses(project) if project else [])):
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(SILENCE)
        try:
            connection.connect(_first_line(address))
        except OSError:
            continue
        connection.sendall(REQUEST + f"{agent} {'above' if number else 'here'}\n".encode() + payload)
        connection.shutdown(_socket.SHUT_WR)
        return _answer(connection)
    return b""


def _answer(connection: _socket.socket) -> bytes:
    parent, received = os.getppid(), b""
    # An agent that drops a held call may end only the shell that started us.
    while (chunk := connection.recv(65536)) and os.getppid() == parent:
        received = (received + chunk).lstrip(HEARTBEAT)
        if received.startswith(ANSWER) and received.endswith(b"\n"):
            return received[1:-1]
    return b""


def _addresses(folder: str) -> list[str]:
    """`Places.address` of each working tree around the folder, from the inside out."""
    found: list[str] = []
    try:
        folder = os.path.realpath(folder)
    except OSError:
        return found
    while folder != os.path.dirname(folder):
        git_dir = os.path.join(folder, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.realpath(os.path.join(folder, _first_line(git_dir).removeprefix("gitdir: ")))
        if os.path.isdir(git_dir):
            common, name = _first_line(os.path.join(git_dir, "commondir")), "main"
            if common:
                import hashlib

                name = f"worktree-{hashlib.sha256(os.fsencode(os.path.basename(git_dir))).hexdigest()[:16]}"
            found.append(os.path.join(git_dir, common, "supervisor", "trees", name, "address"))
        folder = os.path.dirname(folder)
    return found


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline().rstrip(b"\r\n"))
    except OSError:
        return ""
