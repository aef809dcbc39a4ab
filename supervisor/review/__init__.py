"""Looking back at a session, for `report` and replay. It only reads."""
