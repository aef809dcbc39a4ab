"""What is stored: the database, the journal and the .kiro files."""
