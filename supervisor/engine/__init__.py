"""One tree's loop, its commands, and its answers to hooks."""
