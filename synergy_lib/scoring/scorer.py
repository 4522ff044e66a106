"""From text to numbers: tokenise what the cache lacks, have the model read it, and store the readings."""

import copy
import json
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import SynergyError
from ..storage.files import digest, plain_quotes
from ..storage.memo import cache_folder, remembered, short
from ..storage.progress import bar
from ..storage.tables import is_file
from . import cache as store
from . import words as word_level
from .checkpoint import conventions, folder_digest, resolve, tokenizer
from .packing import Output, Request
lazy from .cluster import Cluster
lazy from .engine import load

DTYPES = ("float32", "bfloat16", "float16")
AT_ONCE = 4096  # texts that are tokenised, or read word by word
LONGEST_WINDOW = 2048  # for `words`, unless it is asked for more: attention's memory grows as the square
ERROR_SAMPLE = 32
SPANS = {"token_start": pa.list_(pa.int32()), "token_end": pa.list_(pa.int32())}
READINGS = pa.schema(
    {"key": "string", "values": pa.list_(pa.float32()), **SPANS, "path": "string", "device": "string"}
)
RESULTS = pa.schema({"key": "string", "json": "string"})


class Task(NamedTuple):
    """What the model is asked of each text: its scores, words, last states or layers."""

    kind: str
    window: int = 0  # for words
    layers: tuple[int, ...] = ()
    start: int = 0  # the first character whose layers are read


class Layers(NamedTuple):
    states: np.ndarray  # [tokens, layers, width]
    starts: np.ndarray  # [tokens] the first character of each


SCORES = Task("scores")


class Scorer:
    """Log-probabilities, in nats, under a causal language model (a Hugging Face id or a folder).

    `device` is cpu, mps, cuda (every GPU) or cuda:N; by default, the best one present. `bos` overrides
    whether the tokenizer puts a BOS first. `scheduler` is the address of a Dask cluster to score on.
    A word processor's quotation marks count as plain ones, unless `keep_quotes`.
    The constructor checks that the model can be used, and loads no weights.
    """

    def __init__(
        self,
        model: str | Path,
        cache: bool = True,
        *,
        device: str | None = None,
        dtype: str = "float32",
        revision: str | None = None,
        bos: bool | None = None,
        trust_remote_code: bool = False,
        scheduler: str | None = None,
        keep_quotes: bool = False,
    ) -> None:
        self.model, self.cache, self.scheduler, self.bos = str(model), cache, scheduler, bos
        self.keep_quotes = keep_quotes
        self.dtype = str(dtype).removeprefix("torch.")
        self.device = None if device in (None, "auto") else str(device)
        if self.dtype not in DTYPES:
            raise SynergyError(f"Unknown dtype {dtype!r}. Choose from {', '.join(DTYPES)}.")
        if self.device is not None and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", self.device):
            raise SynergyError(f"Unknown device {device!r}. Choose from cpu, mps, cuda, cuda:0, cuda:1, ...")
        self._checkpoint = resolve(self.model, revision, trust_remote_code, cache)
        self._identity = self._checkpoint.identity
        self._facts = remembered(self._identity, lambda: conventions(self._checkpoint), cache)
        self._lead: list[int] = self._facts["added"]
        if bos is not None:
            self._lead = self._special("bos") if bos else []
        self._ran: dict[str, set[str]] = {"path": set(), "device": set()}
        self._sample: list[str] = []  # of the last keys read
        self.fingerprint = digest(self._identity, self.dtype, self._lead, keep_quotes)
        self.revision: str = self._checkpoint.revision
        # What a readout is tied to. Another BOS gives other states.
        self.variant = (
            self.revision if self._lead == self._facts["added"] else f"{self.revision} {self._lead}"
        )
        self.depth: int = self._facts["depth"]

    @property
    def tokenizer(self) -> Any:
        return tokenizer(self._checkpoint)

    def score(self, sentences: Iterable[str], score_first: bool | Iterable[bool] = False) -> pd.DataFrame:
        """A row per sentence, in order. Every token after the first is scored; a BOS counts as the first.

        `logp` is the sum over the `n_scored` tokens, `joint` = exp(logp) and `geo` = exp(logp / n_scored).
        `token_logp`, `token_start` and `token_end` give each scored token's term and its characters.
        `score_first`, for all sentences or for each, puts the end-of-text token first where no BOS is.
        """
        texts = _texts(sentences)
        flags = list(score_first) if isinstance(score_first, Iterable) else [score_first] * len(texts)
        if len(flags) != len(texts):
            raise SynergyError(f"score_first has {len(flags)} values for {len(texts)} sentences.")
        opener = self._lead or (self._special("opener") if any(flags) else [])
        keys = [
            self._key(opener if flag else self._lead, text) for flag, text in zip(flags, texts, strict=True)
        ]
        return _frame(texts, self._read(SCORES, keys))

    def words(
        self,
        sentences: Iterable[str | Sequence[str]],
        bits: bool = False,
        correction: bool = True,
        window: int | None = None,
    ) -> pd.DataFrame:
        """A row per word, indexed by its sentence: its `surprisal`, the `entropy` before it, its `n_tokens`.

        A sentence is a text, whose words white space separates, or a list of words or regions. A BOS or the
        end-of-text token goes first unless `bos` is False. `correction` is Pimentel and Meister's (2024),
        for word boundaries. A text of more than `window` tokens is scored in windows that overlap by half.
        """
        most = self._facts["window"]
        window = window or min(most or LONGEST_WINDOW, LONGEST_WINDOW)
        if not 8 <= window <= (most or window):
            raise SynergyError(f"The window must be 8 tokens or more, and at most {most or 'any number'}.")
        lead = self._lead or (self._facts["opener"] if self.bos is None else [])
        texts, table = word_level.split(_listed(sentences))
        parts, windowed = [], 0
        for first in range(0, len(texts) or 1, AT_ONCE):  # the readings are far larger than the result
            read = self._read(
                Task("words", window), [self._key(lead, text) for text in texts[first : first + AT_ONCE]]
            )
            n_tokens = pc.list_value_length(read["token_start"]).to_numpy().astype(int)
            readings = _flat(read, "values").reshape(-1, 5)
            if not lead:  # nothing predicts a first token
                readings = np.insert(readings, n_tokens.cumsum() - n_tokens, np.nan, axis=0)
            tokens = word_level.token_measures(readings, n_tokens, correction) / (np.log(2) if bits else 1)
            some = table.loc[first : first + AT_ONCE - 1]
            parts.append(word_level.by_word(some, tokens, _flat(read, "token_start"), n_tokens))
            windowed += int((n_tokens + len(lead) > window).sum())
        table = pd.concat(parts)
        table.attrs = {"window": window, "windowed": windowed, "scores_first": bool(lead)}
        return table

    def next_logp(self, prompts: Iterable[str]) -> np.ndarray:
        """[prompts, vocabulary]: the log-probability of every token that may follow each prompt."""
        return self.logp_from(self.states(prompts))

    def states(self, prompts: Iterable[str]) -> np.ndarray:
        """[prompts, width]: what the output layer gets after each prompt. Being small, it is cached."""
        keys = [self._key(self._lead, text) for text in _texts(prompts)]
        return _flat(self._read(Task("states"), keys), "values").reshape(len(keys), -1 if keys else 0)

    def layers(
        self, prompts: Iterable[str], layers: Sequence[int], start: int = 0, keep: bool = True
    ) -> list[Layers]:
        """For each prompt, what some layers hand on at each token that ends after its character `start`.

        Layers count from 1, and those above the last are not run. `keep` is whether to cache the states,
        which are large.
        """
        if not layers or list(layers) != sorted(set(layers)) or layers[0] < 1 or layers[-1] > self.depth:
            raise SynergyError(f"Name layers of {self.model!r} in rising order, from 1 to {self.depth}.")
        keys = [self._key(self._lead, text) for text in _texts(prompts)]
        table = self._read(Task("layers", layers=tuple(layers), start=start), keys, keep)
        begins = (row.values.to_numpy() for row in table["token_start"])
        return [
            Layers(row.values.to_numpy().reshape(len(at), len(layers), -1), at)
            for row, at in zip(table["values"], begins, strict=True)
        ]

    def logp_from(self, states: np.ndarray) -> np.ndarray:
        """[states, vocabulary]: the next token's log-probabilities, for any rows of `states(prompts)`."""
        return self._runner().head(states) if len(states) else states

    def remembered(self, name: object, keys: Iterable[str], compute: Callable[[list[str]], Iterable]) -> list:
        """A JSON value for each key, kept for this model under `name`. `compute` gets the missing keys."""

        def rows(missing: list[str]) -> Iterator[tuple[str, str]]:
            yield from zip(missing, map(json.dumps, compute(missing)), strict=True)

        table = store.fetch(self._folder([name, self._lead, self.keep_quotes]), RESULTS, list(keys), rows)
        return [json.loads(text) for text in table["json"].to_pylist()]

    def reference_loss(self, sentence: str) -> float:
        """Hugging Face's own mean loss in nats a token, from one ordinary pass: -logp / n_scored."""

        def losses(keys: list[str]) -> list[float]:
            return [self._runner().loss(request.tokens) for [request], _ in self._requests(SCORES, keys)]

        return self.remembered("loss", [self._key(self._lead, sentence)], losses)[0]

    def describe(self) -> dict[str, Any]:
        """What a manifest records. Before any other call, it describes the sentence scores in the cache."""
        if not self._sample:
            for part in store.read(self._folder(SCORES)):
                self._note(part)
        source = "as the tokenizer does" if self._lead == self._facts["added"] else "overriding the tokenizer"
        bos, unscored = ("a", "no") if self._lead else ("no", "the first")
        return {
            "id": self.model,
            "revision": self.revision,
            "dtype": self.dtype,
            "bos": f"{bos} BOS is added ({source}), so {unscored} token goes unscored",
            **{name: "+".join(sorted(seen)) or None for name, seen in self._ran.items()},
            **({} if self.dtype == "float32" else {"dtype_error": self._dtype_error()}),
        }

    def _dtype_error(self) -> str:
        """How far this dtype's scores lie from float32's, on some of the sentences last scored."""
        if not self._sample:
            return "not measured: nothing has been scored"
        exact, keys = copy.deepcopy(self), self._sample
        exact.dtype = "float32"
        try:
            ours, wide = (_frame(keys, scorer._read(SCORES, keys)).logp for scorer in (self, exact))
        except SynergyError as error:
            return f"not measured: {error}"
        gaps = abs(ours - wide)
        return f"{gaps.mean():.2g} nats from float32 on average, {gaps.max():.2g} at most (n = {len(keys)})"

    def _special(self, role: str) -> list[int]:
        if not self._facts[role]:
            raise SynergyError(
                f"Model {self.model!r} has no BOS or end-of-text token to put first, so it cannot score a "
                "first word. Leave `bos` unset, and put a word before any phrase that opens its sentence."
            )
        return self._facts[role]

    def _key(self, lead: list[int], text: str) -> str:
        """A cache folder is specific to the tokenizer, so the leading ids and the text fix the token ids."""
        return " ".join(map(str, lead)) + "|" + (text if self.keep_quotes else plain_quotes(text))

    def _folder(self, name: object) -> Path | None:
        if not self.cache:
            return None
        return cache_folder() / "scores" / short(self._identity, self.dtype) / short(name)

    def _read(self, task: Task, keys: list[str], keep: bool = True) -> pa.Table:
        folder = self._folder(task) if keep else None
        return self._note(store.fetch(folder, READINGS, keys, partial(self._compute, task)))

    def _note(self, table: pa.Table) -> pa.Table:
        for column, seen in self._ran.items():
            seen.update(table[column].unique().to_pylist())
        keys = table["key"].unique()
        self._sample = keys[:: len(keys) // ERROR_SAMPLE or 1][:ERROR_SAMPLE].to_pylist()
        return table

    def _runner(self) -> Any:
        checkpoint = self._checkpoint
        if checkpoint.local and folder_digest(Path(checkpoint.id), self.cache) != checkpoint.revision:
            raise SynergyError(f"Model {self.model!r} has changed since it was opened. Make a new Scorer.")
        if self.scheduler:
            return Cluster(self.scheduler, checkpoint, self.dtype, self.device, self.cache)
        return load(checkpoint, self.dtype, self.device, self.cache)

    def _tokenise(self, keys: Sequence[str]) -> Iterator[tuple[str, array, array, list]]:
        """Each key's text, its leading ids, its own ids, and the [start, end] characters of those."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        control = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        for some in batched((key.split("|", 1) for key in keys), AT_ONCE, strict=False):
            encoded = self.tokenizer([text for _, text in some], return_offsets_mapping=True, **options)
            for (lead, text), own, spans in zip(some, encoded.input_ids, encoded.offset_mapping, strict=True):
                if not control.isdisjoint(own):  # some vocabularies can spell "<s>" in no other way
                    raise self._refusal(text, "holds text that the tokenizer turns into a control token")
                yield text, array("i", map(int, lead.split())), array("i", own), spans

    def _requests(self, task: Task, keys: Sequence[str]) -> Iterator[tuple[list, Any]]:
        """What the model is asked for each key, and the characters of the tokens that are read."""
        most, kind = self._facts["window"], task.kind
        for text, lead, own, spans in self._tokenise(keys):
            length = len(lead) + len(own)
            n_scored = min(len(own), length - 1)
            if not own or (kind == "scores" and not n_scored):
                raise self._refusal(text, "is one token or none, and a first token is not scored")
            if kind == "words":
                yield list(word_level.windows(lead, own, task.window)), np.array(spans, np.int32)
            elif most and length > most:
                raise self._refusal(text, f"is too long: {length} tokens, where the window is {most}")
            elif kind == "states":
                yield [Request(lead + own, length - 1, length)], np.empty((0, 2), np.int32)
            elif kind == "layers":
                if not (read := [span for span in spans if span[1] > task.start]):
                    raise self._refusal(text, f"ends before character {task.start}")
                yield [Request(lead + own, length - len(read), length)], np.array(read, np.int32)
            else:
                request = Request(lead + own, length - 1 - n_scored, length - 1)
                yield [request], np.array(spans[-n_scored:], np.int32)

    def _compute(self, task: Task, keys: list[str]) -> Iterator[tuple]:
        """A row of READINGS for each key, as soon as all its requests are answered."""
        requests, spans = zip(*self._requests(task, keys), strict=True)
        owners = [(i, part) for i, parts in enumerate(requests) for part in range(len(parts))]
        output = Output("states" if task.layers else task.kind, layers=task.layers)
        if task.kind == "words":
            output = word_level.output(self.tokenizer, self._facts["opener"])
        runner, answers = self._runner(), defaultdict[int, dict](dict)
        with (
            closing(runner.run([requests[i][part] for i, part in owners], output)) as batches,
            bar(f"Scoring on {runner.place}", len(owners), "texts") as progress,
        ):
            for batch in batches:
                for index, reading in zip(batch.indices, batch.readings, strict=True):
                    i, part = owners[index]
                    if not np.isfinite(reading).all():
                        cause = f"gets a non-finite score: the weights are damaged, or overflow {self.dtype}"
                        raise self._refusal(keys[i].partition("|")[2], cause)
                    answers[i][part] = reading
                    if len(answers[i]) == len(requests[i]):
                        values = np.concatenate([x for _, x in sorted(answers.pop(i).items())], axis=None)
                        yield keys[i], values, *spans[i].T, batch.path, batch.device
                progress.update(len(batch.indices))

    def _refusal(self, text: str, cause: str) -> SynergyError:
        shown = text if len(text) <= 80 else text[:77] + "..."
        return SynergyError(f"For {self.model!r}, {shown!r} {cause}.")


def _listed(sentences: Iterable) -> list:
    if isinstance(sentences, pd.DataFrame | dict) or is_file(sentences):
        raise SynergyError(
            "Give a list of the texts themselves, such as a table's column, and not a table or a file's "
            "name. `synergy score` reads those."
        )
    return [sentences] if isinstance(sentences, str) else list(sentences)


def _texts(sentences: Iterable[str]) -> list[str]:
    texts = _listed(sentences)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str) or not text.strip():
            raise SynergyError(f"Sentence {number} is empty or not text: {text!r}.")
    return texts


def _flat(table: pa.Table, column: str) -> np.ndarray:
    return pc.list_flatten(table[column]).to_numpy()


def _frame(texts: list[str], table: pa.Table) -> pd.DataFrame:
    n_scored = pc.list_value_length(table["values"]).to_numpy().astype(int)
    stops = n_scored.cumsum()
    bounds = list(zip((stops - n_scored).tolist(), stops.tolist(), strict=True))
    flat = {"token_logp": _flat(table, "values").astype(float)}
    flat |= {name: _flat(table, name).copy() for name in SPANS}
    logp = np.add.reduceat(flat["token_logp"], stops - n_scored)
    return pd.DataFrame(
        {
            "sentence": pd.Series(texts, dtype="str"),
            "logp": logp,
            "n_scored": n_scored,
            "geo": np.exp(logp / n_scored),
            "joint": np.exp(logp),
            **{name: pd.Series([x[a:b] for a, b in bounds], dtype=object) for name, x in flat.items()},
        }
    )
