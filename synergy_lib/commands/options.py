"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

OUT = Parameter(alias="-o")
type Out = Annotated[Path, OUT]
# A dataclass's fields, as options of their own.
FLAT = Parameter(name="*", group="How to read the text", show_default=False)
