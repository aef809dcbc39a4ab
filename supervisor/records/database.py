"""The one SQLite database: its format version, and transactions that several processes can share."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from supervisor.errors import BadInput, Busy, Refused
from supervisor.places import Places

APPLICATION_ID = 0x53555056
# MIGRATIONS[n] takes format n to n + 1. A released entry never changes.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE events (seq INTEGER PRIMARY KEY, tree TEXT NOT NULL, key TEXT NOT NULL, session TEXT NOT NULL,
           body BLOB NOT NULL, UNIQUE (tree, key))""",
        "CREATE TABLE evidence (seq INTEGER PRIMARY KEY, body BLOB NOT NULL)",
        """CREATE TABLE positions (tree TEXT NOT NULL, log BLOB NOT NULL, position BLOB NOT NULL,
           PRIMARY KEY (tree, log))""",
        "CREATE TABLE lines (seq INTEGER PRIMARY KEY, tree TEXT NOT NULL, file TEXT NOT NULL, text TEXT NOT NULL)",
        "CREATE TABLE documents (tree TEXT NOT NULL, path TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (tree, path))",
        # The error memory, which the worktrees share.
        """CREATE TABLE patterns (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, signature TEXT NOT NULL,
           failure TEXT NOT NULL, status TEXT NOT NULL, last_seen REAL NOT NULL, body BLOB NOT NULL)""",
        "CREATE INDEX patterns_by_signature ON patterns (signature)",
        "CREATE INDEX patterns_by_failure ON patterns (failure)",
        "CREATE INDEX patterns_by_time ON patterns (last_seen)",
        "CREATE TABLE terms (term INTEGER, number INTEGER, PRIMARY KEY (term, number)) WITHOUT ROWID",
        "CREATE TABLE attempts (pattern TEXT, key TEXT, at REAL, body BLOB NOT NULL, PRIMARY KEY (pattern, key))",
        """CREATE TABLE solutions (pattern TEXT, verified INTEGER, tree TEXT NOT NULL, at REAL NOT NULL,
           body BLOB NOT NULL, PRIMARY KEY (pattern, verified))""",
        "CREATE TABLE files (pattern TEXT, role TEXT, path TEXT, PRIMARY KEY (pattern, role, path)) WITHOUT ROWID",
        "CREATE INDEX files_by_path ON files (path, role)",
        """CREATE TABLE strikes (pattern TEXT, agent TEXT, count INTEGER NOT NULL, at REAL NOT NULL,
           PRIMARY KEY (pattern, agent))""",
        "CREATE INDEX strikes_by_time ON strikes (at)",
        # What each tree's engine needs to go on learning after a restart.
        """CREATE TABLE sightings (tree TEXT, pattern TEXT, seq INTEGER NOT NULL, body BLOB NOT NULL,
           PRIMARY KEY (tree, pattern))""",
        """CREATE TABLE learned (tree TEXT PRIMARY KEY, seq INTEGER NOT NULL DEFAULT 0,
           snapshot TEXT NOT NULL DEFAULT '')""",
        "CREATE TABLE news (seq INTEGER PRIMARY KEY, tree TEXT NOT NULL, at REAL NOT NULL, text TEXT NOT NULL)",
    ),
)
FORMAT = len(MIGRATIONS)
BUSY_FOR = 10.0  # seconds to wait for another process, which may be frozen
_creating = threading.Lock()


def connect(places: Places, *, read_only: bool = False) -> sqlite3.Connection:
    """A database that is corrupt, or from a newer version, is reported and left as it is."""
    path = places.database
    if not read_only:
        places.create()
        _create(path)
    elif not os.path.exists(path):
        raise Refused("nothing has been supervised here yet", "run `supervisor` beside an agent first")
    with explained(path):
        try:
            return _open(path, read_only)
        except sqlite3.OperationalError as error:
            if read_only or not _lacks_shared_memory(error):
                raise
        _leave_write_ahead_mode(path)
        return _open(path, read_only, write_ahead=False)


def _open(path: str, read_only: bool, write_ahead: bool = True) -> sqlite3.Connection:
    # A writer that closes last would fold a killed engine's log into the file; a mere reader would leave one.
    mode = "ro" if read_only and os.path.exists(f"{path}-wal") else "rw"
    if read_only and mode == "rw" and not os.access(os.path.dirname(path), os.W_OK, effective_ids=True):
        mode = "ro&immutable=1"  # or SQLite would need to make its log
    db = sqlite3.connect(
        f"{Path(path).as_uri()}?mode={mode}", uri=True, timeout=BUSY_FOR, isolation_level=None, check_same_thread=False
    )
    try:
        if _version(db, path) < FORMAT:
            _migrate(db, path, write_ahead)
        db.execute("PRAGMA query_only = ON" if read_only else "PRAGMA synchronous = NORMAL")
    except BaseException:
        db.close()
        raise
    return db


def _lacks_shared_memory(error: sqlite3.OperationalError) -> bool:
    return error.sqlite_errorname.startswith("SQLITE_IOERR_SHM")


def _leave_write_ahead_mode(path: str) -> None:
    """As on a virtual machine's shared folder. With the file to itself, SQLite reads its log with no shared memory."""
    with closing(sqlite3.connect(path, timeout=BUSY_FOR, isolation_level=None)) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        db.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise Busy(f"another process has locked {path}", "try again") from None
        if _lacks_shared_memory(error):
            cause = f"cannot use {path}: its folder cannot map shared memory, or the disk is full"
            raise Refused(cause, "`supervisor gc` switches it to a mode that needs none") from None
        raise Refused(f"cannot use {path}: {error}", "check the disk's free space and the file's owner") from None
    except sqlite3.DatabaseError as error:
        raise BadInput(f"{path} is corrupt ({error}) and was left as it is", "move it away to start afresh") from None


def _create(path: str) -> None:
    """Closing a file drops every lock that the process has on it, SQLite's too. So one that exists is never opened."""
    try:
        with _creating, suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDONLY, 0o600))
    except OSError as error:
        raise Refused(f"cannot create {path}: {error.strerror}", "its folder must be writable by you") from None


def _version(db: sqlite3.Connection, path: str) -> int:
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    version, owner, tables = db.execute(query).fetchone()
    if version > FORMAT:
        raise BadInput(f"{path} has format {version}, from a newer version of supervisor", "upgrade three-strikes")
    if tables and owner != APPLICATION_ID:
        raise BadInput(f"{path} is another program's database", "move it away to start afresh")
    return int(version)


def _migrate(db: sqlite3.Connection, path: str, write_ahead: bool) -> None:
    import fcntl

    # SQLite does not wait for a lock while it changes the journal mode, so first starts take turns.
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        version = _version(db, path)
        if version == 0 and write_ahead:
            db.execute("PRAGMA journal_mode = WAL")
        with transaction(db):
            for statements in MIGRATIONS[version:]:
                for statement in statements:
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
    finally:
        os.close(folder)
