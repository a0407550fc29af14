"""Varied texts, for a stored record of where a release split them into passages."""

import json
import random

from sktextsem.text import passage_spans
from sktextsem.text._resources import read_ini
from tests.stored import messy

JOINS = [", ", " and ", " but ", ". ", "; ", " - ", "... ", "\n", " 😊 ", ", and ", " "]
SENTENCES = [
    "1. Rude staff 2. Long wait 3) No parking",
    "Dr. Lee charged $1,200.50 (too much, and late) for 2.5 hours",
    "Das Essen war gut, aber der Wein war warm. Ich weiß nicht, was ich will.",
    "菜很好吃，但是服务太慢了。停车不方便。",
    "อาหารอร่อยมาก ที่จอดรถน้อยเกินไป",
    "the soup and the bread " * 40,
]


def make_texts():
    """Put each of the splitter's listed words in some clauses."""
    rng, lists = random.Random(0), read_ini("clauses.ini")
    forms = ["{} room was cold", "{} soup", "the staff {} late", "no parking {}"]
    clauses = [
        form.format(word)
        for words in lists["words"].values()
        for word in words.split()
        for form in rng.sample(forms, 2)
    ]
    rng.shuffle(clauses)
    texts = [
        "".join(clause + rng.choice(JOINS) for clause in clauses[start : start + 4])
        for start in range(0, len(clauses), 4)
    ]
    contrasts = " ".join(lists["contrasts"].values()).split()
    texts += [f"The bed was soft, {word} the shower leaked" for word in contrasts]
    return texts + SENTENCES + messy.checked_texts()[::8]


def store(path):
    record = {text: passage_spans(text) for text in make_texts()}
    path.write_text(json.dumps(record) + "\n", newline="\n")
