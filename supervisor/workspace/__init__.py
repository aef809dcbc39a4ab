"""One working tree: its journal, state, checkpoints and rollback."""
