"""Opening the data folder's database, and running transactions on it."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from comity.atomic import replacing
from comity.errors import InputError
from comity.server.errors import StorageError
from comity.server.limits import DATABASE_WAIT_S
from comity.server.storage.migrations import MIGRATIONS, PAGE_BYTES

FILE_NAME = "comity.db"
_APPLICATION_ID = int.from_bytes(b"Cmty")
_IDLE_CONNECTIONS = 4
_LOCKED = "The database is locked by another program, so this could not be saved. Try again."
_FULL = "The server's disk is full, so this could not be saved."


class Database:
    """Safe to share between threads. Any number of processes may open the same folder."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder.expanduser().resolve()
        self.path = self.folder / FILE_NAME
        self._idle: list[sqlite3.Connection] = []
        self._writing = threading.Lock()  # Fairer than SQLite's own waiting, which polls.
        if create:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
        elif not self.path.is_file():
            raise InputError(
                f"{folder}: there is no server data here. Name its folder with --data, or start "
                "one with 'comity community add NAME'."
            )
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One unchanging view of the data. A writer never holds it up."""
        with self._connection() as sql:
            sql.execute("BEGIN")
            yield sql

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction. A `durable` one is on the disk when the block ends."""
        with self._turn_to_write() as sql:
            sql.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            sql.execute("BEGIN IMMEDIATE")
            yield sql
            sql.execute("COMMIT")

    @contextmanager
    def erase(self) -> Iterator[sqlite3.Connection]:
        """A transaction after which no earlier copy of what it deletes stays in the log."""
        with self.write() as sql:
            yield sql
        self.empty_log()

    def empty_log(self) -> None:
        """Fold the write-ahead log into the database. Housekeeping retries if this can't."""
        with suppress(StorageError), self._turn_to_write() as sql:
            sql.execute("PRAGMA busy_timeout = 250")  # Writers wait while this waits for readers.
            sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def back_up(self, folder: Path) -> None:
        """Copy the data as it is at one instant into a new data folder."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder}: this already exists. Name a new folder for the backup.")
        with replacing(folder) as new, self._connection() as sql:
            new.mkdir(0o700)
            (new / FILE_NAME).touch(0o600)
            sql.execute("VACUUM INTO ?", [str(new / FILE_NAME)])

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _turn_to_write(self) -> Iterator[sqlite3.Connection]:
        deadline = time.monotonic() + DATABASE_WAIT_S
        if not self._writing.acquire(timeout=DATABASE_WAIT_S):
            raise StorageError(_LOCKED)
        try:
            with self._connection() as sql:
                left_ms = max(50, int(1000 * (deadline - time.monotonic())))
                sql.execute(f"PRAGMA busy_timeout = {left_ms}")
                yield sql
        finally:
            self._writing.release()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                sql = self._idle.pop()
            except IndexError:
                sql = self._connect()
            try:
                yield sql
            finally:
                sql.rollback()
                if len(self._idle) < _IDLE_CONNECTIONS:
                    self._idle.append(sql)
                else:
                    sql.close()
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            known = {sqlite3.SQLITE_BUSY: _LOCKED, sqlite3.SQLITE_FULL: _FULL}
            cause = f"The database {FILE_NAME} can't be used ({error}). Check it and its disk."
            raise StorageError(known.get(code, cause)) from error

    def _connect(self) -> sqlite3.Connection:
        sql = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            DATABASE_WAIT_S,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        sql.row_factory = sqlite3.Row
        sql.create_function("casefold", 1, str.casefold, deterministic=True)  # Beyond ASCII too.
        sql.executescript(
            """PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
            PRAGMA wal_autocheckpoint = 4000"""
        )
        return sql

    def _migrate(self) -> None:
        with self._connection() as sql:
            current = self._format(sql) == len(MIGRATIONS)
            sql.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            sql.execute("PRAGMA journal_mode = WAL")
        if current:
            return
        with self.write() as sql:
            for script in MIGRATIONS[self._format(sql) :]:
                for statement in _statements(script):
                    sql.execute(statement)
            sql.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            sql.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _format(self, sql: sqlite3.Connection) -> int:
        number, owner, tables = sql.execute(
            """SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
            FROM pragma_user_version, pragma_application_id"""
        ).fetchone()
        if tables and owner != _APPLICATION_ID:
            raise InputError(f"{self.path}: this is not a Comity database.")
        if number > len(MIGRATIONS):
            raise InputError(
                f"{self.path}: this database has format {number}, and this Comity reads formats "
                f"up to {len(MIGRATIONS)}. Upgrade Comity."
            )
        return int(number)


def _statements(script: str) -> Iterator[str]:
    """A script's statements. `executescript` would end the transaction around them."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
