"""Dense features of texts, from pretrained networks."""

from sktextsem.encoders._autoencoder import DenoisingAutoencoder
from sktextsem.encoders._base import check_lengths
from sktextsem.encoders._distilled import DistilledEncoder
from sktextsem.encoders._elmo import ElmoEncoder
from sktextsem.encoders._holder import (
    EncoderHolder,
    check_encoder,
    choose_encoder,
    make_encoder,
    unit_embeddings,
)
from sktextsem.encoders._infersent import InferSentEncoder
from sktextsem.encoders._layer_normalizer import LayerNormalizer
from sktextsem.encoders._pretrained import PretrainedEncoder

__all__ = [
    "DenoisingAutoencoder",
    "DistilledEncoder",
    "ElmoEncoder",
    "InferSentEncoder",
    "LayerNormalizer",
    "PretrainedEncoder",
]
