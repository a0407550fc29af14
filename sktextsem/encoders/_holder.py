"""Support for estimators that take an encoder as a parameter."""

import os
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from sktextsem._core.base import Estimator
from sktextsem._core.matrices import check_dense
from sktextsem._core.meta import check_subestimator, clone_with_seed
from sktextsem._core.parameters import Seed
from sktextsem.encoders._base import MULTILINGUAL_MODEL, DocumentEncoder
from sktextsem.encoders._model_files import DEFAULT_MODEL
from sktextsem.encoders._pretrained import PretrainedEncoder
from sktextsem.encoders._sentence_transformers import is_sentence_transformer
from sktextsem.text import detect_languages, join_languages


def check_encoder(encoder: object, name: str = "encoder") -> None:
    """Check that `encoder` is a model for PretrainedEncoder, a transformer or None."""
    if not (encoder is None or _is_pretrained_model(encoder)):
        wanted = (
            "a model's name or folder, a SentenceTransformer, a transformer or None"
        )
        check_subestimator(name, encoder, ("transform",), wanted)


def choose_encoder(encoder: Any, texts: Iterable[str], verbose: bool = False) -> Any:
    """Replace `encoder=None` by the name of a model that knows the texts' languages.

    Any other value is returned as it is. Pass the result to `make_encoder`.
    """
    if encoder is not None:
        return encoder
    languages = detect_languages(texts)
    if languages == ["english"]:
        return DEFAULT_MODEL
    # Load it now, so that an error can say why this model is needed. It stays loaded.
    try:
        PretrainedEncoder(MULTILINGUAL_MODEL, verbose=verbose).fit([""])
    except (OSError, ImportError) as error:
        raise type(error)(
            f"The texts are in {join_languages(languages)}, so they need the "
            f"multilingual model {MULTILINGUAL_MODEL!r} (480 MB). {error} To use the "
            f"English model anyway, pass {DEFAULT_MODEL!r} as the encoder; it groups "
            "other texts by language and not by subject."
        ) from error
    return MULTILINGUAL_MODEL


def make_encoder(
    encoder: Any, n_jobs: int | None, random_state: Seed, verbose: bool
) -> BaseEstimator:
    """Build an unfitted encoder from the value of an `encoder` parameter."""
    if encoder is None:
        return PretrainedEncoder(n_jobs=n_jobs, verbose=verbose)
    if _is_pretrained_model(encoder):
        return PretrainedEncoder(encoder, n_jobs=n_jobs, verbose=verbose)
    return clone_with_seed(encoder, random_state)


def unit_embeddings(encoded: object) -> np.ndarray:
    """Validate an encoder's output and normalise its rows, in place if possible."""
    X = check_dense(None, encoded, reset=False, dtype=np.float32)
    return normalize(X, copy=not (X.flags.owndata and X.flags.writeable))


class EncoderHolder(Estimator):
    """Base class of estimators with an `encoder` parameter and a fitted `encoder_`.

    `set_params` passes a new path of the model's files on to the fitted encoder, and
    pickles leave out the weights of a SentenceTransformer. A subclass whose parameter
    has another name sets `_encoder_parameter`.
    """

    _encoder_parameter: ClassVar[str] = "encoder"

    n_jobs: int | None
    verbose: bool

    def set_params(self, **params: Any) -> Any:
        """Set parameters. If the encoder's files have moved, no new fit is needed.

        Parameters
        ----------
        **params : dict
            Parameters. An encoder that was given as a model's name or folder takes
            those of :class:`~sktextsem.PretrainedEncoder`. So does None, which then
            becomes the model that the fit chose or, before a fit, the English model.

        Returns
        -------
        self
            The estimator.
        """
        name = self._encoder_parameter
        is_nested = any(key.startswith(f"{name}__") for key in params)
        given = params.get(name, getattr(self, name))
        if is_nested and given is None:
            given = getattr(getattr(self, f"{name}_", None), "model", DEFAULT_MODEL)
        if is_nested and _is_pretrained_model(given):
            params[name] = make_encoder(given, self.n_jobs, None, self.verbose)
        super().set_params(**params)
        if is_nested or name in params:
            _update_paths(getattr(self, f"{name}_", None), getattr(self, name))
        return self

    def __getstate__(self) -> dict[str, Any]:
        state, name = super().__getstate__(), self._encoder_parameter
        if is_sentence_transformer(state[name]):
            # A PretrainedEncoder pickles as a reference to the model's files, if any.
            state[name] = make_encoder(state[name], self.n_jobs, None, self.verbose)
        return state


def _is_pretrained_model(encoder: object) -> bool:
    return isinstance(encoder, str | os.PathLike) or is_sentence_transformer(encoder)


def _update_paths(fitted: Any, given: Any) -> None:
    """Copy the file paths of the `given` parameter value to the `fitted` encoder."""
    if isinstance(fitted, DocumentEncoder):
        names = fitted._file_parameters()
        if type(given) is type(fitted):
            fitted.set_params(**{name: getattr(given, name) for name in names})
        elif len(names) == 1 and _is_pretrained_model(given):
            fitted.set_params(**{names[0]: given})
    elif isinstance(fitted, BaseEstimator) and type(given) is type(fitted):
        given_parts = given.get_params()  # the steps of a Pipeline or FeatureUnion
        for name, part in fitted.get_params().items():
            if isinstance(part, DocumentEncoder):
                _update_paths(part, given_parts.get(name))
