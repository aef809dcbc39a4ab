"""Answering the agents' hooks."""
