"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

OUT = Parameter(alias="-o")
type Out = Annotated[Path, OUT]
FLAT = Parameter(name="*", group="How to read the text")  # a dataclass's fields, as options of their own
