"""PretrainedEncoder: features from a pretrained transformer.

`fit` lists the model's files (`_hub`), reads its configuration (`_model_config`), loads
a backend (`_backends`), and records the steps around the network (`_recipe`).
`transform` splits each text into windows (`_subwords`), runs and pools them
(`_encoding`), and applies the later steps (`_postprocessing`).
"""

import copy
import os
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from sktextsem._core.parameters import ParameterError, check_option
from sktextsem.encoders import _sentence_transformers as _library
from sktextsem.encoders._backends import (
    Backend,
    UnusableGraphError,
    load_backend,
    require_backend,
)
from sktextsem.encoders._base import NetworkEncoder, VocabularyInfo, check_layer
from sktextsem.encoders._encoding import Heartbeat, Network, Segment
from sktextsem.encoders._hub import ModelSource, is_folder, list_folder, list_repository
from sktextsem.encoders._model_config import (
    ModelConfig,
    check_network_options,
    read_lowercase,
    read_max_tokens,
    read_model_config,
)
from sktextsem.encoders._model_files import (
    DEFAULT_MODEL,
    DEFAULT_ONNX,
    DEFAULT_TORCH,
    FOLDER_PREFIX,
    NetworkFiles,
    identify_network,
    list_needed_files,
    missing_weights_error,
)
from sktextsem.encoders._pooling import POOLED_BY_NETWORK, POOLINGS
from sktextsem.encoders._postprocessing import load_steps
from sktextsem.encoders._recipe import Recipe, choose_recipe
from sktextsem.encoders._subwords import WindowSplitter
from sktextsem.encoders._threads import count_network_threads
from sktextsem.encoders._torch_backend import check_bfloat16, check_device


class PretrainedEncoder(NetworkEncoder):
    """Turn documents into pooled features with a pretrained transformer.

    The default is a small English model that ONNX Runtime runs on the CPU (the
    ``embed`` extra). The ``torch`` extra runs any encoder that transformers can
    load. A model is downloaded by the first ``fit`` and works offline after that;
    code that comes with it is never run. A sentence-transformers model is run with
    all of its modules, or refused. For a large corpus, use
    :class:`~sktextsem.DistilledEncoder`; where single words matter more than meaning,
    :class:`~sktextsem.WordCounter`.

    Parameters
    ----------
    model : str, path or SentenceTransformer, default="Xenova/all-MiniLM-L6-v2"
        A name on Hugging Face, a folder, or a loaded model. The owner
        ``sentence-transformers/`` may be left out of a name. For torch, the default
        model's weights come from ``sentence-transformers/all-MiniLM-L6-v2``.
    revision : str, default=None
        A branch, tag or commit. None is a pinned commit of the default model, and
        the main branch of any other.
    pooling : {"auto", "mean", "max", "last", "cls"}, default="auto"
        How token vectors become one: their mean, their maximum, the last or the
        first. ``"auto"`` is the model's own pooling and all its later steps, such as
        dense layers and normalising; any other value, or an inner `layer`, gives the
        pooled vectors without those steps.
    layer : int, default=-1
        The layer to pool: 0 is the embeddings, -1 the last. Any but -1 needs torch.
    prefix : str, default=""
        Put before each text and each of its windows, such as ``"query: "`` for E5.
        It replaces the model's default prompt; ``" "`` puts nothing.
    long_text : {"chunk", "sentences", "truncate"}, default="chunk"
        ``"chunk"`` cuts a text that is longer than the model's window into equal
        windows and pools them together. ``"sentences"`` takes the mean over the
        sentences of every text. ``"truncate"`` keeps the first window, and warns.
    backend : {"auto", "onnx", "torch", "sentence-transformers"}, default="auto"
        ``"auto"`` is ONNX if the model has it and the other arguments allow it, and
        otherwise torch. A static model needs neither. ``"sentence-transformers"`` calls
        that library's ``encode``, and is used for every ``SentenceTransformer`` object.
        It truncates long texts, and takes no `pooling`, `layer` or `precision`.
    precision : {"float32", "bfloat16", "int8"}, default="float32"
        The last two trade accuracy for speed, and make a text's features depend a
        little on the other texts. ``"bfloat16"`` needs torch, and is fast only on
        hardware made for it; on other processors it gives a warning.
    device : str, default=None
        None or ``"cpu"``, or a torch device such as ``"cuda"`` or ``"mps"``.
    memory : str, path or joblib.Memory, default=None
        A folder that keeps each text's features, for all poolings at once. Any
        number of processes may share it, and each text is encoded once.
    n_jobs : int, default=None
        The number of threads. None is one for each core, or ``OMP_NUM_THREADS`` if
        that is lower, as it is in the workers of joblib and Dask. It does not limit the
        threads of the torch backend's tokenizer.
    verbose : bool, default=False
        Whether to show progress bars, for the download and for encoding.

    Attributes
    ----------
    model_ : str
        The repository or folder that was loaded.
    revision_ : str
        Its commit or, for a folder, a checksum. An unpickled encoder loads the same.
    backend_ : {"onnx", "torch", "static", "sentence-transformers"}
        The backend in use.
    pooling_ : str
        The pooling in use: one of the four, another that the model declares, several
        joined by ``+``, or ``"graph"`` where the backend pools by itself.
    max_tokens_ : int
        The size of the model's window, with its special tokens.
    lowercase_ : bool
        Whether the model asks for texts to be lower-cased before its tokenizer.
    n_features_out_ : int
        The number of features.

    See Also
    --------
    DeepFeatureClusterer : Encodes, normalises and clusters in one step.

    Notes
    -----
    One document may have at most 1,000,000 characters.

    Examples
    --------
    >>> from sklearn.metrics.pairwise import cosine_similarity
    >>> from sktextsem import PretrainedEncoder
    >>> texts = ["My card was declined", "The payment failed", "A lovely sunset"]
    >>> features = PretrainedEncoder().fit_transform(texts)
    >>> features.shape
    (3, 384)
    >>> texts[1 + cosine_similarity(features[:1], features[1:]).argmax()]
    'The payment failed'
    """

    # If `model` is a SentenceTransformer, `fit` stores a copy of it here.
    _object: Any = None

    def __init__(
        self,
        model: Any = DEFAULT_MODEL,
        *,
        revision: str | None = None,
        pooling: str = "auto",
        layer: int = -1,
        prefix: str = "",
        long_text: str = "chunk",
        backend: str = "auto",
        precision: str = "float32",
        device: str | None = None,
        memory: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.revision = revision
        self.pooling = pooling
        self.layer = layer
        self.prefix = prefix
        self.long_text = long_text
        self.backend = backend
        self.precision = precision
        self.device = device
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose

    def set_params(self, **params: Any) -> "PretrainedEncoder":
        """Set parameters. If the model's folder has moved, no new fit is needed.

        Parameters
        ----------
        **params : dict
            Parameters. If `model` is a folder with other files than those of the fit,
            ``transform`` refuses it until the next ``fit``.

        Returns
        -------
        self
            The encoder.
        """
        super().set_params(**params)
        if self._file_parameters():
            model = params.get("model")
            if _library.is_sentence_transformer(model):
                model = _library.find_model_name(model)
            if isinstance(model, str | os.PathLike) and is_folder(model):
                self.model_ = str(Path(model).expanduser().absolute())
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Replace a SentenceTransformer by the name of its files, if they match it."""
        state = super().__getstate__()
        if _library.is_sentence_transformer(self.model) and (
            saved := _library.find_saved_copy(self.model)
        ):
            state["model"], state["revision"] = saved.name, saved.commit
            state["backend"], state["device"] = _library.BACKEND, self._device
        if self._object is not None and (
            saved := _library.find_saved_copy(self._object)
        ):
            state["model_"], state["_object"] = saved.name, None
            state["revision_"] = _library.identify_files(saved)
        return state

    # Choosing the model and the backend, during fit.

    def _resolve_model(self) -> None:
        self._check_parameters()
        self._object = None
        if self.backend == _library.BACKEND or self._is_object:
            self._check_library_parameters()
            self._record_library_model()
        else:
            self._choose_backend()

    def _check_parameters(self) -> None:
        check_option("pooling", self.pooling, ("auto", *POOLINGS))
        check_option("long_text", self.long_text, ("chunk", "sentences", "truncate"))
        check_option(
            "backend", self.backend, ("auto", "onnx", "torch", _library.BACKEND)
        )
        check_option("precision", self.precision, ("float32", "bfloat16", "int8"))
        types: list[tuple[str, Any, str]] = [
            ("revision", str | None, "a string or None"),
            ("layer", int | np.integer, "an integer"),
            ("prefix", str, "a string"),
        ]
        if not self._is_object:
            wanted = "a name on Hugging Face, a folder's path or a SentenceTransformer"
            types.append(("model", str | os.PathLike, wanted))
        for name, type_, wanted in types:
            value = getattr(self, name)
            if not isinstance(value, type_) or isinstance(value, bool):
                raise ParameterError(f"{name} must be {wanted}; got {value!r:.80}.")
        if self._device != "cpu":
            if self.precision == "int8":
                raise ParameterError(
                    f"precision='int8' runs on the CPU only; got device={self.device!r}"
                    ". On a GPU, use precision='bfloat16'."
                )
            check_device(self._device)

    def _check_library_parameters(self) -> None:
        allowed: dict[str, tuple[Any, ...]] = {
            "pooling": ("auto",),
            "layer": (-1,),
            "precision": ("float32",),
            "long_text": ("chunk", "truncate"),
            "backend": ("auto", _library.BACKEND),
        }
        if self._is_object:
            allowed["revision"] = (None,)
        for name, values in allowed.items():
            if getattr(self, name) not in values:
                raise ParameterError(
                    f"{name}={getattr(self, name)!r} cannot be applied to a model that "
                    "sentence-transformers runs. Pass the model's name or folder, with "
                    "backend='auto'."
                )

    def _choose_backend(self) -> None:
        """Record the first candidate backend for which the model has usable files."""
        candidates, graph_error = self._list_candidate_backends(), None
        if candidates[0] == "torch":
            require_backend("torch")  # fail before a useless download
        for name in candidates:
            source = self._list_files(name)
            config = read_model_config(source)
            if config.is_static:
                name, candidates = "static", ["static"]
            if list_needed_files(source.subfolder(config.root), name, self.precision):
                try:
                    return self._record_model(source, config, name)
                except UnusableGraphError as error:
                    graph_error = error
        raise graph_error or missing_weights_error(source, candidates, self.precision)

    def _list_candidate_backends(self) -> list[str]:
        """List the backends that the parameters allow, the preferred one first."""
        needs_torch = [
            f"{name}={getattr(self, name)!r}"
            for name, is_set in [
                ("layer", self.layer != -1),
                ("precision", self.precision == "bfloat16"),
                ("device", self._device != "cpu"),
            ]
            if is_set
        ]
        if needs_torch and self.backend == "onnx":
            raise ParameterError(
                f"{needs_torch[0]} needs torch; got backend='onnx'. Use backend='auto'."
            )
        if needs_torch or self.backend != "auto":
            return ["torch" if needs_torch else self.backend]
        if not find_spec("onnxruntime") and find_spec("transformers"):
            return ["torch", "onnx"]
        return ["onnx", "torch"]

    def _list_files(self, backend: str) -> ModelSource:
        """List the files of `model`. The default has a repository for each backend."""
        if is_folder(self.model):
            if self.revision is not None:
                raise ParameterError(
                    f"revision must be None, as {self.model} is a folder; got "
                    f"{self.revision!r}."
                )
            return list_folder(self.model)
        name, revision = str(self.model), self.revision
        if name == DEFAULT_ONNX.name:
            pinned = DEFAULT_ONNX if backend == "onnx" else DEFAULT_TORCH
            if revision in (None, DEFAULT_ONNX.commit, DEFAULT_TORCH.commit):
                return pinned
            name = pinned.name
        return list_repository(name, revision)

    def _record_model(
        self, source: ModelSource, config: ModelConfig, backend_name: str
    ) -> None:
        """Download and load the model, and set the fitted attributes."""
        require_backend(backend_name)
        network_source = source.subfolder(config.root)
        check_network_options(network_source)
        self.model_, self.backend_ = source.name, backend_name
        self.revision_ = identify_network(
            network_source, backend_name, self.precision, self.verbose
        )
        self.max_tokens_ = read_max_tokens(network_source, config.is_static)
        self.lowercase_ = read_lowercase(network_source)

        backend = load_backend(self._network_files(config.root), self._device, False)
        check_layer(self.layer, len(backend.widths))
        is_last_layer = self.layer in (-1, len(backend.widths) - 1)
        self.pooling_, recipe = choose_recipe(
            source, config, backend, self.pooling, is_last_layer, self.verbose
        )
        self._recorded_recipe = recipe._asdict()
        if (self.backend_, self.precision, self._device) == (
            "torch",
            "bfloat16",
            "cpu",
        ):
            check_bfloat16()

    def _record_library_model(self) -> None:
        """Set the fitted attributes for a model that sentence-transformers runs."""
        if self._is_object:
            # A copy, so that later changes to the user's object do not affect this fit.
            self._object = copy.deepcopy(self.model).to(self._device)
            self.model_ = _library.find_model_name(self._object)
            self.revision_ = _library.identify_object(self._object)
        else:
            source = self._list_files("torch")
            self.model_, self.revision_ = source.name, _library.identify_files(source)
        self.backend_, self.pooling_ = _library.BACKEND, POOLED_BY_NETWORK
        self.max_tokens_ = self._sentence_transformer().max_seq_length
        # The library gets each text unchanged, and does all of the processing.
        self.lowercase_ = self._normalizes_typography = False
        self._recorded_recipe = Recipe()._asdict()

    # Running the recorded model.

    def _network(self) -> Network:
        if self.backend_ == _library.BACKEND:
            n_threads = count_network_threads(self.n_jobs)
            model = self._sentence_transformer()
            return _library.make_network(model, self.prefix, n_threads)

        backend, recipe = self._backend(), self._recipe
        check_layer(self.layer, len(backend.widths))
        layer = None if self.pooling_ == POOLED_BY_NETWORK else int(self.layer)
        if recipe.may_be_incomplete:
            from sktextsem._compat._encoders import warn_of_omitted_parts

            warn_of_omitted_parts(self)

        make_splitter = partial(
            WindowSplitter,
            backend.tokenizer,
            self.max_tokens_,
            "" if self.prefix.isspace() else self._prefix,
            self.long_text,
            self.lowercase_,
        )
        splitter = make_splitter(recipe.strips_spaces, recipe.keeps_unknown_tokens)
        # The cache's plain keys belong to the windows of this setting.
        baseline = make_splitter(strips_spaces=True, keeps_unknown_tokens=True)
        n_prompt = backend.tokenizer.count_prompt_tokens(self._prefix, self.lowercase_)
        apply_steps = load_steps(
            self._network_files(recipe.root), recipe.steps, recipe.steps_checksum
        )
        return Network(
            split=splitter,
            run=partial(_run_padded, backend, layer),
            width=backend.text_width if layer is None else backend.widths[layer],
            poolings=self._cached_poolings(),
            averages_segments=self.long_text == "sentences",
            batch_tokens=backend.batch_tokens,
            pool=backend.pool,
            n_skipped=0 if recipe.pools_prompt else n_prompt,
            postprocess=lambda pooled: apply_steps(pooled)[:, : recipe.n_kept],
            needs_variant_key=partial(splitter.differs_from, baseline),
        )

    def _network_files(self, root: str) -> NetworkFiles:
        return NetworkFiles(
            self.model_, self.revision_, root, self.backend_, self.precision
        )

    def _backend(self) -> Backend:
        recipe = self._recipe
        rounds = recipe.rounds_frequencies and self.precision == "bfloat16"
        return load_backend(self._network_files(recipe.root), self._device, rounds)

    def _sentence_transformer(self) -> Any:
        if self._object is not None:
            return self._object
        return _library.load_fitted(self.model_, self.revision_, self._device)

    def _vocabulary_info(self) -> VocabularyInfo:
        if self.backend_ == _library.BACKEND:
            return _library.describe_vocabulary(self._sentence_transformer())
        return self._backend().tokenizer.describe_vocabulary(self.lowercase_)

    def _file_parameters(self) -> tuple[str, ...]:
        was_folder = getattr(self, "revision_", "").startswith(FOLDER_PREFIX)
        return ("model",) if was_folder else ()

    def _pooling(self) -> str:
        return self.pooling_

    def _cached_poolings(self) -> tuple[str, ...]:
        used = tuple(self.pooling_.split("+"))
        return POOLINGS if set(used) <= set(POOLINGS) else used

    def _cache_settings(self) -> dict[str, Any]:
        settings = {
            "encoder": "transformer",
            "revision": self.revision_,
            "backend": self.backend_,
            "precision": self.precision,
            "layer": int(self.layer),
            "prefix": self._prefix,
            "long_text": self.long_text,
            "max_tokens": self.max_tokens_,
            "lowercase": self.lowercase_,
        }
        # The rest are added only where they matter: any new key renames the cache file.
        if self._cached_poolings() != POOLINGS:
            settings["poolings"] = self.pooling_
        if self._prefix and not self._recipe.pools_prompt:
            settings["pools_prompt"] = False
        if self.precision == "bfloat16" and self._backend().has_float32_frequencies:
            settings["frequencies"] = "float32"
        if self.backend_ == _library.BACKEND:
            settings["version"] = version(_library.BACKEND)
        return settings

    def _describe_incomplete(self) -> str:
        return (
            f"were truncated to the model's {self.max_tokens_} tokens. To read them "
            "whole, use long_text='chunk'."
        )

    def _count_threads(self) -> int:
        # A GPU, or the library with its own threads, takes one batch at a time.
        is_serial = self._device != "cpu" or self.backend_ == _library.BACKEND
        return 1 if is_serial else super()._count_threads()

    @property
    def _recipe(self) -> Recipe:
        return Recipe(**self._recorded_recipe)

    @property
    def _prefix(self) -> str:
        return self.prefix or self._recipe.prompt

    @property
    def _is_object(self) -> bool:
        return _library.is_sentence_transformer(self.model)

    @property
    def _device(self) -> str:
        if self.device is None:
            return str(self.model.device) if self._is_object else "cpu"
        return str(self.device)


def _run_padded(
    backend: Backend, layer: int | None, segments: list[Segment], heartbeat: Heartbeat
) -> Any:
    """Pad a batch of token ids on the right, and run the network."""
    lengths = np.array([len(segment) for segment in segments])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)  # any id can pad, as the mask hides it
    ids[mask] = list(chain.from_iterable(segments))
    return backend.states(ids, mask.astype(np.int64), layer, heartbeat)
