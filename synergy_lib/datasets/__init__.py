"""From a user's table to stimuli: lists, reading, filling, dataset and the control sets. Also `norms`."""

from .control_sets import study_stimuli
from .dataset import Dataset, read_dataset, read_groups, stimuli, survey

__all__ = ["Dataset", "read_dataset", "read_groups", "stimuli", "study_stimuli", "survey"]
