"""Logs and hooks, as one ordered stream of events."""
