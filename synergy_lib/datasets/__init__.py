"""From a user's table to stimuli: tables, reading (with slots and types), filling, dataset, controls."""

from .controls import study_stimuli
from .dataset import Dataset, LeftOutWarning, read_dataset, read_groups, stimuli, survey

__all__ = ["Dataset", "LeftOutWarning", "read_dataset", "read_groups", "stimuli", "study_stimuli", "survey"]
