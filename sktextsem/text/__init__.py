"""From documents to word counts.

`_analyzer` defines the terms of a text in plain Python, with the help of `_characters`
(normalisation), `_tokenizer`, `_stop_words` and `_stemming`. `WordCounter` counts the
same terms with compiled code, in these stages:

1. `_lexicon` splits blocks of documents into words, and replaces each by an integer id.
2. `_collocations` learns phrases, if they are wanted, and `_trie` finds them.
3. `_counting` forms n-grams, and counts each document's terms.
4. `_vocabulary` selects the terms that become columns.

`_languages` detects the languages of a corpus, and `_non_answers` finds texts that say
nothing.

`_passages` splits a text into sentences and clauses, and `_alignment` finds those in
the text as it was before cleaning. `_tone`, with `_polarity`, scores them from
complaint to praise, and `_subject_space` reduces those to their subjects.

`TextCleaner` prepares exported text for that, in these stages:

1. `_html` and `_markdown` remove markup, and `_quotes` removes quoted messages.
2. `_segments` cuts texts into hashed segments, with the help of `_sentences`.
3. In `fit`, `_frames`, `_fields` and `_boilerplate` learn the boilerplate.
4. In `transform`, `_trimming` removes it.

The names that are imported here but are not in `__all__` are for other subpackages.
"""

from sktextsem.text._alignment import locate_spans
from sktextsem.text._characters import find_unspaced
from sktextsem.text._cleaner import TextCleaner
from sktextsem.text._cleaning_step import apply_cleaner, check_cleaner, fit_cleaner
from sktextsem.text._languages import (
    detect_language_code,
    detect_languages,
    join_languages,
)
from sktextsem.text._non_answers import find_non_answers
from sktextsem.text._passages import has_topic, passage_spans, stands_alone
from sktextsem.text._polarity import score_polarity
from sktextsem.text._stemming import choose_stemmer, group_by_stem, stem_words
from sktextsem.text._stop_words import available_languages, word_lists
from sktextsem.text._subject_space import (
    find_items,
    find_removed_axes,
    remove_axes,
    restore_axes,
)
from sktextsem.text._tone import (
    Examples,
    ToneScale,
    correct_by_ratings,
    encode_examples,
    scale_from_corpus,
    scale_from_examples,
)
from sktextsem.text._word_counter import WordCounter, count_words, default_counter

__all__ = ["TextCleaner", "WordCounter", "detect_languages", "find_non_answers"]
