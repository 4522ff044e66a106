"""Settings that a user writes in YAML, checked against a schema."""

from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from ..errors import SynergyError


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return yaml.safe_load(file)
    except OSError as error:
        raise SynergyError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise SynergyError(f"{path} is not valid YAML: {error}") from None


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def checked(cls, content: Any, source: object) -> Self:
        """The settings in `content`. The error lists every misspelt key and bad value of `source`."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            lines = [f"{source}: {_place(problem)}: {cls._cause(problem)}." for problem in error.errors()]
            raise SynergyError("\n".join(lines)) from None

    @classmethod
    def _cause(cls, problem: Any) -> str:
        if problem["type"] == "extra_forbidden":
            return f"unknown key. The keys here are {', '.join(cls.section(problem['loc'][0]).model_fields)}"
        if problem["type"] == "missing":
            return "this key is required"
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
        return f"{repr(problem['input'])[:100]} will not do. {problem['msg']}"

    @classmethod
    def section(cls, key: str) -> type[Settings]:
        """The schema of what stands under a key."""
        return cls


def _place(problem: Any) -> str:
    steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in problem["loc"]]
    return ", ".join(steps) or "the file"
