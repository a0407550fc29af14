import pytest

from sktextsem.datasets import make_topic_corpus


@pytest.fixture(scope="session")
def planted():
    """Five topics in 200 documents of 60 tokens."""
    return make_topic_corpus(200, 150, 5, document_length=60, random_state=0)
