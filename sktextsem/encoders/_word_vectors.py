"""Word vectors that stay in their text file."""

from array import array
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np


class WordVectors:
    """An index into a GloVe or fastText file: 16 bytes of memory for each word.

    Each line is a word and `width` numbers; fastText puts a line with the number of
    words and the width first. Of a repeated word, the last line counts.
    """

    def __init__(self, file: Path, width: int) -> None:
        self.file = file
        self.width = width
        hashes, offsets = array("q"), array("q")
        for word, offset in self._scan():
            hashes.append(hash(word))
            offsets.append(offset)
        if not offsets:
            raise ValueError(f"{file} holds no word vectors.")
        order = np.argsort(hashes, kind="stable")
        self.hashes = np.asarray(hashes)[order]
        self.offsets = np.asarray(offsets)[order]
        self.read([offsets[0], offsets[-1]])

    def find(self, words: Iterable[str]) -> list[int]:
        """Give the places in the file of those words that it has."""
        hashes = np.array([hash(word) for word in words], np.int64)
        rows = np.searchsorted(self.hashes, hashes, side="right") - 1
        return self.offsets[rows[self.hashes[rows] == hashes]].tolist()

    def read(self, offsets: list[int]) -> np.ndarray:
        """Give the vectors at these places."""
        vectors = np.empty((len(offsets), self.width), np.float32)
        with self.file.open("rb") as stream:
            for vector, offset in zip(vectors, offsets):
                stream.seek(offset)
                word, *fields = stream.readline().split()
                try:
                    numbers = np.asarray_chkfinite(list(map(float, fields)))
                    vector[:] = numbers.reshape(self.width)
                except ValueError as error:
                    raise ValueError(
                        f"{self.file}: the vector of {word.decode()!r} must be "
                        f"{self.width} finite numbers, written like -0.25: {error}"
                    ) from error
        return vectors

    def _scan(self) -> Iterator[tuple[str, int]]:
        """Check each line's width, and yield its word and its place."""
        n_promised, n_found, end = 0, 0, 0
        with self.file.open("rb") as stream:
            for number, raw in enumerate(stream, 1):
                line = raw.removeprefix(BOM_UTF8)
                end += len(raw)
                offset, line = end - len(line), line.strip()
                if not line:
                    continue
                first = line.split(maxsplit=1)[0]
                word = self._decode(first, number)
                if not n_found and not n_promised and _is_header(line):
                    n_promised, width = map(int, line.split())
                    self._check_width(width, "its header gives a width of")
                    continue
                n_found += 1
                # Counting is several times as fast as splitting.
                n_spaces = line.count(b" ")
                if n_spaces != self.width or not line.startswith(b" ", len(first)):
                    fields = line.split()
                    # No text has a word that is white space, or that holds some.
                    is_space = raw[:1].isspace() and len(fields) == self.width
                    is_split = n_spaces == self.width < len(fields) - 1
                    is_phrase = n_found > 1 and _is_phrase(fields[: -self.width])
                    if is_space or is_split or is_phrase:
                        continue
                    self._check_width(len(fields) - 1, f"line {number:,} has width")
                yield word, offset
        if n_found < n_promised:
            raise ValueError(
                f"{self.file} is truncated: its header promises {n_promised:,} words, "
                f"and it has {n_found:,}. If it was shortened on purpose, delete the "
                "header."
            )

    def _check_width(self, width: int, finding: str) -> None:
        if width != self.width:
            raise ValueError(
                f"{self.file} does not match the weights, which take word vectors of "
                f"width {self.width}: {finding} {width}. The file may be another "
                "model's, truncated, or not words and numbers with spaces between."
            )

    def _decode(self, word: bytes, number: int) -> str:
        try:
            return word.decode()
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{self.file}: line {number:,} is not UTF-8 text. Word vectors must be "
                "an unpacked .txt or .vec file, in UTF-8."
            ) from error


def _is_header(line: bytes) -> bool:
    fields = line.split(maxsplit=2)
    return len(fields) == 2 and all(field.isdigit() for field in fields)


def _is_phrase(fields: list[bytes]) -> bool:
    """Tell the few GloVe entries, such as ". . .", that have spaces in them."""
    try:
        list(map(float, fields[1:]))
    except ValueError:
        return True
    return False
