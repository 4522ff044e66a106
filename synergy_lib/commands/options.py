"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, TypeAlias

from cyclopts import Parameter

OUT = Parameter(alias="-o")
Out: TypeAlias = Annotated[Path, OUT]
FLAT = Parameter(name="*", group="How to read the text")  # a dataclass's fields, as options of their own
