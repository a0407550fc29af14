"""Corpora of short texts with many themes: customers' messages, tweets and titles."""

import csv
from typing import Any

import numpy as np

from sktextsem._core.parameters import check_option
from sktextsem.datasets._cache import DataHome, fetch_file, read_text
from sktextsem.datasets._corpus import corpus

_BANKING77 = """
    Banking77

    Customers' messages to a bank, in 77 intents. The 10,003 training messages are
    uneven in their classes; the 3,080 test messages have 40 of each.

    Credit: I. Casanueva, T. Temcinas, D. Gerz, M. Henderson and I. Vulic, "Efficient
    Intent Detection with Dual Sentence Encoders", 2020; PolyAI.
    Terms: CC BY 4.0.
"""

_TWEETS = """
    Tweets

    2,472 tweets on 89 stories of 1 to 249 tweets each, lower-cased and without stop
    words. A story's name is the number of its query in the microblog track.

    Credit: the TREC 2011 and 2012 microblog tracks; prepared by J. Yin and J. Wang,
    KDD 2014.
    Terms: research use.
"""

_STACKOVERFLOW = """
    Stack Overflow

    The titles of 20,000 questions, in 20 classes of equal size, by their tags.

    Credit: Xu et al., NAACL 2015 workshop, from data that Kaggle published; the
    titles are by Stack Overflow's authors.
    Terms: CC BY-SA.
"""

_TAGS = (
    "wordpress oracle svn apache excel matlab visual-studio cocoa osx bash spring "
    "hibernate scala sharepoint ajax qt drupal linq haskell magento"
)


def fetch_banking77(
    subset: str = "all", *, data_home: DataHome = None, return_X_y: bool = False
) -> Any:
    """Load 13,083 messages to a bank, in 77 kinds of problem.

    Downloads 1.1 MB on first use. The texts are under CC BY 4.0.

    Parameters
    ----------
    subset : {"all", "train", "test"}, default="all"
        The 10,003 training messages, the 3,080 test messages, or one after the other.
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.
    return_X_y : bool, default=False
        Return only ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (list of str), ``target``, ``target_names`` and ``DESCR``. A class
        has the same number in every subset.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_banking77
    >>> messages = fetch_banking77("test")
    >>> messages.data[0], messages.target_names[messages.target[0]]
    ('How do I locate my card?', 'card_arrival')
    """
    check_option("subset", subset, ["all", "train", "test"])
    rows: list[dict[str, str]] = []
    for part in ["train", "test"] if subset == "all" else [subset]:
        path = fetch_file(f"banking77/{part}.csv", data_home)
        with path.open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file)
    names, target = np.unique([row["category"] for row in rows], return_inverse=True)
    texts = [row["text"] for row in rows]
    return corpus(texts, target, names.tolist(), _BANKING77, return_X_y)


def fetch_tweets(*, data_home: DataHome = None, return_X_y: bool = False) -> Any:
    """Load 2,472 tweets on 89 stories of very unequal size.

    Downloads 0.2 MB on first use. The texts are lower-cased, have no stop words, and
    are for research use.

    Parameters
    ----------
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.
    return_X_y : bool, default=False
        Return only ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (list of str), ``target``, ``target_names`` and ``DESCR``.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_tweets
    >>> len(fetch_tweets().target_names)
    89
    """
    lines = read_text("tweets/tweets.txt", data_home).splitlines()
    queries, texts = zip(*(line.split("\t", 1) for line in lines))
    names, target = np.unique(list(map(int, queries)), return_inverse=True)
    return corpus(list(texts), target, map(str, names), _TWEETS, return_X_y)


def fetch_stackoverflow(*, data_home: DataHome = None, return_X_y: bool = False) -> Any:
    """Load the titles of 20,000 Stack Overflow questions, with 20 tags.

    Downloads 1.1 MB on first use. The texts are under CC BY-SA.

    Parameters
    ----------
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.
    return_X_y : bool, default=False
        Return only ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (list of str), ``target``, ``target_names`` and ``DESCR``.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_stackoverflow
    >>> fetch_stackoverflow().target_names[:3]
    ['wordpress', 'oracle', 'svn']
    """
    texts = read_text("stackoverflow/titles.txt", data_home).splitlines()
    tags = read_text("stackoverflow/labels.txt", data_home).split()
    target = [int(tag) - 1 for tag in tags]
    return corpus(texts, target, _TAGS.split(), _STACKOVERFLOW, return_X_y)
