"""What `install` remembers of each file that it wrote: where it is, and the user's own text before."""

import json
import os
from pathlib import Path

from supervisor.agents.coerce import digest, string
from supervisor.agents.hooks.files import read_table
from supervisor.errors import SupervisorError
from supervisor.places import Places


def project_receipt(places: Places, agent: str, folder: str) -> Path:
    return Path(places.own, f"hooks-{agent}.{digest(os.fsencode(folder))}.json" if folder else f"hooks-{agent}.json")


def user_receipt(path: Path) -> Path:
    import platformdirs

    return Path(platformdirs.user_state_dir("supervisor"), f"hooks.{digest(os.fsencode(path))}.json")


def keep(receipt: Path, **facts: str) -> None:
    """Only the user may read it: settings can hold keys."""
    receipt.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(receipt, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump(facts, file)


def subfolders(root: Path, agent: str) -> list[str]:
    """Of this tree, where the agent's hooks were installed as well."""
    try:
        receipts = sorted(Path(Places(root).own).glob(f"hooks-{agent}.*.json"))
    except SupervisorError:
        return []
    return [folder for receipt in receipts if (folder := string(read_table(receipt).get("folder")))]
