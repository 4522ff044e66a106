"""What a dependency parser adds: a verb's object, its form in context, and the parse weight ρ."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
lazy import spacy

from ...errors import SynergyError
from ...phrases.slots import WORD, Spans, Use
from ...storage.memo import remembered
from . import lexicon

MODEL = "en_core_web_sm"
BEAM = 16
MIN_WEIGHT = 0.01
MAX_OBJECT = 5  # Tokens from a verb to the head noun of its object.
NOUNS = ("NN", "NNS", "NNP", "NNPS")
MODIFIERS = ("DT", "PDT", "PRP$", "POS", "JJ", "JJR", "JJS", "CD", "HYPH")
PERFECT = ("have", "has", "had", "having", "'ve", "’ve")
CAUSATIVES = {"let", "make", "help", "watch"}


class Token(NamedTuple):
    """A token's text, offset, Penn tag, dependency label and the index of its head."""

    text: str
    start: int
    tag: str
    dep: str
    head: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


Parse = list[Token]


@cache
def _pipeline() -> Any:
    if not spacy.util.is_package(MODEL):
        raise SynergyError(
            f"This needs spaCy's English parser: run `python -m spacy download {MODEL}`. A dataset "
            "with brackets around every slot and a `form` column can be read without it."
        )
    return spacy.load(MODEL, exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])


def parse(sentences: Iterable[str]) -> Iterator[Parse]:
    """Each sentence's tokens."""
    for doc in _pipeline().pipe(sentences, batch_size=64):
        yield [Token(t.text, t.idx, t.tag_, t.dep_, t.head.i) for t in doc]


def parse_cached(sentences: list[str]) -> dict[str, Parse]:
    """Each sentence's parse, kept on disk: spaCy takes seconds to load, and a sweep has many processes."""
    parses = (
        remembered([MODEL, Token._fields, sentences], lambda: list(parse(sentences))) if sentences else []
    )
    return {text: [Token(*t) for t in tokens] for text, tokens in zip(sentences, parses, strict=True)}


def verb_object_spans(tokens: Parse) -> list[tuple[int, int]]:
    """Character spans from a verb to the head noun of its object: by the parse, then by tags alone."""
    parsed, guessed = [], []
    for i, verb in enumerate(tokens):
        modifier = verb.tag in MODIFIERS and tokens[i - 1].text != "to"
        if verb.tag not in lexicon.TAGS and (modifier or not lexicon.verb_lemmas(verb.text)):
            continue
        flat, last_noun = True, None
        for token in tokens[i + 1 : i + 1 + MAX_OBJECT]:
            if token.tag not in ("POS", "HYPH") and (token.tag == "CC" or not WORD.search(token.text)):
                break
            if token.head == i and token.dep == "dobj":
                parsed.append((verb.start, token.end))
            flat &= token.tag in NOUNS or (token.tag in MODIFIERS and not last_noun)
            last_noun = token if flat and token.tag in NOUNS else last_noun
        if last_noun:
            guessed.append((verb.start, last_noun.end))
    return parsed + sorted(guessed, key=lambda span: span[1] - span[0])


def within(tokens: Parse, spans: Spans) -> list[int]:
    return [
        i
        for i, token in enumerate(tokens)
        if any(start < token.end and token.start < end for start, end in spans)
    ]


def hang_together(tokens: Parse, spans: Spans) -> bool:
    """Whether the pieces of a slot are one phrase: "broke the mast and the ice closed in" has none."""
    slot, tops = within(tokens, spans), 0
    for i in slot:
        token, head = tokens[i], tokens[tokens[i].head]
        # "a lot of strings" is as good as "strings", and "back on the road" as "on the road".
        if head.text == "of" and tokens[head.head].dep == "dobj" and token.head not in slot:
            is_joined = tokens[head.head].head in slot
        elif token.head not in slot and (head.dep in ("advmod", "prt") or token.dep == "appos"):
            is_joined = head.head in slot and (token.dep != "appos" or tokens[i - 1].tag != "CD")
        else:
            is_joined = token.head in slot and token.head != i and token.dep != "nsubj"
        # In "the way you got it", the verb has another object.
        if token.dep == "relcl" and any(t.head == i and t.dep == "dobj" for t in tokens[i:]):
            return False
        tops += not is_joined
    return tops == 1


def goes_on(tokens: Parse, spans: Spans) -> bool:
    """Whether a slot's last word belongs to a later noun, as in "[broke the ice] cream machine"."""
    last = within(tokens, spans)[-1]
    return tokens[last].dep in ("compound", "poss", "amod") and tokens[last].head > last


def number(tokens: Parse, noun: int) -> str:
    """NN or NNS, by the noun's determiner or verb if they show it, and otherwise by the tagger."""
    marks = {token.text.lower() for token in tokens if token.head == noun and token.dep in ("det", "nummod")}
    if marks & {"a", "an", "another", "each", "every", "one", "this", "that"}:
        return "NN"
    if marks - {"the", "any", "no", "some"}:
        return "NNS"
    if tokens[noun].dep.startswith("nsubj"):
        verb = tokens[noun].head
        finite = next(t for i, t in enumerate(tokens) if i == verb or (t.head == verb and "aux" in t.dep))
        if finite.tag == "VBP" or finite.text == "were":
            return "NNS"
        if finite.tag == "VBZ" or finite.text == "was":
            return "NN"
    return "NNS" if tokens[noun].tag == "NNS" else "NN"


def build(tokens: Parse, use: Use) -> tuple[str, ...]:
    """The word classes in a slot, coarse enough for an alternative to have the same as its target."""
    classes = []
    for token in (tokens[i] for i in within(tokens, use.spans)):
        if token.dep in ("amod", "compound", "nmod", "poss"):
            classes.append("modifier")
        elif token.dep in ("prt", "advmod") and token.text.lower() in lexicon.LINKS:
            classes.append("particle")
        elif token.tag.startswith("VB") and not use.verb:  # Nothing inflects it, so its form counts.
            classes.append(token.tag)
        elif token.tag not in ("DT", "HYPH", "POS"):
            classes.append(token.tag[:2].replace("RB", "JJ"))
    return tuple(sorted(classes))


def doubt(tokens: Parse, spans: Spans, verb_at: int, form: str) -> str:
    """Why the parser does not take a slot for a verb phrase in this form, or "" if it does."""
    slot = within(tokens, spans)
    verb, last = tokens[within(tokens, spans[verb_at:])[0]], tokens[slot[-1]]
    neighbours = tokens[max(slot[0] - 1, 0)], tokens[min(slot[-1] + 1, len(tokens) - 1)]
    if verb.dep in ("amod", "compound") or "HYPH" in [token.tag for token in neighbours]:
        return "used as a modifier"
    # Another verb could not follow "slam" into "slam the door shut", or "make" into "was made to seem".
    governed = {t.dep for i, t in enumerate(tokens) if t.head == tokens.index(verb) and i > slot[-1]}
    opens_clause = last.dep == "nsubj" and "ccomp" in governed
    if governed & {"prt", "oprd", "acomp"} or opens_clause or (verb_at and "xcomp" in governed):
        return "the verb has a further complement"
    if verb.tag not in lexicon.TAGS:
        return "not parsed as a verb"
    # Where syntax and tagger disagree, fillers could get the wrong form. VB and VBP look the same.
    readings = lexicon.readings(verb.text, lexicon.verb_lemmas(verb.text))
    is_sure = len(readings) == 1 or {form, verb.tag} <= {"VB", "VBP"} or form == verb.tag
    # The tagger often confuses past and participle, which an auxiliary or a subject tells apart.
    if {form, verb.tag} == {"VBD", "VBN"}:
        is_sure = _form_by_syntax(tokens, tokens.index(verb)) == form
    return "" if is_sure else "unsure of the verb's form"


def _form_by_syntax(tokens: Parse, i: int) -> str | None:
    """The form that the auxiliary, the subject or a coordinated verb demands of the verb at `i`."""
    verb = tokens[i]
    children = [token for token in tokens[:i] if token.head == i]
    before = [token for token in tokens[:i] if not token.tag.startswith("RB")][-1:]
    for aux in before + [token for token in reversed(children) if token.dep.startswith("aux")]:
        if (
            aux.dep == "auxpass"
            or aux.text.lower() in PERFECT
            or (aux.text.lower() in ("'s", "’s") and aux.tag != "PRP")
        ):
            return "VBN"
        if aux.text.lower() in ("'d", "’d"):  # "had" or "would": only the tagger can tell.
            return "VBN" if verb.tag in ("VBN", "VBD") else "VB"
        if aux.tag in ("MD", "TO") or aux.text.lower() in ("do", "does", "did", "please"):
            return "VB"
    subjects = [token for token in children if token.dep.startswith("nsubj")]
    if not subjects and verb.dep == "conj" and verb.head < i and tokens[verb.head].tag in lexicon.TAGS:
        return _form_by_syntax(tokens, verb.head) or tokens[verb.head].tag
    if not subjects:
        return None if before else "VB"
    if verb.dep == "ccomp" and CAUSATIVES.intersection(lexicon.verb_lemmas(tokens[verb.head].text)):
        return "VB"
    singular = subjects[-1].tag in ("NN", "NNP") or subjects[-1].text.lower() in ("he", "she", "it")
    # "She cut" cannot be the present, which would be "cuts".
    if singular:
        return "VBD" if verb.dep != "ccomp" and verb.tag != "VBZ" else None
    others = {token.tag for token in tokens if token is not verb}
    return "VBP" if others & {"VBP", "VBZ"} and "VBD" not in others and verb.tag != "VB" else None


def verb_form(tokens: Parse, start: int, tags: Sequence[str]) -> str:
    """Which of `tags`, all spelt alike, the verb at offset `start` has. The first, with nothing to go on."""
    for i, token in enumerate(tokens):
        if token.start == start:
            # With an object and no auxiliary, what the tagger takes for a participle is a past tense.
            tagged = "VBD" if token.tag == "VBN" and "VBD" in tags else token.tag
            return next(tag for tag in (_form_by_syntax(tokens, i) or tagged, tagged, tags[0]) if tag in tags)
    return tags[0]


def _beam_weights(slots: list[tuple[str, int, int]]) -> Iterator[float]:
    nlp = _pipeline()
    parser = nlp.get_pipe("parser")
    docs = nlp.pipe((sentence for sentence, _, _ in slots), batch_size=64, disable=["tagger", "parser"])
    for doc, (_, start, end) in zip(docs, slots, strict=True):
        slot = [token.i for token in doc if start <= token.idx < end]
        (beam,) = parser.beam_parse([doc], beam_width=BEAM)
        yield sum(
            float(probability)
            for probability, arcs in parser.moves.get_beam_parses(beam)
            if any(head in slot[:1] and child in slot and label == "dobj" for head, child, label in arcs)
        )


def parse_weight(sentences: Iterable[str], starts: Iterable[int], ends: Iterable[int]) -> np.ndarray:
    """ρ, the probability that each slot is a verb with its object, floored at MIN_WEIGHT.

    It is the share of the parser's beam in which the slot's first word has its direct object in the slot.
    """
    slots = [(text, int(start), int(end)) for text, start, end in zip(sentences, starts, ends, strict=True)]
    distinct = sorted(set(slots))
    weights = dict(
        zip(distinct, remembered([MODEL, BEAM, distinct], lambda: list(_beam_weights(distinct))), strict=True)
    )
    return np.clip([weights[slot] for slot in slots], MIN_WEIGHT, 1.0)
