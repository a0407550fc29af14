"""Downloads and their failures, against a hub of our own on this machine."""

import hashlib
import json
import pickle
import shutil
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from sktextsem import DeepFeatureClusterer, DistilledEncoder, PretrainedEncoder
from sktextsem.encoders import _backends, _hub, _postprocessing, choose_encoder
from sktextsem.encoders._base import MULTILINGUAL_MODEL
from sktextsem.encoders._model_files import DEFAULT_MODEL, DEFAULT_TORCH
from tests.encoders import graphs
from tests.estimators import NETWORKS

COMMIT = "1" * 40
TEXTS = ["a bus", "the tea is hot"]


class Handler(BaseHTTPRequestHandler):
    """Serves the server's folder as one commit of one repository."""

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append(path)
        if server.fault == "down":
            return  # the connection closes without an answer
        files = {
            file.relative_to(server.folder).as_posix(): file
            for file in server.folder.rglob("*")
            if file.is_file()
        }
        downloads, api = f"/{server.name}/resolve/", f"/api/models/{server.name}"
        name = path.removeprefix(downloads).partition("/")[2]
        if server.fault:
            status, body = server.fault, b""
        elif path.removesuffix(f"/revision/{server.commit}") == api:
            siblings = [{"rfilename": file} for file in files]
            listing = {"id": server.name, "sha": server.commit, "siblings": siblings}
            status, body = 200, json.dumps(listing).encode()
        elif name in files:
            status, body = 200, files[name].read_bytes()
        else:
            status, body = 404, b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", server.commit)
        if status == 404 and path.startswith(downloads):
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def forget():
    """Clear the loaders' caches, as if this were a new process."""
    for loader in (
        _hub._query_hub,
        _backends.load_backend,
        _postprocessing._load_steps,
    ):
        loader.__wrapped__.cache_clear()


@pytest.fixture
def server(tmp_path):
    pytest.importorskip("onnxruntime")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault, server.folder = [], None, tmp_path / "served"
        server.name, server.commit = "our/model", COMMIT
        shutil.copytree(NETWORKS / "static", server.folder)
        for name in ("modules.json", "model.safetensors"):
            (server.folder / name).unlink()
        (server.folder / "config.json").write_text("{}")
        graphs.write_graph(server.folder, external="Constant_7_attr__value")
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def hub(server, tmp_path, monkeypatch):
    """Point huggingface_hub at the server, and at an empty cache."""
    library = pytest.importorskip("huggingface_hub")
    api = library.HfApi(f"http://127.0.0.1:{server.server_port}", token=False)
    cache = {"cache_dir": tmp_path / "cache"}
    monkeypatch.setattr(library, "model_info", api.model_info)
    monkeypatch.setattr(
        library, "hf_hub_download", partial(api.hf_hub_download, **cache)
    )
    in_cache = partial(library.try_to_load_from_cache, **cache)
    monkeypatch.setattr(library, "try_to_load_from_cache", in_cache)
    forget()
    yield library
    forget()


def declare(folder, pooling, *later):
    names = ["Transformer", "Pooling", *later]
    modules = [
        {
            "type": f"sentence_transformers.models.{name}",
            "path": f"{i}_{name}" * bool(i),
        }
        for i, name in enumerate(names)
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": pooling}))


def encode(model="our/model", **options):
    return PretrainedEncoder(model, **options).fit_transform(TEXTS)


@pytest.mark.parametrize("has_modules", [False, True])
def test_download_then_offline(hub, server, capfd, has_modules):
    if has_modules:
        save_file = pytest.importorskip("safetensors.numpy").save_file
        declare(server.folder, "max", "Dense")
        dense = server.folder / "2_Dense"
        dense.mkdir()
        (dense / "config.json").write_text("{}")
        save_file({"linear.weight": graphs.HEAD.T.copy()}, dense / "model.safetensors")
    expected = encode(server.folder)
    assert expected.shape[1] == (3 if has_modules else 8)
    encoder = PretrainedEncoder("our/model")
    assert_allclose(encoder.fit_transform(TEXTS), expected)
    assert encoder.revision_ == COMMIT
    assert "B/s" not in capfd.readouterr().err

    forget()
    server.fault, server.requests = "down", []
    assert_allclose(pickle.loads(pickle.dumps(encoder)).transform(TEXTS), expected)
    assert not server.requests
    assert_allclose(encode(), expected)


@pytest.mark.parametrize(
    ("served", "asked"),
    [
        (DEFAULT_TORCH.name, DEFAULT_TORCH.name),
        (DEFAULT_TORCH.name, "all-MiniLM-L6-v2"),
        ("gpt2", "gpt2"),
    ],
)
def test_the_names_that_sentence_transformers_takes(hub, server, served, asked):
    """The real repository has an ONNX graph at the commit that is pinned for torch."""
    server.name, server.commit = served, DEFAULT_TORCH.commit
    declare(server.folder, "max", "Normalize")
    expected, encoder = encode(server.folder), PretrainedEncoder(asked)
    assert_allclose(encoder.fit_transform(TEXTS), expected)
    assert (encoder.model_, encoder.backend_) == (served, "onnx")

    forget()
    server.fault = "down"
    assert_allclose(pickle.loads(pickle.dumps(encoder)).transform(TEXTS), expected)
    assert_allclose(encode(asked), expected)


def test_only_the_hub_library_writes_to_its_cache(hub, tmp_path, monkeypatch):
    def list_cache():
        return set((tmp_path / "cache").rglob("*"))

    def download(*arguments, real=hub.hf_hub_download, **options):
        before = list_cache()
        try:
            return real(*arguments, **options)
        finally:
            written.update(list_cache() - before)

    written = set()
    monkeypatch.setattr(hub, "hf_hub_download", download)
    encode()
    assert list_cache() <= written
    assert hub.try_to_load_from_cache("our/model", "modules.json") is not None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "our/typo"}, "'our/typo'"),
        ({"model": "typo"}, "'typo'"),
        ({"model": "not a name"}, "'not a name'"),
        ({"revision": "v9"}, "revision 'v9'"),
        ({"model": "not a/valid/name"}, "valid"),
    ],
)
def test_an_unknown_model(hub, options, message):
    with pytest.raises(OSError, match=f"^Unknown model: .*{message}"):
        encode(**options)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("down", "No network"),
        (429, "Too many requests .HTTP 429"),
        (503, "H.*HTTP 503"),
    ],
)
def test_a_hub_that_gives_no_files_says_why(hub, server, fault, message):
    hub.hf_hub_download("our/model", "config.json")
    server.fault = fault
    for model in ("our/model", "our/other", "bare", PretrainedEncoder().model):
        with pytest.raises(ConnectionError, match=f"^{message}"):
            encode(model)


@pytest.mark.parametrize("also", [[], ["modules.json"]])
def test_a_cache_without_the_pooling_is_not_treated_as_complete(hub, server, also):
    declare(server.folder, "cls")
    graph = ["onnx/model.onnx", "onnx/Constant_7_attr__value"]
    for file in ["config.json", "tokenizer.json", *graph, *also]:
        hub.hf_hub_download("our/model", file)
    server.fault = "down"
    with pytest.raises(ConnectionError, match="No network"):
        encode()
    if not also:
        assert_allclose(encode(pooling="cls"), encode(server.folder))


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_a_cache_that_release_0_1_filled_works_offline(hub, server, pooling):
    files = ["config.json", "tokenizer.json", "onnx/model.onnx"]
    if pooling == "cls":
        declare(server.folder, "cls")
        files.append("1_Pooling/config.json")
    else:
        config = {"architectures": ["BertForMaskedLM"]}
        (server.folder / "config.json").write_text(json.dumps(config))
    for file in [*files, "onnx/Constant_7_attr__value"]:
        hub.hf_hub_download("our/model", file)
    server.fault = "down"
    with pytest.warns(UserWarning, match=f"{pooling} pooling alone. Connect once"):
        assert_allclose(encode(), encode(server.folder, pooling=pooling))


def test_the_default_encoder_asks_the_hub_nothing(minilm, monkeypatch):
    monkeypatch.setattr(_hub, "_query_hub", lambda *_: pytest.fail("it asked"))
    _backends.load_backend.__wrapped__.cache_clear()
    assert PretrainedEncoder().fit(["a"]).revision_ == minilm.revision_


@pytest.mark.parametrize(
    ("name", "message"), [("", "has no config.json"), ("typo", "is not a folder")]
)
def test_a_wrong_folder(tmp_path, name, message):
    with pytest.raises(OSError, match=f"Unknown model: .* {message}"):
        PretrainedEncoder(str(tmp_path / name)).fit(["a"])


GERMAN = ["Der Bus ist zu spät", "Der Tee ist nicht heiß", "Wo bleibt mein Geld?"]


def test_english_texts_or_a_given_encoder_need_no_multilingual_model(hub, server):
    assert choose_encoder(None, TEXTS) == DEFAULT_MODEL
    assert choose_encoder("our/model", GERMAN) == "our/model"
    assert not server.requests


@pytest.mark.filterwarnings("ignore:On average", "ignore:The student follows")
def test_other_languages_get_the_multilingual_model_and_keep_it(hub, server):
    server.name = MULTILINGUAL_MODEL
    assert DistilledEncoder().fit(GERMAN).teacher_.model_ == MULTILINGUAL_MODEL
    model = DeepFeatureClusterer(1, clusterer="kmeans").fit(GERMAN)
    assert (model.encoder, model.encoder_.backend_) == (None, "onnx")
    assert clone(model).encoder is None

    model = pickle.loads(pickle.dumps(model))
    model.predict(TEXTS)
    model.set_params(encoder__n_jobs=1)
    assert model.encoder_.model_ == model.encoder.model == MULTILINGUAL_MODEL
    assert model.encoder.n_jobs == 1


@pytest.mark.parametrize("estimator", [DeepFeatureClusterer(2), DistilledEncoder()])
def test_offline_the_error_names_the_language_and_the_remedies(hub, server, estimator):
    server.fault = "down"
    message = f"in German.*{MULTILINGUAL_MODEL}.*Connect once.*folder.*{DEFAULT_MODEL}"
    with pytest.raises(ConnectionError, match=message):
        estimator.fit(GERMAN)


def test_a_mirror_without_onnx_names_the_torch_extra(hub, server, monkeypatch):
    server.name = MULTILINGUAL_MODEL
    next(server.folder.rglob("*.onnx")).rename(server.folder / "model.safetensors")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"in German.*sktextsem\[torch\]"):
        choose_encoder(None, GERMAN)
