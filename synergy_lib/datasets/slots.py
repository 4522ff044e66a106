"""Place each row of one phrase: its slot, the verb's form, and the filler that it contributes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import english, parsing
from .english import POSSESSOR, TAGS, WORD
from .parsing import Parse

Row = dict[str, Any]
MAX_GAP = 4  # Words that an unmarked target may hold beyond those of its phrase.


class Unplaced(Exception):
    """Why a row cannot be used."""


@dataclass(frozen=True)
class Phrase:
    """An English verb phrase: its verb, its other content words, and "one's" if the possessor varies."""

    verb: str
    words: list[str]
    placeholder: str


def mark(left: str, slot: str, right: str) -> str:
    """A sentence with its slot in brackets. Brackets that belong to the text get a backslash."""
    left, slot, right = (re.sub(r"([][\\])", r"\\\1", part) for part in (left, slot, right))
    return f"{left}[{slot}]{right}"


def unmark(sentence: str) -> list[str]:
    """[left, slot, right] of a marked sentence, or [sentence] of an unmarked one."""
    if "[" not in sentence:
        sentence = sentence.translate(str.maketrans("【】［］", "[][]"))
    parts, brackets = [""], ""
    for escaped, bracket, text in re.findall(r"\\([][\\])|([][])|([^][\\]+|\\)", sentence):
        parts += [""] * len(bracket)
        parts[-1] += escaped + text
        brackets += bracket
    if not brackets:
        return parts
    if brackets != "[]":
        cause = "two slots or more" if brackets.startswith("[][]") else "brackets that do not pair"
        raise Unplaced(f"{cause} (write \\[ and \\] for brackets that belong to the text)")
    left, slot, right = parts
    # Spaces and punctuation that strayed inside the brackets belong to the context.
    core = re.fullmatch(r"([ \"“‘]*)(.*?)([ .,;:!?\"”。，！？]*)", slot)
    if not core or not WORD.search(slot):
        raise Unplaced("no slot: the brackets hold no word")
    return [re.sub(" +", " ", left + core[1]).lstrip(), core[2], re.sub(" +", " ", core[3] + right).rstrip()]


def citation(name: str) -> tuple[str, str]:
    """The first word and the rest of a phrase such as "to spill the beans" or "('spill', 'bean')"."""
    first, *rest = WORD.findall(re.sub("^to ", "", name.lower()).replace("_", " ")) or [""]
    return first, " ".join(rest)


def placeholder(name: str) -> str:
    """ "one's" or "someone's" if the phrase's possessor varies, and "" if it has none or a fixed one."""
    rest = citation(name)[1]
    if generic := english.PLACEHOLDER.search(rest):
        return generic[0].replace("’", "'")
    return "one's" if set(rest.split()[:-1]) & set(english.POSSESSIVES) else ""


def as_english(name: str, rows: Sequence[Row]) -> Phrase | None:
    """The phrase as an English verb phrase, or None if its words or form labels rule that out."""
    first, rest = citation(name)
    words, lemmas = english.content_words(rest), english.verb_lemmas(first)
    labels = [row["form"].upper() in TAGS for row in rows if row["form"]]
    # Mostly Penn tags, so that one misspelt tag is reported instead of switching inflection off.
    tagged = 2 * sum(labels) >= len(labels) > 0
    if not words or (labels and not tagged) or not (lemmas or (tagged and english.is_noun(words[-1]))):
        return None
    return Phrase(lemmas[0] if lemmas else first, words, placeholder(name))


def is_verbal(name: str, phrase: Phrase, rows: Sequence[Row], parses: Mapping[str, Parse]) -> bool:
    """Whether the table uses the first word as a verb: true of "cut corners", not of "couch potato"."""
    rest = citation(name)[1]
    if phrase.placeholder or rest.split()[0] in english.DETERMINERS or any(row["form"] for row in rows):
        return True
    votes = []
    for row in rows:
        text, parts, condition = "".join(row["parts"]), row["parts"], row["condition"]
        with suppress(Unplaced):
            left, slot, _ = parts if len(parts) == 3 else _find(text, condition, phrase, parses.get(text, []))
            first = slot.split()[0].lower()
            if english.tags_of(first, phrase.verb) and first != citation(name)[0]:
                return True
            votes += [token.tag in TAGS for token in parses.get(text, []) if token.start == len(left)]
    return english.is_noun(phrase.words[-1]) and 2 * sum(votes) >= len(votes) > 0


def _target_spans(text: str, phrase: Phrase) -> list[tuple[int, int]]:
    """The shortest stretches of a clause from a form of the phrase's verb to its last word."""
    words, spans = list(WORD.finditer(text)), []
    for i, verb in enumerate(words):
        if not english.tags_of(verb[0], phrase.verb):
            continue
        for gap, last in enumerate(words[i + 1 : i + 2 + 2 * len(phrase.words) + MAX_GAP]):
            if re.search(r"[.,;:!?]", text[verb.end() : last.start()]):
                break
            if english.singular(last[0]) == phrase.words[-1] and gap + 1 >= len(phrase.words):
                spans.append((gap, verb.start(), last.end()))
                break
    return [(start, end) for gap, start, end in spans if gap == min(spans)[0]]


def _mismatch(slot: str, condition: str, phrase: Phrase) -> str:
    """Why this slot cannot stand under this condition, or "" if it can."""
    verb, _, rest = slot.partition(" ")
    words, same_verb = english.content_words(rest), english.tags_of(verb, phrase.verb)
    if condition == "idiom":
        return "" if same_verb and rest else f"the slot must run from a form of {phrase.verb!r} to its object"
    if same_verb and words == phrase.words:
        return "the alternative equals the target"
    if condition == "head" and not (same_verb and rest):
        return f"shares the wrong word: a head row needs {phrase.verb!r} with another object"
    if condition == "noun" and (same_verb or not {phrase.words[0], phrase.words[-1]} & set(words)):
        return f"shares the wrong word: a noun row needs {phrase.words[-1]!r} with another verb"
    return ""


def _find(text: str, condition: str, phrase: Phrase, parse: Parse) -> list[str]:
    """[left, slot, right] of an unmarked English sentence."""
    if condition == "idiom":
        spans = _target_spans(text, phrase)
        if len(spans) > 1:
            raise Unplaced("two slots: the phrase occurs twice, so put brackets around one")
    else:
        bare = re.fullmatch(r"[a-z]+( [\w'’-]+){1,3}", text) and english.verb_lemmas(text.split()[0])
        found = [(0, len(text))] * bool(bare) + parsing.verb_object_spans(parse)
        spans = [(start, end) for start, end in found if not _mismatch(text[start:end], condition, phrase)]
        # The noun must head the object: "have an air filter" is no alternative to "clear the air".
        ends = {end for _, end in spans if english.singular(text[:end].split()[-1]) == phrase.words[-1]}
        spans = [span for span in spans if condition == "head" or span[1] in ends]
        if not spans and _target_spans(text, phrase):
            raise Unplaced("the alternative equals the target")
    if not spans:
        verb = "another verb" if condition == "noun" else repr(phrase.verb)
        noun = "an object" if condition == "head" else repr(phrase.words[-1])
        raise Unplaced(f"no slot: found no {verb.removeprefix('an')} followed by {noun}")
    start, end = spans[0]
    return [text[:start], text[start:end], text[end:]]


def needs_parse(row: Row) -> bool:
    """Whether the slot or the form of this row cannot be read off its spelling."""
    if len(row["parts"]) == 1:
        return row["condition"] != "idiom" or not row["form"]
    left, slot, right = row["parts"]
    verb = slot.split()[0]
    readings = english.readings(verb, english.verb_lemmas(verb))
    return not row["form"] and len(readings) != 1 and bool(left or right)


def place_english(row: Row, phrase: Phrase, parse: Parse) -> Row:
    """left, slot, right, form and filler (the citation form) of a row of an English verb phrase."""
    parts, condition, form = row["parts"], row["condition"], row["form"].upper()
    left, slot, right = parts if len(parts) == 3 else _find(parts[0], condition, phrase, parse)
    if cause := _mismatch(slot, condition, phrase):
        raise Unplaced(cause)
    if left[-1:].isalnum() or right[:1].isalnum():
        raise Unplaced("a bracket stands inside a word")
    verb, _, rest = (slot.lower() if slot.isupper() else slot).partition(" ")
    lemmas = english.verb_lemmas(verb) if condition == "noun" else [phrase.verb]
    readings = english.readings(verb, lemmas or [english.guess_lemma(verb)])
    tags = list(readings)
    if not tags:
        raise Unplaced(f"the slot must start with a verb, and {verb!r} is not a known form of one")
    if form and form not in tags and (left or right):
        raise Unplaced(f"the form is given as {row['form']!r}, but {verb!r} is {' or '.join(tags)}")
    if form not in tags:
        form = parsing.verb_form(parse, len(left), tags)
    if phrase.placeholder:
        rest = POSSESSOR.sub(phrase.placeholder, rest, count=1)
    return {"left": left, "slot": slot, "right": right, "form": form, "filler": f"{readings[form]} {rest}"}


def place_as_typed(row: Row) -> Row:
    """The same for any other expression: no inflection, and `form` is the user's own label."""
    parts = row["parts"]
    if len(parts) == 1:
        whole = r"(?<![a-z])({})(?![a-z])".format(re.escape(row["phrase"]))
        parts = re.split(whole, parts[0], flags=re.IGNORECASE) if row["condition"] == "idiom" else parts
        if len(parts) != 3:
            raise Unplaced(
                f"{'no slot' if len(parts) == 1 else 'two slots'}: put brackets around the expression"
            )
    left, slot, right = parts
    return {"left": left, "slot": slot, "right": right, "form": row["form"].casefold(), "filler": slot}
