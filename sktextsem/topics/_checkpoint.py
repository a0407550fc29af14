"""The checkpoint file from which an LDA fit resumes.

The file is a ZIP archive of NumPy arrays and ``header.json``, which holds the format
version and the fit's settings. Nothing in it is pickled. The arrays are those of
`FitState.export`, followed by those of `Chain.export`. The tokens' topics are stored in
the order in which the chain keeps its tokens, so changing that order requires a new
format version.
"""

import errno
import json
import os
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.warnings import warn
from sktextsem.topics._chain import Chain

FORMAT = 3


class Checkpoint:
    """The checkpoint file of one fit.

    `settings` has everything that determines the fit's result. A file that was saved
    with other settings is refused.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        every: int,
        settings: dict[str, Any],
    ) -> None:
        self.path, self.every, self.settings = Path(path), every, settings
        self._temporary = self.path.with_name(self.path.name + ".part")

    def check_writable(self) -> None:
        """Raise now if the file cannot be written, rather than hours into the fit."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self.path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "It is a folder")
            self._temporary.write_bytes(b"")
            self._temporary.unlink()
        except OSError as error:
            raise type(error)(
                f"{self._write_error_message(error)} Use another path."
            ) from error

    def write(self, arrays: Iterable[np.ndarray]) -> None:
        """Save the arrays. A failure only warns, so that the fit is not lost."""
        try:
            self._replace(arrays)
        except OSError as error:
            warn(
                f"{self._write_error_message(error)} The fit continues, "
                "and any earlier save is kept."
            )

    def _replace(self, arrays: Iterable[np.ndarray]) -> None:
        """Replace the file atomically, so that a killed process cannot corrupt it."""
        header = {"format": FORMAT, "settings": self.settings}
        try:
            with open(self._temporary, "wb") as file:
                with zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("header.json", json.dumps(header))
                    for i, array in enumerate(arrays):
                        with archive.open(f"{i}.npy", "w", force_zip64=True) as member:
                            np.save(member, array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
            os.replace(self._temporary, self.path)
        finally:
            self._temporary.unlink(missing_ok=True)

    def _write_error_message(self, error: OSError) -> str:
        reason = error.strerror or error
        return f"The checkpoint {self.path} cannot be written: {reason}."

    def read(self, chain: Chain) -> Iterator[np.ndarray]:
        """Check the file's settings, and return its arrays, to be read lazily."""
        with self._open() as archive:
            header = json.loads(archive.read("header.json"))
            version = int(header["format"])
            saved = {} if version > FORMAT else dict(header["settings"])
            n_arrays = len(archive.namelist()) - 1
        if version > FORMAT:
            raise self._read_error("was written by a later sktextsem")
        expected = self.settings
        arrays: Iterator[np.ndarray] = map(self._read_array, range(n_arrays))
        if version < FORMAT:
            from sktextsem._compat._checkpoints import upgrade_checkpoint

            expected, arrays = upgrade_checkpoint(version, expected, arrays, chain)
        changed = [name for name, value in expected.items() if saved.get(name) != value]
        if changed:
            # The hash of the data also depends on settings such as n_blocks, so report
            # the data as changed only if no other setting differs.
            names = [name for name in changed if name != "data"] or changed
            raise self._read_error(f"is from a fit with other {', '.join(names)}")
        return arrays

    def _read_array(self, i: int) -> np.ndarray:
        with self._open() as archive, archive.open(f"{i}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    @contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
            raise self._read_error("is damaged, or is not a checkpoint") from error

    def _read_error(self, reason: str) -> ValueError:
        return ValueError(
            f"The checkpoint {self.path} {reason}. It was left as it is. Use another "
            "path, or delete the file to start afresh."
        )
