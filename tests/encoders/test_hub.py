"""Downloads and their failures, against a hub of our own on this machine."""

import json
import os
import pickle
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sktextsem import PretrainedEncoder
from sktextsem.encoders import _hub

COMMIT = "1" * 40

ATTEMPTS = """
    import json, pathlib, pickle, sys
    from sktextsem import PretrainedEncoder

    outcomes = {}
    for name in sys.argv[1:]:
        model, _, revision = name.partition("@")
        try:
            if name.endswith(".pickle"):
                encoder = pickle.loads(pathlib.Path(name).read_bytes())
            else:
                encoder = PretrainedEncoder(model, revision=revision or None).fit(["a"])
            outcomes[name] = encoder.transform(["tea"]).shape[1], encoder.revision_
        except OSError as error:
            outcomes[name] = str(error)
    print(json.dumps(outcomes))
"""


@pytest.fixture
def hub(minilm):
    """Serve the default model's files as our/model, and record the requests."""
    snapshot = (
        _hub.in_cache(minilm.model_, minilm.revision_).fetch("config.json").parent
    )
    files = ["config.json", "tokenizer.json", "onnx/model.onnx"]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            if server.is_down:
                return  # the connection closes without an answer
            path = self.path.partition("?")[0]
            name = path.removeprefix("/our/model/resolve/").partition("/")[2]
            if path in (
                "/api/models/our/model",
                f"/api/models/our/model/revision/{COMMIT}",
            ):
                siblings = [{"rfilename": file} for file in files]
                listing = {"id": "our/model", "sha": COMMIT, "siblings": siblings}
                status, body = 200, json.dumps(listing).encode()
            elif name in files:
                status, body = 200, (snapshot / name).read_bytes()
            else:
                status, body = 404, b""
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{len(body)}"')
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.is_down = [], False
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_download_then_offline(hub, start_python, tmp_path, capfd):
    def attempt(*names):
        env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        env["HF_HOME"] = str(tmp_path)
        output = start_python(ATTEMPTS, *names, env=env).stdout.read()
        return list(json.loads(output).values())

    found, *unknown = attempt(
        "our/model", "our/typo", "our/model@v9", "not a/valid/name"
    )
    assert found == [384, COMMIT]
    assert all(message.startswith("Unknown model") for message in unknown)
    assert "B/s" not in capfd.readouterr().err
    assert "'our/typo'" in unknown[0]
    assert "revision 'v9'" in unknown[1]

    hub.is_down = True
    found, *unreachable = attempt("our/model", "our/other", PretrainedEncoder().model)
    assert found == [384, COMMIT]
    assert all(message.startswith("No network") for message in unreachable)


def test_a_fitted_or_default_encoder_asks_the_hub_nothing(
    hub, minilm, start_python, tmp_path
):
    stored = tmp_path / "encoder.pickle"
    stored.write_bytes(pickle.dumps(minilm))
    env = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    output = start_python(ATTEMPTS, stored, minilm.model, env=env).stdout.read()
    assert list(json.loads(output).values()) == [[384, minilm.revision_]] * 2
    assert not hub.requests


@pytest.mark.parametrize(
    ("name", "message"), [("", "has no config.json"), ("typo", "is not a folder")]
)
def test_a_wrong_folder(tmp_path, name, message):
    with pytest.raises(OSError, match=f"Unknown model: .* {message}"):
        PretrainedEncoder(str(tmp_path / name)).fit(["a"])
