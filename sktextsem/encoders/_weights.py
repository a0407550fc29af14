"""Named arrays from a file of weights."""

import json
from pathlib import Path

import numpy as np

from sktextsem._core.extras import require

_DTYPES = {
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"<i{bits // 8}" for bits in (8, 16, 32, 64)},
    "U8": "u1",
    "BF16": "<u2",
}


def read_weights(file: Path) -> dict[str, np.ndarray]:
    """Read safetensors, without torch, or torch's own format. No code is run."""
    read = _read_safetensors if file.suffix == ".safetensors" else _read_torch
    try:
        return read(file)
    except ImportError:
        raise
    except Exception as error:  # torch's errors share no narrower base class
        raise ValueError(
            f"{file} cannot be loaded; it may be cut short: {error!r}"
        ) from error


def _read_safetensors(file: Path) -> dict[str, np.ndarray]:
    """The format's own library cannot give bfloat16 to NumPy."""
    content = memoryview(file.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(bytes(content[8:start]))
    header.pop("__metadata__", None)
    arrays = {}
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        array = np.frombuffer(
            content[start + begin : start + end], _DTYPES[entry["dtype"]]
        )
        if entry["dtype"] == "BF16":  # the upper half of a float32
            array = (array.astype(np.uint32) << 16).view(np.float32)
        arrays[name] = array.reshape(entry["shape"])
    return arrays


def _read_torch(file: Path) -> dict[str, np.ndarray]:
    torch = require("torch", "torch", f"Reading {file}")
    state = torch.load(file, map_location="cpu", weights_only=True)
    return {name: tensor.float().numpy() for name, tensor in state.items()}
