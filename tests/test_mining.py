import json

import pandas as pd
import pytest

from synergy_lib import SynergyError, read_dataset, stimuli
from synergy_lib.cli import main
from synergy_lib.datasets.check import check
from synergy_lib.mining import corpus, pools, uses
from synergy_lib.mining.miner import mine

POOLS = [
    "The waiter spilled the drinks on the floor.",
    "A nurse spilled the pills near the bed.",
    "He spilled the milk on the floor.",  # Singular, so not shaped like the target.
    "She cooked the beans in a pot.",
    "He put the beans on the shelf.",
    "They picked the beans up at noon.",
    "The farmer counted the beans in the barn.",
]
USES = [
    f"The {who} spilled the beans at lunch." for who in ("clerk", "aide", "spy", "cook", "mayor", "judge")
]


@pytest.fixture
def run(tmp_path):
    def run(text, name="corpus.txt", phrases="spill the beans\ncount the beans\nred herring", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        (tmp_path / "pools.txt").write_text(" ".join(POOLS))
        (tmp_path / "phrases.txt").write_text(phrases)
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}.tsv"
        corpora = [tmp_path / name, tmp_path / "pools.txt"]
        report = mine(tmp_path / "phrases.txt", corpora, out, **{"masked_model": None} | options)
        rows = pd.read_csv(out, sep="\t").query("phrase != 'count the beans'")
        return rows, report, out

    return run


def targets(rows):
    return set(rows.sentence[rows.condition == "idiom"])


def test_a_hard_wrapped_book_gives_whole_sentences_without_its_licence(tmp_path):
    book = (
        "A licence.\n*** START OF THE BOOK ***\n\nMr. Pip was _very_ well-\nfed. “Was he?” she\nasked. Yes.\n"
    )
    (tmp_path / "b.txt").write_text(
        book + "\nTitle\n\n*** END OF THE BOOK ***\nMore licence.", newline="\r\n"
    )
    found = list(corpus.sentences(tmp_path / "b.txt"))
    assert [s.text for s in found] == ["Mr. Pip was very well-fed.", "“Was he?” she asked.", "Yes.", "Title"]
    assert found[0].source == "b.txt:4"


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_text_without_paragraphs_is_streamed_and_loses_no_sentence(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(corpus, "CHUNK", 100)
    (tmp_path / "c.txt").write_text(separator.join(USES * 20))
    assert [s.text for s in corpus.sentences(tmp_path / "c.txt")] == USES * 20
    assert max(len(text) for _, text in corpus._paragraphs(tmp_path / "c.txt")) < 200


def test_mined_rows_are_a_clean_dataset_with_attested_plain_pools(run):
    extra = [USES[0], "We swept up the spilled beans.", "He spilled the beans" + " again" * 40 + "."]
    rows, report, out = run(" ".join([*USES[:2], *extra]), phrases="spill the beans\nred herring")
    assert targets(rows) == {f"The {who} [spilled the beans] at lunch." for who in ("clerk", "aide")}
    fillers = {"spill the beans", "spill the drinks", "spill the pills", "cook the beans", "count the beans"}
    assert set(read_dataset(out).rows.filler) == fillers and check([out])[1]
    assert set(rows.source) == {"corpus.txt:1", "pools.txt:1"}
    assert "1 duplicate" in report and "1 too long" in report and "red herring: LEFT OUT" in report


def test_a_listed_phrase_is_in_no_pool(run):
    assert not run(" ".join(USES))[0].sentence.str.contains("counted").any()


def test_the_sample_depends_on_the_seed_and_not_on_the_order_of_the_corpus(run):
    first = targets(run(" ".join(USES), contexts=2)[0])
    assert len(first) == 2 and first == targets(run(" ".join(USES[::-1]), contexts=2)[0])
    assert any(first != targets(run(" ".join(USES), contexts=2, seed=seed)[0]) for seed in (1, 2))


def test_magpie_records_are_detokenised_and_filtered_by_sense(run):
    sentences = {
        "i": "‘ Well , I did n't spill the beans [ sic ] to my co - author , ’ he said .",
        "l": "The cook spilled the beans on the floor .",
        "?": "She spilled the beans again .",
    }
    lines = "\n".join(
        json.dumps({"idiom": "spill the beans", "label": label, "context": ["", "", text, "", ""]})
        for label, text in sentences.items()
    )
    _, report, out = run(lines, "magpie.jsonl")
    assert set(stimuli(out).query("filler == phrase == 'spill the beans'").sentence) == {
        "‘Well, I didn't spill the beans [sic] to my co-author,’ he said."
    }
    assert "1 labelled literal" in report
    assert targets(run(lines, "magpie.jsonl", sense="literal")[0]) == {
        "The cook [spilled the beans] on the floor."
    }
    with pytest.raises(SynergyError, match="line 4: not a MAGPIE record"):
        run(lines + "\n{}", "magpie.jsonl")


def test_possessive_phrases_are_found_in_a_table(run):
    sentences = ["She lost her head in the storm.", "He lost his wallet at work.", "I shook my head at him."]
    _, _, out = run("\n".join(["sentence", *sentences]), "corpus.tsv", "lose one's head")
    assert stimuli(out).slot.tolist() == ["lost her head", "lost her wallet", "shook her head"]


def test_a_control_shares_the_verb_and_is_not_on_the_list(run, tmp_path):
    literal = [use.replace("beans", "soup") for use in USES[:3]] + ["She stirred the soup with a spoon."]
    run(" ".join(USES + literal), controls=tmp_path / "controls.tsv")
    assert stimuli(tmp_path / "controls.tsv").query("row == 2").slot.tolist() == [
        "spilled the soup",
        "spilled the milk",
        "stirred the soup",
    ]


def test_a_masked_model_tops_up_a_small_pool_with_words_of_the_right_shape(run, monkeypatch):
    def fill_mask(texts, batch_size):
        words = ["drinks", "cheese", "lentils", "beans", "quickly", "eat", "ate", "put"]
        return [[{"token_str": f" {word}", "score": 0.1} for word in words] for _ in texts]

    fill_mask.tokenizer = type("Tokenizer", (), {"mask_token": "<mask>"})
    monkeypatch.setattr(pools, "_fill_mask", lambda model: fill_mask)
    rows, _, _ = run(USES[0], masked_model="stand-in")
    assert rows.sentence[rows.source == "proposed by stand-in"].tolist() == [
        "[spill the lentils]",
        "[eat the beans]",
    ]


@pytest.mark.parametrize(("determiner", "expected"), [("a", "wash the tail"), ("some", "wash tail")])
def test_a_bare_count_noun_gets_an_article_after_a_proposed_verb(monkeypatch, determiner, expected):
    def fill_mask(texts, batch_size):
        return [[{"token_str": word, "score": 0.1} for word in (determiner, "wash", "washed")] for _ in texts]

    fill_mask.tokenizer = type("Tokenizer", (), {"mask_token": "<mask>"})
    monkeypatch.setattr(pools, "_fill_mask", lambda model: fill_mask)
    monkeypatch.setattr(uses, "verified_form", lambda use, plain: "VB")
    pattern = uses.pattern_of("turn tail").pools()["noun"]
    assert list(pools.proposed(pattern, "tail", f"prefers {determiner}")) == [expected]


def test_a_masked_model_that_does_not_load_is_named(run, tmp_path):
    with pytest.raises(SynergyError, match="masked language model .* did not load"):
        run(USES[0], masked_model=str(tmp_path))


def test_the_command_writes_a_dataset_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.txt").write_text("spill the beans")
    (tmp_path / "c.txt").write_text(" ".join(USES + POOLS))
    command = ["mine", "p.txt", "c.txt", "-o", "out.tsv", "--contexts", "3", "--pool", "1"]
    assert main(command) == 0 and len(stimuli("out.tsv")) == 3 * 3
    assert main(command) == 1 and "never overwritten" in capsys.readouterr().err
