import gzip
import json
import math
import re

import pandas as pd
import pytest
from phrases import WordJudge

from synergy_lib import SynergyError, read_dataset, stimuli
from synergy_lib.cli import main
from synergy_lib.commands.mine import mine
from synergy_lib.datasets.check import check
from synergy_lib.languages.en import parsing
from synergy_lib.languages.en.types import expression
from synergy_lib.mining import census, matching, proposals
from synergy_lib.sweep.inputs import read_inputs
from synergy_lib.sweep.params import read_params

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


@pytest.fixture(autouse=True)
def judge(monkeypatch):
    monkeypatch.setattr("synergy_lib.commands.mine.Judge", WordJudge)


@pytest.fixture
def run(tmp_path):
    def run(text, name="corpus.txt", phrases="spill the beans\ncount the beans\nred herring", **options):
        (tmp_path / name).write_text(text)
        (tmp_path / "pools.txt").write_text(" ".join(POOLS))
        (tmp_path / "phrases.txt").write_text(phrases)
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}.tsv"
        corpora = [tmp_path / name, tmp_path / "pools.txt"]
        report = mine(tmp_path / "phrases.txt", corpora, out=out, **{"masked_model": None} | options)
        rows = pd.read_csv(out, sep="\t").query("phrase != 'count the beans'")
        return rows, report, out

    return run


@pytest.fixture
def masked(monkeypatch):
    """Stand in for a masked model that gives the same words for every mask. Returns the texts it saw."""

    def masked(words):
        def guesses(texts, model):
            seen.extend(texts)
            return [(word, 0.1) for word in words.split() for _ in texts]

        seen, tokenizer = [], type("Tokenizer", (), {"mask_token": "<mask>"})
        monkeypatch.setattr(
            proposals, "_fill_mask", lambda model: type("Model", (), {"tokenizer": tokenizer})
        )
        monkeypatch.setattr(proposals, "_guesses", guesses)
        return seen

    return masked


def targets(rows):
    return set(rows.sentence[rows.condition == "idiom"])


def test_mined_rows_are_a_clean_dataset_with_attested_plain_pools(run):
    extra = [
        USES[0],
        "He er spilled the beans.",
        "We swept up the spilled beans.",
        "He spilled the beans" + " again" * 40 + ".",
    ]
    rows, report, out = run(" ".join([*USES[:2], *extra]), phrases="spill the beans\nred herring")
    assert targets(rows) == {f"The {who} [spilled the beans] at lunch." for who in ("clerk", "aide")}
    fillers = {"spill the beans", "spill the drinks", "spill the pills", "cook the beans", "count the beans"}
    assert set(read_dataset(out).rows.filler) == fillers and check([out])[1]
    assert set(rows.source) == {"corpus.txt:1", "pools.txt:1"}
    assert "1  disfluent" in report
    assert "1  duplicate" in report and "1  too long" in report and "1  no context" in report


def test_the_summary_has_no_line_for_each_phrase_but_the_log_has(run, tmp_path):
    absent = [
        f"kick the {noun}" for noun in ["bucket", "habit", "ball", "can", "door", "wall", "tyre", "stone"]
    ]
    _, report, out = run(
        USES[0], phrases="\n".join(["spill the beans", "to spill the beans", "oops", *absent])
    )
    assert "8  no context" in report and "kick" not in report
    log = out.with_suffix(".log").read_text().splitlines()
    assert len(log) == 11 and "to spill the beans: LEFT OUT, the same as an earlier phrase" in log


def test_a_listed_phrase_is_in_no_pool(run):
    assert not run(" ".join(USES))[0].sentence.str.contains("counted").any()


def test_the_sample_depends_on_the_seed_and_not_on_the_order_of_the_corpus(run):
    first = targets(run(" ".join(USES), contexts=2)[0])
    assert len(first) == 2 and first == targets(run(" ".join(USES[::-1]), contexts=2)[0])
    assert any(first != targets(run(" ".join(USES), contexts=2, seed=seed)[0]) for seed in (1, 2))


def test_only_magpies_label_i_is_figurative(run):
    sentences = {
        "i": "‘ Well , I did n't spill the beans [ sic ] to my co - author , ’ he said .",
        "l": "The cook spilled the beans on the floor .",
        "f": "He spilled the beans twice .",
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
    assert "1  labelled literal" in report and "1  labelled f" in report
    assert targets(run(lines, "magpie.jsonl", sense="literal")[0]) == {
        "The cook [spilled the beans] on the floor."
    }


LITERAL = "The boy spilled the beans in the kitchen."


def test_without_labels_the_judge_chooses_the_uses_and_the_dataset_names_it(run):
    rows, report, _ = run(f"{USES[0]} {LITERAL}", phrases="spill the beans")
    assert targets(rows) == {"The clerk [spilled the beans] at lunch."}
    assert "1  judged literal (see --sense)" in report and "word-judge judged their uses" in report
    assert rows.judge_model.dropna().tolist() == ["word-judge"]
    rows = run(f"{USES[0]} {LITERAL}", phrases="spill the beans", sense="literal")[0]
    assert targets(rows) == {"The boy [spilled the beans] in the kitchen."}


def test_mining_asks_the_shipped_judge(run, masked, monkeypatch):
    monkeypatch.undo()
    masked("pan cold")
    uses = "Tax reform is a hot potato. She buttered a hot potato."
    rows = run(uses, phrases="hot potato", masked_model="stand-in")[0]
    assert targets(rows) == {"Tax reform is a [hot potato]."}
    assert rows.judge_model.iloc[0] == "FacebookAI/roberta-base"


def test_labels_or_any_sense_leave_the_judge_out(run):
    labelled = run(f"phrase,usage,sentence\nspill the beans,figurative,{LITERAL}", "c.csv", "spill the beans")
    for rows, report, _ in (labelled, run(LITERAL, phrases="spill the beans", sense="any")):
        assert len(targets(rows)) == 1 and "judge_model" not in rows and "judged" not in report


def test_a_study_records_the_judge_and_refuses_to_study_it(run, tmp_path):
    out = run(USES[0], phrases="spill the beans")[2]

    def described(model):
        (tmp_path / "p.yml").write_text(f"datasets: {{idiom: {out.name}}}\nmodels: [{model}]")
        return read_inputs(read_params(tmp_path / "p.yml"), tmp_path).described

    assert described("gpt2")["datasets"]["idiom"]["judge"] == "word-judge"
    with pytest.raises(SynergyError, match="word-judge judged .* cannot be studied"):
        described("word-judge")


def test_a_list_that_is_not_english_is_refused(run):
    with pytest.raises(SynergyError, match="Mining is for English, .* 'de'"):
        run(USES[0], phrases="den Faden verlieren\ndie Katze im Sack kaufen")


def test_possessive_phrases_are_found_in_a_table(run):
    sentences = ["She lost her head in the storm.", "He lost his wallet at work.", "I shook my head at him."]
    _, _, out = run("\n".join(["sentence", *sentences]), "corpus.tsv", "lose one's head")
    assert stimuli(out).slot.tolist() == ["lost her head", "lost her wallet", "shook her head"]


def test_every_type_is_mined_from_dictionary_notation_and_tokenised_lines(run, masked):
    masked("coat ropes money pick take red away paper book down term")
    expected = {
        "to keep [pron] temper": ("verb-object", "the umpire [kept her temper] all day"),
        "twist (somebody's) arm": ("verb-object", "‘Don't [twist my arm]!’"),
        "give sb the slip": ("verb-object", "The thief [gave] him [the slip] at the station."),
        "pull (a few) strings": ("verb-object", "Her uncle [pulled] some [strings] for us."),
        "look sth up": ("particle-verb", "She [looked] the word [up] at home."),
        "think tank": ("compound", "Two [think tanks] wrote to us."),
        "lip service": ("compound", "It amounts to [lip service] at best."),
        "mark time": ("verb-object", "He is [marking time] until June."),
    }
    lines = [re.sub(r"(n't|[.!’]|(?<=‘))", r" \1", re.sub("[][]", "", s)) for _, s in expected.values()]
    rows, _, out = run("\n".join(lines), phrases="\n".join(expected), masked_model="stand-in")
    found = rows[rows.condition == "idiom"]
    assert {row.phrase: (row.type, row.sentence) for row in found.itertuples()} == expected
    assert read_dataset(out).left_out.empty


def test_an_alternative_has_the_targets_word_classes(run, masked):
    masked("sleep silent grow")
    rows, _, _ = run("The plan fell short again. He gets sleep.", phrases="to fall short", masked_model="x")
    assert rows.sentence[rows.condition == "head"].tolist() == ["[fall silent]"]


def test_a_particle_verb_keeps_the_uses_that_agree_on_an_object(run, masked):
    masked("out hand")
    text = "He gave in. She gave in at last. They gave in their essays."
    rows, report, _ = run(text, phrases="give in", masked_model="x")
    assert targets(rows) == {"He [gave in].", "She [gave in] at last."}
    assert "1  used with an object" in report


def test_the_corpus_shows_that_a_long_phrase_opens_with_a_verb(run, masked):
    masked("clouds walk")
    rows, _, _ = run("He rose through the ranks.", phrases="rise through the ranks", masked_model="x")
    assert set(rows.type) == {"verb-object"} and targets(rows) == {"He [rose through the ranks]."}


def test_a_table_of_phrases_and_sentences_is_its_own_corpus(tmp_path, masked):
    masked("blood paper")
    (tmp_path / "t.csv").write_text(
        "phrase,usage,sentence\nacid test,figurative,This is an acid test of the plan.\n"
        "bank account,literal,Her bank accounts were empty.\n"
    )
    report = mine(tmp_path / "t.csv", out=tmp_path / "a.tsv")
    assert "1 phrases" in report and "labelled literal (see --sense)" in report
    mine(tmp_path / "t.csv", out=tmp_path / "b.tsv", sense="any")
    sentences = set(stimuli(tmp_path / "b.tsv").sentence)
    assert {"This is a blood test of the plan.", "Her bank papers were empty."} <= sentences
    assert check([tmp_path / "b.tsv"])[1]


def test_a_particle_verbs_alternatives_take_an_object_if_it_does(run):
    sentences = [
        "She picked the parcel up at home.",
        "They tore up the letter at noon.",
        "Nobody showed up on Monday.",
        "Trade picked up in June.",
        "He picked out a tie for her.",
    ]
    rows, _, out = run("\n".join(sentences), phrases="pick sth up")
    assert targets(rows) == {"She [picked] the parcel [up] at home.", "They [picked] the beans [up] at noon."}
    assert set(stimuli(out).filler) == {"pick up", "tear up", "pick out"}


def test_a_context_that_refuses_every_alternative_is_dropped_and_the_phrase_kept(run):
    kept, odd = "She did the work at home.", "Did he do any work at home?"
    others = ["He did the shopping at noon.", "They finished the work in June."]
    rows, report, out = run("\n".join([kept, odd, *others]), phrases="do the work")
    assert targets(rows) == {"She [did the work] at home."}
    assert "1  no other word would fit" in report and check([out])[1]


def test_conllu_is_mined_by_its_own_parse(tmp_path, monkeypatch):
    def block(verb, noun):
        rows = [
            ("She", "PRON", "_", 2, "nsubj"),
            (verb, "VERB", "Tense=Past|VerbForm=Fin", 0, "root"),
            ("the", "DET", "_", 4, "det"),
            (noun, "NOUN", "Number=Plur", 2, "obj"),
            ("today", "NOUN", "_", 2, "obl"),
        ]
        lines = [f"{i}\t{r[0]}\t_\t{r[1]}\t_\t{r[2]}\t{r[3]}\t{r[4]}\t_\t_\n" for i, r in enumerate(rows, 1)]
        return "".join(lines) + "\n"

    monkeypatch.setattr(parsing, "_pipeline", None)
    text = block("cut", "corners") + block("cut", "ropes") + block("painted", "corners")
    (tmp_path / "c.conllu.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "p.txt").write_text("cut the corners")
    mine(tmp_path / "p.txt", [tmp_path / "c.conllu.gz"], out=tmp_path / "o.tsv", masked_model=None)
    assert stimuli(tmp_path / "o.tsv").slot.tolist() == [
        "cut the corners",
        "cut the ropes",
        "painted the corners",
    ]


def test_frequency_pmi_and_length_have_their_known_values(run):
    row = run(" ".join([*USES[:2], "The beans were spilled by noon."]))[0].iloc[0]
    words = 2 * 7 + 6 + sum(len(sentence.split()) for sentence in POOLS)
    # Three uses; "spilled" stands in three more sentences, and "beans" in four.
    assert (row.frequency, row.n_letters) == (3, 13)
    assert row.log_frequency == pytest.approx(math.log(3), abs=1e-4)
    assert row.pmi == pytest.approx(math.log(3 * words / (6 * 7)), abs=1e-4)


def test_a_control_is_the_unlisted_phrase_nearest_in_frequency_and_not_the_commonest(run, tmp_path):
    near = [use.replace("spilled the beans", "stirred the soup") for use in USES[:3]]
    common = [use.replace("spilled the beans", "opened the door") for use in USES] * 5
    others = [
        "She stirred the tea with a spoon.",
        "He tasted the soup at noon.",
        "She locked the door at night.",
    ]
    others += ["He opened the window at dawn."]
    text = " ".join([*USES[:3], *near, *common, *others])
    _, report, _ = run(text, phrases="spill the beans", controls=tmp_path / "controls.tsv")
    controls = pd.read_csv(tmp_path / "controls.tsv", sep="\t").dropna()
    assert set(zip(controls.phrase, controls.matches, strict=True)) == {("stir the soup", "spill the beans")}
    assert "standardised difference" in report and check([tmp_path / "controls.tsv"])[1]


def test_a_corpus_without_controls_gives_the_dataset_and_a_message(run, tmp_path):
    with pytest.raises(SynergyError, match="(?s)Wrote .*No control was found"):
        run(USES[0], controls=tmp_path / "controls.tsv")


def measured(values, type="compound"):
    return pd.DataFrame({"type": type, "log_frequency": values, "pmi": 1.0, "n_letters": 9})


def test_matching_minimises_the_total_distance_within_types():
    phrases = pd.concat([measured([1.0, 2.0]), measured([5.0], "particle-verb")], ignore_index=True)
    candidates = pd.concat([measured([1.4, 0.0]), measured([1.0, 5.0], "verb-object")], ignore_index=True)
    # Taking the nearest first would give 1.4 to the first phrase, and leave 0.0 for the second.
    assert matching.match(phrases, candidates, None) == {0: 1, 1: 0}


def test_a_limit_leaves_out_the_phrases_that_cannot_be_matched():
    phrases, candidates = measured([1.0, 2, 3, 4, 5, 6, 30, 40]), measured([1.0, 2, 3, 4, 5, 6, 0, 0])
    assert len(matching.match(phrases, candidates, None)) == 8
    assert "--max-difference" in matching.report(phrases, candidates)
    assert set(matching.match(phrases, candidates, 0.25)) == set(range(6))


def test_the_standardised_difference_is_hedges_g():
    table = matching.balance(measured([2.0, 3, 4, 5, 6]), measured([1.0, 2, 3, 4, 5]))
    assert table.loc["log_frequency"].tolist() == pytest.approx([4, 3, 2.5**-0.5 * (1 - 3 / 31)])


def test_the_census_forgets_rare_phrases_but_not_the_frequency_of_listed_ones(run, monkeypatch):
    rare = [f"She {verb} the beans in a pot." for verb in ("washed", "boiled", "weighed", "stirred", "sold")]
    common = [f"The w{i} spilled the drinks today. We cooked the beans for w{i}." for i in range(20)]
    text = " ".join([USES[0], *common, *rare, *USES[1:]])
    whole = run(text)[0]
    monkeypatch.setattr(census, "MAX_PHRASES", 6)
    bounded = run(text)[0]
    assert [rows.sentence.str.contains("washed").any() for rows in (whole, bounded)] == [True, False]
    assert bounded.sentence.str.contains("cooked").any()
    assert (bounded.frequency.iloc[0], bounded.pmi.iloc[0]) == (6, whole.pmi.iloc[0])


def test_a_masked_model_tops_up_a_small_pool_with_words_of_the_right_shape(run, masked):
    masked("drinks cheese lentils beans quickly eat ate put")
    rows, _, _ = run(USES[0], masked_model="stand-in")
    proposed = set(rows.sentence[rows.source == "proposed by stand-in"])
    assert proposed - {"[drink the beans]"} == {"[spill the lentils]", "[eat the beans]"}


@pytest.mark.parametrize(("determiner", "expected"), [("a", "wash the tail"), ("some", "wash tail")])
def test_a_bare_count_noun_gets_an_article_after_a_proposed_verb(masked, determiner, expected):
    masked(f"{determiner} wash")
    phrase = expression("turn tail")
    found = proposals.proposed(phrase, "second", [phrase.place("They turned tail.", form="VBD")], "stand-in")
    assert [each.citation for each in found] == [expected]


@pytest.mark.parametrize(
    ("name", "sentence", "words", "expected"),
    [
        ("at a pinch", "It will do at a pinch.", "in under", ["in a pinch"]),
        ("play it cool", "She plays it cool.", "keep kiss", ["keep it cool"]),
        (
            "turn a blind eye",
            "He turns a blind eye.",
            "treat kiss",
            ["treat a blind eye", "kiss a blind eye"],
        ),
    ],
)
def test_a_word_that_others_select_must_be_likely(masked, monkeypatch, name, sentence, words, expected):
    masked("")
    monkeypatch.setattr(
        proposals,
        "_guesses",
        lambda texts, model: [*zip(words.split(), [0.3, 1e-4], strict=True)] * len(texts),
    )
    phrase = expression(name)
    found = proposals.proposed(phrase, "second", [phrase.place(sentence)], "stand-in")
    assert [each.citation for each in found] == expected


def test_a_masked_model_that_does_not_load_is_named(run, tmp_path):
    with pytest.raises(SynergyError, match="masked language model .* did not load"):
        run(USES[0], masked_model=str(tmp_path))


def test_the_command_writes_a_dataset_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.txt").write_text("spill the beans")
    (tmp_path / "c.txt").write_text(" ".join(USES + POOLS))
    (tmp_path / "out.log").write_text("mine")
    command = ["mine", "p.txt", "c.txt", "-o", "out.tsv", "--contexts", "3", "--pool", "1"]
    assert main(command) == 0 and len(stimuli("out.tsv")) == 3 * 3
    assert (tmp_path / "out.log").read_text() == "mine" and "out.2.log" in capsys.readouterr().out
    assert main(command) == 1 and "never overwritten" in capsys.readouterr().err
