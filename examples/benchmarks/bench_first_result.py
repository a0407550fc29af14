"""The time from a fresh install to the first themes of 3,000 texts, beside BERTopic's.

Each method runs in a new process with an empty cache of kernels, and then in a second
one, which finds what the first compiled. The libraries' bytecode is compiled
beforehand, as pip does when it installs them, and the model is on disk already. Times
are processor time on one thread. "Network" is the time within the encoder's forward
passes, and "own" is all the rest: importing, loading the model, tokenizing, compiling
and clustering.

It needs the embed extra; "bertopic" needs that package.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from _measure import print_table
from sklearn.utils import shuffle

from sktextsem.datasets import fetch_banking77

SCRIPT = """
import json, pathlib, sys, time
texts, network = json.loads(pathlib.Path(sys.argv[1]).read_text()), 0

def time_calls(cls, name):
    method = getattr(cls, name)
    def timed(*args, **kwargs):
        global network
        network -= time.process_time()
        result = method(*args, **kwargs)
        network += time.process_time()
        return result
    setattr(cls, name, timed)
{method}
print(json.dumps([time.process_time(), network, len(set(labels) - {{-1}})]))
"""

METHODS = {
    "sktextsem": """
from onnxruntime import InferenceSession
from sktextsem import ThemeModel
time_calls(InferenceSession, "run")
labels = ThemeModel().fit(texts).labels_
""",
    "bertopic": """
from bertopic import BERTopic
from transformers import BertModel
time_calls(BertModel, "__call__")
labels, _ = BERTopic().fit_transform(texts)
""",
}
ONE_THREAD = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]


def run(method, texts, folder, kernels):
    """Fit in a new process, whose compiled kernels are in the subfolder `kernels`."""
    (path := folder / "texts.json").write_text(json.dumps(texts))
    environment = os.environ | dict.fromkeys(ONE_THREAD, "1")
    environment |= {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "NUMBA_CACHE_DIR": str(folder / kernels),
    }
    command = [sys.executable, "-c", SCRIPT.format(method=METHODS[method]), str(path)]
    seconds, network, n_themes = json.loads(
        subprocess.check_output(command, env=environment)
    )
    return {
        "seconds": seconds,
        "network": network,
        "own": seconds - network,
        "themes": n_themes,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS])
    parser.add_argument("--texts", type=int, default=3_000)
    options = parser.parse_args()
    texts = shuffle(fetch_banking77().data, random_state=0, n_samples=options.texts)
    for method in options.methods:
        with tempfile.TemporaryDirectory() as name:
            run(method, texts[:100], Path(name), "warm-up")  # downloads, and bytecode
            rows = [
                {"process": process, **run(method, texts, Path(name), "kernels")}
                for process in ("first", "second")
            ]
        print_table(method, rows)


if __name__ == "__main__":
    main()
