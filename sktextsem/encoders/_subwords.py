"""Splitting a text into the windows of subword ids that a transformer reads.

The subwords come from the model's own tokenizer, as its weights require.
"""

import json
import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from sktextsem._core.extras import require
from sktextsem.encoders._base import VocabularyInfo
from sktextsem.encoders._encoding import Segment
from sktextsem.encoders._preprocessing import split_sentences

# A function from a text to token ids. Its second argument is whether to add the model's
# special tokens.
Tokenize = Callable[[str, bool], list[int]]

# A vocabulary counts as English-only if each of `_ENGLISH_WORDS` is a single token, and
# at most one of `_FOREIGN_WORDS` is.
_ENGLISH_WORDS = ("because", "which", "people", "should", "through")
_FOREIGN_WORDS = ("nicht", "werden", "porque", "aussi", "questo", "niet", "это", "jest")


class Tokenizer(NamedTuple):
    """A model's tokenizer, whichever library runs it."""

    tokenize: Tokenize
    unknown: int | None
    """The id of the unknown token."""
    special: frozenset[int]
    """The ids of the special tokens."""
    tokens: Callable[[], list[str]]
    """List the vocabulary as text, without subword markers such as "##"."""
    dropped: int | None = None
    """The id of a token that the model removes from every text, or None."""

    def find_special_tokens(self) -> tuple[list[int], list[int]]:
        """Find the special tokens that the tokenizer adds before and after a text."""
        body, full = self.tokenize("a", False), self.tokenize("a", True)
        start = next(i for i in range(len(full)) if full[i:][: len(body)] == body)
        return full[:start], full[start + len(body) :]

    def count_prompt_tokens(self, prompt: str, lower: bool) -> int:
        """Count the tokens that precede the text, as sentence-transformers does."""
        ids = self.tokenize(_clean_text(prompt, lower), True) if prompt.strip() else []
        return len(ids) - bool(ids and ids[-1] in self.special)

    def describe_vocabulary(self, lower: bool) -> VocabularyInfo:
        """Describe the vocabulary. With `lower`, texts are lower-cased first."""

        def unknown_share(text: str) -> float:
            ids = self.tokenize(_clean_text(text, lower), False)
            return sum(token == self.unknown for token in ids) / max(len(ids), 1)

        def count_single_tokens(words: tuple[str, ...]) -> int:
            # Put a word in front, as many vocabularies include the space in a token.
            n_before = len(self.tokenize("a", False))
            word_ids = [self.tokenize(f"a {word}", False)[n_before:] for word in words]
            return sum(len(ids) == 1 and ids != [self.unknown] for ids in word_ids)

        return VocabularyInfo(
            tokens=self.tokens,
            unknown_shares=lambda texts: list(map(unknown_share, texts)),
            is_english=count_single_tokens(_ENGLISH_WORDS) == len(_ENGLISH_WORDS)
            and count_single_tokens(_FOREIGN_WORDS) < 2,
        )


def build_tokenizer(description: dict[str, Any]) -> Tokenizer:
    """Build the tokenizer of a ``tokenizer.json``, with padding and truncation off."""
    tokenizers = require("tokenizers", "embed", "PretrainedEncoder")
    settings = json.dumps({**description, "padding": None, "truncation": None})
    tokenizer = tokenizers.Tokenizer.from_str(settings)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        tokenizer = tokenizer.compile()

    # Encode one text at a time, because encode_batch starts a thread pool that does not
    # survive a fork.
    def tokenize(text: str, special: bool) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=special).ids

    def tokens() -> list[str]:
        ids = sorted(tokenizer.get_vocab().values())
        return [tokenizer.decode([i]).strip().removeprefix("##") for i in ids]

    model = description["model"]
    name = model.get("unk_token")
    unknown = tokenizer.token_to_id(name) if name else model.get("unk_id")
    added = description.get("added_tokens", [])
    special = frozenset(token["id"] for token in added if token["special"])
    return Tokenizer(tokenize, unknown, special, tokens)


def _clean_text(text: str, lower: bool) -> str:
    # A lone surrogate is not Unicode text, and the tokenizers refuse it.
    text = text.encode("utf-8", "ignore").decode()
    return text.lower() if lower else text


class WindowSplitter:
    """Splits a text into windows of at most `size` tokens.

    Each window includes the special tokens and the prefix. `long_text` is the
    PretrainedEncoder parameter of that name. `strips_spaces` and `keeps_unknown_tokens`
    are fields of the encoder's `Recipe`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        size: int,
        prefix: str,
        long_text: str,
        lower: bool,
        strips_spaces: bool,
        keeps_unknown_tokens: bool,
    ) -> None:
        self.tokenize = tokenizer.tokenize
        self.prefix = prefix
        self.long_text = long_text
        self.lower = lower
        self.strips_spaces = strips_spaces
        self.dropped = None if keeps_unknown_tokens else tokenizer.dropped
        self.head, self.tail = tokenizer.find_special_tokens()
        # The prefix's trailing space belongs to the text's first token.
        self.n_prefix = len(self._tokenize_body(prefix.rstrip()))
        self.max_body = size - len(self.head) - len(self.tail) - self.n_prefix
        if self.max_body < self.n_prefix:
            raise ValueError(
                f"prefix has {self.n_prefix} tokens, which is over half of the model's "
                f"window of {size}. Shorten it."
            )

    def __call__(self, text: str) -> tuple[list[Segment], bool]:
        """Return a text's windows, and whether it was truncated."""
        if self.long_text == "truncate":
            ids = self._tokenize_body(self.prefix + text)
            kept = ids[: self.n_prefix + self.max_body]
            return self._make_windows(kept), len(kept) < len(ids)
        parts = split_sentences(text) if self.long_text == "sentences" else []
        windows = [
            self._make_windows(self._tokenize_body(self.prefix + part))
            for part in parts or [text]
        ]
        return [window for part in windows for window in part], False

    def differs_from(self, other: "WindowSplitter", text: str) -> bool:
        """Check whether `other` splits a text differently.

        The two splitters must have the same settings, apart from `strips_spaces` and
        `keeps_unknown_tokens`.
        """
        whole = self.prefix + text
        if self.dropped == other.dropped and whole == whole.strip():
            return False
        return self(text) != other(text)

    def _tokenize_body(self, text: str) -> list[int]:
        text = text.strip() if self.strips_spaces else text
        ids = self.tokenize(_clean_text(text, self.lower), False)
        return ids if self.dropped is None else [i for i in ids if i != self.dropped]

    def _make_windows(self, ids: list[int]) -> list[Segment]:
        """Make windows of equal length, as a short last one would lack context."""
        opening, body = self.head + ids[: self.n_prefix], ids[self.n_prefix :]
        n_windows = max(math.ceil(len(body) / self.max_body), 1)
        cuts = [len(body) * i // n_windows for i in range(n_windows + 1)]
        windows = [opening + body[a:b] + self.tail for a, b in pairwise(cuts)]
        return [window for window in windows if window]
