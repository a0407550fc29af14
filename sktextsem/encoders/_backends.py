"""The backends that run PretrainedEncoder's network: ONNX Runtime, NumPy and torch.

The torch backend is in `_torch_backend`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from sktextsem._core.extras import require
from sktextsem.encoders._encoding import Heartbeat
from sktextsem.encoders._loading import cached_loader, read_json, read_weights
from sktextsem.encoders._model_files import NetworkFiles, fetch_network
from sktextsem.encoders._pooling import pool_segments
from sktextsem.encoders._subwords import Tokenizer, build_tokenizer
from sktextsem.encoders._torch_backend import TorchBackend

# The names of an ONNX graph's outputs and inputs.
_TOKEN_OUTPUTS = ("last_hidden_state", "token_embeddings")
_POOLED_OUTPUT = "sentence_embedding"
_KNOWN_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}


class Backend(Protocol):
    """A loaded network that maps token ids to vectors. It is thread-safe."""

    tokenizer: Tokenizer
    widths: list[int]
    """The width of each layer that `states` can return."""
    batch_tokens: int
    """The number of tokens in a batch."""
    has_token_vectors: bool
    """Whether it can return a vector for each token."""
    text_width: int
    """The width of its own pooled output, or 0 if it has none."""
    has_float32_frequencies: bool
    """Whether it runs in bfloat16, but keeps its rotary frequencies in float32."""

    def states(
        self,
        ids: np.ndarray,
        mask: np.ndarray,
        layer: int | None,
        heartbeat: Heartbeat,
    ) -> Any:
        """Compute a layer's token vectors, with shape (segments, tokens, width).

        If `layer` is None, return the pooled output as the only token. The result
        may be any kind of array that `pool` takes.
        """

    def pool(
        self,
        states: Any,
        lengths: Sequence[int],
        poolings: Sequence[str],
        n_skipped: int,
    ) -> np.ndarray:
        """Pool a result of `states`, as `pool_segments` does."""


@cached_loader(3)
def load_backend(files: NetworkFiles, device: str, rounds_frequencies: bool) -> Backend:
    """Load the recorded network. This works offline if its files are on disk."""
    require_backend(files.backend)
    folder, weights = fetch_network(files)
    if files.backend == "torch":
        return TorchBackend(folder, files.precision, device, rounds_frequencies)
    if files.backend == "onnx":
        return OnnxBackend(folder, weights)
    return StaticBackend(folder, weights)


def require_backend(backend: str) -> None:
    """Import what a backend needs, or raise an error that names its extra."""
    if backend == "torch":
        for module in ("torch", "transformers"):
            require(module, "torch", "PretrainedEncoder's torch backend")
    else:
        module = "onnxruntime" if backend == "onnx" else "tokenizers"
        require(module, "embed", "PretrainedEncoder")


class UnusableGraphError(ValueError):
    """An ONNX graph without the required output. Another backend may still work."""


class OnnxBackend:
    """An ONNX graph that outputs token vectors, a pooled vector, or both."""

    has_float32_frequencies = False
    pool = staticmethod(pool_segments)

    def __init__(self, folder: Path, graph: str) -> None:
        runtime = require("onnxruntime", "embed", "PretrainedEncoder")
        self.tokenizer = build_tokenizer(read_json(folder / "tokenizer.json"))
        options = runtime.SessionOptions()
        # One batch on each core is faster than splitting each matrix product, and a
        # session without a thread pool survives a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would cache a plan for each shape
        options.log_severity_level = 3
        try:
            self.session = runtime.InferenceSession(
                str(folder / graph), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors have no narrower base class
            raise ValueError(
                f"{folder / graph} cannot be loaded; it may be truncated: {error}"
            ) from error
        self.inputs = {node.name for node in self.session.get_inputs()}
        outputs = [node.name for node in self.session.get_outputs()]
        self.output = next(
            (name for name in _TOKEN_OUTPUTS if name in outputs), _POOLED_OUTPUT
        )
        self.has_token_vectors = self.output != _POOLED_OUTPUT
        if self.output not in outputs or not self.inputs <= _KNOWN_INPUTS:
            raise UnusableGraphError(
                f"{folder / graph} does not map token ids to vectors: it was exported "
                "for another task. Use backend='torch'."
            )
        # Run one token to find the widths.
        ids = np.array([self.tokenizer.tokenize("a", True)], np.int64)
        self.widths = [self.states(ids, np.ones_like(ids), -1, None).shape[2]]
        self.text_width = 0
        if _POOLED_OUTPUT in outputs:
            self.text_width = self.states(ids, np.ones_like(ids), None, None).shape[2]
        # A call cannot be interrupted, so a wider model gets smaller batches.
        self.batch_tokens = min(512 * 384 // self.widths[0], 512)

    def states(
        self,
        ids: np.ndarray,
        mask: np.ndarray,
        layer: int | None,
        heartbeat: Heartbeat | None,
    ) -> np.ndarray:
        """Compute the token vectors or, if `layer` is None, the pooled output."""
        inputs = {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(ids),
            "position_ids": mask.cumsum(axis=1) - 1,
        }
        output = _POOLED_OUTPUT if layer is None else self.output
        (vectors,) = self.session.run([output], {k: inputs[k] for k in self.inputs})
        return vectors[:, None] if output == _POOLED_OUTPUT else vectors


class StaticBackend:
    """A lookup table with one vector for each token, whatever its context.

    This is sentence-transformers' ``StaticEmbedding``, or a model2vec model.
    """

    batch_tokens = 4096
    has_token_vectors = True
    text_width = 0
    has_float32_frequencies = False
    pool = staticmethod(pool_segments)

    def __init__(self, folder: Path, file: str) -> None:
        tokenizer = build_tokenizer(read_json(folder / "tokenizer.json"))
        arrays = read_weights(folder / file)
        # model2vec drops unknown tokens, whereas sentence-transformers keeps them.
        is_model2vec = "embedding.weight" not in arrays
        self.tokenizer = tokenizer._replace(
            tokenize=lambda text, special: tokenizer.tokenize(text, False),
            dropped=tokenizer.unknown if is_model2vec else None,
        )
        table = arrays.get("embedding.weight", arrays.get("embeddings"))
        if table is None:
            raise ValueError(f"{folder / file} holds no table of token vectors.")
        self.table, self.widths = table, [table.shape[1]]
        # In model2vec, tokens may share a row, each with its own weight.
        self.rows = arrays.get("mapping", np.arange(len(table))).astype(np.intp)
        self.weights = arrays.get("weights", np.ones(len(self.rows))).astype(np.float32)

    def states(
        self,
        ids: np.ndarray,
        mask: np.ndarray,
        layer: int | None,
        heartbeat: Heartbeat,
    ) -> np.ndarray:
        """Look up the vector of each token."""
        return self.table[self.rows[ids]] * self.weights[ids][..., None]
