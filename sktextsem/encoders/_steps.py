"""The steps that a sentence-transformers model runs after its pooling."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from sktextsem.encoders._declarations import Module, UnsupportedModelError
from sktextsem.encoders._hub import Source
from sktextsem.encoders._loading import read_json
from sktextsem.encoders._model_files import WEIGHT_FILES
from sktextsem.encoders._weights import read_weights

Finish = Callable[[np.ndarray], np.ndarray]
Weights = dict[str, np.ndarray]
# A module's configuration, with its "name" and the path of any "weights".
Step = dict[str, Any]

_ACTIVATIONS: dict[str, Finish] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x * ndtr(x),
    "SiLU": lambda x: x * expit(x),
    "Sigmoid": expit,
}
_LEARNED = ("Dense", "LayerNorm")


def plan_steps(source: Source, modules: Sequence[Module]) -> list[Step]:
    """Read how each module is set up, and refuse by name one that cannot be run."""
    if unknown := [module.name for module in modules if module.name not in _RUNS]:
        raise UnsupportedModelError(source.name, ", ".join(unknown))
    return [_plan_step(source, module) for module in modules]


def weight_files(steps: Sequence[Step]) -> list[str]:
    """List the files that the steps load."""
    return [step["weights"] for step in steps if "weights" in step]


def load_steps(source: Source, steps: Sequence[Step]) -> Finish:
    """Give the function from pooled features to the model's own."""
    runs = [
        partial(
            _RUNS[step["name"]],
            step,
            read_weights(source.fetch(step["weights"])) if "weights" in step else {},
        )
        for step in steps
    ]

    def finish(features: np.ndarray) -> np.ndarray:
        for run in runs:
            features = run(features)
        return features

    return finish


def _plan_step(source: Source, module: Module) -> Step:
    folder = source.within(module.path)
    step: Step = {"name": module.name}
    if module.name in _LEARNED:
        files = [file for file in WEIGHT_FILES if file in folder.files]
        if source.obstacle and not (files and "config.json" in folder.files):
            raise source.out_of_reach()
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
        if not (activation.startswith("torch.") and _last(activation) in _ACTIVATIONS):
            raise UnsupportedModelError(source.name, f"Dense with {activation}")
    return step


def _last(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def _dense(step: Step, weights: Weights, features: np.ndarray) -> np.ndarray:
    activation = _ACTIVATIONS[_last(step["activation_function"])]
    result = activation(
        features @ weights["linear.weight"].T + weights.get("linear.bias", 0)
    )
    if not step.get("use_residual"):
        return result
    has_map = "residual.weight" in weights
    return result + (features @ weights["residual.weight"].T if has_map else features)


def _layer_norm(step: Step, weights: Weights, features: np.ndarray) -> np.ndarray:
    centred = features - features.mean(axis=1, keepdims=True)
    deviations = np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5)
    return centred / deviations * weights["norm.weight"] + weights["norm.bias"]


def _normalize(step: Step, weights: Weights, features: np.ndarray) -> np.ndarray:
    return features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)


_RUNS: dict[str, Callable[[Step, Weights, np.ndarray], np.ndarray]] = {
    "Dense": _dense,
    "LayerNorm": _layer_norm,
    "Normalize": _normalize,
    "Dropout": lambda step, weights, features: features,  # it acts in training only
}
