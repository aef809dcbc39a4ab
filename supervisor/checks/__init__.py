"""From a command and its output to checks, failures and effects."""
