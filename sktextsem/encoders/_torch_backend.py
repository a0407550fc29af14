"""The backend that runs a network with torch and transformers."""

import json
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.extras import require
from sktextsem._core.parameters import ParameterError
from sktextsem._core.warnings import warn
from sktextsem.encoders._encoding import Heartbeat
from sktextsem.encoders._subwords import Tokenizer, build_tokenizer
from sktextsem.encoders._threads import torch_threads

_USER = "PretrainedEncoder's torch backend"
_INT8_ENGINES = ("x86", "fbgemm", "onednn", "qnnpack")


def check_device(name: str) -> None:
    """Check that torch has this device on this machine."""
    torch = require("torch", "torch", _USER)
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise ParameterError(
            f"device must be None or a torch device, such as 'cuda:0'; got {name!r}."
        ) from error
    module: Any = getattr(torch, device.type, None)
    is_available = hasattr(module, "is_available") and module.is_available()
    n_devices = module.device_count() if is_available else 0
    if (device.index or 0) >= n_devices:
        raise ValueError(
            f"device={name!r} is not available: torch {torch.__version__} finds "
            f"{n_devices} {device.type} devices on this machine. Use device=None for "
            "the CPU, or install a build of torch for your GPU."
        )


def check_bfloat16() -> None:
    """Warn if this processor has to emulate bfloat16."""
    if (slowdown := _measure_bfloat16_slowdown()) > 1.5:
        warn(
            f"This processor lacks instructions for bfloat16, and multiplies it "
            f"{slowdown:.0f} times as slowly as float32. Use precision='float32', or "
            "try 'int8'."
        )


@cache
def _measure_bfloat16_slowdown() -> float:
    """Time a matrix product in bfloat16, relative to float32.

    Unlike a check of CPU flags, this works on any processor and version of torch.
    """
    torch = require("torch", "torch", _USER)

    def time_product(matrix: Any) -> float:
        start = time.perf_counter()
        torch.nn.functional.linear(matrix, matrix)
        return time.perf_counter() - start

    with torch_threads(torch):
        in_bfloat16, in_float32 = (
            min(map(time_product, [torch.ones(256, 256, dtype=dtype)] * 8))
            for dtype in (torch.bfloat16, torch.float32)
        )
    return in_bfloat16 / in_float32


class TorchBackend:
    """The backend for any model that transformers can load."""

    has_token_vectors = True
    text_width = 0

    def __init__(
        self, folder: Path, precision: str, device: str, rounds_frequencies: bool
    ) -> None:
        self.torch = torch = require("torch", "torch", _USER)
        transformers = require("transformers", "torch", _USER)
        check_device(device)
        self.device = device
        self.batch_tokens = 512 if device == "cpu" else 8192
        with torch_threads(torch), quiet_transformers():
            model, self.tokenizer = _load_model(transformers, folder)
            dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
            # Keep the rotary position frequencies in float32. Rounding them causes an
            # error in the angle that grows with the token's position.
            keeps_float32 = precision == "bfloat16" and not rounds_frequencies
            frequencies = _list_rotary_frequencies(model) if keeps_float32 else []
            model = model.to(device=device, dtype=dtype).eval()
            for module, name, values in frequencies:
                setattr(module, name, values.to(device))
            self.has_float32_frequencies = bool(frequencies)
            self.model = _quantize(torch, model) if precision == "int8" else model
        ids = np.array([self.tokenizer.tokenize("a", True)], np.int64)
        # This first forward pass also makes transformers install its hooks, before
        # several threads use the model.
        layers = self._forward(ids, np.ones_like(ids), True).hidden_states
        self.widths = [states.shape[2] for states in layers]
        # Before each layer, call the heartbeat of the thread that is running it.
        self.caller = caller = threading.local()
        for stack in self.model.modules():
            for block in stack if isinstance(stack, torch.nn.ModuleList) else ():
                block.register_forward_pre_hook(lambda *_: caller.heartbeat())

    def states(
        self,
        ids: np.ndarray,
        mask: np.ndarray,
        layer: int | None,
        heartbeat: Heartbeat,
    ) -> Any:
        """Compute token vectors on the device, and call `heartbeat` between layers."""
        self.caller.heartbeat = heartbeat
        try:
            output = self._forward(ids, mask, layer != -1)
        finally:
            del self.caller.heartbeat
        return output.last_hidden_state if layer == -1 else output.hidden_states[layer]

    def pool(
        self,
        states: Any,
        lengths: Sequence[int],
        poolings: Sequence[str],
        n_skipped: int,
    ) -> np.ndarray:
        """Pool on the device, so that only the pooled vectors are copied from it."""
        with torch_threads(self.torch), self.torch.inference_mode():
            pooled = pool_tensor(states.float(), lengths, poolings, n_skipped)
            return pooled.cpu().numpy().astype(np.float64)

    def _forward(self, ids: np.ndarray, mask: np.ndarray, all_layers: bool) -> Any:
        torch = self.torch
        with torch_threads(torch), torch.inference_mode():
            return self.model(
                input_ids=torch.from_numpy(ids).to(self.device),
                attention_mask=torch.from_numpy(mask).to(self.device),
                output_hidden_states=all_layers,
                return_dict=True,
            )


def pool_tensor(
    states: Any, lengths: Sequence[int], poolings: Sequence[str], n_skipped: int
) -> Any:
    """Do what `pool_segments` does, to a tensor and for all segments at once."""
    torch = require("torch", "torch", _USER)
    stops = torch.tensor(lengths, device=states.device)
    starts = (stops - 1).clamp(max=n_skipped)
    segments = torch.arange(len(states), device=states.device)
    positions = torch.arange(states.shape[1], device=states.device)
    is_pooled = ((starts[:, None] <= positions) & (positions < stops[:, None]))[
        ..., None
    ]
    states, counts = states.masked_fill(~is_pooled, 0), (stops - starts)[:, None]

    def pool(pooling: str) -> Any:
        if pooling == "mean":
            return states.sum(1) / counts
        if pooling == "mean_sqrt_len_tokens":
            return states.sum(1) / counts.sqrt()
        if pooling == "weightedmean":
            weights = (positions[:, None] + 1) * is_pooled
            return (states * weights).sum(1) / weights.sum(1)
        if pooling == "max":
            return states.masked_fill(~is_pooled, -torch.inf).amax(1)
        return states[segments, {"cls": starts, "last": stops - 1}[pooling]]

    return torch.stack(list(map(pool, poolings)), 1)


def _load_model(transformers: Any, folder: Path) -> tuple[Any, Tokenizer]:
    """Load a network and its tokenizer, without running any code in the folder."""
    options = {"local_files_only": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **options)
        model, report = transformers.AutoModel.from_pretrained(
            folder, output_loading_info=True, **options
        )
    except Exception as error:  # each weight format raises different errors
        reason = (
            "it needs code of its own, which PretrainedEncoder never runs."
            if "trust_remote_code" in str(error)
            else f"its files may be truncated, or not belong together: {error}"
        )
        raise ValueError(f"The model in {folder} cannot be loaded: {reason}") from error
    unused = ("pooler.", "decoder.")
    if missing := sorted(k for k in report["missing_keys"] if not k.startswith(unused)):
        raise ValueError(
            f"The weights in {folder} lack {len(missing)} arrays that config.json asks "
            f"for, such as {missing[0]}. Its features would be random."
        )
    model.config.use_cache = False
    # A T5 that was saved without its decoder has is_encoder_decoder=False.
    if model.config.is_encoder_decoder or hasattr(model, "decoder"):
        model = getattr(model, "encoder", model)
    if hasattr(tokenizer, "backend_tokenizer"):
        description = json.loads(tokenizer.backend_tokenizer.to_str())
        return model, build_tokenizer(description, in_batches=True)

    def tokenize(text: str, special: bool) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=special, verbose=False)

    def tokenize_all(texts: list[str]) -> list[list[int]]:
        return [tokenize(text, False) for text in texts]

    def tokens() -> list[str]:
        return [tokenizer.decode([i]).strip() for i in range(len(tokenizer))]

    special = frozenset(tokenizer.all_special_ids)
    return model, Tokenizer(
        tokenize, tokenize_all, tokenizer.unk_token_id, special, tokens
    )


def _list_rotary_frequencies(model: Any) -> list[tuple[Any, str, Any]]:
    """List the buffers such as ``inv_freq``, each with its module and name."""
    return [
        (module, name, values)
        for module in model.modules()
        for name, values in module.named_buffers(recurse=False, remove_duplicate=False)
        if "freq" in name
    ]


def _quantize(torch: Any, model: Any) -> Any:
    """Convert the linear layers to int8, by dynamic quantisation."""
    engines = torch.backends.quantized
    if engines.engine == "none":  # as on Apple's processors
        usable = [name for name in _INT8_ENGINES if name in engines.supported_engines]
        if not usable:
            raise ValueError(
                f"torch {torch.__version__} has no engine for precision='int8' on this "
                "machine. Use precision='float32'."
            )
        engines.engine = usable[0]
    # Removing a warning filter is not thread-safe, so this one is narrow and permanent.
    sources = r"torch\.ao\.|sktextsem\.encoders\._torch_backend"
    warnings.filterwarnings("ignore", "(?s).*deprecated", module=sources)
    return torch.ao.quantization.quantize_dynamic(
        model,
        {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig},
        inplace=True,
    )


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide transformers' progress bar, and its report on unused weights."""
    logging = require("transformers", "torch", _USER).utils.logging
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()
