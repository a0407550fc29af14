"""ELMo's official files: ``options.json`` and the weights in HDF5."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sktextsem._core.extras import require
from sktextsem.encoders._loading import read_json

N_CHARACTERS = 261  # 256 bytes and 5 marks


class Options(NamedTuple):
    """The architecture."""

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


def read_options(file: Path) -> Options:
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
        return option(path, "a positive number or null", _is_bound)

    word_length = count("char_cnn.max_characters_per_token", 3)
    return Options(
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


def cell_name(direction: int, layer: int) -> str:
    """Name the group that holds one LSTM layer."""
    return f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"


def read_weights(
    file: Path, options: Options, options_file: Path
) -> dict[str, np.ndarray]:
    """Read exactly the arrays that the options describe."""
    h5py = require("h5py", "torch", "ElmoEncoder")
    try:
        with h5py.File(file, "r") as store:
            names: list[str] = []
            store.visit(names.append)
            arrays = {n: store[n] for n in names if isinstance(store[n], h5py.Dataset)}
            if mismatch := _mismatch(arrays, _shapes(options)):
                raise ValueError(f"{file} does not match {options_file}: {mismatch}.")
            return {name: arrays[name][...].astype(np.float32) for name in arrays}
    except OSError as error:
        raise ValueError(
            f"{file} cannot be read as ELMo's weights. It is truncated, or not an HDF5 "
            f"file: {error}"
        ) from error


def _mismatch(arrays: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> str:
    for name, shape in shapes.items():
        if name not in arrays:
            return f"the options call for an array {name}, which it lacks"
        if arrays[name].shape != shape:
            return f"{name} has shape {arrays[name].shape}, and should have {shape}"
    for name in arrays:
        if name.startswith(("CNN", "RNN")) and name not in shapes:
            return f"it has an array {name}, for which the options have no layer"
    return ""


def _shapes(options: Options) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {
        "char_embed": (N_CHARACTERS, options.character_width)
    }
    for i, (span, number) in enumerate(options.filters):
        shapes[f"CNN/W_cnn_{i}"] = (1, span, options.character_width, number)
        shapes[f"CNN/b_cnn_{i}"] = (number,)
    n_filters = sum(number for _, number in options.filters)
    for i in range(options.n_highways):
        for gate in ("carry", "transform"):
            shapes[f"CNN_high_{i}/W_{gate}"] = (n_filters, n_filters)
            shapes[f"CNN_high_{i}/b_{gate}"] = (n_filters,)
    if n_filters != options.width:
        shapes["CNN_proj/W_proj"] = (n_filters, options.width)
        shapes["CNN_proj/b_proj"] = (options.width,)
    for direction in range(2):
        for layer in range(options.n_layers):
            cell = cell_name(direction, layer)
            shapes[f"{cell}/W_0"] = (2 * options.width, 4 * options.n_cells)
            shapes[f"{cell}/B"] = (4 * options.n_cells,)
            if options.width != options.n_cells:
                shapes[f"{cell}/W_P_0"] = (options.n_cells, options.width)
    return shapes


def _is_count(value: Any, low: int = 1) -> bool:
    return type(value) is int and value >= low


def _is_bound(value: Any) -> bool:
    return value is None or (type(value) in (int, float) and value > 0)


def _are_filters(value: Any, word_length: int) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(pair, list) and len(pair) == 2 for pair in value)
        and all(_is_count(n) and _is_count(w) and w <= word_length for w, n in value)
    )
