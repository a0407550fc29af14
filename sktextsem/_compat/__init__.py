"""Reading what earlier releases stored.

The rest of the package imports this only when it meets an old file. Each kind of file
has its own version number:

==========================  ===========  ===========  =====  ========================
Version of                  Release 0.1  Release 0.2  Today  Read by
==========================  ===========  ===========  =====  ========================
Pickled estimators          1            2            3      `_format_1`, `_format_2`
Pickled pages               1            2            3      `_pages`
LDA checkpoints             1            2            3      `_checkpoints`
WordCounter's word rules    1            2            2      `_word_rules_1`
Feature cache               1            1            1      `_encoders`
==========================  ===========  ===========  =====  ========================
"""

from typing import Any

from sktextsem._compat import _format_1, _format_2

_MIGRATIONS = {1: _format_1.MIGRATIONS, 2: _format_2.MIGRATIONS}


def migrate(estimator: object, state: dict[str, Any], pickle_format: int) -> None:
    """Update an estimator's pickled `state` to the current format, in place."""
    classes = {base.__name__ for base in type(estimator).__mro__}
    for version, migrations in _MIGRATIONS.items():
        if version >= pickle_format:
            for name in classes & migrations.keys():
                migrations[name](state)
