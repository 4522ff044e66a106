"""The one error that users are meant to see."""


class SynergyError(ValueError):
    """Something the user can put right. The message names the place and the cause."""
