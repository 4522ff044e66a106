"""The frames and reference words, which are data, and the text that they suit."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, Field

from ..datasets import english
from ..datasets.tables import lines, tidy
from ..errors import SynergyError
from ..storage.places import in_study
from ..storage.settings import Settings, read_yaml

Given: TypeAlias = str | Path | Sequence[str] | None
HERE = Path(__file__).parent
RIVALS = "ca cs da de es fi fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi"


def _shaped(pattern: str, demand: str) -> AfterValidator:
    def check(frame: str) -> str:
        if not re.fullmatch(pattern, frame, re.DOTALL):
            raise ValueError(f"the frame {demand}")
        return frame

    return AfterValidator(check)


# A last space would cut the next token in two.
Frame = Annotated[str, _shaped(r".*\{\}.*\S", "needs {} and then words, and no last space")]


class Frames(Settings):
    """What `frames.yml` holds, and the reference words."""

    topics: Annotated[list[Frame], Field(min_length=1, max_length=20)]
    reference: Annotated[list[str], Field(min_length=2, max_length=1000)]
    language: str = ""
    verb: Annotated[str, _shaped(r".*\{\}.*", "needs {}")] = "{}"
    metaphor: Frame | None = None
    labels: list[str] = []
    use: Frame | None = None
    neutral: Annotated[str, _shaped(r"[^{]*\{\}", "must end in its one {}")] = "{}"

    def suit(self, phrase: str) -> bool:
        return self.language != "en" or is_english(phrase)


def fill(frames: Sequence[str], text: str) -> list[str]:
    return [frame.replace("{}", text) for frame in frames]


def is_english(phrase: str) -> bool:
    """Whether a phrase is in Latin letters, and not ten times commoner in another language that uses them."""
    if all(map(english.is_common, phrase.split())):
        return True
    letters = [letter for letter in phrase if letter.isalpha()]
    if not letters or not all("LATIN" in unicodedata.name(letter, "") for letter in letters):
        return False
    from wordfreq import zipf_frequency

    own = zipf_frequency(phrase, "en")
    rival = max(zipf_frequency(phrase, language, "small") for language in RIVALS.split())
    return rival < own + 1 and (own > 0 or phrase.isascii())


def _read(given: str | Path | Sequence[str]) -> Any:
    """A YAML file's content, or else the lines of a text file or of a list."""
    if not isinstance(given, str | Path):
        return list(given)
    path = in_study(given)
    if path.suffix.lower() in (".yml", ".yaml"):
        return read_yaml(path)
    return [tidy(line) for line in lines(path).values()]


def read_frames(frames: Given = None, reference: Given = None) -> Frames:
    """The English frames and reference words, or the user's. A bare list of frames stands for `topics`."""
    files = [str(given) for given in (frames, reference) if isinstance(given, str | Path)]
    source = " and ".join(files) or "The frames"
    content = _read(HERE / "frames.yml" if frames is None else frames)
    if not isinstance(content, dict):
        content = {"topics": content}
    if reference is None and "reference" not in content:
        if content.setdefault("language", "en") != "en":
            raise SynergyError(f"{source}: frames that are not English need `reference` words of their own.")
        reference = HERE / "reference.txt"
    if reference is not None:
        content["reference"] = _read(reference)
    read = Frames.checked(content, source)
    if bool(read.metaphor) != bool(read.labels):
        raise SynergyError(f"{source}: give both `metaphor` and `labels`, or neither.")
    return read
