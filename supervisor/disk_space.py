"""The disk space that we leave to the agent, whatever we would like to store."""

import shutil

RESERVE = 256 * 2**20  # or a twentieth of a small disk


def room_in(folder: str) -> int:
    """The bytes that we may still write there."""
    disk = shutil.disk_usage(folder)
    return disk.free - min(RESERVE, disk.total // 20)
