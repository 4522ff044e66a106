"""Make what follows a filler's verb agree with a context: its possessor, its number and its pieces."""

import re
from collections.abc import Sequence

from ....phrases.slots import Unfit, Use
from .. import lexicon
from ..lexicon import ANYONE, LINKS, OBJECTS, PLACEHOLDER, PLACEHOLDERS, POSSESSOR, SPECIFIERS, head_noun

# A word with its determiner or possessor.
UNIT = re.compile(rf"(?:{POSSESSOR.pattern} |(?:{'|'.join(lexicon.DETERMINERS)}) )?\S+", re.I)
RECEIVER = re.compile(rf"^(?:{ANYONE}|{'|'.join(OBJECTS)}|her|(?:the|an?|his|her|my) \w+) (?=(?:the|an?) )")
ADJECTIVES = r"( (?!of )\S+){0,3} $"  # After a determiner. In "a lot of", the article is another noun's.
FOR_COUNT = re.compile(rf"\b(an?|another|each|every|one){ADJECTIVES}", re.I)
DEFINITE = re.compile(rf"(\b(the|this|that|no|{'|'.join(lexicon.POSSESSIVES)})|['’]s){ADJECTIVES}", re.I)
PREDETERMINER = re.compile(r"\b(all|both|such|what|quite|rather) $", re.I)  # "all the", but "such a".
# What follows a noun and fixes its number: "the bucket's rim", "a story which has".
AGREES = re.compile(r"['’]s|-|,? (which|that|who) (is|are|was|were|has|have|does|do)\b")


def cited(rest: str, phrase: Sequence[str], use: Use) -> str:
    """The citation form of what follows the verb in `use`, a use of `phrase` or of an alternative."""
    if not use.has_sentence and " " in rest:
        rest = re.sub(rf"^{ANYONE} (?=\S)|(?<=\w) {ANYONE}$", "", rest)
    if placeholder := next((word for word in phrase if word in PLACEHOLDERS), ""):
        rest = POSSESSOR.sub(placeholder, rest, count=1)
    if len(use.pieces) > 1 and phrase[1] in SPECIFIERS and rest.split(" ")[0] not in lexicon.FUNCTION_WORDS:
        # The determiner stayed in the sentence, as in "[kicked] the old [bucket]".
        words = rest.split(" ")
        if phrase[1] not in ("a", "an") or not lexicon.is_plural(words[lexicon.head(words)]):
            return lexicon.with_article(f"{phrase[1]} ", rest) + rest
    return rest


def possessor_in(context: Use) -> str:
    """What "one's" becomes: the slot's own possessor, else that of the last subject pronoun."""
    if own := POSSESSOR.search(" ".join(filter(None, _stretches(context)))):
        return own[0].lower() if own[0].lower() in lexicon.POSSESSIVES else own[0]
    subjects = re.findall(r"\b(i|you|he|she|we|they)\b", context.around[0].lower())
    return lexicon.POSSESSIVES[lexicon.SUBJECTS.index(subjects[-1])] if subjects else "their"


def _stretches(context: Use) -> list[str]:
    """The slot's pieces without the verb."""
    stretches = list(context.pieces)
    if context.verb:
        stretches[context.verb_at] = stretches[context.verb_at].partition(" ")[2]
    return stretches


def _renumbered(text: str, own: str) -> str:
    """`text` in the number of the slot's own noun, or "" if it has no such form."""
    words, plural = text.split(" "), lexicon.is_plural(own)
    at = lexicon.head(words)
    if own in lexicon.LISTS["either_number"] and words[at] != own:
        return ""
    if lexicon.is_plural(words[at]) == plural:
        return text
    words[at] = lexicon.in_number(words[at], plural)
    if plural and words[0] in ("a", "an"):
        return " ".join(words[1:]) if words[at] else ""
    either_number = words[0] not in lexicon.DETERMINERS[1:] and (plural or at > 0)
    return " ".join(words) if words[at] and either_number else ""


def _is_pronoun(word: str) -> bool:
    return word in OBJECTS or word.endswith(("self", "selves", "yone", "meone", "body"))


def _is_bare(context: Use, i: int) -> bool:
    """Whether the context has the determiner or adjectives of piece `i`, as in "[pulled] some [strings]"."""
    stretch, last = _stretches(context)[i], "".join(context.around[i].split()[-1:])
    if stretch.split(" ")[0].lower() in lexicon.FUNCTION_WORDS or POSSESSOR.match(stretch):
        return False
    if context.may_receive and i == 1 and not lexicon.is_adjective(last):
        is_object = last == "her" or last.istitle() or lexicon.is_noun(last)
        if is_object or last.endswith("ly"):
            return False
    return not _is_pronoun(last.lower())


def stands_between(context: Use) -> bool:
    """Whether an object stands after the verb, as in "[gave] him [the slip]" or "[took] Ann [to task]"."""
    between = context.around[1].lower().split()
    if len(context.pieces) < 2 or context.verb_at or " " in context.pieces[0] or not between:
        return False
    if _is_pronoun(between[0]):
        return True
    is_noun = between[-1] == "her" or lexicon.is_noun(between[-1]) or not lexicon.is_common(between[-1])
    return is_noun and between[-1] != "all" and not _is_bare(context, 1)


def _bare(text: str, before: str, own: str) -> str:
    """`text` without its determiner, for a context that supplies one or takes none."""
    unit = UNIT.findall(text)[0]
    noun_phrase = unit.split(" ")[-1] + text[len(unit) :]
    noun = head_noun(noun_phrase)
    has_determiner = noun_phrase != text
    is_own = lexicon.singular(noun) == lexicon.singular(own)
    if noun.istitle() and not (has_determiner or is_own):  # A name.
        return ""
    if (has_determiner or not is_own) and not lexicon.is_plural(own):
        is_count = (has_determiner or lexicon.is_plural(noun)) and not lexicon.is_uncountable(noun)
        takes_mass = is_own or not FOR_COUNT.search(before)
        takes_count = FOR_COUNT.search(before) or DEFINITE.search(before)
        if not (takes_count if is_count else takes_mass):
            return ""
    return _renumbered(f"the {noun_phrase}", own).removeprefix("the ")


def demands(context: Use) -> tuple[object, ...]:
    """For each piece of a split slot: whether it is a noun without its determiner, and its number."""
    if len(context.pieces) == 1:
        return ()
    each = [
        (len(UNIT.findall(text)), text.split(" ")[0] in LINKS, _is_bare(context, i), lexicon.is_plural(text))
        for i, text in enumerate(_stretches(context))
    ]
    return stands_between(context), *each


def _possessed(rest: str, context: Use) -> str:
    """`rest` with the context's possessor for "one's". "They lost their heads" gives "their hats"."""
    possessor, own = possessor_in(context), head_noun(" ".join(filter(None, _stretches(context))))
    has_one_each = possessor in ("their", "our", "your") and lexicon.is_plural(own)
    if has_one_each or lexicon.singular(head_noun(rest)) == lexicon.singular(own):
        rest = _renumbered(rest, own) or rest
    return PLACEHOLDER.sub(lambda _: possessor, rest)


def _cut_like(rest: str, stretches: list[str]) -> list[str]:
    """`rest` in as many stretches as the slot has, each built like the slot's."""
    units, sizes = UNIT.findall(rest), [len(UNIT.findall(stretch)) for stretch in stretches]
    if sum(map(bool, sizes)) == 1:
        sizes = [len(units) if size else 0 for size in sizes]
    if sum(sizes) != len(units):
        raise Unfit("it cannot be cut into the slot's pieces")
    texts = []
    for stretch, size in zip(stretches, sizes, strict=True):
        text, units = " ".join(units[:size]), units[size:]
        if (text.split(" ")[0] in LINKS) != (stretch.split(" ")[0].lower() in LINKS) or text in OBJECTS:
            raise Unfit("it is not built like the phrase, and the slot is in pieces")
        texts.append(text)
    return texts


def _agreeing(text: str, context: Use, i: int) -> str:
    """`text` as it must be in the place of piece `i`, or "" if it cannot agree with the words around."""
    stretch, before = _stretches(context)[i], context.around[i]
    if i != context.verb_at and (before != " " or i == 0):
        if _is_bare(context, i):
            return _bare(text, before, head_noun(stretch))
        if PREDETERMINER.search(before):
            if text.startswith(("a ", "an ")) != stretch.lower().startswith(("a ", "an ")):
                return ""
            if not lexicon.is_uncountable(head_noun(text)):
                return _renumbered(text, head_noun(stretch))
    if i < context.verb_at or AGREES.match(context.around[i + 1]):
        return _renumbered(text, head_noun(stretch))
    return text


def fitted(verb: str, rest: str, context: Use) -> tuple[str, ...]:
    """The pieces of a filler in a context."""
    if ("'s" in rest or "’s" in rest) and PLACEHOLDER.search(rest):
        rest = _possessed(rest, context)
    last = context.filler.rpartition(" ")[2]
    if last in LINKS and rest.rpartition(" ")[2] not in LINKS:
        raise Unfit(f"the slot ends in {last!r}, and the filler does not")
    if len(context.pieces) == 1 and not AGREES.match(context.around[1]):
        return (f"{verb} {rest}",)

    pieces = _cut_like(rest, _stretches(context))
    for i, text in enumerate(pieces):
        pieces[i] = text and _agreeing(text, context, i)
        if text and not pieces[i]:
            raise Unfit("its noun does not agree with the words around the slot")
    pieces[context.verb_at] = f"{verb} {pieces[context.verb_at]}".strip()
    return tuple(pieces)
