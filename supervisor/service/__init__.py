"""The process around an engine: its thread, lock, socket and watchdog, and the client."""
