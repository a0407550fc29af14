"""ELMo's computation: characters to word vectors to contextual states."""

from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.extras import require
from sktextsem.encoders._elmo_files import cell_name, read_options, read_weights
from sktextsem.encoders._encoding import Checkpoint, Piece
from sktextsem.encoders._lstm import Lstm, run_both_ways
from sktextsem.encoders._threads import torch_threads

_BEGIN_TEXT, _END_TEXT, _BEGIN_WORD, _END_WORD, _PAD = range(256, 261)
_BLOCK_WORDS = 64


class Elmo:
    """A two-way language model. Any number of threads may call it."""

    def __init__(self, options_file: Path, weights_file: Path) -> None:
        self.torch = torch = require("torch", "torch", "ElmoEncoder")
        self.options = options = read_options(options_file)
        arrays = read_weights(weights_file, options, options_file)
        self.directions = [
            [self._lstm(arrays, direction, layer) for layer in range(options.n_layers)]
            for direction in range(2)
        ]
        self.weights = {name: torch.from_numpy(a) for name, a in arrays.items()}

    def states(
        self, texts: list[Piece], depth: int, checkpoint: Checkpoint
    ) -> np.ndarray:
        """Give each word's state after `depth` LSTM layers, both directions joined."""
        torch = self.torch
        words = list(dict.fromkeys(word for text in texts for word in text))
        rows = {word: row for row, word in enumerate(words, 2)}
        lengths = [len(text) + 2 for text in texts]
        ids = np.zeros((len(texts), max(lengths)), np.int64)
        for padded, text in zip(ids, texts):
            padded[: len(text) + 2] = [0, *(rows[word] for word in text), 1]
        with torch_threads(torch):
            vectors = []
            for block in torch.from_numpy(self._spell(words)).split(_BLOCK_WORDS):
                checkpoint()
                vectors.append(self._embed(block))
            inputs = torch.cat(vectors)[torch.from_numpy(ids)]
            stacks = [layers[:depth] for layers in self.directions]
            return run_both_ways(stacks, inputs, lengths, checkpoint).numpy()[:, 1:-1]

    def _spell(self, words: list[str]) -> np.ndarray:
        """Give the characters of the two boundary marks, and then of each word."""
        length = self.options.word_length
        spellings = [word.encode("utf-8", "ignore")[: length - 2] for word in words]
        characters = np.full((len(words) + 2, length), _PAD, np.int64)
        for row, spelling in zip(characters, [[_BEGIN_TEXT], [_END_TEXT], *spellings]):
            row[: len(spelling) + 2] = [_BEGIN_WORD, *spelling, _END_WORD]
        return characters

    def _embed(self, characters: Any) -> Any:
        torch, weights = self.torch, self.weights
        letters = weights["char_embed"][characters]
        peaks = []
        for i, (span, _) in enumerate(self.options.filters):
            windows = letters.unfold(1, span, 1).transpose(2, 3).flatten(2)
            responses = windows @ weights[f"CNN/W_cnn_{i}"].flatten(0, 2)
            peaks.append(responses.amax(dim=1) + weights[f"CNN/b_cnn_{i}"])
        vectors = getattr(torch, self.options.activation)(torch.cat(peaks, dim=1))

        def affine(group: str, name: str) -> Any:
            bias, matrix = weights[f"{group}/b_{name}"], weights[f"{group}/W_{name}"]
            return bias.addmm(vectors, matrix)

        for i in range(self.options.n_highways):
            # Despite its name, this gate is the share that is transformed.
            gate = affine(f"CNN_high_{i}", "carry").sigmoid()
            vectors = vectors.lerp(affine(f"CNN_high_{i}", "transform").relu(), gate)
        return affine("CNN_proj", "proj") if "CNN_proj/W_proj" in weights else vectors

    def _lstm(self, arrays: dict[str, np.ndarray], direction: int, layer: int) -> Lstm:
        """Take one layer out of `arrays`, and undo TensorFlow's conventions."""
        options, tensor = self.options, self.torch.from_numpy
        name = cell_name(direction, layer)
        admit, new, keep, emit = np.split(np.arange(4 * options.n_cells), 4)
        order = np.concatenate([admit, keep, new, emit])
        bias = arrays.pop(f"{name}/B")
        bias[keep] += 1  # TensorFlow adds this as it runs, and does not store it
        kernel = tensor(arrays.pop(f"{name}/W_0").take(order, axis=1))
        projection = arrays.pop(f"{name}/W_P_0", None)
        return Lstm(
            input_weights=kernel[: options.width],
            state_weights=kernel[options.width :],
            bias=tensor(bias[order]),
            projection=None if projection is None else tensor(projection),
            cell_clip=options.cell_clip,
            projection_clip=options.projection_clip,
            has_skip=options.has_skips and layer > 0,
        )
