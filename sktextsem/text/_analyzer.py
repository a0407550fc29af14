"""The terms of one text, in plain Python. The kernels count the same terms."""

from collections.abc import Mapping

from sktextsem.text._characters import without_variants
from sktextsem.text._kernels import COUNTED, NEGATION
from sktextsem.text._rules import Rules, plain_forms
from sktextsem.text._runs import Runs
from sktextsem.text._tokens import END_MARK, GAP_MARK, PAUSE_MARK

# A word, and whether a term may begin and end with it.
_Kept = tuple[str, bool, bool]


class Analyzer:
    """Gives a text's terms, before stemming: words, phrases and their n-grams.

    `names` gives a fitted counter's spelling of terms that have several.
    """

    def __init__(
        self,
        rules: Rules,
        phrases: Runs,
        ngram_range: tuple[int, int],
        names: Mapping[str, str],
    ) -> None:
        self.rules, self.phrases, self.ngram_range = rules, phrases, ngram_range
        self.names = names

    def __call__(self, text: str) -> list[str]:
        words, roles = self._read(text)
        low, high = self.ngram_range
        if high == 1:
            terms = [word for word, role in zip(words, roles) if role & COUNTED]
        else:
            sentences = _sentences(words, roles)
            terms = [
                " ".join(word for word, _, _ in kept[start : start + n])
                for n in range(low, min(high, len(words)) + 1)
                for kept in sentences
                for start in range(len(kept) - n + 1)
                if kept[start][1] and kept[start + n - 1][2]
            ]
        if not self.names:
            return terms
        return [self.names.get(without_variants(term), term) for term in terms]

    def _read(self, text: str) -> tuple[list[str], list[int]]:
        rules = self.rules
        words, phrases = rules.tokenize(text), set()
        if self.phrases:
            for span in reversed(list(self.phrases.find_in(rules.stems(words)))):
                words[span] = [phrase := rules.join(words[span])]
                phrases.add(phrase)
        if rules.stop_runs:
            for span in reversed(list(rules.stop_runs.find_in(plain_forms(words)))):
                words[span] = [GAP_MARK]
        return words, [COUNTED if w in phrases else rules.role(w) for w in words]


def _sentences(words: list[str], roles: list[int]) -> list[list[_Kept]]:
    """Keep each sentence's counted words, and each negation that has a word."""
    sentences: list[list[_Kept]] = [[]]
    negation, clause_has_word = None, False
    for word, role in zip([*words, END_MARK], [*roles, 0]):
        if role & NEGATION:
            negation = word
        elif role & COUNTED:
            if negation:
                sentences[-1].append((negation, True, False))
            sentences[-1].append((word, True, True))
            negation, clause_has_word = None, True
        elif word in (END_MARK, PAUSE_MARK):
            if negation and clause_has_word:
                sentences[-1].append((negation, False, True))
            negation, clause_has_word = None, False
            if word == END_MARK:
                sentences.append([])
    return sentences
