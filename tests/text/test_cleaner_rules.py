"""What TextCleaner removes by rule: markup and quoted messages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktextsem import TextCleaner
from sktextsem.text._sentences import sentence_spans


def clean(text, **arguments):
    return TextCleaner(boilerplate=None, **arguments).fit_transform([text])[0]


NOT_MARKUP = [
    "a < b",
    "if a <b and c> d then",
    "List<String> and Map<K, V>",
    "write to <ann@example.com> or see <https://example.com/a_b>",
    "How do I centre a <div> in a <table>?",
    "snake_case and other_snake_case, _private and __init__",
    "2*3*4 and 2 * 3 * 4, f(*args, **kwargs)",
    "#1 problem: C# and F# are slow",
    "> 5 days",
    "Delivery took\n> 5 days\nand cost\n>$20",
    ">>> f(1)\n2",
    "First line\n\n    an indented paragraph\n\nLast line",
    "- milk\n- tea\n\n1. boil\n2. pour",
    "R&D, AT&T; example.com?a=1&copy=2 and &nonsense;",
    "I don`t know and can`t say",
    "table[i](x) and [sic]",
    "I love it <3 >_<",
    "  spaces around, and CRLF \r\n",
    "On 3 May the bank wrote: we will refund you. It has not.",
    "On 3 May I wrote to you about this:\nmy card is lost",
    "The error is:\n> Card declined\nWhat now?",
    "From: London\nTo: Paris",
    "Steps\n> Settings\n> Cards\nthen it crashes",
    "Steps\n\n> Settings\n> Cards",
    "> sign replaced $ sign in my terminal\n\nVersion: 1.81.1",
    "pos_x0041_y",
    r"It is in C:\new\notes.txt",
    r'Why does print("Done.\n") turn \r\n into \n?',
    "One.\\nTwo\nThree",
    r"What does {\rtf1 mean?",
]


@pytest.mark.parametrize("text", NOT_MARKUP)
def test_a_text_with_nothing_to_remove_is_identical(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '<div style="font-family:Arial"><p>Lost card</p><br>&nbsp;</div>',
            "Lost card",
        ),
        ("one<br>two<BR/>three</p><p>fo<b>ur</b>", "one\ntwo\nthree\nfour"),
        (
            "<p>a < b, List<String>, <a@example.com></p>",
            "a < b, List<String>, <a@example.com>",
        ),
        ("<p>&lt;b&gt; caf&eacute; &#233; &amp;amp;</p>", "<b> café é &amp;"),
        ("<p>&nbsp;</p>", "[no text]"),
        ("&nbsp;", "[no text]"),
        ("<img src='a.png'>", "[no text]"),
        ("[![shot](a.png)](https://example.com)", "[no text]"),
        ("*****", "*****"),
        ("Lost_x000D_\n_x000D_\ncard_x000d_", "Lost\r\n\r\ncard"),
        (r"Hello,\r\n\r\nIt is lost\nsince May", "Hello,\n\nIt is lost\nsince May"),
        (r"Lost.\nSee C:\\new", "Lost.\nSee C:\\\\new"),
        ("&lt;p&gt;a &amp;lt; b&lt;/p&gt;", "a < b"),
        (
            r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}{\*\generator Pad 1;}\f0\fs20 My "
            + "\r\n"
            + r"{\b caf\'e9} isn\rquote t \{open\}\par Why?\par}",
            "My café isn’t {open}\nWhy?",
        ),
        (r"{\rtf1\ansicpg936 \'c4\'e3\'ba\'c3}", "你好"),
        (r"{\rtf1 \u1044\'3f\u1072?! {\uc0\u-10179\u-9139 a}\u233 e.}", "Да! 👍aé."),
        (r"{\rtf1\ansicpg7 \'e9}}}\u-10179?", "é\ufffd"),
        (r"{\rtf1{\pict 89504e}\par}", "[no text]"),
        ("fish &amp; chips", "fish & chips"),
        ("<style>p {color: red}</style><script>if (a<b) f()</script>Hi", "Hi"),
        ("<!DOCTYPE html><html><head><title>Mail</title></head><body>Hi", "Hi"),
        ("<!--[if mso]><xml>x</xml><![endif]--><p class=Mso>Hi<o:p></o:p>", "Hi"),
        ("<br>My <script> tag is ignored", "My  tag is ignored"),
        ("<p>cut off <a href=", "cut off <a href="),
        ("<table><tr><td>a</td><td>b</td></tr></table>", "a\tb"),
        ("<!-- Describe it -->\nUse `<b>x</b>` here", "Use <b>x</b> here"),
        ("## Title\n**bold**, *é* and _two words_", "Title\nbold, é and two words"),
        ("Title\n=====\ntext", "Title\ntext"),
        ("See [the page](https://example.com/a).![shot](a.png)", "See the page."),
        ("- [x] done\n- [ ] not", "-  done\n-  not"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "| a | b |\n| 1 | 2 |"),
        ("It fails\r\n```py\r\nx = f(1)\r\n```\r\n", "It fails"),
        ("It fails ```x = f(1) y = 2```", "It fails"),
        (
            "```shell\nThe app stops when I open it.\n```",
            "The app stops when I open it.",
        ),
        ("```\nx = 1\n```", "```\nx = 1\n```"),
        ("It fails\n```\nx = 1\nand more", "It fails\n```\nx = 1\nand more"),
    ],
)
def test_markup_is_removed(text, expected):
    assert clean(text) == expected
    assert clean(text, markup=False) == text


OUTLOOK = "From: Bo <bo@example.com>\nSent: 3 May 2024 10:00\nTo: Help\nSubject: "
QUOTES = [
    "On 3 May, Support wrote:\n> Rate our app.\n>\n>> Older",
    "On Fri, 3 May 2024 at 10:00, Bo <\nbo@example.com> wrote:\n\n> Rate our app.",
    "On 3 May 2024, at 10:00, Bo wrote:\nRate our app.",
    "Am 03.05.2024 um 10:00 schrieb Bo <bo@example.com>:\n> Bewerten Sie uns.",
    "Le 3 mai 2024 à 10:00, Bo a écrit :\n> Notez-nous.",
    "El vie, 3 may 2024, Bo escribió:\n> Valórenos.",
    "在 2024年5月3日，Bo 写道：\n> 请评价我们。",
    f"-----Original Message-----\n{OUTLOOK}Our app\n\nRate our app.",
    f"________________________________\n{OUTLOOK}RE: app\n\nRate our app.",
    "Von: Bo\nGesendet: Freitag\nAn: Hilfe\nBetreff: App\n\nBewerten Sie uns.",
    "##- Please type your reply above this line -##\nRate our app.",
]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " "])
@pytest.mark.parametrize("quote", QUOTES)
def test_a_quoted_message_is_removed(quote, line_break):
    text = f"On 2 May I lost my card.\n\n{quote}".replace("\n", line_break)
    assert clean(text).rstrip(" _") == "On 2 May I lost my card."
    assert clean(text, quotes=False, markup=False) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On 3 May, Bo wrote:\n> Is it lost?\n\nYes, lost.", "Yes, lost."),
        ("> Is it lost?\nYes.\n> Since when?\nMonday.", "Yes.\nMonday."),
        ("Lost.\n\nпт, 3 мая 2024 г. в 10:00, Bo:\n> Оцените нас.", "Lost."),
        (
            "Lost.<div>On 3 May, Bo wrote:<blockquote>Rate<br>us</blockquote></div>",
            "Lost.",
        ),
        ("<blockquote>Is it lost?</blockquote>Yes.", "Yes."),
        ("It says:<blockquote>Declined</blockquote>", "It says:\nDeclined"),
        (
            "<blockquote>From: Bo Subject: Re: Lost</blockquote>Yes.",
            "From: Bo Subject: Re: Lost\nYes.",
        ),
        ("> My card is lost.", "My card is lost."),
        ("On 3 May, Bo wrote:\n> My card is lost.", "My card is lost."),
        (f"{OUTLOOK}Card\n\nIt is lost.", "Card\n\nIt is lost."),
        (f"Yours.\n{OUTLOOK}FW: Card\n\nIt is lost.", "Yours.\n Card\n\nIt is lost."),
        (f"FYI\n{OUTLOOK}Card\n\nIt is lost.", "FYI\n Card\n\nIt is lost."),
        (f"Case 47\n{OUTLOOK}Card\n\nIt is lost.", "Case 47\n Card\n\nIt is lost."),
        (f"Lost.\n{OUTLOOK}App\n\nRate our app.", "Lost."),
        ("New\nFrom: Bo\nSubject: Card\nIt is lost.", "New\n Card\nIt is lost."),
        (
            "Yours.\n---------- Forwarded message ---------\nFrom: Bo\nDate: 3 May\n"
            "Subject: Card\nTo: <help@example.com>\n\nIt is lost.\n\n" + QUOTES[2],
            "Yours.\n Card\n\nIt is lost.",
        ),
        (
            "Yours.\n\nBegin forwarded message:\n\n> It is lost.",
            "Yours.\n\n\n\nIt is lost.",
        ),
    ],
)
def test_the_writers_text_and_a_forwarded_message_are_kept(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " "])
@pytest.mark.parametrize(
    "fields",
    [
        "To: help@example.com",
        "Date: 3 May 2024 10:00",
        "Date: 3 May\nTo: a@example.com",
    ],
)
def test_a_header_includes_the_fields_above_its_sender(fields, line_break):
    header = f"{fields}\nFrom: bo@example.com\nSubject: Re: ".replace("\n", line_break)
    assert clean(f"{header}Card\n\nIt is lost.") == "Card\n\nIt is lost."
    assert clean(f"Fee: 3 euros\n{header}Card\n\nRate us.") == "Fee: 3 euros"


@pytest.mark.parametrize("quote", [QUOTES[0], f"{OUTLOOK}App\n\nRate our app."])
@pytest.mark.parametrize(
    ("note", "is_forward"),
    [
        ("Call forwarding is broken.", False),
        ("FYI my card is lost.", False),
        ("FYI, I have lost my card.", False),
        ("FYI", True),
        ("FYI, please handle.", True),
        ("FYI we got this from a customer.", True),
        ("Hi Bo, I am forwarding a complaint.", True),
    ],
)
def test_only_a_note_about_the_quotation_makes_it_a_forward(note, is_forward, quote):
    assert ("Rate our app." in clean(f"{note}\n\n{quote}")) == is_forward


@pytest.mark.parametrize(
    "unit",
    [
        *["<", "<div>", "<a b=", '<a b="', "<p a=b ", "<!--", "<![if", "</", "&", "&#"],
        *["<blockquote>a\n", "<style>", "[", "![", "[a](", "*a ", "_a ", "`", "``` "],
        *["> ", ">a\n", "|-", "-", "\n", " ", ": ", "From: ", "On 1 wrote: ", "“a. B "],
        *["Aa ", "\0\x7f\ufffd", "> a\nb\n", "From: 1\nSubject: 1\n", "\r"],
        *["To: 1\nFrom: 1 Subject: ", "_x000D_", "fyi forwarding > a\n>b\n"],
    ],
)
def test_broken_markup_takes_linear_time(unit):
    """In quadratic time, any of these would take minutes."""
    text = "<br># * : " + unit * (100_000 // len(unit)) + " end"
    assert TextCleaner().fit_transform([text])[0]


@pytest.mark.parametrize(
    "unit", ["{", "}", "\\", "\\'e9", "\\u", "\\uc-9 \\u9", ".\\r"]
)
@pytest.mark.parametrize("start", ["{\\rtf1 ", "One.\\n"])
def test_broken_escapes_take_linear_time(start, unit):
    assert clean(start + unit * (100_000 // len(unit)) + " end").endswith("d")


PARTS = [
    "<p>",
    "</p>",
    "<",
    ">",
    "\n",
    "\r\n",
    " ",
    "*",
    "_",
    "`",
    "```",
    "#",
    "[",
    "](",
]
PARTS += [
    ")",
    "|",
    "---",
    ":",
    ".",
    "é",
    "猫",
    "Ann",
    "word",
    "On 3 May, Bo wrote:",
    "\0",
]
texts = st.lists(st.sampled_from(PARTS), max_size=20).map("".join)


@settings(max_examples=100)
@given(texts)
def test_cleaning_only_deletes(text):
    remaining, cleaned = iter(text), clean(text).replace("[no text]", "")
    assert all(c in remaining for c in cleaned if not c.isspace())


@given(texts, st.sampled_from([1, 500]))
def test_sentence_spans_cover_the_text(text, repeats):
    text *= repeats
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text


def test_sentence_spans_are_sentences_however_long_the_text():
    sentences = ["So Dr. Li paid 3.50 in the café. ", "Why? ", "我的卡丢了。"] * 300
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences
