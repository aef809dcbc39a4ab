"""Runs real git hooks on a small project, and saves what they print in recorded/hooks.json.

    python -m tests.checks.record_hooks

pre-commit (with pre-commit-hooks), prek, lefthook, husky, lint-staged, ruff and pytest must be on PATH.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.checks.record import HERE, ROOT

CLEAN = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
CARTS = {
    "clean": CLEAN,
    "lint": CLEAN.replace("sum(prices)", "sum(prices) if prices else zero"),
    "test": CLEAN.replace("sum(prices)", "sum(prices) + 1"),
    "untidy": CLEAN.replace("sum(prices)", "sum( prices )"),
}
HOOKS = {"ruff": "ruff check .", "format": "ruff format .", "pytest": "pytest -q -p no:cacheprovider"}
GUARD = {"no-commit-to-branch": "no-commit-to-branch --branch release"}
FILES = {
    ".gitignore": "__pycache__\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
    ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n"
    + "".join(
        f"  - {{id: {name}, name: {name}, entry: '{command}', language: system, pass_filenames: false}}\n"
        for name, command in (HOOKS | GUARD).items()
    ),
    "lefthook.yml": "pre-commit:\n  commands:\n"
    + "".join(f"    {name}:\n      run: {command}\n" for name, command in HOOKS.items()),
    ".lintstagedrc": json.dumps({"*.py": ["ruff check", "pytest -q -p no:cacheprovider test_cart.py"]}),
}
SCRIPT = f"printf '#!/bin/sh\\nset -e\\n{HOOKS['ruff']}\\n{HOOKS['pytest']}\\n'"
COMMIT = "git commit -m 'Add the cart'"
# How each manager is set up, and the command that starts its hooks.
MANAGERS = {
    "pre-commit": ("pre-commit install", COMMIT),
    "pre-commit run": ("true", "pre-commit run --all-files"),
    "prek run": ("true", "prek run --all-files"),
    "lefthook": ("lefthook install", COMMIT),
    "lefthook run": ("true", "lefthook run pre-commit"),
    "lint-staged": ("husky && echo lint-staged > .husky/pre-commit", COMMIT),
    "husky": (f"husky && {SCRIPT} > .husky/pre-commit", COMMIT),
    "script": (f"{SCRIPT} > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit", COMMIT),
    "pre-push": (
        f"{COMMIT} && git init --bare ../hub && husky && {SCRIPT} > .husky/pre-push",
        "git push ../hub HEAD",
    ),
}


def record(setup, command, cart, branch):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "shop"
        folder.mkdir()
        for name, text in {**FILES, "cart.py": cart}.items():
            (folder / name).write_text(text)
        start = f"git init -b {branch} && git config user.name Dev && git config user.email dev@example.com"
        prepare = f"{start} && git commit --allow-empty -m Start && git add . && {setup}"
        subprocess.run(["bash", "-c", prepare], cwd=folder, check=True, capture_output=True)
        done = subprocess.run(
            ["bash", "-c", command], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        return {"command": command, "exit_code": done.returncode, "output": done.stdout.replace(str(folder), ROOT)}


if __name__ == "__main__":
    runs = {
        name: {state: record(*manager, cart, "work") for state, cart in CARTS.items()}
        | {"guarded": record(*manager, CLEAN, "release")}
        for name, manager in MANAGERS.items()
    }
    (HERE / "recorded" / "hooks.json").write_text(json.dumps(runs, indent=1, ensure_ascii=False) + "\n")
