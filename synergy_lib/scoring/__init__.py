"""What a language model predicts. Only `engine` and the modules that it imports use torch."""

from .scorer import Scorer

__all__ = ["Scorer"]
