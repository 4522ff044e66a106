"""Words: how they make a text, how a long text is cut into windows, and their surprisal."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import SynergyError
from .packing import Output, Request

UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]{2}")
CLITIC = re.compile(r"n['’]t|['’](s|d|m|re|ve|ll)", re.IGNORECASE)
SPACED = "&#@§-‐–—―/"  # Punctuation that has a space on both sides, if it is shown by itself.
DOUBLE_QUOTE = re.compile('["“”„«»]')


def split(sentences: Iterable[str | Sequence[str]]) -> tuple[list[str], pd.DataFrame]:
    """Each sentence's text, and a row per word with its `end` in that text, indexed by its sentence."""
    texts, words, ends, counts = [], [], [], []
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, str):
            own, text = sentence.split(), sentence.strip()
            stops = [match.end() for match in re.finditer(r"\S+", text)]
        else:
            own = list(sentence) if isinstance(sentence, Iterable) else [sentence]
            usable = all(isinstance(word, str) and word.strip() for word in own)
            text, stops = join([word.strip() for word in own] if usable else [])
        if not text:
            raise SynergyError(f"Sentence {number}, or a word in it, is empty or not text: {sentence!r}.")
        texts.append(text)
        counts.append(len(own))
        words += own
        ends += stops
    # As a category, a story's words share one copy of its text.
    table = pd.Series(texts, dtype="category").repeat(counts).to_frame("sentence")
    position = table.groupby(level=0).cumcount() + 1
    return texts, table.assign(position=position, word=pd.array(words, dtype="str"), end=np.array(ends, int))


def join(words: Sequence[str]) -> tuple[str, list[int]]:
    """The text that words or regions make, and where each ends in it. Punctuation gets no space."""
    text, ends, opened = "", [], True
    for number, word in enumerate(words):
        opens, closes = False, bool(CLITIC.fullmatch(word))
        edge = word.split()[0]
        if all(unicodedata.category(c).startswith("P") and c not in SPACED for c in edge):
            if DOUBLE_QUOTE.match(edge):  # which way a quotation mark points depends on the language
                opens = len(DOUBLE_QUOTE.findall(text)) % 2 == 0
            elif edge == "'":
                opens = words[:number].count("'") % 2 == 0 and "'" in words[number + 1 :]
            else:
                opens = unicodedata.category(edge[0]) in ("Ps", "Pi") or edge[0] in "¿¡"
            closes = not opens
        text += word if opened or closes or UNSPACED.match(text[-1] + word[0]) else " " + word
        ends.append(len(text))
        opened = opens and word == edge
    return text, ends


def output(tokenizer: Any, end: list[int]) -> Output:
    """Which tokens begin a word: those with the mark that this tokenizer puts for the space in "a b"."""
    mark = next((token[0] for token in tokenizer.tokenize("a b")[1:] if token[0] not in "ab"), None)
    # Where there is no mark, every token counts as one that may begin a word, and the correction is nil.
    marked = (i for token, i in tokenizer.get_vocab().items() if not mark or token.startswith((mark, " ")))
    return Output("words", tuple(sorted(marked)), tuple(end))


def windows(lead: array, own: array, window: int) -> Iterator[Request]:
    """Read before each token and after the last, in windows that begin with `lead` and overlap by half."""
    room, begin, done = window - len(lead), 0, 0
    while done < len(own):
        tokens = lead + own[begin : begin + room]
        start = max(0, len(lead) + done - begin - 1)
        begin, done = begin + room // 2, begin + room
        yield Request(tokens, start, len(tokens) - (done < len(own)))


def token_measures(readings: np.ndarray, n_tokens: np.ndarray, correction: bool) -> np.ndarray:
    """[2, tokens]: surprisal and entropy, from the readings before each token of a text and after its last.

    This is Pimentel and Meister's method. With B for a marked token or the end of the text, a word's
    corrected surprisal is -log p(its tokens) - log p(B after them) + log p(B before them). Where no
    boundary stands, as before punctuation, nothing is moved.
    """
    logp, entropy, boundary, unmarked, marked = readings.T
    last = n_tokens.cumsum() + np.arange(len(n_tokens))
    first, before = last - n_tokens, np.delete(np.arange(len(readings)), last)
    moved = np.zeros(len(readings))
    if correction:
        moved[marked == 1] = boundary[marked == 1]
        moved[last] = boundary[last]
        # Where a text's first word has no mark, it is the absence of one that is given.
        moved[first] = np.where(marked[first] == 1, boundary[first], unmarked[first])
    return np.array([moved[before] - logp[before] - moved[before + 1], entropy[before]])


def by_word(
    words: pd.DataFrame, tokens: np.ndarray, starts: np.ndarray, n_tokens: np.ndarray
) -> pd.DataFrame:
    """Give each token to the first word that ends after it starts. A word with no token has no measures."""
    ends = words.pop("end").to_numpy()
    stride = ends.max(initial=0) + 1  # lays the texts out on one line
    starts = starts + stride * np.arange(len(n_tokens)).repeat(n_tokens)
    word = np.searchsorted(ends + stride * words.index.factorize()[0], starts, side="right")
    scored, first = np.unique(word, return_index=True)
    surprisal, entropy = np.full((2, len(words)), np.nan)
    surprisal[scored], entropy[scored] = np.add.reduceat(tokens[0], first), tokens[1, first]
    return words.assign(
        surprisal=surprisal, entropy=entropy, n_tokens=np.bincount(word, minlength=len(words))
    )
