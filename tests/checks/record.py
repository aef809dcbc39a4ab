"""Runs the real tools on the projects in projects/, and saves what they print in recorded/.

    python -m tests.checks.record [PROJECT...]

A project's files mark each planted defect as «broken¦fixed». Every command is run on both versions.
The tools must be on PATH. MAVEN_REPO names an offline Maven repository, and NODE_MODULES a folder to link in.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
ROOT = "/home/dev/shop"


def record(project, state):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "shop"
        for name, text in project["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(re.sub("«(.*?)¦(.*?)»", r"\1" if state == "broken" else r"\2", text))
        for script in folder.glob("*.sh"):
            script.chmod(0o755)
        if "package.json" in project["files"]:
            (folder / "node_modules").symlink_to(os.environ["NODE_MODULES"])
        for command in (command for case in project["case"] for command in case["commands"]):
            done = subprocess.run(
                ["bash", "-c", command], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            output = done.stdout.replace(str(folder), ROOT)
            output = re.sub(r"[\w./-]*/(node_modules|site-packages|lib/python3\.\d+)\b", r"/opt/\1", output)
            for name in ("TOOLS", "HOME"):
                output = output.replace(os.environ.get(name, "\0"), "/opt")
            yield command, {"exit_code": done.returncode, "output": output}


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(path.stem for path in HERE.glob("projects/*.toml")):
        project = tomllib.loads((HERE / "projects" / f"{name}.toml").read_text())
        runs = {state: dict(record(project, state)) for state in ("broken", "fixed")}
        (HERE / "recorded" / f"{name}.json").write_text(json.dumps(runs, indent=1, ensure_ascii=False) + "\n")
