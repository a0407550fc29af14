"""Features kept on disk for each text, shared by threads and processes.

Format 1 is one SQLite file for each encoder, ``features-v1-DIGEST.sqlite``, where
DIGEST is a hash of all that decides the features. ``features`` maps the first 16 bytes
of a text's SHA-256 to its vectors, as little-endian float32. ``claims`` says which
texts are being encoded, by whom and until when. SQLite's journal undoes a write that
a kill cut short, and the claims of a killed process run out.
"""

import hashlib
import json
import os
import sqlite3
import time
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Memory

from sktextsem._core.parameters import ParameterError

FORMAT = 1
CLAIM_SECONDS = 10.0

_TABLES = (
    "CREATE TABLE IF NOT EXISTS features"
    " (key BLOB PRIMARY KEY, vectors BLOB NOT NULL, incomplete INTEGER NOT NULL)",
    "CREATE TABLE IF NOT EXISTS claims"
    " (key BLOB PRIMARY KEY, owner TEXT NOT NULL, until REAL NOT NULL) WITHOUT ROWID",
)


class Entry(NamedTuple):
    """A text's vector under each pooling, and whether some of the text was lost."""

    vectors: np.ndarray
    incomplete: bool


def cache_folder(memory: Any) -> Path | None:
    """Resolve the `memory` argument."""
    location = memory.location if isinstance(memory, Memory) else memory
    if location is None:
        return None
    if not isinstance(location, str | os.PathLike):
        raise ParameterError(
            f"memory must be a folder's path, a joblib.Memory or None; got {memory!r}."
        )
    return Path(location).expanduser()


class FeatureCache:
    """One caller's access to one encoder's features.

    No connection outlives a method, so none crosses a fork. If the file cannot be
    used, there is one warning, and the caller gets every text that it claims.
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any], width: int) -> None:
        described = json.dumps(settings, sort_keys=True).encode()
        digest = hashlib.sha256(described).hexdigest()[:24]
        self.path = folder / f"features-v{FORMAT}-{digest}.sqlite"
        self.width = width
        self.owner = uuid.uuid4().hex
        self.renewed = 0.0
        self.has_claims = False
        self.has_failed = False

    def read(self, texts: Sequence[str]) -> dict[str, Entry]:
        """Give the entries of those texts that are stored."""
        found: dict[str, Entry] = {}
        # An empty file is one whose tables another process has yet to commit.
        with self._tolerating_failure():
            if self.path.is_file() and self.path.stat().st_size:
                with self._transaction("DEFERRED") as database:
                    if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                        found = self._select(database, texts)
        return found

    def claim(self, texts: Sequence[str]) -> tuple[dict[str, Entry], list[str]]:
        """Give the entries stored by now, and the texts that nobody else is encoding.

        The caller is to encode and `write` the latter, and ask again for the rest.
        """
        if self.has_failed:
            return {}, list(texts)
        with self._tolerating_failure():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._transaction("IMMEDIATE") as database:
                for statement in _TABLES:
                    database.execute(statement)
                now = self.renewed = time.time()
                # A claim far in the future was made by a clock that is wrong.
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
                        (_key(text), self.owner, now + CLAIM_SECONDS),
                    ).rowcount
                ]
                self.has_claims = bool(claimed)
            return found, claimed
        return {}, list(texts)

    def renew(self) -> None:
        """Extend this caller's claims, if they are getting old."""
        now = time.time()
        if self.has_failed or now < self.renewed + CLAIM_SECONDS / 5:
            return
        self.renewed = now
        with self._tolerating_failure(), self._transaction("IMMEDIATE") as database:
            database.execute(
                "UPDATE claims SET until = ? WHERE owner = ?",
                (time.time() + CLAIM_SECONDS, self.owner),
            )

    def write(self, entries: Mapping[str, Entry]) -> None:
        """Store entries, all or none, and give up this caller's claims."""
        if self.has_failed or not self.has_claims:
            return
        rows = (
            (_key(text), vectors.astype("<f4").tobytes(), incomplete)
            for text, (vectors, incomplete) in entries.items()
        )
        with self._tolerating_failure(), self._transaction("IMMEDIATE") as database:
            database.executemany(
                "INSERT OR IGNORE INTO features VALUES (?, ?, ?)", rows
            )
            database.execute("DELETE FROM claims WHERE owner = ?", (self.owner,))
        self.has_claims = False

    def _select(
        self, database: sqlite3.Connection, texts: Sequence[str]
    ) -> dict[str, Entry]:
        found = {}
        for text in texts:
            row = database.execute(
                "SELECT vectors, incomplete FROM features WHERE key = ?", (_key(text),)
            ).fetchone()
            if row:
                vectors = np.frombuffer(row[0], "<f4").reshape(-1, self.width)
                found[text] = Entry(vectors, bool(row[1]))
        return found

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        with closing(connection) as database, database:
            database.execute(f"BEGIN {kind}")
            yield database

    @contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            if not self.has_failed:
                self.has_failed = True
                warnings.warn(
                    f"The feature cache {self.path} cannot be used ({error}), so new "
                    "features are not kept. If the file is damaged, delete it; else "
                    "set memory to a folder that can be written to.",
                    stacklevel=2,
                )


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()[:16]
