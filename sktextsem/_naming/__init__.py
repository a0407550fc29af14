"""Naming themes and parents with phrases from their texts.

1. **Extract** (`_phrases`). `extract_phrases` finds the phrases that are grammatical
   (`_tokenizer`, `_grammar`), name no person (`_people`), and occur in several texts. A
   model stores them in place of the texts, so it can name the themes of later edits.
2. **Shortlist** (`_sample`, `_shortlist`). From a sample of each theme's texts, keep
   the phrases whose words are distinctive of the theme. If the themes are subjects,
   leave out the opinions (`_opinions`).
3. **Score** (`_scoring`). A name should tell its theme from the others, be true of most
   of its documents, and be a phrase that people use.
4. **Choose** (`_choosing`, `_uniqueness`). Parents and then themes take their best
   names greedily, so that no two get the same.

`name_hierarchy` runs stages 2 to 4 on the result of stage 1; start reading there.
`distinctive_words` lists a theme's keywords, with the word score that stage 2 uses.
"""

from sktextsem._naming._choosing import (
    name_hierarchy,
    name_overall_opinions,
    name_parents,
    name_themes,
    split_name,
)
from sktextsem._naming._distinctive import distinctive_scores, distinctive_words
from sktextsem._naming._phrases import MAX_WORDS, Phrases, extract_phrases
from sktextsem._naming._public_names import find_public_names
from sktextsem._naming._sample import ROWS_PER_THEME, LabelledTexts
from sktextsem._naming._uniqueness import (
    NO_THEME,
    RESERVED_NAMES,
    UNASSIGNED,
    UsedNames,
    find_duplicate_name,
    is_reserved,
    name_key,
)

__all__ = [
    "MAX_WORDS",
    "NO_THEME",
    "RESERVED_NAMES",
    "ROWS_PER_THEME",
    "UNASSIGNED",
    "LabelledTexts",
    "Phrases",
    "UsedNames",
    "distinctive_scores",
    "distinctive_words",
    "extract_phrases",
    "find_duplicate_name",
    "find_public_names",
    "is_reserved",
    "name_hierarchy",
    "name_key",
    "name_overall_opinions",
    "name_parents",
    "name_themes",
    "split_name",
]
