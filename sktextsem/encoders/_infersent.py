"""InferSentEncoder, and the InferSent network that it loads from the official files."""

import os
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.documents import is_blank
from sktextsem._core.extras import require
from sktextsem._core.parameters import ParameterError
from sktextsem._core.warnings import warn
from sktextsem.encoders._base import NetworkEncoder, VocabularyInfo
from sktextsem.encoders._encoding import Heartbeat, Network, Segment
from sktextsem.encoders._loading import (
    cached_loader,
    check_file,
    check_unchanged,
    checksum,
)
from sktextsem.encoders._lstm import Lstm, run_bidirectional
from sktextsem.encoders._preprocessing import (
    convert_to_moses_negations,
    convert_to_treebank_quotes,
    split_sentences,
    split_words,
)
from sktextsem.encoders._threads import torch_threads

# The words that begin and end a sentence, in each version.
_BOUNDARIES = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}

# The keys of the state dict, for the forward and the backward direction.
_LSTM_PARTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_WEIGHT_NAMES = [
    [f"enc_lstm.{part}_l0{direction}" for part in _LSTM_PARTS]
    for direction in ("", "_reverse")
]


class InferSentEncoder(NetworkEncoder):
    """Turn documents into features with InferSent, from its official files.

    This is the second encoder of Guan et al. (doi:10.1109/TKDE.2020.3028943), and is
    here to reproduce their experiments. For new work use
    :class:`~sktextsem.PretrainedEncoder`. This encoder needs the ``torch`` extra.

    A sentence's vector is the element-wise maximum of a BiLSTM's states, and a
    document's vector is the mean over its sentences. Words without a vector are left
    out, as in the original implementation. A warning is issued for a document in which
    no word has a vector.

    Parameters
    ----------
    weights : str or path
        The state dict: ``infersent1.pkl`` or ``infersent2.pkl``. No code in it is run.
    word_vectors : str or path
        GloVe or fastText vectors in text form. The file is indexed once in each
        process, and only the vectors in use are read into memory.
    version : {1, 2}, default=1
        Version 1 uses GloVe, and puts ``<s>`` and ``</s>`` around each sentence.
        Version 2 uses fastText, ``<p>`` and ``</p>``, and splits "don't" after the "n".
    memory : str, path or joblib.Memory, default=None
        A folder in which each text's features are cached.
    n_jobs : int, default=None
        The number of threads. None is one for each core, or ``OMP_NUM_THREADS`` if
        that is lower.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    checksum_ : str
        A hash of both files. An unpickled encoder refuses files with another hash.
    n_features_out_ : int
        The number of features: 4,096 for the released models.

    Notes
    -----
    One document may have at most 100,000 characters. The loader was checked on
    small files in the official formats, not on the released ones.

    Examples
    --------
    With a toy model in place of the released files:

    >>> import pathlib, tempfile, torch
    >>> from sktextsem import InferSentEncoder
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     weights, vectors = (pathlib.Path(folder, n) for n in ["w.pkl", "v.txt"])
    ...     lstm = torch.nn.LSTM(2, 3, bidirectional=True)
    ...     torch.save(lstm.state_dict(prefix="enc_lstm."), weights)
    ...     _ = vectors.write_text("<s> 0 1\\n</s> 1 0\\nOil 2 1\\nrose 1 3\\n")
    ...     InferSentEncoder(weights, vectors).fit_transform(["Oil rose."]).shape
    (1, 6)
    """

    _max_characters = 100_000

    def __init__(
        self,
        weights: str | os.PathLike[str],
        word_vectors: str | os.PathLike[str],
        *,
        version: int = 1,
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.weights = weights
        self.word_vectors = word_vectors
        self.version = version
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _resolve_model(self) -> None:
        if isinstance(self.version, bool) or self.version not in tuple(_BOUNDARIES):
            raise ParameterError(f"version must be 1 or 2; got {self.version!r}.")
        self.checksum_ = checksum(*self._check_files())
        vectors = _load_infersent(self.checksum_, *self._check_files()).vectors
        begin, end = _BOUNDARIES[self.version]
        if not vectors.find([begin, end]):
            warn(
                f"{vectors.file} has no vectors for {begin} and {end}, so sentences "
                f"are read without the boundaries of version {self.version}. Version "
                "1 goes with GloVe's vectors, and version 2 with fastText's."
            )

    def _file_parameters(self) -> tuple[str, ...]:
        return "weights", "word_vectors"

    def _check_files(self) -> tuple[Path, Path]:
        return (
            check_file("weights", self.weights),
            check_file("word_vectors", self.word_vectors),
        )

    def _network(self) -> Network:
        model = _load_infersent(self.checksum_, *self._check_files())
        return Network(
            split=partial(map, partial(_tokenize, model.vectors, self.version)),
            run=model.states,
            width=model.width,
            poolings=("max",),
            averages_segments=True,
            batch_tokens=2048,
        )

    def _vocabulary_info(self) -> VocabularyInfo:
        return VocabularyInfo(is_english=True)

    def _cache_settings(self) -> dict[str, Any]:
        version = int(self.version)
        return {"encoder": "infersent", "checksum": self.checksum_, "version": version}

    def _pooling(self) -> str:
        return "max"

    def _describe_incomplete(self) -> str:
        return (
            f"have no word that {self.word_vectors} has a vector for, so their "
            "features are meaningless."
        )


class InferSentNetwork:
    """A BiLSTM over fixed word vectors. It is thread-safe."""

    def __init__(self, weights_file: Path, vectors_file: Path) -> None:
        self.torch = torch = require("torch", "torch", "InferSentEncoder")
        self.directions = []
        with torch_threads(torch):
            state = _read_state_dict(torch, weights_file)
            for names in _WEIGHT_NAMES:
                w_input, w_state, *biases = (state[n].detach().float() for n in names)
                self.directions.append([Lstm(w_input.T, w_state.T, sum(biases))])
        self.width = 2 * w_state.shape[1]
        self.vectors = WordVectors(vectors_file, w_input.shape[1])

    def states(self, sentences: list[Segment], heartbeat: Heartbeat) -> np.ndarray:
        """Compute each word's state. Words are given as offsets in the vector file."""
        lengths = [len(sentence) for sentence in sentences]
        words: np.ndarray = np.concatenate(sentences)
        offsets, rows = np.unique(words, return_inverse=True)
        inputs = np.zeros((len(lengths), max(lengths), self.vectors.width), np.float32)
        is_word = np.arange(max(lengths)) < np.array(lengths)[:, None]
        inputs[is_word] = self.vectors.read(offsets.tolist())[rows]
        with torch_threads(self.torch):
            tensor = self.torch.from_numpy(inputs)
            return run_bidirectional(
                self.directions, tensor, lengths, heartbeat
            ).numpy()


class WordVectors:
    """An index of a GloVe or fastText file, which reads vectors on demand.

    It takes 16 bytes of memory for each word. Each line of the file is a word and
    `width` numbers. fastText starts with a header: the number of words, and the width.
    If a word is repeated, its last line is used.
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
        """Return the byte offset of each word in the file, skipping unknown words."""
        hashes = np.array([hash(word) for word in words], np.int64)
        rows = np.searchsorted(self.hashes, hashes, side="right") - 1
        return self.offsets[rows[self.hashes[rows] == hashes]].tolist()

    def read(self, offsets: list[int]) -> np.ndarray:
        """Read the vectors at these byte offsets."""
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
        """Check each line's width, and yield its word and its byte offset."""
        n_declared, n_found, end = 0, 0, 0
        with self.file.open("rb") as stream:
            for number, raw in enumerate(stream, 1):
                line = raw.removeprefix(BOM_UTF8)
                end += len(raw)
                offset, line = end - len(line), line.strip()
                if not line:
                    continue
                first = line.split(maxsplit=1)[0]
                word = self._decode(first, number)
                if not n_found and not n_declared and _is_header(line):
                    n_declared, width = map(int, line.split())
                    self._check_width(width, "its header gives a width of")
                    continue
                n_found += 1
                # Counting spaces is several times as fast as splitting the line.
                n_spaces = line.count(b" ")
                if n_spaces != self.width or not line.startswith(b" ", len(first)):
                    fields = line.split()
                    # Skip an entry whose word is or contains white space: no token can
                    # match it.
                    is_space = raw[:1].isspace() and len(fields) == self.width
                    has_inner_space = n_spaces == self.width < len(fields) - 1
                    is_phrase = n_found > 1 and _is_phrase(fields[: -self.width])
                    if is_space or has_inner_space or is_phrase:
                        continue
                    self._check_width(len(fields) - 1, f"line {number:,} has width")
                yield word, offset
        if n_found < n_declared:
            raise ValueError(
                f"{self.file} is truncated: its header declares {n_declared:,} words, "
                f"and it has {n_found:,}. If it was shortened on purpose, delete the "
                "header."
            )

    def _check_width(self, width: int, finding: str) -> None:
        if width != self.width:
            raise ValueError(
                f"{self.file} does not match the weights, which take word vectors of "
                f"width {self.width}: {finding} {width}. The file may belong to "
                "another model or be truncated, or its lines may not be a word "
                "followed by numbers, separated by spaces."
            )

    def _decode(self, word: bytes, number: int) -> str:
        try:
            return word.decode()
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{self.file}: line {number:,} is not UTF-8 text. Word vectors must be "
                "an unpacked .txt or .vec file, in UTF-8."
            ) from error


@cached_loader(2)
def _load_infersent(
    fitted_checksum: str, weights: Path, word_vectors: Path
) -> InferSentNetwork:
    check_unchanged(fitted_checksum, weights, word_vectors)
    return InferSentNetwork(weights, word_vectors)


def _tokenize(
    vectors: WordVectors, version: int, text: str
) -> tuple[list[Segment], bool]:
    """Convert each sentence to the offsets of its words in the vector file.

    The flag is True if the text is not blank, but none of its words has a vector.
    """
    begin, end = (vectors.find([mark]) for mark in _BOUNDARIES[version])
    sentences = []
    for sentence in split_sentences(text) or [""]:
        words = split_words(convert_to_treebank_quotes(sentence))
        sentences.append(
            vectors.find(convert_to_moses_negations(words) if version == 2 else words)
        )
    segments: list[Segment] = [begin + words + end for words in sentences]
    return list(filter(None, segments)), not (any(sentences) or is_blank(text))


def _read_state_dict(torch: Any, file: Path) -> Mapping[str, Any]:
    try:
        state = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # a truncated file can raise nearly any error
        raise ValueError(
            f"{file} cannot be read as InferSent's weights. It is truncated, or not a "
            "plain state dict such as infersent1.pkl; a pickled model could run code, "
            "and is never loaded."
        ) from error
    if mismatch := _describe_mismatch(torch, state):
        raise ValueError(f"{file} does not hold InferSent's weights: {mismatch}.")
    return state


def _describe_mismatch(torch: Any, state: Any) -> str:
    """Describe the first difference from the expected state dict, or return ""."""
    if not isinstance(state, Mapping):
        return f"it holds a {type(state).__name__}, not a state dict"
    names = [*_WEIGHT_NAMES[0], *_WEIGHT_NAMES[1]]
    for name in names:
        if not torch.is_tensor(state.get(name)) or not state[name].ndim:
            return f"it lacks the array {name}"
    n_inputs, n_cells = (state[name].shape[-1] for name in names[:2])
    n_gates = 4 * n_cells
    shapes = [(n_gates, n_inputs), (n_gates, n_cells), (n_gates,), (n_gates,)]
    for name, shape in zip(names, 2 * shapes):
        if state[name].shape != shape:
            return (
                f"{name} has shape {tuple(state[name].shape)}, and should have {shape}"
            )
    if others := [name for name in state if name not in names]:
        return f"it has an array {others[0]}, for which InferSent has no layer"
    return ""


def _is_header(line: bytes) -> bool:
    fields = line.split(maxsplit=2)
    return len(fields) == 2 and all(field.isdigit() for field in fields)


def _is_phrase(fields: list[bytes]) -> bool:
    """Check for one of the few GloVe entries with spaces, such as ". . ."."""
    try:
        list(map(float, fields[1:]))
    except ValueError:
        return True
    return False
