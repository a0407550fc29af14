"""ElmoEncoder, and the ELMo network that it loads from the official files."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.parameters import check_option
from sktextsem.encoders._base import NetworkEncoder, VocabularyInfo, check_layer
from sktextsem.encoders._encoding import Heartbeat, Network, Segment
from sktextsem.encoders._loading import (
    cached_loader,
    check_file,
    check_unchanged,
    checksum,
    read_json,
)
from sktextsem.encoders._lstm import Lstm, run_bidirectional
from sktextsem.encoders._preprocessing import (
    convert_to_moses_negations,
    split_sentences,
    split_words,
)
from sktextsem.encoders._threads import torch_threads

# Maps each value of `pooling` to its name in `_pooling`. The cache stores the poolings
# in this order.
_POOLINGS = {"mean": "mean", "max": "max", "last": "ends"}

# The character ids are the 256 bytes, and five special ones.
_N_CHARACTERS = 261
_BEGIN_TEXT, _END_TEXT, _BEGIN_WORD, _END_WORD, _PAD = range(256, 261)
# The number of words that the character CNN embeds between two calls of `heartbeat`.
_BLOCK_WORDS = 64


class ElmoEncoder(NetworkEncoder):
    """Turn documents into pooled features with ELMo, from its official files.

    This is the main encoder of Guan et al. (doi:10.1109/TKDE.2020.3028943), and is
    here to reproduce their experiments. For new work use
    :class:`~sktextsem.PretrainedEncoder`, which is faster and clusters better. This
    encoder needs the ``torch`` extra.

    A document is split into words and read as one sequence, starting from a zero LSTM
    state. A blank document gives a row of zeros.

    Parameters
    ----------
    options : str or path
        The model's ``options.json``.
    weights : str or path
        Its weights, in HDF5.
    pooling : {"mean", "max", "last"}, default="mean"
        How the word vectors are pooled into one vector. ``"last"`` concatenates the
        forward state at the last word and the backward state at the first word.
    layer : int, default=-1
        The layer to pool: 0 is the word vectors, repeated twice, and -1 the top LSTM.
    memory : str, path or joblib.Memory, default=None
        A folder in which each text's features are cached, for all poolings at once.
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
        The number of features: 1,024 for the original model.

    Notes
    -----
    One document may have at most 100,000 characters. The loader was checked on a
    small model in the official format, not on the released weights.

    Examples
    --------
    >>> from sktextsem import DeepFeatureClusterer, ElmoEncoder
    >>> encoder = ElmoEncoder("options.json", "weights.hdf5", pooling="mean")
    >>> model = DeepFeatureClusterer(4, encoder=encoder, clusterer="kmeans")
    >>> model.get_params()["encoder__pooling"]
    'mean'
    >>> encoder.fit_transform(["Oil prices rose."]).shape  # doctest: +SKIP
    (1, 1024)
    """

    _max_characters = 100_000

    def __init__(
        self,
        options: str | os.PathLike[str],
        weights: str | os.PathLike[str],
        *,
        pooling: str = "mean",
        layer: int = -1,
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.options = options
        self.weights = weights
        self.pooling = pooling
        self.layer = layer
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _resolve_model(self) -> None:
        check_option("pooling", self.pooling, _POOLINGS)
        self.checksum_ = checksum(*self._check_files())

    def _file_parameters(self) -> tuple[str, ...]:
        return "options", "weights"

    def _check_files(self) -> tuple[Path, Path]:
        return check_file("options", self.options), check_file("weights", self.weights)

    def _network(self) -> Network:
        elmo = _load_elmo(self.checksum_, *self._check_files())
        n_layers = elmo.options.n_layers + 1
        check_layer(self.layer, n_layers)
        depth = self.layer % n_layers
        return Network(
            split=partial(map, _tokenize),
            run=lambda texts, heartbeat: elmo.states(texts, depth, heartbeat),
            width=2 * elmo.options.width,
            poolings=tuple(_POOLINGS.values()),
            averages_segments=False,
            batch_tokens=2048,
        )

    def _vocabulary_info(self) -> VocabularyInfo:
        return VocabularyInfo(is_english=True)

    def _cache_settings(self) -> dict[str, Any]:
        return {"encoder": "elmo", "checksum": self.checksum_, "layer": int(self.layer)}

    def _pooling(self) -> str:
        return _POOLINGS[self.pooling]


def _tokenize(text: str) -> tuple[list[Segment], bool]:
    """Tokenize a text like ELMo's training corpus, as a single segment."""
    words = [word for part in split_sentences(text) for word in split_words(part)]
    return [convert_to_moses_negations(words)] if words else [], False


class ElmoOptions(NamedTuple):
    """The architecture, from ``options.json``."""

    character_width: int
    word_length: int
    filters: list[list[int]]
    activation: str
    n_highways: int
    n_layers: int
    n_cells: int
    width: int
    cell_clip: float | None
    projection_clip: float | None
    has_skips: bool


class ElmoNetwork:
    """A character CNN with highway layers, followed by a BiLSTM. It is thread-safe."""

    def __init__(self, options_file: Path, weights_file: Path) -> None:
        self.torch = torch = require("torch", "torch", "ElmoEncoder")
        self.options = options = _read_options(options_file)
        arrays = _read_weights(weights_file, options, options_file)
        self.directions = [
            [
                self._pop_lstm(arrays, direction, layer)
                for layer in range(options.n_layers)
            ]
            for direction in range(2)
        ]
        self.weights = {name: torch.from_numpy(a) for name, a in arrays.items()}

    def states(
        self, texts: list[Segment], depth: int, heartbeat: Heartbeat
    ) -> np.ndarray:
        """Compute each word's state after `depth` LSTM layers, in both directions."""
        torch = self.torch
        words = list(dict.fromkeys(word for text in texts for word in text))
        # Rows 0 and 1 of the word vectors are the begin and end markers.
        rows = {word: row for row, word in enumerate(words, 2)}
        lengths = [len(text) + 2 for text in texts]
        ids = np.zeros((len(texts), max(lengths)), np.int64)
        for padded, text in zip(ids, texts):
            padded[: len(text) + 2] = [0, *(rows[word] for word in text), 1]
        with torch_threads(torch):
            vectors = []
            characters = torch.from_numpy(self._to_character_ids(words))
            for block in characters.split(_BLOCK_WORDS):
                heartbeat()
                vectors.append(self._embed_words(block))
            inputs = torch.cat(vectors)[torch.from_numpy(ids)]
            stacks = [layers[:depth] for layers in self.directions]
            states = run_bidirectional(stacks, inputs, lengths, heartbeat)
            return states.numpy()[:, 1:-1]

    def _to_character_ids(self, words: list[str]) -> np.ndarray:
        """Return padded character ids: for the two boundary markers, then each word."""
        length = self.options.word_length
        spellings = [word.encode("utf-8", "ignore")[: length - 2] for word in words]
        characters = np.full((len(words) + 2, length), _PAD, np.int64)
        for row, spelling in zip(characters, [[_BEGIN_TEXT], [_END_TEXT], *spellings]):
            row[: len(spelling) + 2] = [_BEGIN_WORD, *spelling, _END_WORD]
        return characters

    def _embed_words(self, characters: Any) -> Any:
        """Compute a context-free vector for each row of character ids."""
        torch, weights = self.torch, self.weights
        embedded = weights["char_embed"][characters]
        maxima = []
        for i, (filter_width, _) in enumerate(self.options.filters):
            windows = embedded.unfold(1, filter_width, 1).transpose(2, 3).flatten(2)
            responses = windows @ weights[f"CNN/W_cnn_{i}"].flatten(0, 2)
            maxima.append(responses.amax(dim=1) + weights[f"CNN/b_cnn_{i}"])
        vectors = getattr(torch, self.options.activation)(torch.cat(maxima, dim=1))

        def affine(group: str, name: str) -> Any:
            bias, matrix = weights[f"{group}/b_{name}"], weights[f"{group}/W_{name}"]
            return bias.addmm(vectors, matrix)

        for i in range(self.options.n_highways):
            # The weights are named "carry", but this is the highway's transform gate.
            gate = affine(f"CNN_high_{i}", "carry").sigmoid()
            vectors = vectors.lerp(affine(f"CNN_high_{i}", "transform").relu(), gate)
        return affine("CNN_proj", "proj") if "CNN_proj/W_proj" in weights else vectors

    def _pop_lstm(
        self, arrays: dict[str, np.ndarray], direction: int, layer: int
    ) -> Lstm:
        """Remove one layer from `arrays`, and convert it from TensorFlow's layout."""
        options, to_tensor = self.options, self.torch.from_numpy
        name = _cell_name(direction, layer)
        columns = np.arange(4 * options.n_cells)
        input_gate, candidate, forget_gate, output_gate = np.split(columns, 4)
        order = np.concatenate([input_gate, forget_gate, candidate, output_gate])
        bias = arrays.pop(f"{name}/B")
        bias[forget_gate] += 1  # TensorFlow's forget bias is not stored
        kernel = to_tensor(arrays.pop(f"{name}/W_0").take(order, axis=1))
        projection = arrays.pop(f"{name}/W_P_0", None)
        return Lstm(
            input_weights=kernel[: options.width],
            state_weights=kernel[options.width :],
            bias=to_tensor(bias[order]),
            projection=None if projection is None else to_tensor(projection),
            cell_clip=options.cell_clip,
            projection_clip=options.projection_clip,
            has_skip=options.has_skips and layer > 0,
        )


@cached_loader(2)
def _load_elmo(fitted_checksum: str, options: Path, weights: Path) -> ElmoNetwork:
    check_unchanged(fitted_checksum, options, weights)
    return ElmoNetwork(options, weights)


def _read_options(file: Path) -> ElmoOptions:
    """Read and check the architecture."""
    tree = read_json(file)

    def option(
        path: str, wanted: str, is_valid: Callable[[Any], bool], default: Any = None
    ) -> Any:
        value = tree
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        value = default if value is None else value
        if not is_valid(value):
            found = "it is missing" if value is None else f"got {value!r:.60}"
            raise ValueError(
                f"{file} is not ELMo's options: {path} must be {wanted}; {found}."
            )
        return value

    def count(path: str, low: int = 1, default: int | None = None) -> int:
        wanted = f"an integer of at least {low}"
        return option(path, wanted, lambda value: _is_count(value, low), default)

    def clip(path: str) -> float | None:
        return option(path, "a positive number or null", _is_clip_value)

    word_length = count("char_cnn.max_characters_per_token", 3)
    return ElmoOptions(
        character_width=count("char_cnn.embedding.dim"),
        word_length=word_length,
        filters=option(
            "char_cnn.filters",
            f"a list of [width, number] pairs, none wider than {word_length}",
            lambda value: _are_filters(value, word_length),
        ),
        activation=option(
            "char_cnn.activation",
            "'relu' or 'tanh'",
            lambda value: value in ("relu", "tanh"),
        ),
        n_highways=count("char_cnn.n_highway", 0, default=0),
        n_layers=count("lstm.n_layers", default=1),
        n_cells=count("lstm.dim"),
        width=count("lstm.projection_dim"),
        cell_clip=clip("lstm.cell_clip"),
        projection_clip=clip("lstm.proj_clip"),
        has_skips=option(
            "lstm.use_skip_connections",
            "true or false",
            lambda value: isinstance(value, bool),
        ),
    )


def _cell_name(direction: int, layer: int) -> str:
    """Return the name of the HDF5 group that holds one LSTM layer."""
    return f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"


def _read_weights(
    file: Path, options: ElmoOptions, options_file: Path
) -> dict[str, np.ndarray]:
    """Read exactly the arrays that the options describe."""
    h5py = require("h5py", "torch", "ElmoEncoder")
    try:
        with h5py.File(file, "r") as store:
            names: list[str] = []
            store.visit(names.append)
            arrays = {n: store[n] for n in names if isinstance(store[n], h5py.Dataset)}
            if mismatch := _describe_mismatch(arrays, _expected_shapes(options)):
                raise ValueError(f"{file} does not match {options_file}: {mismatch}.")
            return {name: arrays[name][...].astype(np.float32) for name in arrays}
    except OSError as error:
        raise ValueError(
            f"{file} cannot be read as ELMo's weights. It is truncated, or not an HDF5 "
            f"file: {error}"
        ) from error


def _describe_mismatch(
    arrays: dict[str, Any], shapes: dict[str, tuple[int, ...]]
) -> str:
    """Describe the first difference from the expected shapes, or return ""."""
    for name, shape in shapes.items():
        if name not in arrays:
            return f"the options call for an array {name}, which it lacks"
        if arrays[name].shape != shape:
            return f"{name} has shape {arrays[name].shape}, and should have {shape}"
    for name in arrays:
        if name.startswith(("CNN", "RNN")) and name not in shapes:
            return f"it has an array {name}, for which the options have no layer"
    return ""


def _expected_shapes(options: ElmoOptions) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {
        "char_embed": (_N_CHARACTERS, options.character_width)
    }
    for i, (filter_width, n_outputs) in enumerate(options.filters):
        shapes[f"CNN/W_cnn_{i}"] = (1, filter_width, options.character_width, n_outputs)
        shapes[f"CNN/b_cnn_{i}"] = (n_outputs,)
    n_filters = sum(n_outputs for _, n_outputs in options.filters)
    for i in range(options.n_highways):
        for gate in ("carry", "transform"):
            shapes[f"CNN_high_{i}/W_{gate}"] = (n_filters, n_filters)
            shapes[f"CNN_high_{i}/b_{gate}"] = (n_filters,)
    if n_filters != options.width:
        shapes["CNN_proj/W_proj"] = (n_filters, options.width)
        shapes["CNN_proj/b_proj"] = (options.width,)
    for direction in range(2):
        for layer in range(options.n_layers):
            cell = _cell_name(direction, layer)
            shapes[f"{cell}/W_0"] = (2 * options.width, 4 * options.n_cells)
            shapes[f"{cell}/B"] = (4 * options.n_cells,)
            if options.width != options.n_cells:
                shapes[f"{cell}/W_P_0"] = (options.n_cells, options.width)
    return shapes


def _is_count(value: Any, low: int = 1) -> bool:
    return type(value) is int and value >= low


def _is_clip_value(value: Any) -> bool:
    return value is None or (type(value) in (int, float) and value > 0)


def _are_filters(value: Any, word_length: int) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(pair, list) and len(pair) == 2 for pair in value)
        and all(_is_count(n) and _is_count(w) and w <= word_length for w, n in value)
    )
