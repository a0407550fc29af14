"""The time from a fresh install to the first themes of 3,000 texts, beside BERTopic's.

Each method runs in a new process, with an empty cache of kernels. Run the script twice:
the first run downloads the models, and compiles the libraries' bytecode if the
installer has not. Times are processor time on one thread. "Network" is the time within
the encoder's forward passes, and "own" is all the rest: importing, loading the model,
tokenizing, compiling, clustering and naming.

It needs the embed extra; "bertopic" needs that package.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile

from _measure import print_table
from sklearn.utils import shuffle

from sktextsem.datasets import fetch_banking77

SCRIPT = """
import json, sys, time
texts, network = json.load(sys.stdin), 0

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
time_calls(BertModel, "forward")
labels, _ = BERTopic().fit_transform(texts)
""",
}
ONE_THREAD = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]


def run(method, texts):
    code = SCRIPT.format(method=METHODS[method])
    with tempfile.TemporaryDirectory() as cache:
        output = subprocess.check_output(
            [sys.executable, "-c", code],
            input=json.dumps(texts).encode(),
            env=os.environ
            | dict.fromkeys(ONE_THREAD, "1")
            | {"NUMBA_CACHE_DIR": cache},
        )
    seconds, network, n_themes = json.loads(output)
    return {
        "method": method,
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
    print_table("First fit", [run(method, texts) for method in options.methods])


if __name__ == "__main__":
    main()
