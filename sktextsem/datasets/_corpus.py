"""The form in which every corpus is returned."""

from collections.abc import Iterable
from inspect import cleandoc
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from sktextsem._core.parameters import check_flag


def corpus(
    data: Any,
    target: ArrayLike,
    target_names: Iterable[str],
    description: str,
    return_X_y: bool,
    **fields: Any,
) -> Any:
    """Give a Bunch, or only ``(data, target)``."""
    check_flag("return_X_y", return_X_y)
    target = np.asarray(target, dtype=np.int64)
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        target_names=list(target_names),
        DESCR=cleandoc(description),
        **fields,
    )
