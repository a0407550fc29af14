"""NumPy versions of the sentence-transformers modules that follow the pooling."""

import json
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from sktextsem.encoders._hub import ModelSource
from sktextsem.encoders._loading import (
    cached_loader,
    check_unchanged,
    checksum,
    read_json,
    read_weights,
)
from sktextsem.encoders._model_config import Module, UnsupportedModelError
from sktextsem.encoders._model_files import WEIGHT_FILES, NetworkFiles, find_source

Postprocess = Callable[[np.ndarray], np.ndarray]
Weights = dict[str, np.ndarray]
# A module's configuration, with its "name" and the path of any "weights".
Step = dict[str, Any]

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x * ndtr(x),
    "SiLU": lambda x: x * expit(x),
    "Sigmoid": expit,
}
_MODULES_WITH_WEIGHTS = ("Dense", "LayerNorm")


def read_steps(source: ModelSource, modules: Sequence[Module]) -> list[Step]:
    """Read each module's configuration. Raise an error for an unsupported module."""
    if unknown := [
        module.name for module in modules if module.name not in _STEP_FUNCTIONS
    ]:
        raise UnsupportedModelError(source.name, ", ".join(unknown))
    return [_read_step(source, module) for module in modules]


def identify_steps(source: ModelSource, steps: Sequence[Step], verbose: bool) -> str:
    """Download the steps' weights, and return their checksum."""
    return checksum(*_fetch_weights(source, steps, verbose))


def load_steps(
    files: NetworkFiles, steps: Sequence[Step], weights_checksum: str
) -> Postprocess:
    """Load the recorded steps, as one function from pooled vectors to features."""
    return _load_steps(files, json.dumps(steps), weights_checksum)  # a hashable key


@cached_loader(8)
def _load_steps(
    files: NetworkFiles, steps_json: str, weights_checksum: str
) -> Postprocess:
    source, steps = find_source(files), json.loads(steps_json)
    if paths := _fetch_weights(source, steps, verbose=False):
        check_unchanged(weights_checksum, *paths)
    weights = [
        read_weights(source.fetch(step["weights"])) if "weights" in step else {}
        for step in steps
    ]

    def postprocess(features: np.ndarray) -> np.ndarray:
        for step, step_weights in zip(steps, weights):
            features = _STEP_FUNCTIONS[step["name"]](step, step_weights, features)
        return features

    return postprocess


def _fetch_weights(
    source: ModelSource, steps: Sequence[Step], verbose: bool
) -> list[Path]:
    files = [step["weights"] for step in steps if "weights" in step]
    return [source.fetch(file, verbose) for file in files]


def _read_step(source: ModelSource, module: Module) -> Step:
    folder = source.subfolder(module.path)
    step: Step = {"name": module.name}
    if module.name in _MODULES_WITH_WEIGHTS:
        files = [file for file in WEIGHT_FILES if file in folder.files]
        if source.offline_reason and not (files and "config.json" in folder.files):
            raise source.offline_error()
        if not (files and "config.json" in folder.files):
            raise UnsupportedModelError(source.name, f"{module.name} without its files")
        if files[0].endswith(".bin") and not find_spec("torch"):
            raise UnsupportedModelError(
                source.name, f"{module.name} in torch's format without the torch extra"
            )
        step["weights"] = folder.folder + files[0]
    if module.path and "config.json" in folder.files:
        step = read_json(folder.fetch("config.json")) | step
    for key in ("module_input_name", "module_output_name"):
        if step.get(key) not in (None, "sentence_embedding"):
            raise UnsupportedModelError(source.name, f"{module.name} on {step[key]}")
    if module.name == "Dense":
        activation = step.setdefault("activation_function", "torch.nn.Tanh")
        if not (
            activation.startswith("torch.") and _class_name(activation) in _ACTIVATIONS
        ):
            raise UnsupportedModelError(source.name, f"Dense with {activation}")
    return step


def _class_name(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _dense(step: Step, weights: Weights, features: np.ndarray) -> np.ndarray:
    activation = _ACTIVATIONS[_class_name(step["activation_function"])]
    result = activation(
        features @ weights["linear.weight"].T + weights.get("linear.bias", 0)
    )
    if not step.get("use_residual"):
        return result
    has_projection = "residual.weight" in weights
    return result + (
        features @ weights["residual.weight"].T if has_projection else features
    )


def _layer_norm(step: Step, weights: Weights, features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=1, keepdims=True)
    deviations = np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5)
    return centred / deviations * weights["norm.weight"] + weights["norm.bias"]


def _normalize(step: Step, weights: Weights, features: np.ndarray) -> np.ndarray:
    return features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)


_STEP_FUNCTIONS: dict[str, Callable[[Step, Weights, np.ndarray], np.ndarray]] = {
    "Dense": _dense,
    "LayerNorm": _layer_norm,
    "Normalize": _normalize,
    "Dropout": lambda step, weights, features: features,  # inactive at inference
}
