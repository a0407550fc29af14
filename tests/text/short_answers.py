"""Reads the labelled answers of short_answers.txt."""

from pathlib import Path

import pandas as pd


def load_short_answers():
    """Return a frame with `language`, `text` and `is_non_answer`."""
    rows, language = [], None
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            language = line.strip("[]")
        elif line.startswith(("-", "+")):
            rows += [(language, text, line[0] == "-") for text in line[2:].split(" | ")]
    return pd.DataFrame(rows, columns=["language", "text", "is_non_answer"])
