"""Finding answers that say nothing, such as "N/A" and "no comment"."""

import re
from collections.abc import Iterable

import numpy as np

from sktextsem._core.documents import iter_documents

_match = re.compile(
    r"[\W_]*(n\W?a|no|none|nothing|no comment|no response|did not answer|[-?.])[\W_]*",
    re.IGNORECASE,
).fullmatch


def find_non_answers(texts: Iterable[str]) -> np.ndarray:
    """Find the texts that decline to answer, such as "N/A" and "no comment".

    Parameters
    ----------
    texts : iterable of str
        The documents.

    Returns
    -------
    is_non_answer : ndarray of shape (n_documents,), bool
        True for a non-answer. A blank document is not one.

    Examples
    --------
    >>> from sktextsem.text import find_non_answers
    >>> find_non_answers(["N/A", "Nothing works", ""])
    array([ True, False, False])
    """
    documents = iter_documents(texts)
    return np.array([len(t) < 99 and bool(_match(t)) for t in documents], bool)
