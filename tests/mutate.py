"""`make mutate`: makes small faults in the counting, task and checkpoint rules, and asks whether the tests notice.

mutmut works in a copy, so the tree is never touched. Surviving mutants are printed as diffs with `--show`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
BAR = 0.9
RULES = {
    "counting": ("counting", "reasons", "aim", "fixes", "clearing", "bent"),
    "tasks": ("tasks", "follow_ups"),
    "checkpoints": ("checkpoints", "way_back"),
}


def settings() -> str:
    files = [f"supervisor/rules/{name}.py" for names in RULES.values() for name in names]
    return f"""
[tool.mutmut]
source_paths = ["supervisor"]
only_mutate = {json.dumps(files)}
also_copy = ["docs"]
pytest_add_cli_args_test_selection = ["tests/rules"]
"""


def mutmut(folder: Path, *arguments: str) -> str:
    done = subprocess.run([sys.executable, "-m", "mutmut", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("supervisor", "tests", "docs"):
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "pyproject.toml").write_text((ROOT / "pyproject.toml").read_text() + settings())
        mutmut(folder, "run")
        lines = mutmut(folder, "results", "--all", "true").splitlines()
        fates = dict(line.strip().split(": ") for line in lines if line.strip())
        alive = [name for name, fate in fates.items() if fate not in ("killed", "timeout")]
        for name in alive if "--show" in sys.argv else ():
            print(mutmut(folder, "show", name))
    shares = []
    for group, modules in RULES.items():
        made, left = (sum(name.split(".")[2] in modules for name in names) for names in (fates, alive))
        shares.append((made - left) / made)
        print(f"{group:12} {made - left:4} of {made:4} mutants died, {shares[-1]:.1%}")
    return int(min(shares) < BAR)


if __name__ == "__main__":
    sys.exit(main())
