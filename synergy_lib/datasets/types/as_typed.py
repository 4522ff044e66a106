"""Any other expression, in any language. Fillers are not inflected, and `form` is the user's own label."""

import re

from .. import english
from ..parsing import Parse
from ..slots import GAP, Spans, Unfit, Use
from . import objects
from .base import OPENS, Expression, literal, uncapitalised

# Scripts that put no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese.
UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")
LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0970-\u0dff]"  # With accents, and the vowel signs of Indic scripts.


class AsTyped(Expression):
    type = "as-typed"
    PARTS = ("first part", "second part")

    def spellings(self, part: str) -> set[str]:
        return {self.words[self.places[part]].lower()}

    def find(self, sentence: str) -> list[Spans]:
        possessor = r"(?:my|your|his|her|its|our|their|\w+['’]s)"
        words = [possessor if word.endswith("one's") else literal(word) for word in self.words]
        pattern = f"(?i:{',? '.join(words)})"
        if not UNSPACED.search(self.citation):
            pattern = f"(?<!{LETTER}){pattern}(?!{LETTER})"
        return [(match.span(),) for match in re.finditer(pattern, sentence)]

    def _read(self, use: Use, role: str, parse: Parse | None) -> Use:
        filler, label, case = GAP.join(use.pieces), use.form.casefold(), use.case
        if self.is_english:
            filler = uncapitalised(filler, case)
        elif case == "title":  # German has such capitals anywhere.
            case = "capital" if OPENS.search(use.around[0]) else ""
        return use._replace(filler=filler, form=label, label=label, case=case)

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        filler = source.filler
        if self.is_english and any(word in english.PLACEHOLDERS for word in self.words):
            filler = english.PLACEHOLDER.sub(lambda _: objects.possessor_in(context), filler)
        pieces = filler.split(GAP)
        if len(pieces) != len(context.pieces):
            if not source.form or len(context.pieces) > 1:
                raise Unfit(f"it has {len(pieces)} piece(s), and the slot has {len(context.pieces)}")
            pieces = [" ".join(pieces)]
        # A capital at the start of a cell may be a noun's own, unless the slot shows that none is needed.
        if source.case and context.pieces[0][0].islower() and not self.is_english:
            same_word = pieces[0].split()[0].lower() == context.pieces[0].split()[0]
            if same_word or source.has_sentence:
                pieces[0] = pieces[0][0].lower() + pieces[0][1:]
        return tuple(pieces)

    def kind(self, context: Use) -> tuple[object, ...]:
        # Nothing else shows that "on the take" cannot stand where "rank and file" does.
        build = self.is_english and not context.form and tuple(map(_word_class, self.words))
        return self.is_english, context.form, len(context.pieces), build

    def _citation_of(self, word: str, part: str) -> str:
        at = self.places[part]
        own, following = self.words[at].lower(), "".join(self.words[at + 1 : at + 2])
        if not self.is_english:
            return word
        if own in english.LINKS:
            # "of" needs a noun before it, and only a particle can stand before a preposition.
            is_loose = word == "of" or (following in english.LINKS and word not in english.PARTICLES)
            return word if word in english.LINKS and not is_loose else ""
        is_word = len(word) > 2 or word in english.FUNCTION_WORDS
        return word if is_word and _word_class(word) == _word_class(own) else ""


def _word_class(word: str) -> tuple[bool, ...]:
    return word in english.LINKS, word in english.FUNCTION_WORDS, english.is_plural(word)
