"""The same few sentences, laid out at random in the ways that item files are."""

import random
from itertools import product

import pandas as pd

SUBJECTS = ["The cat", "My old uncle", "Ann", "A nurse", "The new mayor", "I", "Mr. Lee", "They"]
VERBS = ["sat", "slept", "had waited", "fell", "stood still", "sang"]
PLACES = ["on the mat", "in Paris", "at noon", "by the old mill", "there", "with Tom"]
SEQUELS = ["It rained", "Nobody came back", "Then we left"]
LABELS = ["subject", "verb", "place", "sequel"]
HEADERS = {
    "sentence": ["sentence", "Sentence", "text", "stimulus"],
    "word": ["word", "Word", "words", "token", "text", "Wort"],
    "region": ["region", "segment", "text", "words", "word", "sentence", "chunk"],
    "item": ["item", "Item_ID", "itemNo", "sentence_id", "story", "trial", "set", "stim", "id"],
    "position": ["position", "zone", "word_number", "WordPos", "region_number", "n", "order", "roi", "index"],
    "condition": ["condition", "cond", "type", "freq", "Plausibility", "version", "list", "A"],
    "reader": ["subject", "participant", "ppt", "who"],
}


def _texts(rng, n_items, cells):
    """For each item and cell of the design, the regions of its text."""
    case, stop = rng.choice([str, str, str, str.lower, str.upper]), rng.choice([".", ".", ".", "?", ""])
    has_sequel, texts = stop and rng.random() < 0.2, {}
    for item in range(n_items):
        regions = [rng.choice(options) for options in (SUBJECTS, VERBS, PLACES, SEQUELS)]
        varied = rng.randrange(3)
        fillers = rng.sample([SUBJECTS, VERBS, PLACES][varied], len(cells))
        for cell, filler in zip(cells, fillers, strict=True):
            own = [*regions[:varied], filler, *regions[varied + 1 :]]
            own[2:] = [region + stop for region in own[2 : 3 + bool(has_sequel)]]
            texts[item, cell] = [*map(case, own)]
    return texts


def _pieces(regions, unit):
    """The cells of a text, each with its region's label."""
    if unit == "sentence":
        return [(" ".join(regions), "all")]
    labelled = zip(regions, LABELS, strict=False)
    return [
        (x, label) for region, label in labelled for x in (region.split() if unit == "word" else [region])
    ]


def _extras(rng, table, unit):
    """Columns that say nothing of which words belong together."""
    extras = {
        "rt": [rng.randrange(150, 900) for _ in table.index],
        "length": table.text.str.len(),
        "logfreq": [round(rng.random() * 5, 2) for _ in table.index],
        "critical": (table.label == "verb").astype(int),
        rng.choice(["region", "roi_name", "part"]): table.label,
        "question": "Did it happen?",
        "answer": table.item.map(lambda item: "yn"[item % 2]),
        "row": range(1, len(table) + 1),
        rng.choice(["sentence", "full"]): table.whole,
    }
    return {name: values for name, values in extras.items() if rng.random() < 0.15}


def layout(seed):
    """A table, and for each of its rows the cells of its text and its own place among them."""
    rng = random.Random(seed)
    unit = rng.choice(["sentence", "word", "word", "region", "region"])
    levels = [
        rng.choice([["a", "b"], [0, 1], [2, 1], ["High", "Low"]]) for _ in range(rng.choice([0, 1, 1, 2]))
    ]
    texts = _texts(rng, rng.randint(1, 4), list(product(*levels)))
    readers, base = range(rng.choice([1, 1, 1, 2, 3])), rng.choice([0, 1, 1])
    rows = []
    for reader, ((item, cell), regions) in product(readers, texts.items()):
        pieces = _pieces(regions, unit)
        for at, (text, label) in enumerate(pieces):
            truth = (tuple(piece for piece, _ in pieces), at)
            rows.append((reader + 1, item + 1, at + base, text, label, " ".join(regions), truth, *cell))
    factors = [f"factor {n}" for n in range(len(levels))]
    table = pd.DataFrame(
        rows, columns=["reader", "item", "position", "text", "label", "whole", "truth", *factors]
    )
    has_position = unit != "sentence" and rng.random() < 0.6
    order = rng.choice(["file", "file", "shuffled", "by position", "by text"])
    if has_position or unit == "sentence":
        if order == "shuffled":
            table = table.sample(frac=1, random_state=seed)
        elif order != "file":
            table = table.sort_values(order.removeprefix("by "), kind="stable")
        if rng.random() < 0.15:  # an outlier was excluded. No one could tell if it were a text's last row.
            inner = [i for i, (cells, at) in table.truth.items() if 0 < at < len(cells) - 1]
            table = table.drop(rng.sample(inner, len(inner[:1])))
    columns = {rng.choice(HEADERS[unit]): table.text, rng.choice(HEADERS["item"]): table.item}
    columns |= dict(zip(rng.sample(HEADERS["condition"], len(factors)), map(table.get, factors), strict=True))
    if has_position:
        columns[rng.choice(HEADERS["position"])] = table.position
    if len(readers) > 1:
        columns[rng.choice(HEADERS["reader"])] = table.reader
    taken = [name.lower() for name in columns]
    columns |= {name: values for name, values in _extras(rng, table, unit).items() if name not in taken}
    return pd.DataFrame(columns)[rng.sample(list(columns), len(columns))], table.truth.tolist()
