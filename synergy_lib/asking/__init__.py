"""Asking a model what a phrase is about: the frames, the tables of measures, and one phrase's answer."""

from .answer import ask
from .cueing import cues
from .frames import fill, read_frames
from .measuring import Reader, topics, uses

__all__ = ["Reader", "ask", "cues", "fill", "read_frames", "topics", "uses"]
