"""Any other English expression. Fillers are not inflected, and `form` is the user's own label."""

from ....phrases.slots import GAP, WORD, Spans, Use
from ....storage.files import plain_quotes
from .. import lexicon
from ..parsing import Parse
from . import objects
from .base import EnglishExpression


class AsTyped(EnglishExpression):
    INFLECTS = False

    def spellings(self, part: str) -> set[str]:
        return {self.words[self.places[part]].lower()}

    def occurrences(self, sentence: str) -> list[Spans]:
        """Only those in one piece and spelt as typed, since no filler could be made to match another."""
        own = {word.lower() for word in self.words if word not in lexicon.PLACEHOLDERS}
        whole = (spans for spans in super().occurrences(sentence) if len(spans) == 1)
        texts = {tuple(spans): plain_quotes(sentence[slice(*spans[0])]).lower() for spans in whole}
        return [spans for spans, text in texts.items() if own.issubset(WORD.findall(text))]

    def _read(self, use: Use, role: str, parse: Parse | None) -> Use:
        filler, label = lexicon.uncapitalised(GAP.join(use.pieces), use.case), use.form.casefold()
        return use._replace(filler=filler, form=label, label=label)

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        pieces = self._cut_for(source, context)
        if any(word in lexicon.PLACEHOLDERS for word in self.words):
            return tuple(lexicon.PLACEHOLDER.sub(lambda _: objects.possessor_in(context), x) for x in pieces)
        return pieces

    def kind(self, context: Use) -> tuple[object, ...]:
        # Nothing else shows that "on the take" cannot stand where "rank and file" does.
        build = () if context.form else tuple(map(_word_class, self.words))
        return *super().kind(context), build

    def _citation_of(self, word: str, part: str) -> str:
        at = self.places[part]
        own, following = self.words[at].lower(), "".join(self.words[at + 1 : at + 2])
        if own in lexicon.LINKS:
            # "of" needs a noun before it, and only a particle can stand before a preposition.
            is_loose = word == "of" or (following in lexicon.LINKS and word not in lexicon.PARTICLES)
            return word if word in lexicon.LINKS and not is_loose else ""
        is_word = len(word) > 2 or word in lexicon.FUNCTION_WORDS
        return word if is_word and _word_class(word) == _word_class(own) else ""


def _word_class(word: str) -> tuple[bool, ...]:
    return word in lexicon.LINKS, word in lexicon.FUNCTION_WORDS, lexicon.is_plural(word)
