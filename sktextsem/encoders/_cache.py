"""An on-disk cache of each text's features, shared by threads and processes.

There is one SQLite file, ``features-v1-DIGEST.sqlite``, for each combination of a model
and its settings, where DIGEST is a hash of the settings. A text's key is the first 16
bytes of its SHA-256. There are three tables:

- ``features``: the text's vector under each pooling, as little-endian float32.
- ``checks``: the CRC-32 of each row of ``features``. This table is optional.
- ``claims``: which texts are being encoded, by whom and until when, so that no two
  processes encode the same text.

If a process is killed, SQLite's journal undoes its unfinished write, and its claims
expire.

Encoders that share a file may tokenize a few texts differently (see
`Network.needs_variant_key`). The features of the other tokenization are stored under a
variant key: the hash of the byte 0xFF followed by the text. That byte never occurs in
UTF-8, so a variant key cannot collide with the key of another text.
"""

import hashlib
import json
import os
import sqlite3
import time
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Memory

from sktextsem._core.parameters import ParameterError
from sktextsem._core.warnings import warn

FORMAT = 1
CLAIM_SECONDS = 10.0

_TABLES = (
    "CREATE TABLE IF NOT EXISTS features"
    " (key BLOB PRIMARY KEY, vectors BLOB NOT NULL, incomplete INTEGER NOT NULL)",
    "CREATE TABLE IF NOT EXISTS checks"
    " (key BLOB PRIMARY KEY, crc INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS claims"
    " (key BLOB PRIMARY KEY, owner TEXT NOT NULL, until REAL NOT NULL) WITHOUT ROWID",
)


class Entry(NamedTuple):
    """A text's vector under each pooling, and whether part of the text was dropped."""

    vectors: np.ndarray
    incomplete: bool


def resolve_cache_folder(memory: Any) -> Path | None:
    """Convert the `memory` argument to a folder, or to None for no cache."""
    location = memory.location if isinstance(memory, Memory) else memory
    if location is None:
        return None
    if not isinstance(location, str | os.PathLike):
        raise ParameterError(
            f"memory must be a folder's path, a joblib.Memory or None; got {memory!r}."
        )
    return Path(location).expanduser()


class FeatureCache:
    """One caller's access to one cache file.

    Each method opens and closes its own connection, so none is inherited by a fork. If
    the file is unusable, the cache warns once and then acts as if it were empty. A
    damaged row also gives a warning, counts as missing, and is overwritten.
    """

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, Any],
        shape: tuple[int, int],
        needs_variant_key: Callable[[str], bool] | None = None,
    ) -> None:
        described = json.dumps(settings, sort_keys=True).encode()
        digest = hashlib.sha256(described).hexdigest()[:24]
        self.path = folder / f"features-v{FORMAT}-{digest}.sqlite"
        self.shape = shape
        self.needs_variant_key = needs_variant_key
        self.owner = uuid.uuid4().hex
        self.renewed_at = 0.0
        self.has_claims = False
        self.has_failed = False
        self.has_damaged_rows = False

    def read(self, texts: Sequence[str]) -> dict[str, Entry]:
        """Return the entries of the texts that are stored."""
        found: dict[str, Entry] = {}
        # The file is empty while another process is still creating its tables.
        with self._warn_on_failure():
            if self.path.is_file() and self.path.stat().st_size:
                with self._transaction("DEFERRED") as database:
                    found = self._select(database, texts)
        return found

    def claim(self, texts: Sequence[str]) -> tuple[dict[str, Entry], list[str]]:
        """Claim the texts that are neither stored nor being encoded by another caller.

        Returns the stored entries and the claimed texts. The caller encodes the claimed
        texts, passes their entries to `write`, and calls this method again for the
        texts that another caller had claimed.
        """
        if self.has_failed:
            return {}, list(texts)
        with self._warn_on_failure():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._transaction("IMMEDIATE") as database:
                for statement in _TABLES:
                    database.execute(statement)
                now = self.renewed_at = time.time()
                # A claim far in the future comes from a wrong clock, so delete it too.
                database.execute(
                    "DELETE FROM claims WHERE until NOT BETWEEN ? AND ?",
                    (now, now + 2 * CLAIM_SECONDS),
                )
                found = self._select(database, texts)
                claimed = [
                    text
                    for text in texts
                    if text not in found
                    and database.execute(
                        "INSERT OR IGNORE INTO claims VALUES (?, ?, ?)",
                        (self._key(text), self.owner, now + CLAIM_SECONDS),
                    ).rowcount
                ]
                self.has_claims = bool(claimed)
            return found, claimed
        return {}, list(texts)

    def renew(self) -> None:
        """Extend this caller's claims, once a fifth of their time has passed."""
        now = time.time()
        if self.has_failed or now < self.renewed_at + CLAIM_SECONDS / 5:
            return
        self.renewed_at = now
        with self._warn_on_failure(), self._transaction("IMMEDIATE") as database:
            database.execute(
                "UPDATE claims SET until = ? WHERE owner = ?",
                (time.time() + CLAIM_SECONDS, self.owner),
            )

    def write(self, entries: Mapping[str, Entry]) -> None:
        """Store entries in one transaction, and release this caller's claims."""
        if self.has_failed or not self.has_claims:
            return
        with self._warn_on_failure(), self._transaction("IMMEDIATE") as database:
            for text, (vectors, incomplete) in entries.items():
                row = self._key(text), vectors.astype("<f4").tobytes(), int(incomplete)
                database.execute("REPLACE INTO features VALUES (?, ?, ?)", row)
                database.execute(
                    "REPLACE INTO checks VALUES (?, ?)", (row[0], _crc(*row))
                )
            database.execute("DELETE FROM claims WHERE owner = ?", (self.owner,))
        self.has_claims = False

    def _key(self, text: str) -> bytes:
        is_variant = self.needs_variant_key and self.needs_variant_key(text)
        return _hash_text(text, b"\xff" if is_variant else b"")

    def _select(
        self, database: sqlite3.Connection, texts: Sequence[str]
    ) -> dict[str, Entry]:
        """Look up the texts, and warn once if a row is damaged."""
        tables = database.execute("SELECT name FROM sqlite_master").fetchall()

        def look_up(columns: str, table: str, key: bytes) -> tuple[Any, ...] | None:
            query = f"SELECT {columns} FROM {table} WHERE key = ?"
            has_table = (table,) in tables
            return database.execute(query, (key,)).fetchone() if has_table else None

        found = {}
        for text in texts:
            key = self._key(text)
            row = look_up("vectors, incomplete", "features", key)
            check = look_up("crc", "checks", key)
            if row and (entry := self._decode(key, row[0], row[1], check)):
                found[text] = entry
            elif (row or check) and not self.has_damaged_rows:
                self.has_damaged_rows = True
                warn(
                    f"The feature cache {self.path} has damaged rows, so their texts "
                    "are encoded again. If that recurs, delete the file."
                )
        return found

    def _decode(
        self, key: bytes, blob: Any, incomplete: Any, check: tuple[Any, ...] | None
    ) -> Entry | None:
        """Convert a row to an entry, or return None if it is damaged."""
        n_bytes = 4 * self.shape[0] * self.shape[1]
        if not (
            isinstance(blob, bytes) and len(blob) == n_bytes and incomplete in (0, 1)
        ):
            return None
        vectors = np.frombuffer(blob, "<f4").reshape(self.shape)
        if check:
            is_intact = check == (_crc(key, blob, incomplete),)
        else:
            from sktextsem._compat._encoders import is_plausible_row

            is_intact = is_plausible_row(vectors)
        return Entry(vectors, bool(incomplete)) if is_intact else None

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        with closing(connection) as database, database:
            database.execute(f"BEGIN {kind}")
            yield database

    @contextmanager
    def _warn_on_failure(self) -> Iterator[None]:
        """Turn a file error into one warning, and skip the rest of the block."""
        try:
            yield
        # SQLite's error message quotes a damaged schema, so it may be invalid UTF-8.
        except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
            if not self.has_failed:
                self.has_failed = True
                warn(
                    f"The feature cache {self.path} cannot be used ({error}), so new "
                    "features are not kept. If the file is damaged, delete it. "
                    "Otherwise, set memory to a writable folder."
                )


def _crc(key: bytes, blob: bytes, incomplete: int) -> int:
    return zlib.crc32(blob, zlib.crc32(key, int(incomplete)))


def _hash_text(text: str, prefix: bytes = b"") -> bytes:
    return hashlib.sha256(prefix + text.encode("utf-8", "surrogatepass")).digest()[:16]
