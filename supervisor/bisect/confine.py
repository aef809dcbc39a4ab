"""Starts a command where it cannot write to the real tree, on Linux: `confine.py namespace|fence PLAN FOLDER WORD...`.

It starts once for each run, so it imports only the standard library. PLAN is a JSON file that `isolation.py` writes.
"""

import ctypes
import fcntl
import json
import os
import signal
import socket
import stat
import struct
import sys
from contextlib import suppress
from typing import Any

FAILED, COMPLAINT = 125, "cannot confine the check: "

_NEWNS, _NEWUSER, _NEWPID, _NEWNET = 0x20000, 0x10000000, 0x20000000, 0x40000000
_RDONLY, _NO_PROGRAMS, _REMOUNT, _BIND, _REC, _PRIVATE = 1, 2 | 4 | 8, 32, 4096, 16384, 1 << 18
_SET_PDEATHSIG, _SET_NO_NEW_PRIVS = 1, 38
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
# Landlock's system calls and rights, from landlock(7).
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _CHANGE_FOLDER, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 0x1FF0, 1 << 13, 1 << 14

ReadConfinement = dict[str, Any]
_libc = ctypes.CDLL(None, use_errno=True)


def enter_namespace(plan: ReadConfinement) -> None:
    """The copy takes the real tree's place. When the command ends, the kernel ends all that it started."""
    user, group, kinds = os.geteuid(), os.getegid(), _NEWNS | _NEWPID | _NEWNET
    unprivileged = _libc.unshare(kinds) != 0
    if unprivileged:
        _checked("unshare", _libc.unshare(kinds | _NEWUSER))
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _mount("none", "/", _REC | _PRIVATE)
    for source, target in plan.get("read_only", ()):
        _mount(source, target, _BIND | _REC)
        _mount("none", target, _BIND | _REMOUNT | _RDONLY | (os.statvfs(target).f_flag & _NO_PROGRAMS))
    for lower, layer, target in plan.get("overlays", ()):
        os.chdir(lower)  # so that a comma or colon in its name is not read as syntax
        options = f"lowerdir=.,upperdir={layer}/upper,workdir={layer}/work{',userxattr' if unprivileged else ''}"
        _mount("overlay", target, 0, "overlay", options)
    if plan:
        _mount(plan["copy"], plan["root"], _BIND | _REC)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    _go_on_in_child()  # as the namespace's first process
    with suppress(OSError):  # a container may forbid it
        _mount("proc", "/proc", _NO_PROGRAMS, "proc")
    _go_on_in_child()  # since the first process ignores signals


def raise_fence(plan: ReadConfinement) -> None:
    version = _checked("landlock", _libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))
    writing = _WRITE_FILE | _CHANGE_FOLDER | (_REFER if version >= 2 else 0) | (_TRUNCATE if version >= 3 else 0)
    handled = struct.pack("Q", writing | _READ_FILE)
    rules = _checked("landlock", _libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    hidden, readable = [plan["root"]] if plan else [], [source for source, _ in plan.get("read_only", ())]
    _allow_all_but(rules, "/", writing, hidden + readable)
    _allow_all_but(rules, "/", _READ_FILE, hidden)
    for path in plan.get("readable", ()):
        _allow_all_but(rules, path, _READ_FILE, [])
    _checked("prctl", _libc.prctl(_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked("landlock", _libc.syscall(_RESTRICT_SELF, rules, 0))
    os.close(rules)


def _allow_all_but(rules: int, path: str, rights: int, denied: list[str]) -> None:
    """Landlock can only allow, so a folder is denied by allowing all that lies beside the way to it."""
    if path in denied:
        return
    if any(other.startswith(path.rstrip("/") + "/") for other in denied):
        with suppress(PermissionError, FileNotFoundError):
            for name in os.listdir(path):
                _allow_all_but(rules, os.path.join(path, name), rights, denied)
        return
    try:
        opened = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(opened).st_mode):
        rights &= _WRITE_FILE | _READ_FILE | _TRUNCATE
    _libc.syscall(_ADD_RULE, rules, 1, struct.pack("=Qi", rights, opened), 0)  # what cannot be allowed stays denied
    os.close(opened)


def _go_on_in_child() -> None:
    """The parent waits, and ends as the child did."""
    if child := os.fork():
        while (ended := os.wait())[0] != child:
            pass
        code = os.waitstatus_to_exitcode(ended[1])
        os._exit(code if code >= 0 else 128 - code)
    _die_with_parent()


def _die_with_parent() -> None:
    _libc.prctl(_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def _mount(source: str, target: str, flags: int, kind: str = "", options: str = "") -> None:
    names = os.fsencode(source), os.fsencode(target), kind.encode() or None
    _checked(f"mount {target}", _libc.mount(*names, ctypes.c_ulong(flags), os.fsencode(options) or None))


def _checked(what: str, result: int) -> int:
    if result < 0:
        raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")
    return result


def main(kind: str, plan_file: str, folder: str, *words: str) -> None:
    try:
        _die_with_parent()
        with open(plan_file) as file:
            plan = json.loads(file.read() or "{}")
        (enter_namespace if kind == "namespace" else raise_fence)(plan)
    except OSError as error:
        print(f"{COMPLAINT}{error}", flush=True)
        os._exit(FAILED)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.chdir(folder)  # only now, or it would still be the real tree's
        os.execv(words[0], words)
    except OSError as error:
        print(error, flush=True)
        os._exit(127)


if __name__ == "__main__":
    main(*sys.argv[1:])
