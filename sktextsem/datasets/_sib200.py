"""SIB-200: the same labelled sentences in several languages."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sktextsem._core.parameters import ParameterError
from sktextsem.datasets._base import DataHome, fetch_file, make_bunch

_FILES = {
    "english": "eng_Latn",
    "german": "deu_Latn",
    "spanish": "spa_Latn",
    "turkish": "tur_Latn",
    "chinese": "zho_Hans",
    "arabic": "arb_Arab",
}

_SIB200 = """
    SIB-200

    The 701 training sentences of SIB-200, on seven subjects, in six of its languages:
    English, German, Spanish, Turkish, Chinese and Arabic. Each language has the same
    sentences in the same order.

    Credit: D. Adelani et al., "SIB-200: A Simple, Inclusive, and Big Evaluation Dataset
    for Topic Classification in 200+ Languages and Dialects", EACL 2024.
    Terms: CC BY-SA 4.0.
"""


def fetch_sib200(
    languages: str | Iterable[str] | None = None,
    *,
    data_home: DataHome = None,
    return_X_y: bool = False,
) -> Any:
    """Load 701 sentences on seven subjects, translated into up to six languages.

    Downloads up to 0.7 MB on first use. The sentences are under CC BY-SA 4.0.

    Parameters
    ----------
    languages : str or list of str, default=None
        Some of "english", "german", "spanish", "turkish", "chinese" and "arabic". None
        is all of them, in that order.
    data_home : str or path, default=None
        The folder of downloads: by default ``SKTEXTSEM_DATA``, else the user's cache.
    return_X_y : bool, default=False
        Return only ``(data, target)``.

    Returns
    -------
    Bunch
        ``data`` (list of str: 701 for each language in turn), ``target`` (the subject),
        ``target_names``, ``languages`` (each text's), ``sentences`` (each text's number
        from 0 to 700, which its translations share) and ``DESCR``.

    Raises
    ------
    OSError
        If the download fails. The message gives the URL and the folder for the file.

    Examples
    --------
    >>> from sktextsem.datasets import fetch_sib200
    >>> corpus = fetch_sib200(["german", "spanish"])
    >>> len(corpus.data), str(corpus.languages[-1]), corpus.target_names[1]
    (1402, 'spanish', 'geography')
    """
    asked: Any = _FILES if languages is None else languages
    is_single = isinstance(asked, str) or not isinstance(asked, Iterable)
    names = [asked] if is_single else list(asked)
    if not names or any(name not in list(_FILES) for name in names):
        raise ParameterError(
            f"languages must be among {list(_FILES)}; got {languages!r:.80}."
        )
    tables = {
        name: pd.read_csv(fetch_file(f"sib200/{_FILES[name]}.tsv", data_home), sep="\t")
        for name in names
    }
    table = pd.concat(tables)
    subjects, target = np.unique(table["category"], return_inverse=True)
    return make_bunch(
        table["text"].tolist(),
        target,
        subjects,
        _SIB200,
        return_X_y,
        languages=table.index.get_level_values(0).to_numpy(str),
        sentences=table.index.get_level_values(1).to_numpy(),
    )
