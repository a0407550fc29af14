"""Dense features of texts, from pretrained networks."""

from sktextsem.encoders._layer_normalizer import LayerNormalizer
from sktextsem.encoders._pretrained import PretrainedEncoder

__all__ = ["LayerNormalizer", "PretrainedEncoder"]
