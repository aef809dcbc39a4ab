"""Everything stored: the journal, the error memory and the .kiro files."""
