"""A diff of 50,000 changed lines: from the store to the first screen, beside `git diff` on the same files."""

import subprocess
import tempfile
import time
from pathlib import Path

from supervisor.places import Places
from supervisor.tree.comparisons import Comparisons
from supervisor.tree.store import Store
from supervisor.ui.diff_rows import Layout
from supervisor.ui.hunk_patches import patch_of
from tests.support.git import make_repo, write

CHANGED = 25_000  # lines, each removed and added


def files(number: int, factor: int) -> dict[str, str]:
    text = "".join(f"def f{n}(price):\n    return price * {n} + {factor}\n\n\n" for n in range(CHANGED // number))
    return {f"module_{n}.py": text for n in range(number)}


def measure(number: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = make_repo(Path(folder) / "project", files(number, 1))
        store = Store(Places(root))
        before = store.snapshot().id
        write(root, files(number, 2))
        after = store.snapshot().id
        marks = [time.perf_counter()]
        subprocess.run(["git", "-C", root, "diff", "--word-diff"], check=True, stdout=subprocess.DEVNULL)
        marks.append(time.perf_counter())
        patches = [patch_of(file) for file in Comparisons(Places(root)).between(before, after)]
        marks.append(time.perf_counter())
        layout = Layout(patches, 50)
        marks.append(time.perf_counter())
        pages = range(0, len(layout.rows), len(layout.rows) // 100)
        for top in pages:
            for row in layout.rows[top : top + 30]:
                layout.line(row)
        git, read, laid = (marks[n + 1] - marks[n] for n in range(3))
        page = (time.perf_counter() - marks[-1]) / len(pages)
        print(
            f"{number} files, {len(layout.rows):,} rows: read in {read:.2f} s, laid out in {laid:.2f} s, "
            f"{(read + laid) / git:.1f} times `git diff --word-diff`; a page takes {page * 1000:.1f} ms"
        )


if __name__ == "__main__":
    measure(1)
    measure(250)
