"""The tables that the shipped readouts are fitted to. docs/readouts.md names their sources."""

import random
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from synergy_lib.commands.find import Concordance
from synergy_lib.corpus import reading as corpus
from synergy_lib.languages import pack
from synergy_lib.languages.en import lexicon

OURS = Path(__file__).with_name("data")  # model-written
NORMS = {
    "familiarity": "FAMILIARITY",
    "literal_plausibility": "LITERAL PLAUSIBILITY",
    "decomposability": "GLOBAL DECOMPOSABILITY",
    "predictability": "PREDICTABILITY",
}
BOOK_PHRASES, MOST_WORDS, ENGLISH_SAMPLE = 500, 50, 500
IDIOMATIC, COMPOSITIONAL = 2, 4  # on NCTTI's scale
english = pack("en")


def tsv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False).rename(
        columns={"compound": "phrase"}
    )


def norms(data: Path, name: str) -> pd.DataFrame:
    table = pd.read_csv(data / f"norms/{NORMS[name]}-Table 1.csv", usecols=[0, 2]).dropna()
    return table.set_axis(["phrase", name], axis=1)


def known_idioms(data: Path) -> list[str]:
    return [*norms(data, "familiarity").phrase, *tsv(data / "magpie.tsv").phrase.unique()]


def book_sentences(data: Path) -> list[str]:
    found = {each.text for path, _ in corpus.files([data / "books"]) for each in corpus.sentences(path)}
    usable = sorted(text for text in found if 3 < len(text.split()) <= MOST_WORDS and "[" not in text)
    return random.Random(0).sample(usable, len(usable))


def book_phrases(data: Path) -> list[str]:
    """Verbs with objects that occur once in the novels, and so are seldom idioms."""
    texts, counts = book_sentences(data), defaultdict(list)
    spelt = re.compile(r"\b(?:to|would|could|will) ([a-z]+) (the|an?|his|her) ([a-z]+)(?=[,.;]| and )")
    for verb, article, noun in (match for text in texts for match in spelt.findall(text)):
        if lexicon.verb_lemmas(verb)[:1] == [verb] and lexicon.is_noun(noun):
            counts[verb, noun].append(f"{verb} {article} {noun}")
    return [own[0] for own in counts.values() if len(own) == 1][:BOOK_PHRASES]


def idioms_and_plain(data: Path) -> pd.DataFrame:
    rated, classes = tsv(data / "compounds/ratings.tsv"), tsv(data / "compounds/classes.tsv")
    sources = {
        ("norms", 1): norms(data, "familiarity").phrase,
        ("MAGPIE", 1): tsv(data / "magpie.tsv").phrase.drop_duplicates().sample(500, random_state=0),
        ("idiomatic compounds", 1): rated.phrase[rated.CompType < IDIOMATIC],
        ("everyday phrases", 0): (OURS / "plain_phrases.txt").read_text().splitlines(),
        ("compositional compounds", 0): [
            *rated.phrase[rated.CompType > COMPOSITIONAL],
            *classes.phrase[classes.group != "idiom"],
        ],
        ("novels", 0): book_phrases(data),
    }
    rows = [(phrase, *source) for source, phrases in sources.items() for phrase in phrases]
    table = pd.DataFrame(rows, columns=["phrase", "source", "p_idiom"]).assign(language="en")
    keys, idioms = table.phrase.map(english.key), set(map(english.key, known_idioms(data)))
    return table[~keys.duplicated() & ((table.p_idiom == 1) | ~keys.isin(idioms))]


def idioms_and_plain_in_four(data: Path) -> pd.DataFrame:
    """A sample of the English ones, and as many model-written idioms as plain phrases in three languages."""
    plain = tsv(OURS / "plain_phrases_abroad.tsv").assign(p_idiom=0)
    parts = [idioms_and_plain(data).sample(ENGLISH_SAMPLE, random_state=0), plain]
    for code, n in plain.language.value_counts().items():
        uses = tsv(OURS / f"uses/{code}.tsv").query("usage == 'figurative'")
        idioms = uses[["phrase"]].drop_duplicates().sample(n, random_state=0)
        parts.append(idioms.assign(language=code, p_idiom=1))
    return pd.concat(parts, ignore_index=True)


def parseme(data: Path) -> list[dict[str, str]]:
    """Its sentences with one verbal idiom or none."""
    rows = []
    for sentence in corpus.as_written(data / "corpora/parseme_en_train.cupt", "", corpus.Layout()):
        words = [word for word in sentence.tree if isinstance(word["id"], int)]
        codes = [word["parseme:mwe"].split(";") for word in words]
        idioms = [code.split(":")[0] for own in codes for code in own if code.endswith(":VID")]
        inside = [i for i, own in enumerate(codes) if any(code.split(":")[0] in idioms for code in own)]
        forms = [re.sub(r"[][\\]", "-", word["form"]) for word in words]
        if inside:
            forms[inside[0]], forms[inside[-1]] = f"[{forms[inside[0]]}", f"{forms[inside[-1]]}]"
        if len(idioms) < 2 and len(inside) != 1 and len(words) <= MOST_WORDS:
            text = re.sub(r" (?=n't|'[a-z]{1,2}\b)", "", " ".join(forms))
            rows.append({"sentence": text, "phrase": "", "usage": "figurative" if inside else ""})
    return rows


def model_written(pattern: str) -> pd.DataFrame:
    paths = sorted((OURS / "uses").glob(pattern))
    return pd.concat(tsv(path).assign(source=f"model-written, {path.name[:2]}") for path in paths)


def marked_sentences(data: Path, figurative: int = 20, literal: int = 30, books: int = 6000) -> pd.DataFrame:
    """Uses of idioms and compounds, and ordinary text. None holds a listed idiom that it does not mark.

    An idiom has at most so many `figurative` and `literal` uses from MAGPIE.
    """
    magpie = tsv(data / "magpie.tsv").sample(frac=1, random_state=0)
    magpie = magpie[magpie.sentence.str.count(" ") < MOST_WORDS]
    most = magpie.usage.map({"figurative": figurative, "literal": literal})
    magpie = magpie[magpie.groupby(["phrase", "usage"]).cumcount() < most]
    plain = pd.DataFrame({"sentence": book_sentences(data)[:books], "phrase": "", "usage": ""})
    compounds = tsv(data / "compounds/sentences.tsv").assign(source="compounds")
    parts = [magpie.assign(source="MAGPIE"), compounds, model_written("en_*")]
    table = pd.concat([*parts, plain, pd.DataFrame(parseme(data))], ignore_index=True)
    listed = Concordance(known_idioms(data), "en", None)

    def has_another(sentence: str, usage: str) -> bool:
        places = sorted((spans[0][0], spans[-1][1]) for spans, _ in listed.occurrences(sentence))
        return bool(places) and (not usage or places[-1][0] >= places[0][1])

    return table[[not has_another(*row) for row in zip(table.sentence, table.usage, strict=True)]]
