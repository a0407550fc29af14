"""The abstracts and the stop words of the LDA study."""

import json
from typing import Any

from sktextsem.datasets._cache import DataHome, read_text
from sktextsem.datasets._corpus import corpus

_STATUSES = ("Poster", "Spotlight", "Oral")

_DESCRIPTION = """
    NIPS 2015 abstracts

    The titles and abstracts of the 403 papers of NIPS 28, the corpus of Hooge (2016),
    "LDA Topic Modeling on NIPS 2015 Papers". The target is how a paper was presented:
    as a poster, a spotlight or a talk. Seven abstracts are cut short or wrong at the
    source.

    Credit: Advances in Neural Information Processing Systems 28; collected by Paper
    Copilot.
    Terms: the abstracts belong to their authors.
"""


def fetch_nips2015(*, data_home: DataHome = None, return_X_y: bool = False) -> Any:
    """Load the 403 abstracts of NIPS 2015, the corpus of the LDA study.

    Downloads 1.4 MB on first use. The abstracts belong to their authors.

    Parameters
    ----------
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.
    return_X_y : bool, default=False
        Return only ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (list of abstracts), ``titles``, ``target`` (how the paper was
        presented), ``target_names`` (Poster, Spotlight, Oral) and ``DESCR``.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_nips2015
    >>> fetch_nips2015().titles[0]
    '3D Object Proposals for Accurate Object Class Detection'
    """
    papers = json.loads(read_text("nips/nips2015.json", data_home))
    return corpus(
        [paper["abstract"] for paper in papers],
        [_STATUSES.index(paper["status"]) for paper in papers],
        _STATUSES,
        _DESCRIPTION,
        return_X_y,
        titles=[paper["title"] for paper in papers],
    )


def fetch_smart_stop_words(*, data_home: DataHome = None) -> list[str]:
    """Load the 570 English stop words of Salton's SMART system, as R's tm has them.

    Downloads 4 kB on first use.

    Parameters
    ----------
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.

    Returns
    -------
    list of str
        Distinct and sorted; ready for ``WordCounter(stop_words=...)``.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_smart_stop_words
    >>> fetch_smart_stop_words()[:3]
    ['a', "a's", 'able']
    """
    return sorted(set(read_text("stop_words/SMART.dat", data_home).split()))
