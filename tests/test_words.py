"""Word-by-word surprisal, against the papers' formulas worked with transformers alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from tiny import own_distributions, save_tiny_model
from tokenizers import processors
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from synergy_lib.errors import SynergyError
from synergy_lib.scoring import Scorer, engine
from synergy_lib.scoring.words import join

TEXTS = [
    "She had the tea.",
    "A naïve café 😀 smile",
    "他们 说 the 中文",
    "the  two   spaces",
    "the",
    "She had the bean",
]
MARKS = {"bytes": "Ġ", "pieces": "▁", "plain": "Ġ"}


@pytest.fixture(scope="module")
def models(tmp_path_factory, tiny_model):
    return {
        "bytes": tiny_model,
        "pieces": save_tiny_model(tmp_path_factory.mktemp("pieces"), sentencepiece=True),
        "plain": save_tiny_model(tmp_path_factory.mktemp("plain"), model_type="cohere"),
    }


def by_the_papers(folder, mark, text):
    """Per word: the plain surprisal, the corrected one, the entropy and the number of tokens."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    lead = [tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id]
    ids = lead + tokenizer.encode(text, add_special_tokens=False)
    logp = own_distributions(folder)(ids)
    marked = [i for token, i in tokenizer.get_vocab().items() if token.startswith(mark)]
    boundary = logsumexp(logp[:, [*marked, tokenizer.eos_token_id]], axis=1)
    rows, start, end = [], 0, 0
    for word in text.split():
        end = text.index(word, end) + len(word)
        stop = len(tokenizer.encode(text[:end], add_special_tokens=False))
        plain = -sum(logp[i, ids[i + 1]] for i in range(start, stop))
        before = boundary[start] if ids[start + 1] in marked else logsumexp(np.delete(logp[0], marked))
        entropy = -np.exp(logp[start]) @ logp[start]
        rows.append((plain, plain - boundary[stop] + before, entropy, stop - start))
        start = stop
    return rows


@pytest.mark.parametrize("kind", MARKS)
def test_words_follow_the_papers(models, kind, monkeypatch):
    monkeypatch.setattr("synergy_lib.scoring.scorer.AT_ONCE", 4)
    scorer = Scorer(models[kind], cache=False)
    plain, corrected, entropy, n_tokens = np.array(
        [row for text in TEXTS for row in by_the_papers(models[kind], MARKS[kind], text)]
    ).T
    words = scorer.words(TEXTS)
    assert scorer.describe()["path"] == ("plain" if kind == "plain" else "packed")
    assert words.word.tolist() == " ".join(TEXTS).split()
    assert words.sentence.tolist() == [text for text in TEXTS for _ in text.split()]
    assert words.position.tolist()[:6] == [1, 2, 3, 4, 1, 2]
    assert words.n_tokens.tolist() == n_tokens.tolist()
    np.testing.assert_allclose(words.surprisal, corrected, atol=2e-4)
    np.testing.assert_allclose(words.entropy, entropy, atol=1e-4)
    uncorrected = scorer.words(TEXTS, correction=False, bits=True)
    np.testing.assert_allclose(uncorrected.surprisal, plain / np.log(2), atol=2e-4)
    np.testing.assert_allclose(uncorrected.entropy, entropy / np.log(2), atol=1e-4)
    sums = uncorrected.surprisal.groupby(level=0).sum() * np.log(2)
    np.testing.assert_allclose(sums, -scorer.score(TEXTS, score_first=True).logp, atol=1e-3)


def test_gpt2_gives_what_minicons_gives_for_inner_words():
    # minicons 0.3.39: word_score_tokenized(..., str.split, bos_token=True, bow_correction=True)
    # It does not count the end of the text as a boundary, which is unlikely after these words.
    words = Scorer("gpt2").words("The cat sat on the mat.")
    np.testing.assert_allclose(words.surprisal.iloc[1:-1], [9.5787, 6.4951, 1.4820, 0.8694], atol=2e-3)


@pytest.mark.parametrize("kind", ["bytes", "pieces"])
def test_a_words_value_does_not_depend_on_whether_the_text_goes_on(models, kind):
    words = Scorer(models[kind]).words(["She had tea.", "She had tea. They left."]).surprisal
    np.testing.assert_allclose(words[0], words[1].iloc[:3], atol=1e-4)


def test_an_end_of_text_token_that_the_weights_lack_is_left_out(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(save_tiny_model(tmp_path, sentencepiece=True))
    tokenizer.add_tokens([*map(str, range(100, 110)), "<|endoftext|>"])
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(single="$A")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer.backend_tokenizer).save_pretrained(tmp_path)
    scorer = Scorer(tmp_path)
    words = scorer.words("the tea was hot")
    assert words.surprisal.isna().tolist() == [True, False, False, False]
    assert not words.attrs["scores_first"]
    with pytest.raises(SynergyError, match="put a word before"):
        scorer.score("the tea", score_first=True)


@pytest.mark.parametrize("given", [pd.DataFrame({"sentence": ["She left."]}), "items.txt", Path("items")])
def test_a_table_or_a_files_name_is_not_taken_for_text(tiny_model, given):
    with pytest.raises(SynergyError, match="`synergy score` reads those"):
        Scorer(tiny_model).words(given)


@pytest.mark.parametrize("kind", ["bytes", "pieces"])
def test_a_first_word_that_is_not_scored_is_empty(models, kind):
    scorer = Scorer(models[kind], bos=False)
    words = scorer.words(["a tea was hot", "Naïve tea", "the"], correction=False)
    assert words.surprisal.isna().tolist() == words.entropy.isna().tolist() == (words.position == 1).tolist()
    assert words.surprisal[0].sum() == pytest.approx(-scorer.score("a tea was hot").logp[0], abs=1e-3)
    assert (words.n_tokens > 0).all()


@pytest.mark.parametrize(
    ("kind", "given", "text", "n_tokens"),
    [
        ("bytes", ["She", "i", "n't"], "She in't", [1, 1, 2]),
        ("pieces", ["She", ".", '"'], 'She."', [1, 1, 0]),
    ],
)
def test_a_token_that_straddles_two_words_counts_for_the_first(models, kind, given, text, n_tokens):
    if kind == "pieces":  # an opening mark, so that the last one closes
        given, text, n_tokens = ['"the', *given], f'"the {text}', [3, *n_tokens]
    tokenizer = AutoTokenizer.from_pretrained(models[kind])
    ids = [0] * (kind == "bytes") + tokenizer.encode(text)
    terms = -own_distributions(models[kind])(ids)[np.arange(len(ids) - 1), ids[1:]]
    expected = [x.sum() if len(x) else np.nan for x in np.split(terms, np.cumsum(n_tokens)[:-1])]
    words = Scorer(models[kind]).words([given], correction=False)
    assert (words.word.tolist(), words.n_tokens.tolist()) == (given, n_tokens)
    np.testing.assert_allclose(words.surprisal, expected, atol=1e-4)


def test_regions_and_punctuation_add_up_to_the_words_they_make(tiny_model):
    whole = Scorer(tiny_model).words("She had the tea, and left.").surprisal.to_numpy()
    parts = Scorer(tiny_model).words([["She had", "the tea", ",", "and", "left", "."]]).surprisal.to_numpy()
    np.testing.assert_allclose(np.add.reduceat(parts, [0, 1, 3, 4]), np.add.reduceat(whole, [0, 2, 4, 5]))


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("He|left|,|sadly|.", "He left, sadly."),
        ('She|said|"|no|"|(|twice|)|!', 'She said "no" (twice)!'),
        ('"No|,|"|he|said', '"No," he said'),
        ("Er|sagte|„|nein|“|.", "Er sagte „nein“."),
        ("the|'|cat|'|and|the|boys|'|dog", "the 'cat' and the boys' dog"),
        ("I|do|n't|know|Al|'s|AT&T|&|co", "I don't know Al's AT&T & co"),
        ("Dijo|¿|qué|?", "Dijo ¿qué?"),
        ("The man|, who left ,|ran", "The man, who left , ran"),
        ("他们|喜欢|猫|。", "他们喜欢猫。"),
        ("He|left|-|she|stayed|–|fine|.", "He left - she stayed – fine."),
        ("고양이가|잔다", "고양이가 잔다"),
    ],
)
def test_given_words_are_joined_as_they_would_be_written(words, text):
    assert join(words.split("|"))[0] == text


@pytest.mark.parametrize("kind", ["bytes", "plain"])
def test_a_long_text_is_read_in_windows_that_overlap_by_half(models, kind):
    tokenizer, own = AutoTokenizer.from_pretrained(models[kind]), own_distributions(models[kind])
    text = "the " + " ".join(np.random.default_rng(0).choice(["the", "and", "of", "to", "his"], 56))
    ids, expected = tokenizer.encode(text), []
    for i, token in enumerate(ids):
        begin = 0 if i < 16 else (i // 8 - 1) * 8
        expected.append(-own([0, *ids[begin:i]])[-1, token])
    words = Scorer(models[kind]).words(text, correction=False, window=17)
    np.testing.assert_allclose(
        words.surprisal, np.add.reduceat(expected, words.n_tokens.cumsum() - words.n_tokens), atol=2e-4
    )


def test_a_text_beyond_the_models_window_has_words_but_no_score(tiny_model):
    story = "She had the tea and then they left. " * 60
    words = Scorer(tiny_model).words(story)
    assert len(words) == 480 and (words.surprisal > 0).all()
    assert words.memory_usage(deep=True).sum() < 20 * len(story)
    assert words.attrs == {"window": 512, "windowed": 1, "scores_first": True}
    with pytest.raises(SynergyError, match="too long"):
        Scorer(tiny_model).score(story)
    with pytest.raises(SynergyError, match="at most 512"):
        Scorer(tiny_model).words(story, window=513)


def test_cached_words_need_no_model_with_any_options(tiny_model, monkeypatch):
    first = Scorer(tiny_model).words(TEXTS)
    monkeypatch.delattr(engine, "load")
    monkeypatch.delattr(Scorer, "tokenizer")
    pd.testing.assert_frame_equal(Scorer(tiny_model).words(TEXTS), first)
    assert len(Scorer(tiny_model).words(TEXTS, bits=True, correction=False)) == len(first)
    assert Scorer(tiny_model).words([]).columns.equals(first.columns)


@pytest.mark.parametrize("sentence", ["", " ", None, float("nan"), [], ["a", " "], ["a", 3]])
def test_an_empty_sentence_or_word_is_refused(tiny_model, sentence):
    with pytest.raises(SynergyError, match="Sentence 2"):
        Scorer(tiny_model).words(["She left.", sentence])
