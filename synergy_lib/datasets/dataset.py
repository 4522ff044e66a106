"""Read a table of phrases, contexts and alternatives."""

import re
from collections import Counter
from dataclasses import dataclass
from os.path import commonprefix

import pandas as pd

from ..errors import SynergyError
from . import english, parsing, slots
from .slots import Row, Unplaced
from .tables import Source, name_of, read_table

COLUMNS = {"phrase": ("idiom",), "condition": (), "sentence": (), "form": ()}
CONDITIONS = {
    **dict.fromkeys(["idiom", "target"], "idiom"),
    **dict.fromkeys(["head", "headmatch", "verbmatch"], "head"),
    **dict.fromkeys(["noun", "nounmatch", "nonheadmatch"], "noun"),
}
POOLS = ("head", "noun")
MAX_SENTENCE = 2_000  # characters
MAX_STIMULI = 2_000_000
ERRORS_SHOWN = 20
_ROW = ["row", "phrase", "condition", "left", "slot", "right", "form", "filler", "medial", "english"]


@dataclass(frozen=True)
class Dataset:
    """One group of phrases.

    `rows` has row, phrase, condition, left, slot, right, form, filler (the citation form), medial, and
    english (whether fillers are inflected). `left_out` has row, phrase, sentence and cause.
    """

    name: str
    rows: pd.DataFrame
    left_out: pd.DataFrame


def is_medial(right: str) -> bool:
    """Whether a word follows the slot. Punctuation alone makes a context final."""
    return any(map(str.isalnum, right))


def _split(row: Row) -> Row:
    """The row with a standard condition, and its sentence cut at the brackets."""
    condition = CONDITIONS.get(re.sub(r"[-_ ]", "", row["condition"].casefold()))
    if not condition:
        raise Unplaced(f"the condition {row['condition'][:40]!r} is none of idiom, head and noun")
    for column in ("phrase", "sentence"):
        if not row[column]:
            raise Unplaced(f"the {column} is missing")
        if len(row[column]) > MAX_SENTENCE:
            raise Unplaced(f"the {column} has {len(row[column]):,} characters; the limit is {MAX_SENTENCE:,}")
    row["condition"] = condition
    return row


def _pool_gaps(rows: list[Row]) -> list[tuple[Row, str]]:
    """What keeps one phrase's placed rows from making a context with two pools."""
    targets = [row for row in rows if row["condition"] == "idiom"]
    gaps = [] if targets else [(rows[0], "has no usable row with the condition idiom")]
    for pool in POOLS if targets else ():
        forms = {"" if row["english"] else row["form"] for row in rows if row["condition"] == pool}
        if not forms:
            gaps.append((targets[0], f"has an empty {pool} pool"))
        elif "" not in forms:
            unmet = [row for row in targets if row["form"] not in forms]
            gaps += [(row, f"has an empty {pool} pool for the form {row['form']!r}") for row in unmet]
    return gaps


def survey(source: Source) -> tuple[Dataset, pd.DataFrame]:
    """All that can be read from a table, and the errors (row, phrase, sentence, cause) that bar its use."""
    table = read_table(source, COLUMNS, optional=["form"])
    same_phrase = table.phrase.str.casefold().str.replace("’", "'")
    table["phrase"] = table.phrase.groupby(same_phrase).transform("first")
    errors: list[Row] = []
    left_out: list[Row] = []
    groups: dict[str, list[Row]] = {}

    def reject(row: Row, cause: object, fatal: bool = False) -> None:
        (errors if fatal or row["condition"] == "idiom" else left_out).append(row | {"cause": str(cause)})

    for row in table.to_dict("records"):
        split = None
        try:
            split = _split(row)
            split["parts"] = slots.unmark(row["sentence"])
            groups.setdefault(row["phrase"], []).append(split)
        except Unplaced as cause:
            reject(row, cause, fatal=not split)
    contexts = {name: sum(row["condition"] == "idiom" for row in rows) for name, rows in groups.items()}
    size = sum(n * (1 + len(groups[name]) - n) for name, n in contexts.items())
    if size > MAX_STIMULI:
        raise SynergyError(
            f"{name_of(source)} would make {size:,} stimuli (contexts × fillers); the limit is "
            f"{MAX_STIMULI:,}. Use fewer contexts or alternatives, or split the table."
        )

    phrases = {name: phrase for name, rows in groups.items() if (phrase := slots.as_english(name, rows))}
    parses = parsing.parse_cached(
        ["".join(row["parts"]) for name in phrases for row in groups[name] if slots.needs_parse(row)]
    )
    placed: list[Row] = []
    for name, rows in groups.items():
        verbal = name in phrases and slots.is_verbal(name, phrases[name], rows, parses)
        kept: dict[tuple[str, ...], Row] = {}
        targets = set()
        for row in sorted(rows, key=lambda row: row["condition"] != "idiom"):
            try:
                parse = parses.get("".join(row["parts"]), [])
                row |= slots.place_english(row, phrases[name], parse) if verbal else slots.place_as_typed(row)
            except Unplaced as cause:
                reject(row, cause)
                continue
            key = (row["condition"], row["left"], row["slot"], row["right"], row["form"])
            if row["condition"] == "idiom":
                targets.add(row["filler"].casefold())
            if key in kept:
                left_out.append(row | {"cause": f"a duplicate of row {kept[key]['row']}"})
            elif row["condition"] != "idiom" and row["filler"].casefold() in targets:
                reject(row, "the alternative equals the target")
            else:
                kept[key] = row | {"medial": is_medial(row["right"]), "english": verbal}
        placed += kept.values()
        for row, gap in _pool_gaps([*kept.values()] or [rows[0] | {"condition": ""}]):
            reject(row, f"{name!r} {gap}", fatal=True)

    if not (placed or errors):
        reject(left_out[0], "no row is usable, and none has the condition idiom", fatal=True)

    def frame(rows: list[Row], columns: list[str]) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=columns).sort_values("row", kind="stable", ignore_index=True)

    problem = ["row", "phrase", "sentence", "cause"]
    return Dataset(name_of(source), frame(placed, _ROW), frame(left_out, problem)), frame(errors, problem)


def read_dataset(source: Source) -> Dataset:
    """Read a path or a DataFrame. An unusable alternative is left out; an unusable target is an error."""
    dataset, errors = survey(source)
    if len(errors):
        lines = [f"{dataset.name}, row {e.row}: {e.cause}" for e in errors.head(ERRORS_SHOWN).itertuples()]
        if len(errors) > ERRORS_SHOWN:
            lines.append(f"and {len(errors) - ERRORS_SHOWN} more: `synergy check` lists them all")
        raise SynergyError("\n".join(lines))
    return dataset


def read_groups(idiom: Source, nonidiom: Source) -> dict[str, Dataset]:
    """Both groups of a study."""
    return {"idiom": read_dataset(idiom), "nonidiom": read_dataset(nonidiom)}


def shared_units(rows: pd.DataFrame) -> dict[int, set[str]]:
    """By row, what each alternative of a phrase shares with a target: words, or one end if unspaced."""
    targets = set(rows.slot[rows.condition == "idiom"].str.casefold())

    def shared(slot: str, target: str) -> set[str]:
        if re.search("[ -]", target):
            return set(re.split("[ -]", slot)) & set(re.split("[ -]", target))
        return {max(commonprefix([slot, target]), commonprefix([slot[::-1], target[::-1]])[::-1], key=len)}

    return {
        row.row: {unit for target in targets for unit in shared(row.slot.casefold(), target) if unit}
        for row in rows[rows.condition != "idiom"].itertuples()
    }


def parts(dataset: Dataset) -> pd.DataFrame:
    """phrase, verb, noun: in lower case, the part that head rows keep and the part that noun rows keep."""
    found = []
    for phrase, rows in dataset.rows.groupby("phrase", sort=False):
        if rows.english.all() and (words := english.content_words(slots.citation(phrase)[1])):
            found.append((phrase, slots.citation(phrase)[0], words[-1]))
            continue
        units, lean = shared_units(rows), Counter[str]()
        for row in rows[rows.condition != "idiom"].itertuples():
            lean.update(dict.fromkeys(sorted(units[row.row]), 1 if row.condition == "head" else -1))
        ranked = [unit for unit, _ in lean.most_common()] or [phrase.casefold()]
        found.append((phrase, ranked[0], ranked[-1]))
    return pd.DataFrame(found, columns=["phrase", "verb", "noun"])
