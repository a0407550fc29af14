"""Models as their authors publish them, against sentence-transformers."""

import json
import pickle
import shutil
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sktextsem import PretrainedEncoder
from sktextsem.encoders import _torch_backend
from tests.encoders import graphs, tiny

torch = pytest.importorskip("torch")
library = pytest.importorskip("sentence_transformers")
modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")

TEXTS = ["a bus", "the tea is hot", "ink !"]
PROMPTED = {"prompts": {"ask": "q the "}, "default_prompt_name": "ask"}


@pytest.fixture
def publish(bert_folder, tmp_path):
    """Save a model of the tiny network and some modules. Give its own features."""

    def save(*later, first=None, safe=True, **options):
        first = first or modules.Transformer(str(bert_folder))
        model = library.SentenceTransformer(
            modules=[first, *later], device="cpu", **options
        )
        model.save(str(tmp_path), create_model_card=False, safe_serialization=safe)
        return library.SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS)

    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield save


def encode(folder, **options):
    return PretrainedEncoder(folder, **options).fit_transform(TEXTS)


def as_released(encoder, pooling="mean"):
    """Give a fitted encoder the state that release 0.1 stored, and load that."""
    state = {k: v for k, v in vars(encoder).items() if not k.startswith("_")}
    stored = object.__new__(PretrainedEncoder)
    stored.__setstate__(state | {"pooling_": pooling, "n_features_out_": 8})
    return pickle.loads(pickle.dumps(stored))


def layer_norm(width):
    module = modules.LayerNorm(width)
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter)
    return module


@pytest.mark.parametrize("safe", [True, False], ids=["safetensors", "torch"])
def test_steps_after_the_pooling(publish, tmp_path, safe):
    activations = [
        torch.nn.GELU(),
        torch.nn.ReLU(),
        torch.nn.SiLU(),
        torch.nn.Sigmoid(),
    ]
    expected = publish(
        modules.Pooling(8, "cls"),
        *(modules.Dense(8, 8, True, each, use_residual=True) for each in activations),
        modules.Normalize(),
        modules.Dense(8, 7, bias=False, activation_function=None, use_residual=True),
        modules.Dropout(0.5),
        layer_norm(7),
        modules.Dense(7, 6),
        modules.Normalize(),
        safe=safe,
        truncate_dim=5,
    )
    assert expected.shape == (3, 5)
    assert_allclose(encode(tmp_path), expected, atol=1e-5)


@pytest.mark.parametrize("include_prompt", [True, False])
def test_every_pooling_with_a_default_prompt(publish, tmp_path, include_prompt):
    names = modules.Pooling.POOLING_MODES[::-1]
    expected = publish(modules.Pooling(8, names, include_prompt), **PROMPTED)
    for _ in range(2):
        features = encode(tmp_path, memory=tmp_path / "cache")
        assert_allclose(features, expected, atol=1e-5)
    model = library.SentenceTransformer(str(tmp_path), device="cpu")
    for ours, theirs in [("a ", "a "), (" ", "")]:
        expected = model.encode(TEXTS, prompt=theirs)
        assert_allclose(encode(tmp_path, prefix=ours), expected, atol=1e-5)


def test_a_bare_causal_model_gives_its_last_token(tmp_path):
    tiny.write_transformer(tmp_path, "llama")
    expected = library.SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS)
    assert_allclose(encode(tmp_path), expected, atol=1e-5)
    assert_allclose(encode(tmp_path, pooling="last"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (
            {"type": "sentence_transformers.models.WeightedLayerPooling"},
            "WeightedLayer",
        ),
        ({"type": "pylate.models.Dense.Dense"}, "pylate.models.Dense.Dense"),
        ({"path": "elsewhere"}, "Dense without its files"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(publish, tmp_path, change, name):
    expected = publish(modules.Pooling(8), modules.Dense(8, 8))
    listed = json.loads((tmp_path / "modules.json").read_text())
    listed[-1] |= change
    (tmp_path / "modules.json").write_text(json.dumps(listed))
    with pytest.raises(ValueError, match=f"cannot run: {name}.* set pooling"):
        encode(tmp_path)
    with pytest.warns(UserWarning, match=f"without what follows .*{name[:5]}"):
        assert not np.allclose(encode(tmp_path, pooling="mean"), expected, atol=0.1)


def test_changed_steps_are_not_taken_for_the_fitted_ones(publish, tmp_path):
    publish(modules.Pooling(8), modules.Dense(8, 4))
    encoder = PretrainedEncoder(tmp_path, memory=tmp_path / "cache").fit(TEXTS)
    encoder.transform(TEXTS)
    expected = publish(modules.Pooling(8), modules.Dense(8, 4))
    encoder.model_ = str(shutil.copytree(tmp_path, tmp_path / "moved"))
    with pytest.raises(ValueError, match="not the one that this encoder was fitted"):
        encoder.transform(TEXTS)
    assert_allclose(encoder.fit_transform(TEXTS), expected, atol=1e-5)


def test_a_stored_encoder_keeps_its_answers_and_says_so(publish, bert_folder, tmp_path):
    pooling = modules.Pooling(8, include_prompt=False)
    published = publish(pooling, modules.Dense(8, 4), **PROMPTED)
    encoder = PretrainedEncoder(tmp_path, memory=tmp_path / "cache").fit(TEXTS)
    stored = as_released(encoder)
    for _ in range(2):
        with pytest.warns(UserWarning, match="0.1 .*default prompt, Dense") as caught:
            assert_allclose(stored.transform(TEXTS), encode(bert_folder), atol=1e-5)
        assert len(caught) == 1
        assert_allclose(encoder.transform(TEXTS), published, atol=1e-5)
    assert_allclose(stored.fit_transform(TEXTS), published, atol=1e-5)


def test_a_stored_encoder_that_lacks_only_the_length_is_silent(publish, tmp_path):
    published = publish(modules.Pooling(8), modules.Normalize())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        features = as_released(PretrainedEncoder(tmp_path).fit(TEXTS)).transform(TEXTS)
    lengths = np.linalg.norm(features, axis=1, keepdims=True)
    assert lengths.min() > 1.2
    assert_allclose(features / lengths, published, atol=1e-5)


@pytest.mark.parametrize("kind", ["float32", "bfloat16", "in a folder", "model2vec"])
def test_a_static_model_runs_without_torch(
    kind, publish, bert_folder, tmp_path, monkeypatch
):
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(bert_folder / "tokenizer.json"))
    table = torch.tensor(graphs.TABLE).to(getattr(torch, kind, torch.float32))
    first = modules.StaticEmbedding(tokenizer, table)
    expected = publish(modules.Normalize(), first=first)
    if kind == "in a folder":
        (tmp_path / "0_Static").mkdir()
        for name in ("model.safetensors", "tokenizer.json"):
            (tmp_path / name).rename(tmp_path / "0_Static" / name)
        listed = json.loads((tmp_path / "modules.json").read_text())
        listed[0]["path"] = "0_Static"
        (tmp_path / "modules.json").write_text(json.dumps(listed))
    if kind == "model2vec":
        arrays = {
            "embeddings": graphs.TABLE[:7],
            "mapping": np.arange(30) % 7,
            "weights": np.linspace(0.1, 1, 30),
        }
        save_file(arrays, tmp_path / "model.safetensors")
        expected = library.SentenceTransformer(str(tmp_path), device="cpu").encode(
            TEXTS
        )
        (tmp_path / "modules.json").unlink()
        config = {"model_type": "model2vec", "normalize": True}
        (tmp_path / "config.json").write_text(json.dumps(config))
    for module in ("torch", "transformers", "onnxruntime", "safetensors"):
        monkeypatch.setitem(sys.modules, module, None)
    features = PretrainedEncoder(tmp_path).fit_transform([*TEXTS, ""])
    assert_allclose(features[:3], expected, atol=0.01 if kind == "bfloat16" else 1e-5)
    assert not features[3].any()


@pytest.fixture
def with_graph(bert_folder, tmp_path):
    """Give the rows of the graphs' table for each text, beside the tiny network."""
    pytest.importorskip("onnxruntime")
    shutil.copytree(bert_folder, tmp_path, dirs_exist_ok=True)
    ids = [[1, *(4 + tiny.WORDS.index(w) for w in text.split()), 2] for text in TEXTS]
    return [graphs.TABLE[row] for row in ids]


@pytest.mark.parametrize("also", [[], ["token_embeddings"]])
def test_a_graph_that_gives_a_vector_for_the_text(with_graph, tmp_path, also):
    graphs.write_graph(tmp_path, [*also, "sentence_embedding"])
    expected = [tokens[1] @ graphs.HEAD for tokens in with_graph]
    assert_allclose(encode(tmp_path, memory=tmp_path / "cache"), expected, atol=1e-5)
    encoder = PretrainedEncoder(tmp_path, pooling="mean", memory=tmp_path / "cache")
    features = encoder.fit_transform(TEXTS)
    assert encoder.backend_ == ("onnx" if also else "torch")
    if also:
        assert_allclose(features, [t.mean(axis=0) for t in with_graph], atol=1e-5)
        with pytest.warns(UserWarning, match="the graph's own pooling"):
            stored = as_released(PretrainedEncoder(tmp_path).fit(TEXTS))
            assert_allclose(stored.transform(TEXTS), features)


def test_a_graph_for_another_task_leaves_it_to_torch(with_graph, bert_folder, tmp_path):
    graphs.write_graph(tmp_path, ["logits"])
    assert_allclose(encode(tmp_path), encode(bert_folder))
    with pytest.raises(ValueError, match="another task"):
        encode(tmp_path, backend="onnx")


def test_external_data_is_part_of_a_models_identity(with_graph, tmp_path):
    graphs.write_graph(tmp_path, external="x" * 150)
    before = encode(tmp_path, memory=tmp_path / "cache")
    assert_allclose(before, [tokens.mean(axis=0) for tokens in with_graph], atol=1e-5)
    (tmp_path / "onnx" / ("x" * 150)).unlink()
    (tmp_path / "onnx" / ("x" * 150)).write_bytes((2 * graphs.TABLE).tobytes() + b" ")
    assert_allclose(encode(tmp_path, memory=tmp_path / "cache"), 2 * before)


def test_int8_chooses_an_engine_where_torch_has_not(bert_folder, tmp_path, monkeypatch):
    engines = torch.backends.quantized
    before = engines.engine
    monkeypatch.setattr(type(engines), "engine", "none")
    folder = shutil.copytree(bert_folder, tmp_path / "model")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        features = encode(folder, precision="int8")
    assert vars(engines).pop("engine") in {before, *engines.supported_engines} - {
        "none"
    }
    assert_allclose(features, encode(bert_folder), atol=0.3)


@pytest.mark.parametrize("slowdown", [0.4, 8])
def test_bfloat16_warns_where_it_is_slow(slowdown, bert_folder, monkeypatch):
    assert 0 < _torch_backend._bfloat16_slowdown() < np.inf
    monkeypatch.setattr(_torch_backend, "_bfloat16_slowdown", lambda: slowdown)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        encode(bert_folder, precision="bfloat16")
    assert ["8 times as slowly" in str(w.message) for w in caught] == [True] * (
        slowdown > 1
    )
