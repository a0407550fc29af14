"""Topic models of word counts.

An LDA fit passes through these modules in order:

- `_lda`: the estimator.
- `_tokens`: expands the count matrix into tokens.
- `_chain`: the interface of a Gibbs chain. `_dense_sampler` and `_sparse_sampler`
  (with `_sparse_kernel`) implement it in this process, and `_distributed` on a Dask
  cluster.
- `_gibbs`: runs the chain. It learns the priors with `_priors`, and saves its progress
  with `_checkpoint`.
- `_estimates`: averages the chain's states into topics and proportions.

`_fold_in` then applies the fitted topics to new documents.
"""

from sktextsem.topics._fold_in import completion_log_likelihood
from sktextsem.topics._gsdmm import GSDMM
from sktextsem.topics._lda import CollapsedGibbsLDA
from sktextsem.topics._seeds import seed_prior

__all__ = ["GSDMM", "CollapsedGibbsLDA", "seed_prior"]
