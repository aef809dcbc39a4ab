"""Finds the edit that broke a check, by running it again in a scratch copy."""
