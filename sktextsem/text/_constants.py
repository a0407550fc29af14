"""The integer codes that the kernels share with each other and with Python."""

from typing import Any

import numpy as np

# Kinds of character. The order matters: a word is made of characters with a kind of at
# least MARK, and those of at least PUNCTUATION can be part of a token such as "AT&T".
UNKNOWN = 0  # not classified yet
SPACE = 1
NEWLINE = 2
SYMBOL = 3  # ends a clause
FULL_STOP = 4  # always ends a sentence, such as the Chinese full stop
UNSPACED = 5  # a letter of a script without spaces between words
PUNCTUATION = 6
TERMINAL = 7  # ! and ?
DOT = 8
PLUS = 9  # + and #, which can end a word
SOFT_HYPHEN = 10
HYPHEN = 11  # a hyphen or an underscore
MARK = 12  # a combining mark or a joiner
LETTER = 13  # a letter or a digit

# A block of documents is one array of word ids. The first ids are not words but
# markers. GAP stands for a word that was removed.
DOCUMENT_END, SENTENCE_END, CLAUSE_END, GAP = range(4)
N_MARKERS = 4

# A word's role is a set of these flags. A stop word lacks COUNTED.
COUNTED = 1  # is a term
NEGATION = 2  # stays with its word in n-grams and phrases
CAN_START = 4  # may be the first word of a phrase
CAN_END = 8  # may be the last word of a phrase
CAN_LINK = 16  # may be inside a phrase, as "of" in "state of the art"
ORDINARY = COUNTED | CAN_START | CAN_END

# Each token has a 64-bit key and a 64-bit tail. Of the up to 16 ASCII letters and
# digits that start the token, in lower case, the tail has the bytes after the first
# eight. If they are the whole token, the key is the first eight XOR the tail, so the
# two identify the token. Otherwise the key is a hash shifted left by HASH_SHIFT,
# combined with the flags below. Each flag is the top bit of a byte, which is never set
# in ASCII. Keys stay below 2**63, so they do not overflow, and have the same values
# when the JIT is off.
HASHED = 2**7  # equal keys may be a collision, so compare the characters too
UNNORMALIZED = 2**15  # lower-casing each character is not enough; Python must normalise
UNSPLIT = 2**23  # has punctuation, so the tokenizer must split it into words
HASH_SHIFT = 24
HASH_PRIME, HASH_MASK = 2_097_169, 2**39 - 1

# A pair of ids is packed into one key as ``first << PAIR_SHIFT | second``.
PAIR_SHIFT = 31
PAIR_MASK = 2**PAIR_SHIFT - 1

# In a kernel, np.int64 and int are the same type. The annotation Any stops the type
# checker from treating them as different.
int64: Any = np.int64
