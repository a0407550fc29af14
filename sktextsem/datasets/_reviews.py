"""Customers' reviews, with ratings or with the aspects that they mention."""

from inspect import cleandoc
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from sklearn.utils import Bunch

from sktextsem._core.parameters import check_option
from sktextsem.datasets._base import DataHome, fetch_file, make_bunch

_CLOTHING = """
    Clothing reviews

    1,499 reviews from an online shop for women's clothing, each with a rating
    of 1 to 5.

    Credit: N. Brooks, "Women's E-Commerce Clothing Reviews", 2018.
    Terms: CC0.
"""

# The file's columns that `metadata` keeps, and their names there.
_CLOTHING_COLUMNS = {
    "Title": "title",
    "Rating": "rating",
    "Recommended IND": "recommended",
    "PositiveFeedbackCount": "helpful_votes",
    "Age": "age",
    "ClothingID": "product",
    "DivisionName": "division",
    "DepartmentName": "department",
    "ClassName": "product_class",
}

_SEMEVAL = """
    SemEval-2016 Task 5

    English reviews of restaurants (350 for training and 90 for testing) and laptops
    (450 and 80). Each sentence is labelled with the aspect categories that it gives an
    opinion on, and with each opinion's polarity. The source has a review as a list of
    sentences, which are joined by spaces here.

    Credit: M. Pontiki et al., "SemEval-2016 Task 5: Aspect Based Sentiment Analysis",
    whose annotators labelled the sentences.
    Terms: research use.
"""


def fetch_clothing_reviews(
    *, data_home: DataHome = None, return_X_y: bool = False
) -> Any:
    """Load 1,499 reviews of women's clothing, with their ratings.

    Downloads 0.8 MB on first use. The reviews are in the public domain (CC0).

    Parameters
    ----------
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.
    return_X_y : bool, default=False
        Return only ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (list of str), ``ratings`` (1 to 5), ``target`` (the
        rating's position in ``target_names``, 0 to 4), ``DESCR``, and ``metadata``: a
        DataFrame with ``title``, ``rating``, ``recommended``, ``helpful_votes``,
        ``age``, ``product``, ``division``, ``department`` and ``product_class``.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_clothing_reviews
    >>> reviews = fetch_clothing_reviews()
    >>> reviews.data[0], int(reviews.ratings[0])
    ('Absolutely wonderful - silky and sexy and comfortable', 4)
    """
    table = pd.read_csv(fetch_file("clothing/reviews.csv", data_home))
    table = table.dropna(subset="Rating")  # the file ends in thousands of empty rows
    metadata = table[list(_CLOTHING_COLUMNS)].rename(columns=_CLOTHING_COLUMNS)
    numbers = dict.fromkeys(metadata.select_dtypes("number"), "int64")
    metadata = metadata.astype(numbers | {"recommended": "bool"}).reset_index(drop=True)
    ratings = metadata["rating"].to_numpy(copy=True)
    return make_bunch(
        table["ReviewText"].tolist(),
        ratings - 1,
        "12345",
        _CLOTHING,
        return_X_y,
        ratings=ratings,
        metadata=metadata,
    )


def fetch_semeval(
    domain: str, subset: str = "all", *, data_home: DataHome = None
) -> Bunch:
    """Load reviews whose sentences have aspect categories and polarities.

    They are from SemEval-2016 Task 5. Downloads up to 1.1 MB on first use. The reviews
    are for research use.

    Parameters
    ----------
    domain : {"restaurants", "laptops"}
        440 reviews of restaurants, or 530 of laptops.
    subset : {"all", "train", "test"}, default="all"
        The part to load. "all" has the training reviews first.
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.

    Returns
    -------
    Bunch
        ``data`` (list of reviews), ``categories`` (sorted list), ``DESCR``, and two
        DataFrames. ``sentences`` has ``document`` (a position in ``data``), ``start``
        and ``end`` (offsets into that review) and ``text``. ``opinions`` has
        ``document``, ``sentence`` (a position in ``sentences``), ``category``,
        ``polarity`` ("positive", "negative" or "neutral") and ``target`` (the words
        that name the aspect; missing if it is implicit, and for laptops). A sentence
        can have several opinions, or none.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_semeval
    >>> reviews = fetch_semeval("restaurants")
    >>> reviews.opinions.loc[1, ["target", "category", "polarity"]].tolist()
    ['staff', 'SERVICE#GENERAL', 'negative']
    """
    check_option("domain", domain, ("restaurants", "laptops"))
    check_option("subset", subset, ("all", "train", "test"))
    reviews = [
        review
        for part in (("train", "test") if subset == "all" else (subset,))
        for review in ElementTree.parse(
            fetch_file(f"semeval2016/{domain}_{part}.xml", data_home)
        ).iter("Review")
    ]
    data: list[str] = []
    sentences: list[tuple[int, int, int, str]] = []
    opinions: list[tuple[Any, ...]] = []
    for document, review in enumerate(reviews):
        texts, start = [], 0
        for sentence in review.iter("sentence"):
            for opinion in sentence.iter("Opinion"):
                labels = map(opinion.get, ("category", "polarity", "target"))
                opinions.append((document, len(sentences), *labels))
            text = sentence.findtext("text", "").strip()
            sentences.append((document, start, start + len(text), text))
            texts.append(text)
            start += len(text) + 1
        data.append(" ".join(texts))
    table = pd.DataFrame(
        opinions, columns=["document", "sentence", "category", "polarity", "target"]
    )
    table["target"] = table["target"].mask(table["target"] == "NULL")
    return Bunch(
        data=data,
        sentences=pd.DataFrame(sentences, columns=["document", "start", "end", "text"]),
        opinions=table,
        categories=sorted(set(table["category"])),
        DESCR=cleandoc(_SEMEVAL),
    )
