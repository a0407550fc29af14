import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from sktextsem import PretrainedEncoder
from tests.encoders import tiny


@pytest.fixture(scope="session")
def minilm(obtain):
    pytest.importorskip("onnxruntime")
    return obtain(PretrainedEncoder().fit, ["a"])


@pytest.fixture(scope="session")
def bert_folder(tmp_path_factory):
    pytest.importorskip("transformers")
    return tiny.write_transformer(tmp_path_factory.mktemp("bert"))


@pytest.fixture
def start_python():
    """Start code in a new interpreter, which does not outlive the test."""
    started = []

    def start(code, *arguments, env=None):
        command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
        started.append(
            subprocess.Popen(
                command,
                cwd=Path(__file__).parents[2],
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdin.close()
        process.stdout.close()
