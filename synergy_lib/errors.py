"""The errors and the warning that users are meant to see."""

import shlex


class SynergyError(ValueError):
    """Something the user can put right. The message names the place and the cause."""


class Ambiguous(SynergyError):
    """Input that can be read in several ways. `readings` has, for each, the options that choose it."""

    def __init__(self, cause: str, readings: dict[str, list[str]]) -> None:
        self.cause, self.readings = cause, readings
        super().__init__(self.advice([]))

    def advice(self, command: list[str]) -> str:
        lines = [f"  {what}:\n    {shlex.join(command + options)}" for what, options in self.readings.items()]
        return "\n".join([f"{self.cause} Say which is meant.", *lines])


def some(names: list[str]) -> str:
    """The first few of a list, for a message."""
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5:,} more" if names[5:] else "")


class LeftOutWarning(UserWarning):
    """Some rows of a table, or some fillers in some contexts, were not used."""
