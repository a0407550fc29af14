"""The file from which a fit resumes.

It is a ZIP archive of ``header.json``, which has the format's version and what the
fit was, and of NumPy arrays. Nothing in it is pickled. The state is a topic for each
token in its chain's order, so a change to that order is a new format. Format 1 has
the sums in full, and the sparse kernel's tokens block by block.
"""

import errno
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from sktextsem._core.warnings import warn

FORMAT = 2


class Checkpoint:
    """One fit's file.

    ``describe(format)`` says which fit, so that no other can use it.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        every: int,
        describe: Callable[[int], dict[str, object]],
    ) -> None:
        self.path, self.every, self._describe = Path(path), every, cache(describe)
        self._draft = self.path.with_name(self.path.name + ".part")

    def check_writable(self) -> None:
        """Fail now, before a fit has run for hours."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self.path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "It is a folder")
            self._draft.write_bytes(b"")
            self._draft.unlink()
        except OSError as error:
            raise type(error)(f"{self._failure(error)} Give another path.") from error

    def write(self, arrays: Iterable[np.ndarray]) -> None:
        """Save the arrays, or warn: a fit is worth more than its checkpoint."""
        try:
            self._replace(arrays)
        except OSError as error:
            warn(
                f"{self._failure(error)} The fit goes on, and an earlier save is kept."
            )

    def _replace(self, arrays: Iterable[np.ndarray]) -> None:
        """Replace the file in one step, so that a kill leaves the old or the new."""
        header = {"format": FORMAT, "settings": self._describe(FORMAT)}
        try:
            with open(self._draft, "wb") as file:
                with zipfile.ZipFile(file, "w") as archive:
                    archive.writestr("header.json", json.dumps(header))
                    for i, array in enumerate(arrays):
                        with archive.open(f"{i}.npy", "w", force_zip64=True) as member:
                            np.save(member, array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
            os.replace(self._draft, self.path)
        finally:
            self._draft.unlink(missing_ok=True)

    def _failure(self, error: OSError) -> str:
        reason = error.strerror or error
        return f"The checkpoint {self.path} cannot be written: {reason}."

    def read(self) -> tuple[Iterator[np.ndarray], int]:
        """Give the arrays, one at a time and in order, and the file's format."""
        with self._open() as archive:
            header = json.loads(archive.read("header.json"))
            file_format = int(header["format"])
            saved = {} if file_format > FORMAT else dict(header["settings"])
            n_arrays = len(archive.namelist()) - 1
        if file_format > FORMAT:
            raise self._refusal("was written by a later sktextsem")
        settings = self._describe(file_format)
        others = [name for name, value in settings.items() if saved.get(name) != value]
        if others:
            # The data is hashed as the sampler lays it out, which settings change too.
            named = [name for name in others if name != "data"] or others
            raise self._refusal(f"is of a fit with other {', '.join(named)}")
        return map(self._read_array, range(n_arrays)), file_format

    def _read_array(self, i: int) -> np.ndarray:
        with self._open() as archive, archive.open(f"{i}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    @contextmanager
    def _open(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
            raise self._refusal("is damaged, or is not a checkpoint") from error

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"The checkpoint {self.path} {reason}. It was left as it is. Give another "
            "path, or delete the file to start afresh."
        )
