"""An English noun with its modifier: "acid test", "wet blanket", "piece of cake"."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from ....phrases import finder
from ....phrases.slots import NeedsParse, Spans, Unfit, Unplaced, Use
from ....storage.files import plain_quotes
from .. import lexicon, parsing, search
from ..parsing import Parse
from .base import OTHER, EnglishExpression

ARTICLE = re.compile(r"\b(?:(an?|another|each|every)|the|this|that|his|her|their|its|our|my|your) \W*$", re.I)


class Compound(EnglishExpression):
    type = "compound"
    PARTS = ("modifier", "head")
    CARRIERS = (("They talked about the {} for hours.", ""), ("I had never heard of the {} before.", ""))

    def occurrences(self, sentence: str) -> list[Spans]:
        return finder.find(search.patterns(self.words, Compound.type)[:1], sentence)

    def keeps(self, filler: str, part: str) -> bool:
        """Whether the filler has this part's word on the same side, even if written solid with the other."""
        text, forms = plain_quotes(filler).lower(), tuple(self.spellings(part))
        return text.startswith(forms) if self.places[part] == 0 else text.endswith(forms)

    def _read(self, use: Use, role: str, parse: Parse | None) -> Use:
        article = re.match(r"(?i)(an?|the) (?=\S)", use.pieces[0])
        if article and self.words[0] not in lexicon.ARTICLES:  # It belongs to the context.
            return self.place(use.sentence, role, use.spans_after(article.end()), use.form, parse)
        filler = lexicon.uncapitalised(" ".join(use.pieces), use.case)
        if filler.split(" ")[0].lower() in self.words and use.case:
            filler = filler[0].lower() + filler[1:]
        kept = [part for part in OTHER if self.keeps(filler, part)]
        if role == "target" and len(kept) < 2:
            raise Unfit("the slot holds another phrase")
        if role != "target" and lexicon.bare_words(filler) == lexicon.bare_words(self.citation):
            raise Unplaced("the alternative equals the target")
        if role != "target" and role not in kept:
            raise Unplaced(f"does not keep {getattr(self, role)!r}, as its pool must")
        if use.around[0][-1:].isalnum() or use.around[-1][:1].isalnum():
            raise Unplaced("a bracket stands inside a word")
        return use._replace(filler=filler, form=_number(lexicon.head_noun(filler), use, parse))

    def doubt(self, use: Use, parse: Parse) -> str:
        slot = parsing.within(parse, use.spans)
        first, last, before = parse[slot[0]], parse[slot[-1]], parse[max(slot[0] - 1, 0)]
        is_verb = last.tag in ("VB", "VBZ") or (last.dep == "dobj" and last.head == slot[0])
        # As in "the bank accounts for it", "they lock horns" and "to double cross him".
        if is_verb or (before.tag == "TO" and first is not before):
            return "not parsed as a noun"
        if before.dep == "compound" and before.head == slot[0] and before.text.islower():
            return "its first word belongs to another noun"  # "air traffic control"
        return ""

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        words, own = source.filler.split(" "), lexicon.head_noun(context.filler)
        at = lexicon.head(words)
        if lexicon.singular(words[at]) == lexicon.singular(own):
            words[at] = own
        else:
            words[at] = lexicon.in_number(words[at], context.form == "NNS")
            if not words[at]:
                raise Unfit("its noun cannot take the slot's number")
            if lexicon.is_uncountable(words[at]) and re.search(r"\ban? $", context.around[0], re.I):
                raise Unfit("its noun cannot follow 'a'")
            if _is_mass_here(context) and not lexicon.is_mass(words[at]):
                raise Unfit(
                    "the sentence has no determiner, and its noun is not listed as one that needs none"
                )
        if len(context.pieces) == 1:
            return (("-" if " " not in context.filler and "-" in context.filler else " ").join(words),)
        if len(words) != len(context.pieces):
            raise Unfit("it cannot be cut into the slot's pieces")
        return tuple(words)

    def kind(self, context: Use) -> tuple[object, ...]:
        article = ARTICLE.search(context.around[0])
        return context.form, len(context.pieces), article and bool(article[1]), _is_mass_here(context)

    @classmethod
    def scan(cls, words: Sequence[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        for i, (word, noun) in enumerate(pairwise(words)):
            if lexicon.is_content(word) and lexicon.is_noun(noun) and lexicon.is_content(noun):
                yield i, i + 2, (word, lexicon.singular(noun))

    def _citation_of(self, word: str, part: str) -> str:
        at = self.places[part]
        if at != lexicon.head(self.words):
            is_graded = not lexicon.is_noun(word) and word.endswith(("er", "est"))
            return word if lexicon.is_content(word) and not (is_graded or lexicon.is_plural(word)) else ""
        if not (lexicon.is_noun(word) and lexicon.is_content(word)):
            return ""
        return lexicon.in_number(word, lexicon.is_plural(self.words[at]))


class HeadFirst(Compound):
    """A compound whose `head` rows keep its head noun, so that its parts have no names."""

    type = "as-typed"
    PARTS = ("first part", "second part")

    @cached_property
    def places(self) -> dict[str, int]:
        return {"first": len(self.words) - 1, "second": 0}


def _number(noun: str, use: Use, parse: Parse | None) -> str:
    """NN or NNS. Of a noun such as "sheep", only the sentence or its `form` can tell."""
    if noun.lower() not in lexicon.LISTS["either_number"] or not use.has_sentence:
        return "NNS" if lexicon.is_plural(noun) else "NN"
    if use.form.upper() in ("NN", "NNS"):
        return use.form.upper()
    if parse is None:
        raise NeedsParse
    slot = parsing.within(parse, use.spans)
    return parsing.number(parse, next((i for i in slot if parse[i].text.lower() == noun.lower()), slot[-1]))


def _is_mass_here(context: Use) -> bool:
    """Whether the slot is a singular that stands by itself, as in "the police used [tear gas] on them"."""
    if context.form != "NN":
        return False
    # Any noun stands bare in "at [rush hour]", but "a kind of [couch potato]" has its article.
    before = context.around[0].rstrip().rpartition(" ")[2]
    follows_preposition = before in lexicon.LINKS and before != "of"
    if not (follows_preposition or lexicon.may_be_mass(lexicon.head_noun(context.filler))):
        return False
    following = re.match(r"[ -](\w+)", context.around[-1])
    if following and lexicon.is_content(following[1].lower()) and not lexicon.verb_lemmas(following[1]):
        return False
    for word in reversed(re.findall(r"[\w'’-]+|[.,;:]", context.around[0].lower())):
        if word in lexicon.SPECIFIERS or word.endswith(("'s", "’s")) or ARTICLE.fullmatch(f"{word} "):
            return word in ("some", "any")
        if word in lexicon.FUNCTION_WORDS or not word[0].isalnum():
            break
    return True
