"""A scripted agent in a temporary repository."""
