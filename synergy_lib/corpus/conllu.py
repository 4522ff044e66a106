"""CoNLL-U: its sentences, and their Universal Dependencies in the labels that our parser uses."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import conllu
from conllu.exceptions import ParseException

from ..errors import SynergyError
from ..languages.en.parsing import Parse, Token

SUFFIXES = (".conllu", ".conll", ".conllup", ".cupt", ".conllulex")
SIGN = re.compile(r"\A# ?global\.columns|^\d+([-.]\d+)?(\t[^\t\n]*){9,}$", re.MULTILINE)
LABELS = {
    "obj": "dobj",
    "iobj": "dative",
    "compound:prt": "prt",
    "aux:pass": "auxpass",
    "nsubj:pass": "nsubjpass",
    "nmod:poss": "poss",
    "acl:relcl": "relcl",
    "root": "ROOT",
}
# The Penn tag of a word is the first whose part of speech and features it has.
TAGS = {
    "VERB VerbForm=Ger": "VBG",
    "VERB VerbForm=Part Tense=Pres": "VBG",
    "VERB VerbForm=Part": "VBN",
    "VERB Tense=Past": "VBD",
    "VERB Tense=Pres Number=Sing Person=3": "VBZ",
    "VERB Tense=Pres": "VBP",
    "VERB": "VB",
    "NOUN Number=Plur": "NNS",
    "NOUN": "NN",
    "PROPN": "NNP",
    "PRON Poss=Yes": "PRP$",
    "PRON": "PRP",
    "ADJ": "JJ",
    "ADV": "RB",
    "ADP": "IN",
    "DET": "DT",
}


def _tag(word: Any) -> str:
    """A Penn tag, or "" for a verb whose form the file does not give."""
    if word.get("xpos") in (*TAGS.values(), "MD", "TO", "RP", "POS", "CC", "CD", "NNPS", "HYPH"):
        return word["xpos"]
    upos, features = str(word.get("upos")).replace("AUX", "VERB"), word.get("feats") or {}
    if upos == "VERB" and not features:
        return ""
    has = {upos, *(f"{key}={value}" for key, value in features.items())}
    return next((tag for needs, tag in TAGS.items() if has.issuperset(needs.split())), upos)


def tokens_of(tree: Any, text: str) -> Parse:
    """The tokens at their places in `text`, or none if the tree is not full or its words are not there."""
    words, tokens, end = [word for word in tree if isinstance(word["id"], int)], [], 0
    for i, word in enumerate(words):
        start, head, label = text.find(word["form"], end), word.get("head"), word.get("deprel")
        if start < 0 or head not in range(len(words) + 1) or not (tag := _tag(word)):
            return []
        tokens.append(Token(word["form"], start, tag, LABELS.get(label, label), head - 1 if head else i))
        end = start + len(word["form"])
    # In UD a preposition depends on its noun. For our parser it is the other way round.
    for i, token in enumerate(tokens):
        noun = tokens[token.head]
        if token.dep == "case" and noun.dep in ("obl", "nmod", "obl:agent") and i < token.head:
            tokens[i] = token._replace(dep="prep", head=noun.head)
            tokens[token.head] = noun._replace(dep="pobj", head=i)
    return tokens


def _spelt(tree: Any) -> str:
    """The text of a sentence that does not give it. A multiword token stands for the words within it."""
    text, done = "", 0
    for token in tree:
        first, mark, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
        if mark == "-" and first > done:
            text += token["form"] + ("" if (token.get("misc") or {}).get("SpaceAfter") == "No" else " ")
            done = last
    return text.strip()


def read(file: Iterable[str], name: str) -> Iterator[tuple[int, str, Any]]:
    """The number of the first line, the text and the tokens of each sentence."""
    fields = None
    for is_sentence, block in groupby(enumerate(file, 1), key=lambda line: not line[1].isspace()):
        numbers, lines = zip(*block, strict=True)
        if columns := re.match(r"# ?global\.columns ?=(.*)", lines[0]):
            fields = columns[1].lower().split()
        try:
            tree: Any = conllu.parse_token_and_metadata("".join(lines), fields) if is_sentence else []
            text = tree and (tree.metadata.get("text") or _spelt(tree))
        except (ParseException, KeyError, TypeError) as error:
            raise SynergyError(
                f"{name}, sentence at line {numbers[0]}: this is not CoNLL-U ({error})."
            ) from None
        if text:
            yield numbers[0], text, tree
