"""An English phrase as dictionaries and lists write it: "To give (sb) the slip", "be in hot water"."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...phrases.expression import case_of
from ...phrases.phrase import Phrase, outer, unwrapped, with_letters
from ...phrases.slots import WORD, Unplaced, Use
from . import kinds, lexicon
from .lexicon import ANYONE, ARTICLES, BE, FUNCTION_WORDS, LINKS, LISTS, POSSESSIVES, SPECIFIERS

REWRITES = [
    (r"[{}<>]", ""),
    (r"\bs\.o\b\.?", "someone"),
    (r"^(\w+) ?(…|\.\.\.|~|_{2,}) ?(?=\w)", r"\1 something "),  # "keep … at bay"
    (rf"[(\[]?\b{ANYONE}'s\b[)\]]?", "someone's"),
    (rf"\[pron\](?= ({'|'.join(sorted(LINKS | set(ARTICLES)))})\b|$)", "someone"),
    (r"\(one's\)|\bones(?= \w+$)|\[pron\]('s)?", "one's"),
    (rf"[(\[]({ANYONE})[)\]]", r"\1"),
    (r"\b(somebody|sb|smb)\b|(?<= )so\.(?= )", "someone"),
    (r"\b(sth|smth)\b", "something"),
    (" & ", " and "),
    (r"\([^()]*\)|\[[^][]*\]|/\S+|[_…,;:.!?\"]", " "),  # Optional words, further choices and punctuation.
]
# Another phrase or a gloss may follow, or the entry is inverted: "bucket, kick the".
UNCLEAR = re.compile(r" / |; |, to |, (\w+ )?(the|an?)$| \w+\. [A-Z]| \w+ ['\"].+['\"]$")
NO_PART = {*BE, *SPECIFIERS, *LISTS["no_part"]}


def _words(written: str) -> list[str]:
    text = unwrapped(written)
    text = lexicon.uncapitalised(text, case_of(Use(("", ""), (text,))))
    words = text
    for pattern, replacement in REWRITES:
        words = re.sub(pattern, replacement, words, flags=re.I)
    return with_letters(words.split()) or with_letters(WORD.findall(text))


def _with_open_possessors(words: list[str], which: Sequence[str]) -> list[str]:
    """ "lose your head" as "lose one's head". In "give her the slip", "her" is no possessor."""
    opened = list(words)
    for i, following in enumerate(words[1:]):
        if words[i] in which and following not in SPECIFIERS | LINKS:
            opened[i] = "one's"
    return opened


def _as_cited(words: list[str]) -> list[str]:
    """With "one's" for the subject's possessor. "take its toll" is fixed, and so is "you … your"."""
    which = [] if "you" in words else ["your"]
    if "someone" not in words:  # "give someone a run for their money"
        which += ["his", "her", "their"]
    return [words[0], *_with_open_possessors(words[1:], which)]


def _is_clause(words: list[str]) -> bool:
    """True of "the ball is in your court" and "Bob's your uncle"."""
    has_finite_verb = not {*BE, *LISTS["auxiliaries"]}.isdisjoint(words[1:])
    return has_finite_verb or any(a.endswith("'s") and b in SPECIFIERS for a, b in pairwise(words))


def _has_spare_article(words: list[str]) -> bool:
    """True of "the bank account", not of "the coast is clear" or "a dime a dozen"."""
    if words[0].lower() not in ARTICLES or len(words) < 3:
        return False
    has_another = any(b in ARTICLES and a not in LINKS for a, b in pairwise(words[1:]))
    return not (_is_clause(words) or kinds.is_only_verb(words[-1]) or has_another)


def _parts(words: list[str], has_verb: bool) -> tuple[str, str]:
    """The first and last content words, as a dictionary cites them. Function words serve if it has none."""
    if len(words) == 1 and "-" not in words[0]:
        return "", ""
    if words[-3:] == ["to", "do", "something"] and words[:-4]:  # It stands for any verb.
        words = words[:-3]
    usable = [word for word in words if word.lower() not in NO_PART] or words
    nouns = {word for before, word in pairwise(words) if before in SPECIFIERS}  # "at the back"
    content = [word for word in usable if word.lower() not in FUNCTION_WORDS or word in nouns]
    if has_verb and usable[1:]:
        first, second = kinds.lemma(usable[0]), content[-1] if content[1:] else usable[1]
    elif content == usable[:1] and lexicon.PARTICLES.intersection(usable[1:2]):  # "be fed up with"
        first, second = outer(usable[:2])
    else:
        first, second = outer(content or usable)
    cited = lexicon.singular(second) if second.islower() else second
    return cited if first == second else first, cited


def read(written: str, type: str = "", sentences: Sequence[str] = (), forms: Sequence[str] = ()) -> Phrase:
    """The phrase, of the given type or of the one that its words, sentences and form labels show."""
    if not sentences and UNCLEAR.search(unwrapped(written)):
        raise Unplaced(
            "its punctuation may set off a gloss or a second phrase, so write one phrase without it"
        )
    words = _words(written)
    has_to = len(words) > 2 and words[0].lower() == "to" and bool(lexicon.verb_lemmas(words[1]))
    words = words[1:] if has_to else words
    bare = words[1:] if _has_spare_article(words) else words
    if not type and bare != words:  # "the rock bottom" has no verb.
        type = "compound" if kinds.is_compound(bare) and not kinds.has_labels(forms) else "as-typed"
    cited = _with_open_possessors(bare if type == "compound" else words, POSSESSIVES)
    type = kinds.checked(type or kinds.type_of(cited, has_to, sentences, forms), cited)
    if type in kinds.VERBAL:
        cited[0] = kinds.lemma(cited[0])
        if words[1] in SPECIFIERS:  # "caught red-handed" stays as it is.
            bare = [cited[0], *words[1:]]
    scored = bare if type not in kinds.VERBAL and _is_clause(bare) else _as_cited(bare)
    first, second = _parts(scored, type in kinds.VERBAL and cited[0] != "be")
    return Phrase(tuple(cited), " ".join(scored), first, second, type, "en")
