"""The params file: what a sweep runs."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from ..bootstrap import RESAMPLES
from ..contrasts import in_order
from ..entropies import EPSILON
from ..errors import SynergyError
from ..measures.frames import Frames, read_frames
from ..profiles import Mode, Reduction
from ..scoring import Scorer
from ..storage.places import study_root
from ..storage.settings import Settings, read_yaml

RESERVED = ("ci", "paired", "pairs", "percentile", "topics")  # such a group would clash with our names


class Config(NamedTuple):
    """One cell of the sweep. A model that scores no sentences has no mode or reduction."""

    model: str
    mode: str
    reduction: str

    @property
    def name(self) -> str:
        return "__".join(self) if self.mode else f"{self.model}__topics"


class Model(Settings):
    """A Hugging Face id or a local folder, and the name that it has in the results."""

    id: str
    name: str = Field(pattern=r"^\w[\w.+-]*$", max_length=80)
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    revision: str | None = None
    bos: bool | None = None
    device: str | None = None
    trust_remote_code: bool = False
    keep_quotes: bool = False
    measures: Literal["all", "sentences", "phrases"] = "all"
    number: float | None = Field(None, allow_inf_nan=False)


def named(entry: Any) -> Any:
    """A model's entry in full. Unless it has a name, it takes the last part of its id."""
    entry = {"id": entry} if isinstance(entry, str) else entry
    if isinstance(entry, dict) and isinstance(entry.get("id"), str):
        return {"name": re.sub(r"[^\w.+-]+", "-", Path(entry["id"]).name).strip(".+-")} | entry
    return entry


def _distinct(items: list[Any]) -> list[Any]:
    names = [getattr(item, "name", item).casefold() for item in items]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{name!r} is there twice")
        if name == "pooled":
            raise ValueError("the name 'pooled' is kept for the fit over all models")
    return items


def _groups(datasets: dict[str, str]) -> dict[str, str]:
    for name in datasets:
        if name in RESERVED or not name.strip() or len(name) > 60:
            raise ValueError(f"a group needs a name of 1 to 60 characters, other than {', '.join(RESERVED)}")
    if len({name.casefold() for name in datasets}) < len(datasets):
        raise ValueError("two groups have the same name but for letter case")
    return {name: datasets[name] for name in in_order(datasets)}


_LISTED = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_LIST = (_LISTED, AfterValidator(_distinct), Field(min_length=1))


def _by_name(columns: Any) -> Any:
    columns = [columns] if isinstance(columns, str | int) else columns
    return {str(header): header for header in columns} if isinstance(columns, list) else columns


class Ratings(Settings):
    """A table of ratings, the column that holds its phrases, and by name those to correlate with."""

    path: str
    phrase: str | None = None
    columns: Annotated[dict[str, str], BeforeValidator(_by_name), Field(min_length=1)] = {"rating": "rating"}


class Topics(Settings):
    """Files that replace the English frames and reference words."""

    frames: str | None = None
    reference: str | None = None


def _ratings(entry: Any) -> Any:
    entries = entry if isinstance(entry, list) else filter(None, [entry])
    return [{"path": each} if isinstance(each, str) else each for each in entries]


def _named_apart(files: list[Ratings]) -> list[Ratings]:
    names = [name for file in files for name in file.columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(
            f"two ratings are called {twice[0]!r}. Name each, as in `columns: {{my name: {twice[0]}}}`"
        )
    return files


def _topics(entry: Any) -> Any:
    if isinstance(entry, bool | str):
        return {} if TypeAdapter(bool).validate_python(entry) else None
    return entry


class Params(Settings):
    datasets: Annotated[dict[str, str], AfterValidator(_groups), Field(min_length=1)]
    models: Annotated[list[Annotated[Model, BeforeValidator(named)]], *_LIST]
    modes: Annotated[list[Mode], *_LIST] = ["medial", "full"]
    reductions: Annotated[list[Reduction], *_LIST] = ["geo", "joint"]
    epsilon: float = Field(EPSILON, gt=0, lt=1)
    resamples: int = Field(RESAMPLES, ge=100, le=1_000_000)
    seed: int = Field(0, ge=0)
    controls: bool = True
    parse_weight: bool = False
    # YAML reads Norwegian's code as false.
    language: Annotated[str | None, BeforeValidator(lambda code: "no" if code is False else code)] = None
    columns: dict[Literal["phrase", "condition", "sentence"], str] = {}
    ratings: Annotated[list[Ratings], BeforeValidator(_ratings), AfterValidator(_named_apart)] = []
    topics: Annotated[Topics | None, BeforeValidator(_topics)] = Topics()
    covariates: Annotated[list[str], _LISTED] = []
    number_name: str = "number"
    device: str | None = None

    @classmethod
    def section(cls, key: str) -> type[Settings]:
        sections: dict[str, type[Settings]] = {"models": Model, "ratings": Ratings, "topics": Topics}
        return sections.get(key, cls)

    @property
    def files(self) -> list[str]:
        """Every input file, relative to the study folder."""
        others = [*(file.path for file in self.ratings), *(self.topics or Topics()).model_dump().values()]
        return [*self.datasets.values(), *filter(None, others)]

    def frames(self, root: Path) -> Frames | None:
        """The user's frames and reference words, or else the language's own."""
        files = {key: locate(root, path) for key, path in self.topics or Topics() if path}
        return read_frames(language=self.language, **files)

    @property
    def phrase_models(self) -> list[str]:
        """Those that give the measures of the phrase alone."""
        return [model.name for model in self.models if self.topics and model.measures != "sentences"]

    def configs(self, has_sentences: bool = True) -> list[Config]:
        configs = []
        for model in self.models:
            if has_sentences and model.measures != "phrases":
                configs += [Config(model.name, mode, r) for mode in self.modes for r in self.reductions]
            elif model.name in self.phrase_models:
                configs.append(Config(model.name, "", ""))
        return configs

    def estimator(self, model: str) -> str:
        """The model whose measures of the phrase alone serve as this one's covariates."""
        return model if model in self.phrase_models else self.phrase_models[0]

    @property
    def widest_mode(self) -> str:
        """The mode whose sentences include those of every other."""
        return "full" if "full" in self.modes else "medial"

    def scorer(self, model: Model, root: Path, scheduler: str | None = None) -> Scorer:
        """The model's scorer. A local folder is looked for in the study folder `root`."""
        folder = locate(root, model.id)
        options = model.model_dump(exclude={"id", "name", "number", "measures"})
        options["device"] = model.device or self.device
        return Scorer(str(folder) if folder.is_dir() else model.id, scheduler=scheduler, **options)


def locate(root: Path, path: str) -> Path:
    """A path from the params, which is relative to the study folder."""
    return root / Path(path).expanduser()


def data_card(params: Params, root: Path) -> Path | None:
    """The README beside the datasets, if it names them all and so describes them."""
    files = [locate(root, name) for name in params.datasets.values()]
    card = files[0].with_name("README.md")
    beside = card.is_file() and all(file.parent == card.parent for file in files)
    return card if beside and all(f"`{file.name}`".encode() in card.read_bytes() for file in files) else None


def find_params(params: str | Path) -> tuple[Path, Path]:
    """The study folder that a params file belongs to, and the file."""
    root, given = study_root(params), Path(params).expanduser()
    return root, given.parent.resolve() / given.name if given.exists() else root / given


def read_params(path: Path) -> Params:
    params = Params.checked(read_yaml(path) or {}, path)
    if params.parse_weight and not params.controls:
        raise SynergyError(f"{path}: parse_weight is one of the controls, so it needs `controls: true`.")
    return params
