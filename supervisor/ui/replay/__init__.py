"""Replay: the pane at an earlier moment."""
