"""What an LDA fit needs of a Gibbs chain, and which kernel's chain it gets."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from sktextsem.topics._local_chain import LocalChain
from sktextsem.topics._priors import Priors, Tally, WordPrior
from sktextsem.topics._sums import Sums
from sktextsem.topics._tokens import BYTES_PER_TOKEN, Corpus, Vocabulary

MAX_TOPICS = 2**16 - 1
MAX_BLOCKS = 256

# The number of topics from which the sparse kernel is the faster.
SPARSE_FROM = 105

# The tokens from which "auto" gives 2, 4, 8 and 16 parts. A block must repay waking a
# thread, and a part with few words fills its batches poorly.
_MORE_PARTS_FROM = 200_000, 1_600_000, 12_800_000, 102_400_000


class Chain(Protocol):
    """Tokens and their topics. It is begun by `start` or `restore`.

    Counts come as CSR matrices with a column for each topic, no stored zeros, and
    indices in any order. Words are numbered as in the chain's `Vocabulary`.
    """

    n_parts: int
    lengths: Tally

    def digest(self, file_format: int) -> str:
        """Hash the tokens, in the order in which a checkpoint's format has them."""

    def start(self, priors: Priors, key: int) -> None:
        """Give each token a first topic."""

    def advance(self, sweeps: range, priors: Priors, key: int, n_threads: int) -> None:
        """Make these sweeps."""

    def word_counts(self) -> sp.csr_matrix:
        """Give the counts of words by topics."""

    def tally_documents(self, sums: Sums | None) -> Tally:
        """Tally the documents' counts by topic, and add those held here to `sums`."""

    def export(self) -> Iterator[np.ndarray]:
        """Give the state, in parts that `restore` takes."""

    def restore(self, parts: Iterator[np.ndarray], file_format: int) -> None:
        """Return to a state that a checkpoint of this format has."""


class Source(Protocol):
    """A corpus that has been read, from which one chain can be made.

    `frequencies` has each column's tokens, and `n_documents` counts those held here.
    """

    frequencies: np.ndarray
    n_tokens: int
    n_documents: int

    def count_parts(self, n_blocks: int | str) -> int:
        """Say into how many parts the words are to be cut."""

    def make_chain(
        self, vocabulary: Vocabulary, n_topics: int, table: WordPrior | None
    ) -> Chain:
        """Lay the tokens out for sampling, under a table of priors if there is one."""


class LocalSource:
    """A `Source` in this process."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.frequencies = corpus, corpus.frequencies
        self.n_documents, self.n_tokens = len(corpus.starts) - 1, len(corpus.columns)

    def count_parts(self, n_blocks: int | str) -> int:
        if isinstance(n_blocks, str):
            return 2 ** bisect_right(_MORE_PARTS_FROM, self.n_tokens)
        return int(n_blocks)

    def make_chain(
        self, vocabulary: Vocabulary, n_topics: int, table: WordPrior | None
    ) -> LocalChain:
        # Not before now, as the kernels' lanes rest on numba's internals: should
        # those change, all else in the package still works.
        from sktextsem.topics._sparse_chain import SparseChain
        from sktextsem.topics._vector_chain import VectorChain

        kind = SparseChain if n_topics >= SPARSE_FROM else VectorChain
        chain = kind(self.corpus, vocabulary, n_topics, table)
        del self.corpus
        return chain

    def __sizeof__(self) -> int:
        return BYTES_PER_TOKEN * self.n_tokens
