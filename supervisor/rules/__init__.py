"""From events to state and alerts. Pure: no I/O and no clock."""
