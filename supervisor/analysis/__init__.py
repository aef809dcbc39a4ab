"""From a file's bytes before and after to findings."""
