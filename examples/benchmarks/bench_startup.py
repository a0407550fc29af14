"""What importing costs, and how long each estimator's first call compiles.

Every figure comes from a new process, and is processor time. A cold process has an
empty cache of kernels; the warm one after it finds what the cold one left there.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile

from _measure import print_table

# The modules of scikit-learn that a statement loads.
LOADED = """
import json, sys
{statement}
print(json.dumps([name for name in sys.modules if name.split(".")[0] == "sklearn"]))
"""

IMPORT = """
import importlib, json, time
start = time.process_time()
for name in {modules}:
    importlib.import_module(name)
middle = time.process_time()
{statement}
print(json.dumps([middle - start, time.process_time() - middle]))
"""

FIRST_CALL = """
import json, time, warnings
from numba.core import event
from sktextsem import *
from sktextsem.datasets import make_topic_corpus

class Clock(event.Listener):
    depth = count = seconds = 0

    def on_start(self, _):
        self.seconds -= time.process_time() * (self.depth == 0)
        self.depth += 1
        self.count += 1

    def on_end(self, _):
        self.depth -= 1
        self.seconds += time.process_time() * (self.depth == 0)

warnings.simplefilter("ignore")
counts, y = make_topic_corpus(return_X_y=True, random_state=0)
dense = counts[:, :40].toarray() + 1.0
texts = [" ".join(f"word{{column}}" for column in row.indices) for row in counts]
model, X = {estimator}, {data}
with event.install_listener("numba:compile", Clock()) as clock:
    start = time.process_time()
    model.fit(X, y)
    for method in ("transform", "predict", "score"):
        if hasattr(model, method):
            getattr(model, method)(*(X, y)[: 1 + (method == "score")])
print(json.dumps([clock.seconds, clock.count, time.process_time() - start]))
"""

STATEMENTS = [
    "import sktextsem",
    "from sktextsem import WordCounter",
    "from sktextsem import CollapsedGibbsLDA",
    "from sktextsem import *",
]

# The encoders and the autoencoder have no kernels.
ESTIMATORS = {
    "WordCounter()": "texts",
    "RobustPCA()": "counts",
    "NearestMean()": "counts",
    "OvAMarginSVM()": "counts",
    "CollapsedGibbsLDA(max_iter=100)": "counts",
    "CollapsedGibbsLDA(100, max_iter=100)": "counts",
    "CollapsedGibbsLDA(1000, max_iter=100)": "counts",
    "GSDMM()": "counts",
    "MahalanobisKMeans()": "dense",
    "DeepFeatureClusterer()": "dense",
    "GraphClustering()": "dense",
    "ExemplarClustering(metric='jensenshannon')": "dense",
    "TCREExplainer()": "texts",
}


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def measure_imports(repeats):
    """Time each statement after the scikit-learn modules that it would load."""
    rows = []
    for statement in STATEMENTS:
        # The bare package loads none, so it is set beside those of all estimators.
        modules = run(LOADED.format(statement=statement))
        modules = modules or run(LOADED.format(statement=STATEMENTS[-1]))
        code = IMPORT.format(modules=sorted(modules), statement=statement)
        times = [run(code) for _ in range(repeats)]
        theirs, ours = map(statistics.median, zip(*times))
        rows.append(
            {
                "statement": statement,
                "scikit-learn, s": theirs,
                "added, s": ours,
                "added, %": 100 * ours / theirs,
            }
        )
    print_table("Importing", rows)


def measure_first_calls(wanted):
    rows = []
    for estimator, data in ESTIMATORS.items():
        if not estimator.startswith(tuple(wanted)):
            continue
        code = FIRST_CALL.format(estimator=estimator, data=data)
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (run(code, NUMBA_CACHE_DIR=cache) for _ in range(2))
        rows.append(
            {
                "estimator": estimator,
                "cold: compiling, s": cold[0],
                "warm: functions compiled": warm[1],
                "warm: whole calls, s": warm[2],
            }
        )
    print_table("fit, then transform, predict and score, on 200 documents", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="0 leaves imports out")
    parser.add_argument("--estimators", nargs="*", default=[""], help="default: all")
    arguments = parser.parse_args()
    if arguments.repeats:
        measure_imports(arguments.repeats)
    if arguments.estimators:
        measure_first_calls(arguments.estimators)
