"""Running a study: `runner` plans by `stamps`, executes notebooks in `kernels`, then calls `collect`.

`scaffold` makes a study folder.
"""
