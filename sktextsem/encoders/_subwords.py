"""Splitting a text into the windows of subword ids that a transformer reads.

The subwords come from the model's own tokenizer, as its weights require.
"""

import json
import math
from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from sktextsem._core.extras import require
from sktextsem.encoders._base import VocabularyInfo
from sktextsem.encoders._encoding import Segment, SplitText
from sktextsem.encoders._preprocessing import split_sentences

# A function from a text to token ids. Its second argument is whether to add the model's
# special tokens.
Tokenize = Callable[[str, bool], list[int]]

# Texts are tokenized this many at a time, so that the network can start on the first.
_BATCH_TEXTS = 256

# A vocabulary counts as English-only if each of `_ENGLISH_WORDS` is a single token, and
# at most one of `_FOREIGN_WORDS` is.
_ENGLISH_WORDS = ("because", "which", "people", "should", "through")
_FOREIGN_WORDS = ("nicht", "werden", "porque", "aussi", "questo", "niet", "это", "jest")


class Tokenizer(NamedTuple):
    """A model's tokenizer, whichever library runs it."""

    tokenize: Tokenize
    tokenize_all: Callable[[list[str]], list[list[int]]]
    """Tokenize several texts, without special tokens."""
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


def build_tokenizer(description: dict[str, Any], in_batches: bool = False) -> Tokenizer:
    """Build the tokenizer of a ``tokenizer.json``, with padding and truncation off.

    With `in_batches`, `tokenize_all` runs on the library's own threads, which keeps up
    with a GPU. Those ignore `n_jobs`, and the library turns them off after a fork.
    """
    tokenizers = require("tokenizers", "embed", "PretrainedEncoder")
    settings = json.dumps({**description, "padding": None, "truncation": None})
    tokenizer = tokenizers.Tokenizer.from_str(settings)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        tokenizer = tokenizer.compile()

    def tokenize(text: str, special: bool) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=special).ids

    def tokenize_all(texts: list[str]) -> list[list[int]]:
        if not in_batches:
            return [tokenize(text, False) for text in texts]
        encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def tokens() -> list[str]:
        ids = sorted(tokenizer.get_vocab().values())
        return [tokenizer.decode([i]).strip().removeprefix("##") for i in ids]

    model = description["model"]
    name = model.get("unk_token")
    unknown = tokenizer.token_to_id(name) if name else model.get("unk_id")
    added = description.get("added_tokens", [])
    special = frozenset(token["id"] for token in added if token["special"])
    return Tokenizer(tokenize, tokenize_all, unknown, special, tokens)


def _clean_text(text: str, lower: bool) -> str:
    # A lone surrogate is not Unicode text, and the tokenizers refuse it.
    text = text.encode("utf-8", "ignore").decode()
    return text.lower() if lower else text


class WindowSplitter:
    """Splits texts into windows of at most `size` tokens.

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
        self.tokenize_all = tokenizer.tokenize_all
        self.prefix = prefix
        self.long_text = long_text
        self.lower = lower
        self.strips_spaces = strips_spaces
        self.dropped = None if keeps_unknown_tokens else tokenizer.dropped
        self.head, self.tail = tokenizer.find_special_tokens()
        # The prefix's trailing space belongs to the text's first token.
        self.n_prefix = len(self._tokenize_bodies([prefix.rstrip()])[0])
        self.max_body = size - len(self.head) - len(self.tail) - self.n_prefix
        if self.max_body < self.n_prefix:
            raise ValueError(
                f"prefix has {self.n_prefix} tokens, which is over half of the model's "
                f"window of {size}. Shorten it."
            )

    def __call__(self, texts: list[str]) -> Iterator[SplitText]:
        """Yield each text's windows, and whether it was truncated."""
        for start in range(0, len(texts), _BATCH_TEXTS):
            parts = list(map(self._list_parts, texts[start : start + _BATCH_TEXTS]))
            tokenized = iter(self._tokenize_bodies(list(chain.from_iterable(parts))))
            for own in parts:
                yield self._split(list(islice(tokenized, len(own))))

    def differs_from(self, other: "WindowSplitter", text: str) -> bool:
        """Check whether `other` splits a text differently.

        The two splitters must have the same settings, apart from `strips_spaces` and
        `keeps_unknown_tokens`.
        """
        whole = self.prefix + text
        if self.dropped == other.dropped and whole == whole.strip():
            return False
        return list(self([text])) != list(other([text]))

    def _list_parts(self, text: str) -> list[str]:
        """List the strings to tokenize: the text or its sentences, after the prefix."""
        parts = split_sentences(text) if self.long_text == "sentences" else []
        return [self.prefix + part for part in parts or [text]]

    def _tokenize_bodies(self, texts: list[str]) -> list[list[int]]:
        texts = [text.strip() for text in texts] if self.strips_spaces else texts
        bodies = self.tokenize_all([_clean_text(text, self.lower) for text in texts])
        if self.dropped is None:
            return bodies
        return [[i for i in ids if i != self.dropped] for ids in bodies]

    def _split(self, parts: list[list[int]]) -> SplitText:
        if self.long_text == "truncate":
            kept = parts[0][: self.n_prefix + self.max_body]
            return self._make_windows(kept), len(kept) < len(parts[0])
        return [window for ids in parts for window in self._make_windows(ids)], False

    def _make_windows(self, ids: list[int]) -> list[Segment]:
        """Make windows of equal length, as a short last one would lack context."""
        opening, body = self.head + ids[: self.n_prefix], ids[self.n_prefix :]
        n_windows = max(math.ceil(len(body) / self.max_body), 1)
        cuts = [len(body) * i // n_windows for i in range(n_windows + 1)]
        windows = [opening + body[a:b] + self.tail for a, b in pairwise(cuts)]
        return [window for window in windows if window]
