"""Real package managers and compilers: `make test-toolchains`. A set-up whose tool is not on PATH is skipped."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.bisect.work import fingerprint, places

pytestmark = pytest.mark.toolchains
# Read before each test gets its clean environment: how to reach a registry, and where Rust is installed.
OUTSIDE = {
    k: v for k, v in os.environ.items() if k.startswith(("PIP_", "UV_", "SSL_", "RUSTUP_")) or "PROXY" in k.upper()
}
OUTSIDE.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))

PYTHON = {
    ".gitignore": ".venv/\n__pycache__/\n*.egg-info/\nuv.lock\n",
    "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
    '[project]\nname = "sums"\nversion = "1"\n[dependency-groups]\ndev = ["pytest"]\n',
    "src/sums/__init__.py": "def one():\n    return 1\n\n\ndef two():\n    return 2\n",
    "tests/test_sums.py": "import sums\n\n\ndef test_two():\n    assert sums.two() == 2\n",
}


def workspace(version):
    return {
        ".gitignore": "node_modules/\n*lock*\n",
        "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
        "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
        "packages/sums/package.json": json.dumps({"name": "sums", "version": "1.0.0"}),
        "packages/sums/index.js": "exports.one = () => {\n  return 1\n}\n\nexports.two = () => {\n  return 2\n}\n",
        "packages/app/package.json": json.dumps(
            {"name": "app", "version": "1.0.0", "dependencies": {"sums": version}, "scripts": {"test": "node --test"}}
        ),
        "packages/app/two.test.js": "require('node:test')('two', () =>"
        " require('assert').equal(require('sums').two(), 2))\n",
    }


RUST = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "pub fn one() -> u8 {\n    return 1\n}\n\npub fn two() -> u8 {\n    return 2\n}\n"
    "#[test]\nfn is_two() {\n    assert_eq!(two(), 2);\n}\n",
}
GO = {
    "go.mod": "module example.com/sums\n\ngo 1.20\n",
    "sums.go": "package sums\nfunc One() int {\n\treturn 1\n}\nfunc Two() int {\n\treturn 2\n}\n",
    "sums_test.go": 'package sums\nimport "testing"\nfunc TestTwo(t *testing.T) {\n\tif Two() != 2 {\n'
    '\t\tt.Fatal("want 2")\n\t}\n}\n',
}
PIP = f"{sys.executable} -m venv .venv && .venv/bin/pip install -q -e . pytest"
# The tool, the files, what installs them, the check, and the file to edit.
SET_UPS = {
    "pip": ("sh", PYTHON, PIP, "source .venv/bin/activate && pytest -q", "src/sums/__init__.py"),
    "uv": ("uv", PYTHON, f"uv sync -q -p {sys.executable}", "uv run pytest -q", "src/sums/__init__.py"),
    "npm": ("npm", workspace("*"), "npm install --offline", "npm test -w app", "packages/sums/index.js"),
    "pnpm": ("pnpm", workspace("workspace:*"), "pnpm install --offline", "pnpm -r test", "packages/sums/index.js"),
    "rust": ("cargo", RUST, "true", "cargo test", "src/lib.rs"),
    "rust-shared-target": ("cargo", RUST, "true", "cargo test", "src/lib.rs"),
    "go": ("go", GO, "true", "go test ./...", "sums.go"),
}


@pytest.mark.parametrize("name", SET_UPS)
def test_the_edit_is_found_and_the_real_tree_is_untouched(new_work, machine, monkeypatch, tmp_path, name):
    tool, files, install, command, source = SET_UPS[name]
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{os.path.dirname(sys.executable)}")
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    (tmp_path / "target").mkdir()
    shared = {"CARGO_TARGET_DIR": str(tmp_path / "target")} if "shared" in name else {}
    for variable, value in (OUTSIDE | shared).items():
        monkeypatch.setenv(variable, value)
    work = new_work(files, command, base={})
    subprocess.run(install, shell=True, cwd=work.root, check=True)
    work.begin()
    work.edit("return 1", "return 0 + 1", source)
    work.edit("return 2", "return 3", source)
    assert work.check() != 0
    work.stop()
    before = fingerprint(work.root, tmp_path / "target")
    found = work.bisect(**machine)
    assert (found["result"], found["step"], places(found)) == ("found", "step-002", [(source, 6)])
    assert fingerprint(work.root, tmp_path / "target") == before
    assert work.check() != 0
