"""The frames and reference words, which are data, and what a model answers in them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from ..errors import SynergyError
from ..languages import DEFAULT, pack
from ..phrases.phrase import Phrase
from ..scoring import Scorer
from ..storage.files import tidy
from ..storage.places import in_study
from ..storage.settings import Settings, read_yaml
from ..storage.tables import lines

type Given = str | Path | Sequence[str] | None
AT_ONCE = 32  # phrases whose distributions are in memory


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


def fill(frames: Sequence[str], text: str) -> list[str]:
    return [frame.replace("{}", text) for frame in frames]


def _read(given: str | Path | Sequence[str]) -> Any:
    """A YAML file's content, or else the lines of a text file or of a list."""
    if not isinstance(given, str | Path):
        return list(given)
    path = in_study(given)
    if path.suffix.lower() in (".yml", ".yaml"):
        return read_yaml(path)
    return [tidy(line) for line in lines(path).values()]


def read_frames(frames: Given = None, reference: Given = None, language: str | None = None) -> Frames | None:
    """The user's frames and reference words, or else the language's own, if it has any.

    A bare list of frames stands for `topics`. Their `language` is empty if nothing names it.
    """
    files = [str(given) for given in (frames, reference) if isinstance(given, str | Path)]
    language = language and pack(language).code
    source, folder = " and ".join(files) or "The frames", pack(language).FOLDER
    if frames is None:
        if not folder:
            return None
        frames = folder / "frames.yml"
    content = _read(frames)
    if not isinstance(content, dict):
        content = {"topics": content}
    if language and content.setdefault("language", language) != language:
        raise SynergyError(f"{source}: the frames are for {content['language']!r}, and not {language!r}.")
    if reference is None and "reference" not in content:
        if not (folder := pack(content.setdefault("language", DEFAULT)).FOLDER):
            raise SynergyError(f"{source}: frames that are not English need `reference` words of their own.")
        reference = folder / "reference.txt"
    if reference is not None:
        content["reference"] = _read(reference)
    read = Frames.checked(content, source)
    if bool(read.metaphor) != bool(read.labels):
        raise SynergyError(f"{source}: give both `metaphor` and `labels`, or neither.")
    return read


class Asker:
    """Puts texts into the frames and reads the model's next-token distributions."""

    def __init__(self, scorer: Scorer, frames: Frames) -> None:
        self.scorer, self.frames = scorer, frames
        self.all_frames = [*frames.topics, *filter(None, [frames.metaphor])]

    def cues(self, phrase: Phrase) -> tuple[str, str]:
        """Its two parts as they go into the frames. A verb is cited so that it is not read as a noun."""
        has_verb = "verb" in phrase.type and not phrase.scored.startswith("be ")
        return self.frames.verb.replace("{}", phrase.first) if has_verb else phrase.first, phrase.second

    def of_parts(self, phrase: Phrase) -> list[str]:
        return [prompt for cue in self.cues(phrase) for prompt in fill(self.frames.topics, cue)]

    def read(self, groups: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        """[prompts, vocabulary] for each of these equally long lists. The model runs each prompt once."""
        size = len(groups[0])
        states = self.scorer.states([prompt for group in groups for prompt in group])
        for start in range(0, len(states), size * AT_ONCE):
            logp = self.scorer.logp_from(states[start : start + size * AT_ONCE])
            yield from logp.reshape(-1, size, logp.shape[1])

    @cached_property
    def log_pi(self) -> np.ndarray:
        """[frames, vocabulary]: the mean of the reference words' distributions, the metaphor frame's last."""
        prompts = [fill(self.all_frames, word) for word in self.frames.reference]

        def mean(_: list[str]) -> list[str]:
            # In logs, since some models' rarest tokens would underflow.
            total = reduce(np.logaddexp, (logp.astype(float) for logp in self.read(prompts)))
            return [(total - np.log(len(prompts))).astype("<f8").tobytes().hex()]  # quick to read back

        [stored] = self.scorer.remembered(["mean", prompts], ["log pi"], mean)
        return np.frombuffer(bytes.fromhex(stored), "<f8").reshape(len(self.all_frames), -1)

    @cached_property
    def labels(self) -> list[int]:
        """The token with which each label would begin after the metaphor frame."""
        [prompt], tokenizer = fill(self.all_frames[-1:], self.frames.reference[0]), self.scorer.tokenizer
        texts = [prompt, *(f"{prompt} {label}" for label in self.frames.labels)]
        bare, *labelled = tokenizer(texts, add_special_tokens=False).input_ids
        for label, tokens in zip(self.frames.labels, labelled, strict=True):
            if not tokenizer.decode(tokens[len(bare) : len(bare) + 1]).strip():
                raise SynergyError(
                    f"Under {self.scorer.model}, the label {label!r} begins with a token that is only a "
                    "space, as many other words do. Choose another, or leave out `metaphor` and `labels`."
                )
        return sorted({tokens[len(bare)] for tokens in labelled})
