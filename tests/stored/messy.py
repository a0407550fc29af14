"""Messy texts for the stored TextCleaner, which exercise each step of `transform`."""

import random

from examples.benchmarks import _exports
from examples.benchmarks._wrappers import (
    VARIED,
    as_emails,
    as_forms,
    draw_name,
    without_line_breaks,
)
from tests.text.test_cleaner_rules import NOT_MARKUP, OUTLOOK, QUOTES

UNUSUAL_MESSAGES = [
    *[
        "",
        "N/A",
        "-",
        "👍",
        "Thanks",
        "Card Not Working",
        "MY CARD IS LOST",
        "yes, but",
    ],
    "Can I pay Dr. Li 3.50 e.g. by card? Best Buy said “No. Never.” to me!",
    "我的卡丢了。请帮忙！",
    "لم تصل بطاقتي بعد، لماذا؟",
    "Die Überweisung vom 3. Mai fehlt.\r\nP.S. Bitte um Rückruf",
]
MARKUP = [
    "<!DOCTYPE html><title>A</title><style>p {}</style><p>fo<b>ur</b> &eacute;&nbsp;",
    "<table><tr><th>a</th><td>b &lt; c</td></tr></table><!-- note --><br>List<String>",
    "It says:<blockquote>Declined</blockquote>Why?<blockquote>Rate us.</blockquote>",
    "&lt;p&gt;Lost&lt;/p&gt;",
    "Title\n===\n## Part\n**bold**, *é*, `x`, [it](https://example.com) ![a](b.png)",
    "- [x] done\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n---\n```py\nx = f(1)\n```",
    "```\nThe app stops when I open it.\n```",
    "Lost_x000D_\ncard",
    r"Hello,\r\n\r\nIt is lost.",
    r"{\rtf1{\fonttbl{\f0 Arial;}}\f0 caf\'e9 \u1044?\par isn\rquote t}",
]
TIMES_AND_NUMBERS = [
    "3/5/2024, 10:15 Moneta Bot: Welcome to Moneta!\nIt is lost.\n"
    "3/5/2024, 10:16 Moneta Bot: Welcome to Moneta!",
    "It is lost.\nGet Outlook for Android\nZorbek: card stolen",
    "Get Outlook for Android\n12\nZZ1 4XY\nGet Outlook for Android\nIt is lost.",
]


def draw_messages(n_messages, rng):
    """Make up sentences that all differ, as the cleaner learns nothing from copies."""
    openings = ["My", "the", "Why is our", "I lost a", "Can I pay by", "no"]
    return [
        " ".join([rng.choice(openings), *(draw_name(rng).lower() for _ in range(4))])
        + rng.choice([".", "?", ""])
        for _ in range(n_messages)
    ]


def training_texts():
    rng = random.Random(0)
    exported = [
        export(message, rng)
        for export in _exports.DEVELOPMENT
        for message in draw_messages(100, rng)
    ]
    texts = exported + as_emails(draw_messages(400, rng), VARIED)
    texts += as_forms(draw_messages(200, rng), VARIED)
    return texts + without_line_breaks(texts[::3])


def checked_texts():
    rng = random.Random(1)
    messages = draw_messages(6, rng) + UNUSUAL_MESSAGES
    exports = _exports.DEVELOPMENT * 3
    wrapped = [export(message, rng) for export, message in zip(exports, messages)]
    wrapped += as_emails(messages, VARIED, seed=1) + as_forms(messages, VARIED, seed=1)
    wrapped += TIMES_AND_NUMBERS
    quoted = [f"It is lost.\n\n{quote}" for quote in QUOTES]
    quoted += [f"{note}\n{OUTLOOK}Card\n\nIt is lost." for note in ("FYI", "Case 47")]
    flat = without_line_breaks(wrapped + quoted)
    return wrapped + quoted + flat + MARKUP + NOT_MARKUP
