"""InferSent's computation, and its official state dict."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.extras import require
from sktextsem.encoders._encoding import Checkpoint, Piece
from sktextsem.encoders._lstm import Lstm, run_both_ways
from sktextsem.encoders._threads import torch_threads
from sktextsem.encoders._word_vectors import WordVectors

_PARTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
_NAMES = [
    [f"enc_lstm.{part}_l0{direction}" for part in _PARTS]
    for direction in ("", "_reverse")
]


class InferSent:
    """A BiLSTM over fixed word vectors. Any number of threads may call it."""

    def __init__(self, weights_file: Path, vectors_file: Path) -> None:
        self.torch = torch = require("torch", "torch", "InferSentEncoder")
        self.directions = []
        with torch_threads(torch):
            state = _read_state(torch, weights_file)
            for names in _NAMES:
                of_input, of_state, *biases = (state[n].detach().float() for n in names)
                self.directions.append([Lstm(of_input.T, of_state.T, sum(biases))])
        self.width = 2 * of_state.shape[1]
        self.vectors = WordVectors(vectors_file, of_input.shape[1])

    def states(self, sentences: list[Piece], checkpoint: Checkpoint) -> np.ndarray:
        """Give each word's state. A word is its place in the vector file."""
        lengths = [len(sentence) for sentence in sentences]
        words: np.ndarray = np.concatenate(sentences)
        offsets, rows = np.unique(words, return_inverse=True)
        inputs = np.zeros((len(lengths), max(lengths), self.vectors.width), np.float32)
        is_word = np.arange(max(lengths)) < np.array(lengths)[:, None]
        inputs[is_word] = self.vectors.read(offsets.tolist())[rows]
        with torch_threads(self.torch):
            tensor = self.torch.from_numpy(inputs)
            return run_both_ways(self.directions, tensor, lengths, checkpoint).numpy()


def _read_state(torch: Any, file: Path) -> Mapping[str, Any]:
    try:
        state = torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # a cut can surface as nearly any error
        raise ValueError(
            f"{file} cannot be read as InferSent's weights. It is truncated, or not a "
            "plain state dict such as infersent1.pkl; a pickled model could run code, "
            "and is never loaded."
        ) from error
    if mismatch := _mismatch(torch, state):
        raise ValueError(f"{file} does not hold InferSent's weights: {mismatch}.")
    return state


def _mismatch(torch: Any, state: Any) -> str:
    if not isinstance(state, Mapping):
        return f"it holds a {type(state).__name__}, not a state dict"
    names = [*_NAMES[0], *_NAMES[1]]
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
