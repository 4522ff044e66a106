"""The controls' stimuli: a phrase in other phrases' sentences, and each alternative in its own."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from ..profiles import PANEL, ROLES
from .dataset import Dataset
from .filling import Context, fill, fillers, table
from .reading import POOLS, Entry, Member, check_size

type Kind = tuple[object, ...]
MOST_FOREIGN = 10


def _generator(seed: int, name: str) -> np.random.Generator:
    """Seeded per phrase, so that a draw does not depend on which group is which."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def _kind(context: Context) -> Kind:
    return type(context.phrase.expression), context.phrase.expression.kind(context.use)


def _wanted(own: list[Context]) -> dict[bool, int]:
    """How many medial and final sentences a phrase borrows: as many as its own, in the same mix."""
    total, n_medial = min(len(own), MOST_FOREIGN), sum(context.use.medial for context in own)
    medial = max(round(total * n_medial / len(own)), min(n_medial, 1))
    return {True: medial, False: total - medial}


class Lenders:
    """The sentences of a study, to be lent to phrases that share no word with their own."""

    def __init__(self, dataset: Dataset) -> None:
        parts = dataset.expressions[["expression", "first", "second"]].to_numpy()
        self.words = {key: {first.casefold(), second.casefold()} for key, first, second in parts}
        distinct: dict[object, Context] = {}
        for context in sorted(dataset.own, key=lambda each: (each.phrase.name, each.row, each.use)):
            distinct.setdefault((context.phrase.name, context.use.around), context)
        self.hosts = list(distinct.values())
        self.hosts_with = Counter(word for host in self.hosts for word in self.words[host.phrase.id])
        self.places = defaultdict(list)
        for i, host in enumerate(self.hosts):
            self.places[_kind(host), host.use.medial].append(i)
        self.fitting = cache(self._fitting)

    def _fitting(self, kinds: frozenset[Kind], medial: bool) -> np.ndarray:
        return np.array(sorted(i for kind in kinds for i in self.places[kind, medial]), dtype=int)

    def lend(self, own: list[Context], seed: int) -> Iterator[Context]:
        """A phrase and its pools in others' sentences, of the kinds that it has in its `own`."""
        phrase, kinds = own[0].phrase, frozenset(map(_kind, own))
        words, entries, rng = self.words[phrase.id], fillers(phrase), _generator(seed, phrase.name)
        spares = sum(self.hosts_with[word] for word in words)  # So many may be drawn in vain.
        for medial, wanted in _wanted(own).items():
            places = self.fitting(kinds, medial)
            drawn = (self.hosts[i] for i in rng.choice(places, min(len(places), wanted + spares), False))
            unrelated = (host for host in drawn if words.isdisjoint(self.words[host.phrase.id]))
            filled = (fill(phrase, entries, Entry(host.row, "target", host.use))[0] for host in unrelated)
            yield from islice((each for each in filled if all(map(each.pool, ROLES))), wanted)


def alternative_contexts(phrase: Member, seed: int) -> Iterator[Context]:
    """Each alternative that has a sentence, as the target there, against a panel drawn from its pool."""
    for pool in POOLS:
        members = [entry for entry in fillers(phrase) if entry.role == pool]
        drawn = [members[i] for i in _generator(seed, f"{phrase.name} {pool}").permutation(len(members))]
        hosts = [entry for entry in phrase.having(pool) if entry.use.has_sentence]
        panels = {
            label: sorted([member for member in drawn if member.use.label in ("", label)][:PANEL])
            for label in {host.use.label for host in hosts}
        }
        for host in hosts:
            others = [member for member in panels[host.use.label] if member.use.filler != host.use.filler]
            context, _ = fill(phrase, [host._replace(role="target"), *others], host)
            if context.pool(pool):
                yield context


def size_with_controls(phrase: Member) -> int:
    """The most stimuli that a phrase's three sets can have."""
    contexts = len(phrase.having("target"))
    alternatives = [entry.use for entry in phrase.entries if entry.role in POOLS]
    hosts = sum(use.has_sentence for use in alternatives)
    return (contexts + min(contexts, MOST_FOREIGN)) * (1 + len(alternatives)) + hosts * (1 + PANEL)


def study_stimuli(dataset: Dataset, controls: bool, seed: int) -> pd.DataFrame:
    """Every sentence that a study scores. `set` is own, foreign or alternative."""
    sets = {"own": dataset.own}
    if controls and dataset.own:
        for group, name in dataset.names.items():
            size = sum(size_with_controls(phrase) for phrase in dataset.phrases if phrase.group == group)
            check_size(f"With its controls, {name}", size, " `controls: false` leaves them out.")
        lenders = Lenders(dataset)
        sets["foreign"] = [each for own in dataset.by_phrase() for each in lenders.lend(own, seed)]
        sets["alternative"] = [each for p in dataset.phrases for each in alternative_contexts(p, seed)]
    return table(sets)
