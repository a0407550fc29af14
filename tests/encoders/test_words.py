import pytest
from hypothesis import given
from hypothesis import strategies as st

from sktextsem.encoders._words import (
    split_sentences,
    split_words,
    with_moses_negations,
    with_treebank_quotes,
)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Tea is hot. ", "Is it?  ", "Yes!"],
        ["Dr. J. Smith of the U.S. Army paid 3.5 pct. more. ", "He left"],
        ['"Go." ', "She went."],
        ["A title\n\n", "A line that is\nWrapped."],
        ["tokenised text .\t", "with a tab ."],
        ["我喝茶。", "他说：“好！”", "再见"],
        [],
    ],
)
def test_sentences(sentences):
    assert split_sentences("".join(sentences)) == [s.strip() for s in sentences]


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("I don't know.", "I do n't know ."),
        ("I don’t know.", "I do n't know ."),
        ("It's $3.88, or 1,000 (at 10:30)!", "It 's $ 3.88 , or 1,000 ( at 10:30 ) !"),
        (
            "Mr. Li's well-known 'dogs' cannot--wait...",
            "Mr. Li 's well-known ' dogs ' can not -- wait ...",
        ),
        ('He said "no."', "He said `` no . ''"),
    ],
)
def test_words_are_the_treebanks(sentence, words):
    assert split_words(with_treebank_quotes(sentence)) == words.split()
    assert split_words(words) == words.split()


def test_moses_negations():
    assert with_moses_negations(["I", "ca", "n't"]) == ["I", "can", "'t"]


@given(st.text(st.sampled_from("aZ1 .,'\"!)\n\t。”\xa0")))
def test_no_character_is_lost(text):
    words = [word for part in split_sentences(text) for word in split_words(part)]
    assert "".join(words) == "".join(text.split())
