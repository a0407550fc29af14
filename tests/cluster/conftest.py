import numpy as np
import pytest

THEMES = [
    ["tea", "kettle", "cup", "milk", "sugar", "leaf"],
    ["bus", "ticket", "driver", "route", "depot", "fare"],
    ["ink", "pen", "paper", "nib", "letter", "stamp"],
]


@pytest.fixture(scope="session")
def themed():
    """Ninety texts on three themes, and the theme of each."""
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    return [" ".join(["said", *rng.choice(THEMES[theme], 8)]) for theme in y], y
