"""An encoder that needs no model, for tests of what all encoders share."""

import numpy as np

from sktextsem.encoders._base import NetworkEncoder
from sktextsem.encoders._encoding import Network


class ToyEncoder(NetworkEncoder):
    """A character's vector is (code, -code). `hook` sees each batch of texts."""

    def __init__(self, pooling="mean", hook=None, memory=None, n_jobs=1, verbose=False):
        self.pooling = pooling
        self.hook = hook
        self.memory = memory
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _resolve_model(self):
        pass

    def _network(self):
        return Network(
            split=lambda texts: (([t] if t else [], t.endswith("…")) for t in texts),
            run=self._run,
            width=2,
            poolings=("mean", "max"),
            averages_segments=False,
            batch_tokens=64,
        )

    def _run(self, texts, heartbeat):
        if self.hook:
            self.hook(texts, heartbeat)
        states = np.full((len(texts), max(map(len, texts)), 2), 1e9, np.float32)
        for padded, text in zip(states, texts):
            padded[: len(text)] = np.outer(list(map(ord, text)), [1, -1])
        return states

    def _cache_settings(self):
        return {"encoder": "toy"}

    def _pooling(self):
        return self.pooling


def expected(texts):
    means = [sum(map(ord, text)) / max(len(text), 1) for text in texts]
    return np.outer(means, [1, -1])
