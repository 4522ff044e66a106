"""From a user's table to stimuli, in this order: tables, slots (with english and parsing), dataset, filling.

`check` reports on the same reading.
"""
