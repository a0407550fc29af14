"""Models as their authors publish them, against sentence-transformers."""

import json
import pickle
import shutil
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score

from sktextsem import DeepFeatureClusterer, PretrainedEncoder, datasets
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
    """Convert a fitted encoder to the state of release 0.1, and load that."""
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
    with pytest.warns(UserWarning, match=f"after its pooling .*{name[:5]}"):
        assert not np.allclose(encode(tmp_path, pooling="mean"), expected, atol=0.1)


def declare(folder, **options):
    file = folder / "sentence_bert_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | options))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("processing_kwargs", {"text": {"max_length": 4}}),
        ("processing_kwargs", {"common": {"add_special_tokens": False}}),
        ("config_args", {"layer_norm_eps": 1.0}),
        ("config_kwargs", {"num_hidden_layers": 1}),
        ("tokenizer_args", {"truncation_side": "left", "model_max_length": 4}),
    ],
)
def test_network_options_are_refused_by_name_or_run(publish, tmp_path, name, value):
    plain = publish(modules.Pooling(8))
    declare(tmp_path, **{name: value})
    expected = library.SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS)
    assert not np.allclose(expected, plain, atol=0.01)
    for pooling in ("auto", "mean"):
        with pytest.raises(ValueError, match=rf"run: {name} \({next(iter(value))}\)"):
            encode(tmp_path, pooling=pooling)
    features = encode(tmp_path, backend="sentence-transformers")
    assert_allclose(features, expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*were truncated")
def test_network_options_that_are_applied_or_harmless(publish, tmp_path):
    publish(modules.Pooling(8))
    declare(
        tmp_path,
        tokenizer_args={"model_max_length": 4},
        model_args={"attn_implementation": "eager"},
        config_args={},
        processing_kwargs={"text": {}, "image": {"do_resize": False}},
    )
    expected = library.SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS)
    assert_allclose(encode(tmp_path, long_text="truncate"), expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["bare", "declared", "unused"])
def test_a_chat_template_is_refused_where_the_library_uses_it(kind, tmp_path):
    folder = tiny.write_transformer(tmp_path / "model", "llama")
    plain = encode(folder)
    if kind == "unused":
        library.SentenceTransformer(str(folder), device="cpu").save(str(folder))
    template = "{% for m in messages %}q {{ m['content'] }} !{% endfor %}"
    (folder / "chat_template.jinja").write_text(template)
    model = library.SentenceTransformer(str(folder), device="cpu")
    if kind == "declared":
        model.save(str(folder := tmp_path / "saved"))
    expected = model.encode(TEXTS)
    assert np.allclose(expected, plain, atol=1e-5) == (kind == "unused")
    features = encode(folder, backend="sentence-transformers")
    assert_allclose(features, expected, atol=1e-5)
    if kind == "unused":
        assert_allclose(encode(folder), expected, atol=1e-5)
        return
    with pytest.raises(ValueError, match="cannot run: a chat template"):
        encode(folder)
    with pytest.warns(UserWarning, match="without its chat template"):
        assert_allclose(encode(folder, pooling="last"), plain, atol=1e-5)


def as_format_2(encoder):
    """Convert a fitted encoder to the state of release 0.2, and load that."""
    state = {k: v for k, v in vars(encoder).items() if k != "_object"}
    recipe = state["_recorded_recipe"] = dict(state["_recorded_recipe"])
    del recipe["strips_spaces"], recipe["keeps_unknown_tokens"]
    del recipe["rounds_frequencies"], recipe["may_be_incomplete"]
    state["_reads_plain_text"] = state.pop("_normalizes_typography")
    stored = object.__new__(PretrainedEncoder)
    stored.__setstate__(state | {"_sktextsem_format": 2})
    return pickle.loads(pickle.dumps(stored))


def assert_one_cache_serves_both(encoder, texts, expected, released, memory, atol=1e-5):
    """Check a new and a stored encoder, whichever fills their cache first."""
    assert not np.allclose(expected, released, atol=10 * atol)
    pairs = [(encoder, expected), (as_format_2(encoder), released)]
    for order in (1, -1):
        for each, features in 2 * pairs[::order]:
            each.set_params(memory=memory / f"cache{order}")
            assert_allclose(each.transform(texts), features, atol=atol)


@pytest.mark.parametrize("prefix", ["", "q ", " "])
def test_outer_spaces_reach_a_tokenizer_that_keeps_them(prefix, tmp_path):
    from tokenizers import Tokenizer, pre_tokenizers

    folder = tiny.write_transformer(tmp_path / "model")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "isolated")
    description = tokenizer.to_str().replace('"do":', '" ":').replace('"!":', '"\\n":')
    (folder / "tokenizer.json").write_text(description)
    texts, prompt = ["tea", " tea", "tea ", "  a bus \n"], prefix.lstrip()
    model = library.SentenceTransformer(str(folder), device="cpu")
    assert_one_cache_serves_both(
        PretrainedEncoder(folder, prefix=prefix).fit(texts),
        texts,
        model.encode(texts, prompt=prompt),
        model.encode([(prompt + text).strip() for text in texts]),
        tmp_path,
    )


@pytest.mark.filterwarnings("ignore:On average")
def test_unknown_tokens_are_left_out_of_model2vecs_models_only(tmp_path):
    from safetensors.numpy import save_file

    tiny.write_static(folder := tmp_path / "model", tiny.WORDS)
    texts, table = ["a bus", "tea zebra", "zebra"], graphs.TABLE
    save_file({"embedding.weight": table}, folder / "model.safetensors")
    static = modules.StaticEmbedding.load(str(folder))
    kept = library.SentenceTransformer(modules=[static], device="cpu").encode(texts)
    assert_allclose(PretrainedEncoder(folder).fit_transform(texts), kept, atol=1e-5)

    save_file({"embeddings": table}, folder / "model.safetensors")
    dropped = [kept[0], table[4 + tiny.WORDS.index("tea")], 0 * table[0]]
    encoder = PretrainedEncoder(folder).fit(texts)
    assert_one_cache_serves_both(encoder, texts, dropped, kept, tmp_path)


@pytest.mark.filterwarnings("ignore:This processor lacks")
def test_bfloat16_keeps_rotary_frequencies_in_float32(tmp_path):
    from transformers import AutoModel, AutoTokenizer

    folder = tiny.write_transformer(tmp_path / "model", "llama")
    file = folder / "tokenizer_config.json"
    file.write_text(
        json.dumps(json.loads(file.read_text()) | {"model_max_length": 999})
    )
    texts = [" ".join(np.random.RandomState(0).choice(tiny.WORDS[:5], 900))]
    ids = AutoTokenizer.from_pretrained(folder)(texts, return_tensors="pt").input_ids

    def last_state(network):
        with torch.inference_mode():
            return network(ids).last_hidden_state[:, -1].float().numpy()

    network = AutoModel.from_pretrained(folder, dtype=torch.bfloat16)
    assert network.rotary_emb.inv_freq.dtype == torch.float32
    assert_one_cache_serves_both(
        PretrainedEncoder(folder, precision="bfloat16").fit(texts),
        texts,
        last_state(network),
        last_state(network.to(torch.bfloat16)),
        tmp_path,
    )


def test_changed_steps_are_not_taken_for_the_fitted_ones(publish, tmp_path):
    publish(modules.Pooling(8), modules.Dense(8, 4))
    encoder = PretrainedEncoder(tmp_path, memory=tmp_path / "cache").fit(TEXTS)
    encoder.transform(TEXTS)
    expected = publish(modules.Pooling(8), modules.Dense(8, 4))
    encoder.set_params(model=shutil.copytree(tmp_path, tmp_path / "moved"))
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
    """Return the rows of the graphs' table for each text, beside the tiny network."""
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
    assert 0 < _torch_backend._measure_bfloat16_slowdown() < np.inf
    monkeypatch.setattr(_torch_backend, "_measure_bfloat16_slowdown", lambda: slowdown)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        encode(bert_folder, precision="bfloat16")
    assert ["8 times as slowly" in str(w.message) for w in caught] == [True] * (
        slowdown > 1
    )


def test_the_default_for_mixed_languages_groups_translations(obtain):
    pytest.importorskip("transformers")
    corpus = obtain(datasets.fetch_sib200)
    rows = np.flatnonzero(corpus.sentences < 4)
    model = DeepFeatureClusterer(4, clusterer="kmeans", random_state=0)
    obtain(model.fit, [corpus.data[row] for row in rows])
    assert adjusted_rand_score(corpus.sentences[rows], model.labels_) == 1
