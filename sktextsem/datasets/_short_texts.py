"""The five corpora of the clustering study."""

import csv
import json
from typing import Any

from sktextsem._core.parameters import ParameterError, check_integer
from sktextsem.datasets._cache import DataHome, fetch_file, read_text
from sktextsem.datasets._corpus import corpus

_SAMPLE = """
    The sample is that of Guan et al., doi:10.1109/TKDE.2020.3028943. Its texts are
    tokenised, with spaces around punctuation, and a tab joins their sentences.
"""

_AG_NEWS = f"""
    AG News

    4,000 short news items in four classes of equal size.
    {_SAMPLE}
    Credit: X. Zhang, J. Zhao and Y. LeCun, "Character-level Convolutional Networks
    for Text Classification", NIPS 2015.
    Terms: non-commercial research.
"""

_DBPEDIA = f"""
    DBpedia

    14,000 openings of Wikipedia articles in 14 classes of equal size.
    {_SAMPLE}
    Credit: Lehmann et al. (2015); Zhang, Zhao and LeCun, NIPS 2015.
    Terms: CC BY-SA 3.0.
"""

_REUTERS = f"""
    Reuters R2 and R5

    Newswire items from the two (5,859 items) or five (6,806) largest classes of
    Reuters-21578, which are very unequal in size. Each text appears to be an
    article's first sentence.
    {_SAMPLE}
    Credit: Reuters-21578, Distribution 1.0, by David D. Lewis.
    Terms: research use.
"""

_YAHOO_ANSWERS = """
    Yahoo! Answers

    10,000 questions with their answers in ten classes, lower-cased and without stop
    words. This is not the sample of Guan et al., doi:10.1109/TKDE.2020.3028943. The
    class ids are the corpus's own; the matching of names to ids is model-labelled.

    Credit: Zhang, Zhao and LeCun, NIPS 2015; prepared by Wu et al., ICML 2023.
    Terms: Yahoo Webscope; non-commercial research.
"""

_YAHOO_CLASSES = (
    "Society & Culture",
    "Politics & Government",
    "Science & Mathematics",
    "Health",
    "Education & Reference",
    "Computers & Internet",
    "Sports",
    "Business & Finance",
    "Entertainment & Music",
    "Family & Relationships",
)


def fetch_ag_news(*, data_home: DataHome = None, return_X_y: bool = False) -> Any:
    """Load the clustering study's 4,000 AG News items, in four classes.

    Downloads 0.8 MB on first use. The texts are for non-commercial research.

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
    >>> from sktextsem.datasets import fetch_ag_news
    >>> fetch_ag_news().target_names
    ['World', 'Sports', 'Business', 'Sci/Tech']
    """
    texts, target = _read_sample("ag_news", data_home)
    names = ["World", "Sports", "Business", "Sci/Tech"]
    return corpus(texts, target, names, _AG_NEWS, return_X_y)


def fetch_dbpedia(*, data_home: DataHome = None, return_X_y: bool = False) -> Any:
    """Load the clustering study's 14,000 DBpedia abstracts, in 14 classes.

    Downloads 4 MB on first use. The texts are under CC BY-SA 3.0.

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
    >>> from sktextsem.datasets import fetch_dbpedia
    >>> fetch_dbpedia().target_names[:3]
    ['Company', 'EducationalInstitution', 'Artist']
    """
    texts, target = _read_sample("dbpedia", data_home)
    names = read_text("dbpedia/classes.txt", data_home).split()
    return corpus(texts, target, names, _DBPEDIA, return_X_y)


def fetch_reuters(
    n_classes: int = 5, *, data_home: DataHome = None, return_X_y: bool = False
) -> Any:
    """Load the clustering study's Reuters items, in classes of very unequal size.

    Downloads up to 1.3 MB on first use. The texts are for research use.

    Parameters
    ----------
    n_classes : {2, 5}, default=5
        R2 has 5,859 texts, and R5 6,806.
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
    >>> from sktextsem.datasets import fetch_reuters
    >>> fetch_reuters().target_names
    ['earn', 'acq', 'crude', 'trade', 'money-fx']
    """
    if n_classes not in (2, 5):
        raise ParameterError(f"n_classes must be 2 or 5; got {n_classes!r}.")
    check_integer("n_classes", n_classes)
    folder = f"reuters_{n_classes}"
    texts, target = _read_sample(folder, data_home)
    ids = json.loads(read_text(f"{folder}/topic2idx.json", data_home))
    return corpus(texts, target, sorted(ids, key=ids.get), _REUTERS, return_X_y)


def fetch_yahoo_answers(*, data_home: DataHome = None, return_X_y: bool = False) -> Any:
    """Load 10,000 Yahoo! Answers texts in ten classes, without their stop words.

    This is not the clustering study's own sample. Downloads 2.3 MB on first use. The
    texts are for non-commercial research.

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
    >>> from sktextsem.datasets import fetch_yahoo_answers
    >>> len(fetch_yahoo_answers().data)
    10000
    """
    texts = read_text("yahoo_answers/train_texts.txt", data_home).splitlines()
    labels = read_text("yahoo_answers/train_labels.txt", data_home).split()
    target = list(map(int, labels))
    return corpus(texts, target, _YAHOO_CLASSES, _YAHOO_ANSWERS, return_X_y)


def _read_sample(folder: str, data_home: DataHome) -> tuple[list[str], list[int]]:
    """Read rows of ``label,text``."""
    path = fetch_file(f"{folder}/train.csv", data_home)
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    return [text for _, text in rows], [int(label) for label, _ in rows]
