"""Applying a codebook: a list of the user's own categories, which are called codes.

`CodebookClassifier.fit` runs these stages. The first three do not depend on the coded
texts, so a refit reuses them.

1. `_featurizer` cleans the documents, and `_encoding` splits and embeds them.
2. `_smoothing` averages each embedding with those of its nearest neighbours.
3. `_prototypes` moves the embedding of each code's name towards its texts.
4. `_scorer` corrects the prototypes' scores by the coded texts, with the kernel ridge
   regression of `_ridge`. There is one scorer of documents, and one of passages,
   whose targets come from `_attribution`.
5. `_calibration` combines the two into probabilities, from leave-one-out scores.

`_model` runs the last two stages, and `_state` stores the result with the given codes.
`_codes` parses the codebook, and `_coding` parses `y`. `_suggestions` and `_shares`
implement the methods `suggest` and `estimate_shares`.

The constants were chosen on five corpora, and on uneven subsets of them. After changing
one, run ``examples/benchmarks/bench_codebook.py``, which also has three other corpora.
"""
