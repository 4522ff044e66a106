"""An English verb and what completes it: "spill the beans", "give the slip", "let the cat out of the bag"."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from ....phrases.slots import WORD, NeedsParse, Spans, Unfit, Unplaced, Use, cut
from .. import lexicon, parsing
from ..lexicon import LINKS, LISTS, OBJECTS, SPECIFIERS, uncapitalised
from ..parsing import Parse
from . import objects
from .base import EnglishExpression

PLAIN_GAP = frozenset([*OBJECTS, *lexicon.POSSESSIVES, *lexicon.ARTICLES, "some"])  # These need no parser.
NO_USE = "no use of the phrase: its words do not belong together (if they do, mark them)"
PERFECT = re.compile(r"(\b(have|has|had|having)|['’](ve|d|s))\b", re.I)
PASSIVE = re.compile(r"\b(be|been|being|am|is|are|was|were)(n['’]t)? (\w+ly |not |never |then )?$", re.I)
NOT_BEFORE_OBJECT = LISTS["intransitive"] | LISTS["not_proposed_verbs"]


@lru_cache(1_000)  # It is asked once for each filler.
def is_passive(context: Use) -> bool:
    left = "".join(context.around[: 1 + context.verb_at])
    return context.form == "VBN" and (not PERFECT.search(left) or bool(PASSIVE.search(left)))


def _check_objects(lemma: str, rest: str, context: Use) -> None:
    """Refuse a verb that cannot take the objects that the context gives it."""
    has_object = objects.stands_between(context)
    if lemma in LISTS["intransitive"] and (has_object or is_passive(context)):
        raise Unfit("its verb takes no object")
    if lemma in LISTS["no_passive"] and is_passive(context):
        raise Unfit("its verb has no passive")
    # In "was given the slip", the first object has become the subject.
    if has_object or (not context.verb_at and context.form == "VBN" and PASSIVE.search(context.around[0])):
        word = rest.split(" ")[0]
        is_noun_phrase = word in SPECIFIERS or not (word in LINKS or lexicon.is_adjective(word))
        if is_noun_phrase and lemma not in LISTS["two_objects"]:
            raise Unfit("its verb is not known to take two objects (if it does, show it in pieces)")


class VerbObject(EnglishExpression):
    type = "verb-object"
    PARTS = ("verb", "noun")
    # An idiom's own sentences would draw out its paraphrases, which are not literal.
    CARRIERS = (("She decided to {}.", "VB"), ("They had to {} yesterday.", "VB"), ("Then they {}.", "VBD"))

    @cached_property
    def _content(self) -> list[str]:
        return lexicon.content_words(" ".join(self.words[1:]))

    @cached_property
    def _nouns(self) -> set[str]:
        return self.spellings("second")

    def spellings(self, part: str) -> set[str]:
        if part == "second":
            return super().spellings(part)
        return {word for words in lexicon.spellings(self.first).values() for word in words}

    def _target(self, sentence: str, parse: Parse | None) -> Spans:
        words = set(WORD.findall(sentence.lower()))
        if words & self.spellings("first") and words & self._nouns and not self.find(sentence):
            raise Unfit(NO_USE)
        spans = super()._target(sentence, parse)
        use = cut(sentence, spans)
        gaps = [gap.lower().split() for gap in use.around[1:-1]]
        # In "cut out the crap", the verb has a particle that would not suit another.
        if gaps and LINKS.intersection(gaps[0][:1] + gaps[0][-1:]) - {"of", "back"}:
            raise Unfit(NO_USE)
        if re.search(r"(?i)\b(the|an?) (the|an?)\b", sentence[spans[0][0] : spans[-1][1]]):
            raise Unfit(NO_USE)
        following = re.match(r"(['’]s)? ([a-z]+)", use.around[-1])
        may_go_on = following and following[2] not in lexicon.FUNCTION_WORDS and lexicon.is_noun(following[2])
        is_plain = all(map(PLAIN_GAP.issuperset, gaps))
        if may_go_on or not is_plain:
            if parse is None:
                raise NeedsParse
            if parsing.goes_on(parse, spans) or not (is_plain or parsing.hang_together(parse, spans)):
                raise Unfit(NO_USE)
        return spans

    def _other(self, sentence: str, role: str, parse: Parse | None) -> Spans:
        if re.fullmatch(r"\w+( [\w'’-]+){1,4}", sentence) and not self._mismatch([sentence], role):
            first = sentence.split()[0]
            if first == "to" or lexicon.verb_lemmas(first):
                return ((0, len(sentence)),)
        if parse is None:
            raise NeedsParse
        for start, end in parsing.verb_object_spans(parse):
            # The noun must head the object: "have an air filter" is no alternative to "clear the air".
            is_head = role == "first" or lexicon.singular(sentence[:end].split()[-1]) == self.second.lower()
            if is_head and not self._mismatch([sentence[start:end]], role):
                return ((start, end),)
        if self.find(sentence):
            raise Unplaced("the alternative equals the target")
        verb, noun = (repr(self.first), "an object") if role == "first" else ("other verb", repr(self.second))
        raise Unplaced(f"no slot: found no {verb} followed by {noun}")

    def _mismatch(self, pieces: Sequence[str], role: str) -> str:
        """Why this slot, which starts with its verb, cannot stand under this role, or "" if it can."""
        verb, _, rest = " ".join(pieces).partition(" ")
        same_verb = lexicon.tags_of(verb, self.first)
        if role == "target":
            return "" if same_verb and rest else f"the slot must run from a form of {self.first!r} to its end"
        words = lexicon.content_words(rest)
        if same_verb and words == self._content:
            return "the alternative equals the target"
        keeps_noun = not same_verb and {*self._content[:1], self.second.lower()} & set(words)
        if (role == "first" and keeps_noun) or (role == "second" and same_verb):
            return f"shares the wrong word: its pool keeps {getattr(self, role)!r}"
        if role == "first" and not (same_verb and rest):
            return f"does not keep {self.first!r} with another {self.PARTS[1]}, as its pool must"
        if role == "second" and not keeps_noun:
            return f"does not keep {self.second!r} with another verb, as its pool must"
        return ""

    def _read(self, use: Use, role: str, parse: Parse | None) -> Use:
        pieces, form = list(use.pieces), use.form.upper()
        if role != "target" and (lead := re.match(r"(?i)(to|i|you|he|she|it|we|they) (?=\S+ )", pieces[0])):
            sentence, spans = use.sentence, use.spans_after(lead.end())
            if lead[1].lower() == "to" and not use.has_sentence:
                sentence, spans, form = sentence[3:], [(start - 3, end - 3) for start, end in spans], "VB"
            return self.place(sentence, role, spans, form, parse)
        passive = len(pieces) > 1 and self._is_object(pieces[0], role)
        if passive:
            verb, *tail = pieces[1].split(" ", 1)
            pieces[:2] = verb, uncapitalised(pieces[0], use.case), *tail
        if cause := self._mismatch(pieces, role):
            raise Unplaced(cause)
        if any(text[-1:].isalnum() for text in use.around[:-1]) or use.around[-1][:1].isalnum():
            raise Unplaced("a bracket stands inside a word")
        verb, _, rest = " ".join(pieces).partition(" ")
        if use.case in ("title", "upper"):
            rest = uncapitalised(rest, use.case)
        if role == "target" and self._nouns.isdisjoint(WORD.findall(rest.lower())):
            raise Unfit("the slot holds another phrase")
        may_receive = len(self.words) == 2 and (self.takes_object or self.first in LISTS["two_objects"])
        use = use._replace(verb=verb.lower(), verb_at=1 if passive else 0, may_receive=may_receive)
        lemma, form = self._verb(use, role, form, rest, parse)
        return use._replace(filler=f"{lemma} {objects.cited(rest, self.words, use)}", form=form)

    def doubt(self, use: Use, parse: Parse) -> str:
        return super().doubt(use, parse) or parsing.doubt(parse, use.spans, use.verb_at, use.form)

    def _is_object(self, piece: str, role: str) -> bool:
        """Whether a slot's first piece is the object, as in "[the beans] were [spilled]"."""
        if role == "second":
            return lexicon.content_words(piece)[-1:] in ([self.second.lower()], self._content[:1])
        return not lexicon.tags_of(piece.split()[0], self.first)

    def _verb(self, use: Use, role: str, form: str, rest: str, parse: Parse | None) -> tuple[str, str]:
        """The lemma and the form of the slot's verb."""
        verb, lemmas = use.verb, lexicon.verb_lemmas(use.verb) if role == "second" else [self.first]
        if not lemmas and not lexicon.is_common(verb) and (form or verb.endswith(("ed", "ing"))):
            lemmas = [lexicon.guess_lemma(verb)]
        readings = lexicon.readings(verb, lemmas)
        tags, (after, *others) = list(readings), rest.lower().split(" ")
        if not tags:
            raise Unplaced(f"the slot must start with a verb, and {verb!r} is not a known form of one")
        before_object = SPECIFIERS.intersection(others[:1]) and after not in LINKS.union(self.words)
        if role == "second" and before_object and lexicon.verb_lemmas(after):
            raise Unplaced(f"the slot must start with its verb, which seems to be {after!r}")
        if form and form not in tags and use.has_sentence:
            raise Unplaced(f"the form is given as {use.form!r}, but {verb!r} is {' or '.join(tags)}")
        if form in tags:
            return readings[form], form
        if role == "second" and verb in LISTS["two_verbs"] and not use.has_sentence:
            raise Unplaced(f"{verb!r} is ambiguous: write {lemmas[1]!r}, or 'to {verb}' for that verb")
        if len(tags) > 1 and use.has_sentence and parse is None:
            raise NeedsParse
        form = parsing.verb_form(parse or [], use.spans[use.verb_at][0], tags)
        return readings[form], form

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        lemma, _, rest = source.filler.partition(" ")
        passive = context.form == "VBN" and is_passive(context)
        if passive or len(context.pieces) > 1:  # The context has the "him" of "give him the book".
            rest = objects.RECEIVER.sub("", rest)
        # The context's own verb keeps its spelling, so "spilt the beans" is set against "spilt the milk".
        if context.filler.startswith(f"{lemma} "):
            verb = context.verb
        elif lemma == "be" and context.form in ("VBD", "VBP"):
            raise Unfit("the form of 'be' depends on the subject")
        elif len(context.pieces) > 1 and not context.verb_at and self._is_auxiliary(context):
            raise Unfit("only an auxiliary can stand so, as in 'has she a' or 'was not in'")
        elif not lexicon.spellings(lemma)[context.form]:
            raise Unfit(f"its verb has no form {context.form}")
        else:
            verb = lexicon.spellings(lemma)[context.form][0]
            # An alternative that is typed in pieces has shown that its verb can stand so.
            if len(source.pieces) == 1 and (len(context.pieces) > 1 or passive):
                _check_objects(lemma, rest, context)
        return objects.fitted(verb, rest, context)

    def _is_auxiliary(self, context: Use) -> bool:
        return self.first == "be" or bool(re.match(r"(?i) (i|he|she|we|they|not) ", context.around[1]))

    def kind(self, context: Use) -> tuple[object, ...]:
        last = context.filler.rpartition(" ")[2]
        return is_passive(context), context.verb_at, last in LINKS and last, objects.demands(context)

    @classmethod
    def scan(cls, words: Sequence[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        for i, word in enumerate(words[:-1]):
            for verb in lexicon.verb_lemmas(word):
                following = "one's" if words[i + 1] in lexicon.POSSESSIVES else words[i + 1]
                middle = [following] if following in ("one's", *lexicon.ARTICLES) else []
                end = i + 2 + len(middle)
                noun = "".join(words[end - 1 : end])
                if verb != "be" and lexicon.is_noun(noun) and noun not in lexicon.FUNCTION_WORDS:
                    yield i, end, (verb, *middle, noun)

    def _citation_of(self, word: str, part: str) -> str:
        if part == "first":
            lemmas = lexicon.verb_lemmas(word)
            if word in LISTS["two_verbs"]:  # Of "found", the past of "find" is meant far more often.
                lemmas = lemmas[1:]
            unfit = ("be",) if self.words[1] in LINKS else NOT_BEFORE_OBJECT
            return lemmas[0] if lemmas and lemmas[0] not in unfit else ""
        at = self.places["second"]
        own, before = self.words[at], self.words[at - 1]
        if lexicon.FUNCTION_WORDS.intersection([word, own]) or len(word) < 3:
            return ""
        if lexicon.is_adjective(word) and (lexicon.is_adjective(own) or not lexicon.is_noun(own)):
            return word
        are_nouns = lexicon.is_noun(word) and lexicon.is_noun(own)
        if not are_nouns or lexicon.is_plural(word) != lexicon.is_plural(own):
            return ""
        if self.first in LISTS["intransitive"] and self.words[1] not in LINKS:
            return word if lexicon.singular(word) in LISTS["distances"] else ""
        if before in ("a", "an"):
            return "" if lexicon.is_uncountable(word) else word
        is_bare = not lexicon.is_plural(own) and (at == 1 or before in LINKS)
        return "" if is_bare and (not lexicon.is_mass(word) or word.endswith("ing")) else word
