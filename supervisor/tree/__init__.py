"""Everything git: snapshots, restores, diffs and the watcher."""
