"""ThemeModel: from texts to named themes. `ThemeModel.fit` shows the whole method."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktextsem._core.base import atomic, keeps_index, outputs_frames
from sktextsem._core.columns import check_same_index
from sktextsem._core.documents import check_documents
from sktextsem._core.meta import check_subestimator, clone_with_seed, fit_transformed
from sktextsem._core.parameters import ParameterError, Seed, check_option, draw_seed
from sktextsem._core.partitions import maps_partitions, partitionwise
from sktextsem._core.privacy import MIN_TEXTS
from sktextsem._core.progress import progress
from sktextsem._core.spreadsheet import unescape_cell
from sktextsem._core.warnings import capture_warnings
from sktextsem._naming import Phrases, extract_phrases
from sktextsem.cluster import (
    N_NEIGHBORS,
    GraphSettings,
    Neighbors,
    Vectors,
    add_rare_clusters,
    enforce_min_size,
    find_communities,
    find_hierarchy,
    find_outliers,
    label_rows,
    make_voters,
    neighbor_graph,
    remove_outliers,
    sample_nodes,
)
from sktextsem.encoders import (
    EncoderHolder,
    check_encoder,
    choose_encoder,
    make_encoder,
    unit_embeddings,
)
from sktextsem.text import (
    apply_cleaner,
    check_cleaner,
    default_counter,
    encode_examples,
    find_items,
    find_removed_axes,
    fit_cleaner,
    remove_axes,
)
from sktextsem.themes import _corrections, _editing
from sktextsem.themes._batch import (
    UNITS,
    Batch,
    DocumentRows,
    ReadingRules,
    deduplicate,
    fit_rules,
    split_documents,
)
from sktextsem.themes._corpus import (
    Corpus,
    build_corpus,
    count_fitted_terms,
    extend_corpus,
    share_embeddings,
)
from sktextsem.themes._from_labels import (
    clustering_from_labels,
    majority_labels,
    parse_labels,
)
from sktextsem.themes._given_labels import learn_given_labels
from sktextsem.themes._namers import Namer, name_by_namer, name_by_phrases
from sktextsem.themes._opinions import (
    OpinionModel,
    fit_opinion_model,
    merge_overall_opinions,
    no_opinion_model,
)
from sktextsem.themes._sizes import size_by_documents
from sktextsem.themes._state import ThemeState, initial_state, make_table
from sktextsem.themes._updating import add_batch

# Multiplies the Markov time of passages. They are short, so each wording of a subject
# has its own community. On reviews of restaurants, this factor reduces 190 communities
# to about 80.
_MARKOV_TIME_FACTOR = 1.4


@maps_partitions
@keeps_index
class ThemeModel(ClusterMixin, TransformerMixin, EncoderHolder):
    """Find named themes in a corpus, without being told how many there are.

    The texts are cleaned of markup, quoted replies and boilerplate. Each is then linked
    to its nearest neighbours, by meaning and by words. A Gaussian mixture divides the
    texts into a few broad parents, and the themes are the Infomap communities of the
    graph within each parent. Blank texts get -1. So do non-answers, such as "N/A", and
    outliers, which are like no other text. Texts share a theme if they are equal, or
    differ only in numbers, dates and addresses. Of a text that is not split into
    passages, only the first 100,000 characters are used.

    With ``unit="passage"``, the same is done with the sentences and clauses of the
    texts, so that a text can have several themes. See :doc:`/guide/passages`.

    Themes can be merged, split, set aside, renamed and regrouped, `assign` corrects
    single texts, and `partial_fit` adds later batches. A theme keeps its id through all
    of that, and an id is never reused. The model stores embeddings and word counts, but
    no text. See :doc:`/guide/themes`.

    Parameters
    ----------
    n_themes : int or "auto", default="auto"
        The number of themes. "auto" finds it, with no upper limit.
    unit : {"text", "passage"}, default="text"
        What gets one theme. Choose "passage" for reviews and survey answers that touch
        on several subjects. A theme is then a subject, with both its praise and its
        complaints.
    n_parents : int or "auto", default="auto"
        The number of broad groups of themes. For whole texts, unless `n_themes` is
        given, the parents are found first, so this changes the themes a little too.
    cleaner : "auto", transformer or None, default="auto"
        Any transformer from texts to texts. "auto" is a default :class:`TextCleaner`,
        and None leaves the texts as they are. Tables and pages show the original texts.
    encoder : str, path, SentenceTransformer, transformer or None, default=None
        Computes the embeddings: a model for :class:`PretrainedEncoder`, or any
        transformer of texts into dense features. None is the default English model for
        an English corpus, and otherwise a multilingual one. For a large corpus, use
        :class:`DistilledEncoder`.
    vectorizer : transformer or None, default=None
        Counts the words. None is :class:`WordCounter` with phrases, and the stop
        words of the texts' languages.
    min_size : int, default=5
        The minimum number of texts in a theme, under ``n_themes="auto"`` and in
        `partial_fit`.
    allow_noise : bool, default=True
        Whether a text that fits no theme gets -1.
    namer : callable or None, default=None
        ``namer(words, texts)`` returns the name of a theme or a parent, from its words
        and up to ten typical texts. With None, the name is a phrase from the texts.
        A theme for which the call fails also gets a phrase, with a warning.
    n_jobs : int or None, default=None
        Threads for finding neighbours, and for the encoder and vectorizer that this
        estimator makes itself.
    random_state : int, RandomState instance or None, default=None
        Seeds an encoder or vectorizer that has no seed, and the sample of a corpus with
        more than 25,000 distinct texts. Clustering a smaller corpus does not depend on
        the seed. The themes never depend on the order of the texts.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    labels_ : ndarray of shape (n_texts,)
        The theme of each text so far, in order; -1 for blanks, non-answers, outliers
        and themes that were set aside. After `fit`, theme 0 is the largest. The main
        theme of several passages is their commonest, or else the first.
    themes_ : pandas.DataFrame
        A row for each theme, indexed by id: ``name``, ``parent``, ``size``, ``share``
        of the texts that are neither blank nor non-answers, and ``words``. A text
        counts once for each of its themes, so the shares of passages can add up to over
        1.
    parents_ : pandas.DataFrame
        The same for the parents, in their own numbering, without ``parent``.
    new_themes_ : list of int
        The ids that the last `fit` or `partial_fit` added, and that still exist.
    cleaner_ : transformer or None
        The fitted cleaner. ``cleaner_.report(X)`` lists what the default one removes.
    encoder_, vectorizer_ : transformer
        The fitted encoder and vectorizer.

    See Also
    --------
    GraphClustering : The same clustering, of features that are already computed.

    Examples
    --------
    >>> from sktextsem import ThemeModel
    >>> texts = [
    ...     "I lost my card", "Lost card, please block it", "My card is lost",
    ...     "I forgot my password", "Forgot password again", "Reset my password", "",
    ... ]
    >>> model = ThemeModel(min_size=3).fit(texts)
    >>> model.themes_["size"].tolist(), int(model.labels_[-1])
    ([3, 3], -1)
    >>> card = model.labels_[0]
    >>> model = model.rename({card: "Missing cards"})
    >>> model.themes_.loc[model.predict(["I have lost my bank card"]), "name"].item()
    'Missing cards'
    """

    __theme_family__ = "themes"
    _state_class = ThemeState

    themes_: pd.DataFrame
    parents_: pd.DataFrame

    def __init__(
        self,
        n_themes: int | str = "auto",
        *,
        unit: str = "text",
        n_parents: int | str = "auto",
        cleaner: str | BaseEstimator | None = "auto",
        encoder: str | BaseEstimator | None = None,
        vectorizer: BaseEstimator | None = None,
        min_size: int = 5,
        allow_noise: bool = True,
        namer: Namer | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_themes = n_themes
        self.unit = unit
        self.n_parents = n_parents
        self.cleaner = cleaner
        self.encoder = encoder
        self.vectorizer = vectorizer
        self.min_size = min_size
        self.allow_noise = allow_noise
        self.namer = namer
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Iterable[str], y: Any = None) -> "ThemeModel":
        """Find the themes and their parents, and name them.

        Parameters
        ----------
        X : iterable of str
            Texts.
        y : None
            Ignored.

        Returns
        -------
        self : ThemeModel
            The fitted estimator.
        """
        settings, seed = self._check_parameters(), draw_seed(self.random_state)

        # Clean and split the texts. Give each distinct passage an embedding and counts.
        self.cleaner_, documents = fit_cleaner(
            self.cleaner, check_documents(X), self.random_state
        )
        rules = fit_rules(self.unit, documents)
        passages = split_documents(documents, rules)
        batch = self._fit_encoder(deduplicate(passages).without_non_answers(), settings)
        corpus, opinions = self._fit_corpus(batch, rules)

        # Cluster them, with the same stages as GraphClustering.
        vectors, settings = corpus.vectors(), _adapt_n_neighbors(settings, corpus)
        nodes = sample_nodes(vectors, corpus.count_copies(), settings, seed)
        graph = neighbor_graph(nodes.index, self.verbose)
        communities = find_communities(graph, settings.markov_time_factor)
        hierarchy = find_hierarchy(communities, settings)
        outliers = find_outliers(communities, nodes, settings)
        hierarchy = enforce_min_size(hierarchy, outliers, graph, nodes, settings)
        hierarchy = remove_outliers(hierarchy, outliers)
        voters = make_voters(hierarchy, outliers.threshold, graph, nodes)
        voters = add_rare_clusters(voters, vectors, settings, seed)
        result = label_rows(voters, vectors, self.verbose)
        result = merge_overall_opinions(result, corpus, opinions, settings)
        result = size_by_documents(result, corpus, settings)
        settings.warn_if_fewer_found(result.parents)

        # Name each cluster by a phrase from its texts.
        phrases = _extract_phrases(batch, result.labels, corpus)
        state = initial_state(corpus, phrases, result, opinions)
        state = self._add_names(state, batch.texts)
        return self._set_state(state, new_themes=state.theme_ids)

    @classmethod
    def from_labels(cls, X: Iterable[str], labels: Any, **params: Any) -> "ThemeModel":
        """Make a model from existing labels, such as those of a spreadsheet.

        New texts are labelled by the classifier of :class:`CodebookClassifier`. Use
        that estimator itself if most texts have not been read, or can have several
        codes.

        Parameters
        ----------
        X : iterable of str
            Texts. The apostrophe that an export puts before a formula is removed.
        labels : array-like of shape (n_texts,)
            Whole numbers become the themes' ids. Strings become their names, with ids
            from the largest theme down. A missing or blank cell, -1, "unassigned" and
            "No theme" all mean no theme. Names that differ only in case or spacing are
            one theme. A non-answer keeps a theme that it is given. A pandas index must
            be that of `X`.
        **params : dict
            Arguments of the model. `n_themes` is ignored. With ``unit="passage"``, a
            text that has a label is taken as one passage, and other texts are split.

        Returns
        -------
        model : ThemeModel
            A fitted model, which supports `predict`, edits and later batches.
        """
        model = cls(**params)
        settings = replace(model._check_parameters(), n_clusters="auto")
        check_same_index(X=X, labels=labels)
        documents = list(map(unescape_cell, check_documents(X)))
        document_labels, names = parse_labels(labels, len(documents))

        model.cleaner_, documents = fit_cleaner(
            model.cleaner, documents, model.random_state
        )
        labelled = list(compress(documents, document_labels >= 0))
        rules = fit_rules(model.unit, documents).with_unsplit(labelled)
        passages = split_documents(documents, rules)
        passage_labels = document_labels[passages.documents]
        batch = deduplicate(passages).without_non_answers(passage_labels >= 0)
        batch = model._fit_encoder(batch, settings)
        corpus, opinions = model._fit_corpus(batch, rules)

        row_labels = majority_labels(corpus, document_labels)
        ids = np.unique(row_labels[row_labels >= 0])
        clusters = pd.Index(ids).get_indexer(row_labels)
        settings = _adapt_n_neighbors(settings, corpus)
        clustering = clustering_from_labels(corpus, clusters, settings)

        phrases = _extract_phrases(batch, row_labels, corpus)
        state = initial_state(corpus, phrases, clustering, opinions, ids)
        given = {i: names[i] for i in state.theme_ids if i in names}
        state = model._add_names(_editing.rename(state, given, None), batch.texts)

        all_names = [state.themes.names[i] for i in ids]
        encode = partial(model._encode_without_removed_axes, corpus=corpus)
        learned = learn_given_labels(
            corpus.vectors(), clusters, all_names, encode, model.n_jobs
        )
        state = replace(state, given_labels=learned)
        return model._set_state(state, new_themes=state.theme_ids)

    def partial_fit(self, X: Iterable[str], y: Any = None) -> "ThemeModel":
        """Add a later batch: label it, and make themes of its new subjects.

        Texts that `fit`, `from_labels` or an edit placed never move, and no name
        changes. An outlier or a text of a later batch may move to a theme that a batch
        has added. On an unfitted model, this is `fit`.

        Parameters
        ----------
        X : iterable of str
            The batch. Its labels are added at the end of `labels_`.
        y : None
            Ignored.

        Returns
        -------
        self : ThemeModel
            The estimator. `new_themes_` lists the themes that were added.
        """
        if not hasattr(self, "labels_"):
            return self.fit(X)
        settings, earlier = self._check_parameters(), self._state
        batch = self._encode(X)
        corpus = extend_corpus(earlier.corpus, batch, self.vectorizer_)
        with progress("Adding the batch", 1, self.verbose, "batch") as bar:
            state = add_batch(earlier, corpus, _adapt_n_neighbors(settings, corpus))
            bar.update()
        phrases = _extract_phrases(batch, state.labels, corpus, earlier.phrases)
        state = self._add_names(replace(state, phrases=phrases), batch.texts)
        new_themes = [i for i in state.theme_ids if i >= earlier.themes.next_id]
        return self._set_state(state, new_themes)

    @partitionwise
    def predict(self, X: Iterable[str]) -> np.ndarray:
        """Return the theme of each known text, and label new ones by their neighbours.

        Parameters
        ----------
        X : iterable of str
            Texts. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        labels : ndarray of shape (n_texts,)
            Ids, as in `themes_`. -1 for blanks, non-answers, texts like those set
            aside and, under `allow_noise`, texts that fit no theme. For passages, this
            is the text's main theme.
        """
        batch = self._encode(X)
        labels = self._state.hide_set_aside(self._predict_rows(batch))
        return batch.documents.main_labels(labels)

    def transform(self, X: Iterable[str]) -> sp.csr_matrix:
        """Count the passages of each text that have each theme.

        Parameters
        ----------
        X : iterable of str
            Texts. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        counts : sparse matrix of shape (n_texts, n_themes)
            The columns are in the order of ``themes_.index``. With ``unit="text"``, it
            holds zeros and ones. ``set_output`` makes it a frame, with the themes'
            names.
        """
        batch = self._encode(X)
        return self._count_themes(batch.documents, self._predict_rows(batch))

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sp.csr_matrix:
        """Fit, and return what `transform` would for the same texts.

        Parameters
        ----------
        X : iterable of str
            Texts.
        y : None
            Ignored.

        Returns
        -------
        counts : sparse matrix of shape (n_texts, n_themes)
            The number of each text's passages in each theme.
        """
        state = self.fit(X)._state
        return self._count_themes(state.corpus.documents, state.labels)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns of `transform`.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str objects
            The themes' names.
        """
        check_is_fitted(self, "labels_")
        return self.themes_["name"].to_numpy(object, copy=True)

    @partitionwise
    def score_samples(self, X: Iterable[str]) -> np.ndarray:
        """Measure how similar each text is to the model's texts.

        The score is the mean cosine similarity with the text's ``min_size - 1`` nearest
        neighbours, or with all its neighbours if those are fewer. A known text is not
        its own neighbour, so it scores as a new one would. A text of several passages
        gets their mean score.

        Parameters
        ----------
        X : iterable of str
            Texts. A Dask bag or Series gives a lazy Dask array.

        Returns
        -------
        scores : ndarray of shape (n_texts,)
            At most 1; lower for a text that fits no theme; minus infinity for blanks
            and non-answers.
        """
        batch = self._encode(X)
        rows, n_known = batch.passage_rows, batch.n_known
        scores = np.zeros(n_known + len(batch.texts), np.float32)
        if len(known := np.unique(rows[(rows >= 0) & (rows < n_known)])):
            scores[known] = self._search(self._state.corpus.vectors(known)).density
        if batch.texts:
            scores[n_known:] = self._search(self._new_vectors(batch)).density
        documents = batch.documents
        means = pd.Series(scores[rows[rows >= 0]])
        means = means.groupby(documents.passage_documents[rows >= 0]).mean()
        return (
            means.reindex(range(len(documents)))
            .fillna(-np.inf)
            .to_numpy(np.float32, copy=True)
        )

    @atomic
    def assign(self, X: Iterable[str], themes: Any) -> "ThemeModel":
        """Correct the theme of single texts or passages.

        The correction holds for every copy of the text, in `labels_` and in all later
        calls, and no other known text changes. A theme that loses all its texts stays,
        with a size of 0.

        Parameters
        ----------
        X : iterable of str
            Whole texts, or the ``text`` of passages from
            :func:`~sktextsem.inspection.label_passages`. A text whose theme changes
            is no longer split into passages. It need not be one that the model has
            seen.
        themes : int, str or array-like of shape (n_texts,)
            A theme's id or name, for all the texts or for each. -1 and "unassigned"
            mean no theme. A pandas index must be that of `X`.

        Returns
        -------
        self : ThemeModel
            The model, changed in place.
        """
        state = self._fitted_state()
        check_same_index(X=X, themes=themes)
        texts = apply_cleaner(
            self.cleaner_, list(map(unescape_cell, check_documents(X)))
        )
        texts = _corrections.respell(texts, state.corpus)
        ids = _corrections.find_theme_ids(state, themes, len(texts))
        _corrections.check_copies_agree(texts, ids, state.corpus)
        batch = self._add_embeddings(self._match(texts))
        state, is_moved = _corrections.confirm(
            state, batch, self._predict_rows(batch), ids
        )

        # Each text that moves becomes one row. It is not added to `labels_`, but where
        # it is there already, that row replaces its passages. Its words are not
        # learned, as the passages of one document would count as several texts.
        texts, corpus = list(compress(texts, is_moved)), state.corpus
        rules = corpus.rules.with_unsplit(texts)
        batch = deduplicate(split_documents(texts, rules), corpus.digests)
        batch = self._add_embeddings(batch)
        corpus = replace(
            extend_corpus(corpus, batch, self.vectorizer_, adds_terms=False),
            rules=rules,
            documents=corpus.documents.replace_passages(batch.documents),
        )
        state = _corrections.move(state, corpus, batch, ids[is_moved])
        return self._set_state(state)

    @atomic
    def merge(self, ids: Iterable[int]) -> "ThemeModel":
        """Merge several themes into one.

        Parameters
        ----------
        ids : list of int
            The themes. The first absorbs the others, and keeps its name and parent.

        Returns
        -------
        self : ThemeModel
            The model, changed in place.
        """
        return self._set_state(_editing.merge(self._fitted_state(), ids))

    @atomic
    def split(self, id: int, n_themes: int = 2) -> "ThemeModel":
        """Divide a theme, under the same parent.

        Parameters
        ----------
        id : int
            The theme. Its largest part keeps the id, and its name if that was given.
        n_themes : int, default=2
            The number of parts.

        Returns
        -------
        self : ThemeModel
            The model, changed in place. The other parts are the last rows of `themes_`.
        """
        state = _editing.split(self._fitted_state(), id, n_themes, self.n_jobs)
        return self._set_state(state)

    @atomic
    def set_aside(self, ids: int | Iterable[int]) -> "ThemeModel":
        """Drop themes, such as spam. Their texts get -1, and so do new ones like them.

        Parameters
        ----------
        ids : int or list of int
            The themes.

        Returns
        -------
        self : ThemeModel
            The model, changed in place.
        """
        return self._set_state(_editing.set_aside(self._fitted_state(), ids))

    @atomic
    def rename(
        self,
        themes: Mapping[int, str] | None = None,
        parents: Mapping[int, str] | None = None,
    ) -> "ThemeModel":
        """Rename themes or parents. No later edit or batch overwrites these names.

        Two themes cannot share a name, nor can two parents. "unassigned" and "No
        theme" are reserved for the texts without a theme.

        Parameters
        ----------
        themes : dict of int to str, default=None
            Names by the theme's id. The ``name`` column of `summarize` works too.
        parents : dict of int to str, default=None
            Names by the parent's id.

        Returns
        -------
        self : ThemeModel
            The model, changed in place.
        """
        # Only the names change, so the tables' words are not computed again.
        state = self._state = _editing.rename(self._fitted_state(), themes, parents)
        self.themes_ = self.themes_.assign(
            name=pd.Series(state.themes.names, dtype=object)
        )
        self.parents_ = self.parents_.assign(
            name=pd.Series(state.parents.names, dtype=object)
        )
        return self

    @atomic
    def regroup(self, parents: Mapping[int, int | str]) -> "ThemeModel":
        """Move themes to other parents. A parent left without themes is removed.

        Parameters
        ----------
        parents : dict of int to int or str
            From a theme's id to its new parent's id, or name. A name that no parent
            has makes a new one.

        Returns
        -------
        self : ThemeModel
            The model, changed in place.
        """
        return self._set_state(_editing.regroup(self._fitted_state(), parents))

    # `_adapters/_theme_adapter.py` uses `_state`, `_prepare`, `_encode`,
    # `_predict_rows` and `_encode_phrases`, so that tables see documents exactly as the
    # model does.

    def _check_parameters(self) -> GraphSettings:
        check_option("unit", self.unit, UNITS)
        check_cleaner(self.cleaner)
        check_encoder(self.encoder)
        if self.vectorizer is not None:
            wanted = "a transformer that names its words, such as WordCounter, or None"
            methods = ("get_feature_names_out",)
            check_subestimator("vectorizer", self.vectorizer, methods, wanted)
        if not (self.namer is None or callable(self.namer)):
            raise ParameterError(
                f"namer must be a function or None; got {self.namer!r:.80}."
            )
        return GraphSettings(
            n_clusters=self.n_themes,
            n_parents=self.n_parents,
            n_neighbors=N_NEIGHBORS,
            min_size=self.min_size,
            allow_noise=self.allow_noise,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            n_clusters_name="n_themes",
            markov_time_factor=_MARKOV_TIME_FACTOR if self.unit == "passage" else 1.0,
            finds_parents_first=self.unit == "text",
        )

    def _prepare(self, X: Iterable[str]) -> Batch:
        """Clean and split documents, and match them with the fitted corpus."""
        check_is_fitted(self, "labels_")
        return self._match(apply_cleaner(self.cleaner_, check_documents(X)))

    def _match(self, documents: list[str]) -> Batch:
        corpus = self._state.corpus
        batch = deduplicate(split_documents(documents, corpus.rules), corpus.digests)
        return batch.without_non_answers() if corpus.rules.skips_non_answers else batch

    def _fit_encoder(self, batch: Batch, settings: GraphSettings) -> Batch:
        """Fit `encoder_`, and add the embeddings to the batch."""
        settings.check_n_rows(len(batch.texts))
        encoder = choose_encoder(self.encoder, batch.list_sources()[0], self.verbose)
        self.encoder_ = make_encoder(
            encoder, self.n_jobs, self.random_state, self.verbose
        )
        batch = batch.with_embeddings(fit_transformed(self.encoder_, batch.texts))
        settings.check_n_rows(len(batch.texts))  # some may have been encoded as zeros
        return batch

    def _fit_corpus(
        self, batch: Batch, rules: ReadingRules
    ) -> tuple[Corpus, OpinionModel]:
        """Fit `vectorizer_`, and make the corpus of an encoded batch.

        The opinions of passages are kept apart from their subjects, and scored for
        tone.
        """
        sources, is_default = batch.list_sources()[0], self.vectorizer is None
        if is_default:
            counter = default_counter(sources)
            self.vectorizer_ = counter.set_params(min_df=MIN_TEXTS, n_jobs=self.n_jobs)
        else:
            self.vectorizer_ = clone_with_seed(self.vectorizer, self.random_state)
        build = partial(
            build_corpus, batch, rules, self.vectorizer_, hides_rare_terms=is_default
        )
        if rules.unit == "text":
            return build(batch.embeddings[:0].copy()), no_opinion_model()
        examples, items = encode_examples(self._encode_phrases), find_items(sources)
        corpus = build(find_removed_axes(examples, items, self._encode_phrases))
        return corpus, fit_opinion_model(
            examples, items, batch.texts, corpus, self.vectorizer_
        )

    def _encode_phrases(self, phrases: list[str]) -> np.ndarray:
        # Silence the encoder: it has already warned about the user's own texts.
        with capture_warnings():
            return unit_embeddings(self.encoder_.transform(phrases))

    def _encode_without_removed_axes(
        self, phrases: list[str], corpus: Corpus
    ) -> np.ndarray:
        return remove_axes(self._encode_phrases(phrases), corpus.removed_axes)[0]

    def _add_names(self, state: ThemeState, texts: list[str]) -> ThemeState:
        """Name whatever has no name. `texts` are those of the corpus's last rows."""
        encode = partial(self._encode_without_removed_axes, corpus=state.corpus)
        with progress("Naming", 1, self.verbose, "corpus") as bar:
            named = name_by_phrases(state, encode)
            if self.namer is not None:
                named = name_by_namer(named, self.namer, texts, before=state)
            bar.update()
        return named

    def _set_state(
        self, state: ThemeState, new_themes: list[int] | None = None
    ) -> "ThemeModel":
        """Store a state, and derive the public attributes from it."""
        new_themes = self.new_themes_ if new_themes is None else new_themes
        self._state = state
        self.labels_ = state.corpus.documents.main_labels(state.row_labels())
        self.themes_ = make_table(state, "theme")
        self.parents_ = make_table(state, "parent")
        self.new_themes_: list[int] = [i for i in new_themes if i in state.parent_of]
        return self

    def _fitted_state(self) -> ThemeState:
        check_is_fitted(self, "labels_")
        return self._state

    def _encode(self, X: Iterable[str]) -> Batch:
        """Match documents with the corpus, and encode those that are new."""
        return self._add_embeddings(self._prepare(X))

    def _add_embeddings(self, batch: Batch) -> Batch:
        corpus = self._state.corpus
        if not batch.texts:
            return replace(
                batch,
                embeddings=corpus.embeddings[:0],
                axis_coordinates=corpus.axis_coordinates[:0],
            )
        batch = batch.with_embeddings(self.encoder_.transform(batch.texts))
        batch = batch.project_out(corpus.removed_axes)
        share_embeddings(batch, corpus)
        return batch

    def _predict_rows(self, batch: Batch) -> np.ndarray:
        """Return the theme of each known and new row, even if it was set aside."""
        if not batch.texts:
            return self._state.labels
        state, vectors = self._state, self._new_vectors(batch)
        voted = state.predict(self._search(vectors))
        return np.r_[state.labels, state.correct_votes(voted, vectors, self.n_jobs)]

    def _count_themes(
        self, documents: DocumentRows, labels: np.ndarray
    ) -> sp.csr_matrix:
        ids = self.themes_.index
        counts = documents.count_passages(ids.get_indexer(labels), len(ids))
        return counts.toarray() if outputs_frames(self) else counts

    def _new_vectors(self, batch: Batch) -> Vectors:
        corpus = self._state.corpus
        counts = count_fitted_terms(corpus, self.vectorizer_, batch.texts)
        return Vectors(batch.embeddings, corpus.tfidf(counts))

    def _search(self, queries: Vectors) -> Neighbors:
        index = self._state.neighbor_index(self._state.indexed_rows, self.n_jobs)
        with progress(
            "Labelling", len(queries.embeddings), self.verbose, "text"
        ) as bar:
            return index.search(queries, bar)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _extract_phrases(
    batch: Batch, labels: np.ndarray, corpus: Corpus, earlier: Phrases | None = None
) -> Phrases:
    """Add the phrases of the batch's new rows, which are the corpus's last."""
    if earlier is not None and not batch.texts:
        return earlier
    labels, copies = labels[batch.n_known :], corpus.count_copies()[batch.n_known :]
    sources = batch.digest_sources() if corpus.rules.unit == "passage" else None
    return extract_phrases(batch.texts, labels, copies, earlier, sources)


def _adapt_n_neighbors(settings: GraphSettings, corpus: Corpus) -> GraphSettings:
    """Use fewer neighbours in a small corpus, where a theme has few texts.

    From 120 to about 1,000 texts, use 10 neighbours. With 20, samples of 300 texts lose
    up to 5 points of AMI. Below 120 texts, use 4 to 9. With 10, a corpus of eight
    subjects with five texts each nearly always has two subjects in one theme.
    """
    n_rows = corpus.n_rows
    n_neighbors = max(math.isqrt(n_rows) // 3, min(n_rows // 12, 10), 4)
    return replace(settings, n_neighbors=min(n_neighbors, settings.n_neighbors))
