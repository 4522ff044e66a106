"""Save the README's figure from the last sweep: `make report`, then `python docs/figure.py`."""

from pathlib import Path

import synergy_lib as sl
from synergy_lib.report.static import draw, job

draw([job(sl.Results().figure("ranking").to_dict(), Path(__file__).with_suffix(".svg"))])
