from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sktextsem import datasets

CLASS_SIZES = {
    "bbc": (datasets.fetch_bbc, [510, 386, 417, 511, 401]),
    "nips": (datasets.fetch_nips2015, [321, 67, 15]),
    "banking77": (partial(datasets.fetch_banking77, "test"), [40] * 77),
    "stackoverflow": (datasets.fetch_stackoverflow, [1000] * 20),
    "ag_news": (datasets.fetch_ag_news, [1000] * 4),
    "dbpedia": (datasets.fetch_dbpedia, [1000] * 14),
    "r2": (partial(datasets.fetch_reuters, 2), [3734, 2125]),
    "r5": (datasets.fetch_reuters, [3734, 2125, 355, 333, 259]),
    "yahoo": (
        datasets.fetch_yahoo_answers,
        [1027, 946, 1016, 984, 1062, 1002, 994, 992, 971, 1006],
    ),
}


@pytest.mark.parametrize("name", CLASS_SIZES)
def test_texts_and_classes(name, obtain):
    fetch, sizes = CLASS_SIZES[name]
    corpus = obtain(fetch)
    assert np.bincount(corpus.target).tolist() == sizes
    assert len(corpus.target_names) == len(sizes)
    assert len(corpus.data) == sum(sizes)
    assert all(type(text) is str for text in corpus.data)
    assert "Credit:" in corpus.DESCR
    assert "Terms:" in corpus.DESCR
    X, y = fetch(return_X_y=True)
    assert corpus.data == X
    assert_array_equal(y, corpus.target)


@pytest.mark.parametrize(
    ("name", "word", "expected"),
    [
        ("bbc", "film", "entertainment"),
        ("ag_news", "coach", "Sports"),
        ("ag_news", "software", "Sci/Tech"),
        ("banking77", "passcode", "passcode_forgotten"),
        ("stackoverflow", "Haskell", "haskell"),
        ("stackoverflow", "Wordpress", "wordpress"),
        ("stackoverflow", "Magento", "magento"),
        ("dbpedia", "village", "Village"),
        ("r5", "barrels", "crude"),
        ("yahoo", "windows", "Computers & Internet"),
        ("yahoo", "president", "Politics & Government"),
    ],
)
def test_class_names_fit_their_texts(name, word, expected, obtain):
    corpus = obtain(CLASS_SIZES[name][0])
    holds = [word in text.split() for text in corpus.data]
    assert corpus.target_names[np.bincount(corpus.target[holds]).argmax()] == expected


def test_bbc_counts_and_the_published_split(obtain):
    whole = obtain(datasets.fetch_bbc_vectorized)
    train, test = map(datasets.fetch_bbc_vectorized, ["train", "test"])
    assert whole.data.shape == (2225, 9635) == (2225, len(whole.feature_names))
    assert whole.data.sum() == 425_832
    assert (train.data.shape[0], train.data.nnz) == (1781, 227_814)
    assert np.bincount(train.target).tolist() == [408, 309, 334, 409, 321]
    assert (test.data[:102] != whole.data[408:510]).nnz == 0
    assert train.data.nnz + test.data.nnz == whole.data.nnz


@pytest.mark.parametrize("subset", ["train", "test"])
def test_bbc_texts_are_in_the_order_of_the_counts(subset, obtain):
    raw = obtain(datasets.fetch_bbc, subset)
    counts = obtain(datasets.fetch_bbc_vectorized, subset)
    assert_array_equal(raw.target, counts.target)
    column = list(counts.feature_names).index("blair")
    has_stem = counts.data[:, column].toarray().ravel() > 0
    has_word = np.array(["blair" in text.lower() for text in raw.data])
    assert has_word[has_stem].all()
    assert has_stem[has_word].mean() > 0.95


def test_bbc_texts_are_decoded(obtain):
    corpus = obtain(datasets.fetch_bbc)
    assert "£" in corpus.data[510 + 386 + 417 + 198]  # the one Latin-1 file
    assert "(£600m)" in corpus.data[0]
    assert not any("\ufffd" in text for text in corpus.data)
    assert len(set(corpus.data)) == 2225 - 98
    assert corpus.titles[0] == "Ad sales boost Time Warner profit"


def test_banking77_numbers_its_classes_alike_in_each_subset(obtain):
    whole = obtain(datasets.fetch_banking77)
    train, test = map(datasets.fetch_banking77, ["train", "test"])
    assert (len(train.data), len(test.data)) == (10_003, 3080)
    assert whole.data == train.data + test.data
    assert whole.target_names == train.target_names == test.target_names
    assert_array_equal(whole.target, np.r_[train.target, test.target])


def test_tweets_have_stories_of_very_unequal_size(obtain):
    corpus = obtain(datasets.fetch_tweets)
    sizes = np.bincount(corpus.target)
    assert (len(corpus.data), len(sizes), sizes.min(), sizes.max()) == (
        2472,
        89,
        1,
        249,
    )
    assert corpus.target_names[corpus.target[0]] == "37"


def test_nips_has_the_usable_abstracts_of_the_years_asked_for(obtain):
    whole = obtain(datasets.fetch_nips)
    assert len(whole.data) == len(whole.titles) == len(whole.years) == 3126 - 65
    assert_array_equal(np.array(whole.target_names, int)[whole.target], whole.years)
    assert not any("(cid:173)" in text for text in whole.data)
    some = datasets.fetch_nips([2018, 1988])
    assert some.data == [
        text for text, year in zip(whole.data, whole.years) if year in (1988, 2018)
    ]
    assert set(datasets.fetch_nips(2000).years) == {2000}


def test_sib200_has_the_same_sentences_in_each_language(obtain):
    whole = obtain(datasets.fetch_sib200)
    assert len(whole.data) == 6 * 701 and len(whole.target_names) == 7
    assert_array_equal(whole.target, whole.target[whole.sentences])
    some = datasets.fetch_sib200(["turkish", "german"])
    assert some.languages.tolist() == ["turkish"] * 701 + ["german"] * 701
    assert some.data[701].startswith("Die Türkei")
    assert some.data[701:] == datasets.fetch_sib200("german").data


def test_clothing_reviews_leave_out_the_empty_rows(obtain):
    reviews = obtain(datasets.fetch_clothing_reviews)
    assert len(reviews.data) == len(reviews.metadata) == 1499
    assert all(type(text) is str for text in reviews.data)
    names = np.array(reviews.target_names, int)
    assert_array_equal(names[reviews.target], reviews.ratings)
    assert reviews.metadata.loc[2, "title"] == "Some major design flaws"


@pytest.mark.parametrize(("domain", "size"), [("restaurants", 440), ("laptops", 530)])
def test_semeval_offsets_and_opinions_point_at_their_sentences(domain, size, obtain):
    whole = obtain(datasets.fetch_semeval, domain)
    train, test = (datasets.fetch_semeval(domain, part) for part in ("train", "test"))
    assert whole.data == train.data + test.data and len(whole.data) == size
    for document, start, end, text in whole.sentences.itertuples(index=False):
        assert whole.data[document][start:end] == text
    joined = whole.opinions.join(whole.sentences, on="sentence", rsuffix="_2")
    assert_array_equal(joined["document"], joined["document_2"])
    assert all(row.target in row.text for row in joined.dropna().itertuples())
    assert set(joined["polarity"]) == {"positive", "negative", "neutral"}


def test_smart_stop_words(obtain):
    words = obtain(datasets.fetch_smart_stop_words)
    assert len(words) == len(set(words)) == 570


def test_bad_arguments_are_refused_before_any_download(tmp_path):
    for fetch in (
        datasets.fetch_bbc,
        datasets.fetch_bbc_vectorized,
        datasets.fetch_banking77,
    ):
        with pytest.raises(ValueError, match="subset must be"):
            fetch("validation", data_home=tmp_path)
    for n_classes in (3, 5.0, "5"):
        with pytest.raises(ValueError, match="n_classes must be"):
            datasets.fetch_reuters(n_classes, data_home=tmp_path)
    for years in (1989, [], "2018", [2018, 2019]):
        with pytest.raises(ValueError, match="years must be"):
            datasets.fetch_nips(years, data_home=tmp_path)
    for languages in ("klingon", [], 3, ["german", "de"]):
        with pytest.raises(ValueError, match="languages must be"):
            datasets.fetch_sib200(languages, data_home=tmp_path)
    with pytest.raises(ValueError, match="domain must be"):
        datasets.fetch_semeval("hotels", data_home=tmp_path)
    assert not list(tmp_path.iterdir())


def test_docstrings_are_prose_without_boilerplate():
    corpus = datasets.load_docstrings()
    assert 900 < len(corpus.data) < 1400
    assert len(set(corpus.data)) == len(corpus.titles) == len(corpus.target)
    assert np.bincount(corpus.target, minlength=7).min() >= 30
    for title, label in zip(corpus.titles, corpus.target):
        assert title.split(".")[1] == corpus.target_names[label]
    everything = "\n".join(corpus.data)
    for boilerplate in (">>>", "-----", ":math:", "As an instance of", "out=None"):
        assert boilerplate not in everything
