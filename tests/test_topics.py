import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from synergy_lib.asking import ask, read_frames
from synergy_lib.asking.answer import IDIOMS, LITERAL, USES, Answer
from synergy_lib.asking.frames import is_english

import synergy_lib as sl
from synergy_lib import opacity
from synergy_lib.datasets import LeftOutWarning

FRAMES = {
    "language": "en",
    "topics": ['"{}" is about', "They said {} in the"],
    "verb": "to {}",
    "metaphor": "{} is a",
    "labels": ["the", "with"],
    "use": "Here {} is",
    "neutral": "She had {}",
}
REFERENCE = ["tree", "water", "slow"]


@pytest.fixture(scope="module")
def own(tiny_model, tmp_path_factory):
    """The arguments for a tiny model with short frames."""
    path = tmp_path_factory.mktemp("frames") / "frames.yml"
    path.write_text(yaml.safe_dump(FRAMES))
    return {"model": sl.Scorer(tiny_model), "frames": path, "reference": REFERENCE}


class Plain:
    """The reference: transformers alone, one prompt at a time."""

    def __init__(self, folder):
        from transformers import AutoModelForCausalLM, AutoTokenizer

        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)

    def chances(self, word, frames=FRAMES["topics"]):
        import torch

        ids = [self.tokenizer(frame.replace("{}", word), return_tensors="pt").input_ids for frame in frames]
        return torch.stack([self.model(row).logits[0, -1].double().softmax(0) for row in ids])

    def usual(self, frames=FRAMES["topics"]):
        return sum(self.chances(word, frames) for word in REFERENCE) / len(REFERENCE)

    def surprisal(self, text):
        ids = self.tokenizer(f"She had {text}", return_tensors="pt").input_ids
        logp = self.model(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None])
        return -logp[len(self.tokenizer("She had").input_ids) - 1 :].sum().item()


@pytest.fixture(scope="module")
def plain(tiny_model):
    return Plain(tiny_model)


@pytest.mark.parametrize(
    ("phrase", "first", "second"), [("hot potato", "hot", "potato"), ("spill the beans", "to spill", "bean")]
)
def test_measures_equal_plain_pytorch(own, plain, phrase, first, second):
    from torch.nn.functional import kl_div

    p = plain.chances(phrase)
    others = plain.chances(first), plain.chances(second), plain.usual()
    to_q, to_r, to_pi = (kl_div(other.log(), p, reduction="batchmean").item() for other in others)
    labels = [plain.tokenizer(f" {word}").input_ids[0] for word in FRAMES["labels"]]
    assert len(set(labels)) == 2
    called = plain.chances(phrase, ["{} is a"])[0, labels].sum() / plain.usual(["{} is a"])[0, labels].sum()
    weight = called.item() ** (1 / 3)
    expected = {
        "opacity": weight * (to_q + to_r) / 2 / to_pi,
        "opacity_first": weight * to_q / to_pi,
        "opacity_second": weight * to_r / to_pi,
        "s_topic": min(to_q, to_r),
        "topic_shift": (to_q + to_r) / 2 / to_pi,
        "metaphoricity": called.log().item(),
        "phrase_surprisal": plain.surprisal(phrase),
        "association": sum(map(plain.surprisal, phrase.split(" ", 1))) - plain.surprisal(phrase),
    }
    assert sl.topics([phrase], **own).loc[0, list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)


def test_figurative_equals_plain_pytorch_and_keeps_the_table(own, plain):
    sentences = ["She spilled the beans at once.", "He [spilled] all [the beans]."]
    table = pd.DataFrame({"item": [7, 3], "Phrase": "spill the beans", "sentence": sentences}, index=[5, 5])
    pmi = (plain.chances("to spill") * plain.chances("bean") / plain.usual() ** 2).log().mean(0)
    prompts = [
        "She spilled the beans at once.\nHere spilled the beans is",
        "He spilled all the beans.\nHere spilled all the beans is",
    ]
    result = sl.uses(table, **own)
    assert result.figurative.tolist() == pytest.approx((-plain.chances("", prompts) @ pmi).tolist(), abs=1e-3)
    pd.testing.assert_frame_equal(result.drop(columns="figurative"), table)


def test_a_word_compared_with_itself_gives_zero(own):
    table = pd.DataFrame({"phrase": ["hot potato"], "first": "hot potato", "second": "potato"})
    row = sl.topics(table, **own).iloc[0]
    assert (row.opacity_first, row.s_topic) == pytest.approx((0, 0), abs=1e-5)  # float32 rounding
    assert row.opacity_second > 0.1


def test_a_word_like_any_other_has_shift_one_and_a_misleading_word_more():
    log_p, log_pi, log_r = np.log([[[0.9, 0.1]], [[0.5, 0.5]], [[0.1, 0.9]]])
    values = opacity.measures(log_p, log_pi, log_r, log_pi)
    assert values["opacity_first"] == 1
    assert values["s_topic"] == pytest.approx(0.9 * np.log(1.8) + 0.1 * np.log(0.2))
    assert values["opacity_second"] * values["s_topic"] == pytest.approx(0.8 * np.log(9))


def test_a_value_does_not_depend_on_the_other_phrases(own, tiny_model):
    fresh = own | {"model": sl.Scorer(tiny_model, cache=False)}
    others = [f"{a} {b}" for a in ("hot", "red", "cold", "old", "wet") for b in ["dog", "hat"] * 4]
    together = sl.topics([*others, "hot water", others[0]], **fresh)
    assert together.phrase.tolist() == [*others, "hot water", others[0]]
    alone = sl.topics("hot water", **fresh)
    pd.testing.assert_frame_equal(together[-2:-1].reset_index(drop=True), alone, atol=1e-4)


def test_dictionary_notation_gives_the_same_values(own):
    table = sl.topics(["spill the beans", "to spill the beans", " Spill the  Beans"], **own)
    pair = pd.DataFrame({"phrase": ["('spill', 'bean')"], "citation": "spill the beans"})
    pair = pair.assign(first="spill", second="bean")
    assert set(table.opacity) == set(sl.topics(pair, **own).opacity)


def test_changed_frames_or_reference_are_not_served_from_the_cache(own):
    changes = [{}, {"reference": ["tree", "house"]}, {"frames": FRAMES["topics"]}]
    rows = pd.concat([sl.topics(["hot potato"], **own | change) for change in changes])
    assert rows.opacity.nunique() == 3
    bare = rows.iloc[2]
    assert bare.opacity == bare.topic_shift == pytest.approx(rows.topic_shift.iloc[0], abs=1e-4)
    assert np.isnan(bare.metaphoricity)


@pytest.mark.parametrize(
    ("phrase", "message"),
    [("", "empty"), (None, "empty"), ("ice", "two words"), ("hot potato " * 1000, "10,999 characters")],
    ids=["empty", "missing", "one word", "long"],
)
def test_a_bad_phrase_is_refused_before_any_model_is_sought(phrase, message):
    with pytest.raises(sl.SynergyError, match=f"Phrase 2: .*{message}"):
        sl.topics(["hot potato", phrase], "no/such-model")
    with pytest.raises(sl.SynergyError, match=message):
        ask([phrase], "no/such-model")


def test_a_use_that_is_not_in_its_sentence_names_file_and_row(tmp_path):
    path = tmp_path / "uses.csv"
    path.write_text("phrase,sentence\nhot potato,A hot potato fell.\nhot potato,A cold one fell.\n")
    with pytest.raises(sl.SynergyError, match="uses.csv, row 3: 'hot potato' was not found"):
        sl.uses(path, "no/such-model")


def test_english_is_told_from_other_languages():
    english = ["double whammy", "Achilles heel", "selfie stick", "teddy bear", "café society", "blorf potato"]
    others = ["den Löffel abgeben", "alter Hase", "tomar el pelo", "poser un lapin", "бить баклуши", "12 34"]
    assert [phrase for phrase in english + others if is_english(phrase)] == english


def test_another_language_gets_values_only_from_its_own_frames(own, plain, tmp_path):
    with pytest.warns(LeftOutWarning, match="'alter Hase': the frames are English"):
        table = sl.topics(["alter Hase", "hot potato"], **own)
    assert table.opacity.notna().tolist() == [False, True]
    with pytest.raises(sl.SynergyError, match="the frames are English"):
        ask("alter Hase", own["model"])
    frames, reference = tmp_path / "frames.txt", tmp_path / "reference.txt"
    frames.write_text("Bei „{}“ geht es um\r\n", encoding="utf-8-sig")
    reference.write_text("Baum\nWasser\n")
    p, q, r = (plain.chances(word, ["Bei „{}“ geht es um"]) for word in ("alter Hase", "alter", "Hase"))
    expected = min((p * (p / other).log()).sum().item() for other in (q, r))
    assert sl.topics("alter Hase", own["model"], frames, reference).s_topic[0] == pytest.approx(
        expected, 1e-3
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"topics": ["{} is about", "no place"]}, "topics, entry 2: the frame needs {}"),
        ({"topics": ["{} is about "]}, "no last space"),
        ({"topics": ["{} is"], "topic": []}, "topic: unknown key.*topics"),
        ({"topics": ["{} is"], "metaphor": "{} is a"}, "both `metaphor` and `labels`"),
        ({"topics": ["{} ist"], "language": "de"}, "`reference` words of their own"),
    ],
)
def test_faulty_frames_name_the_file_and_the_cause(tmp_path, content, message):
    (tmp_path / "f.yml").write_text(yaml.safe_dump(content))
    with pytest.raises(sl.SynergyError, match=f"f.yml: .*{message}"):
        read_frames(tmp_path / "f.yml")


def test_ask_computes_its_landmarks_with_the_model_and_then_needs_no_torch(tiny_model):
    sentence = "A joke broke the ice."
    answer = ask("break the ice", tiny_model, sentence)
    for row in sl.topics(["break the ice", *IDIOMS["verb"], *LITERAL["verb"]], tiny_model).itertuples():
        assert any(
            row.phrase in line and f" {row.opacity:.2f} " in line for line in repr(answer).splitlines()
        )
    code = (
        "import sys; from synergy_lib.cli import main; main(sys.argv[1:]);"
        "assert not {'torch', 'transformers', 'spacy'} & set(sys.modules)"
    )
    command = [
        sys.executable,
        "-c",
        code,
        "ask",
        "break the ice",
        "--model",
        tiny_model,
        "--sentence",
        sentence,
    ]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == f"{answer}\n"


def answer_for(opacity, first, second, association=9.0, literal=0.25, figurative=None):
    """An answer whose landmarks stand at `literal` and at 2."""
    row = {"phrase": "p", "kind": "other", "first": "a", "second": "b", "association": association}
    row |= {"opacity": opacity, "opacity_first": first, "opacity_second": second}
    row |= dict.fromkeys(["topics", "topics_first", "topics_second"], "x")
    marks = pd.DataFrame({"phrase": LITERAL["other"] + IDIOMS["other"], "opacity": [literal] * 3 + [2] * 3})
    uses = pd.DataFrame(
        {"sense": [None, *(use[1] for use in USES)], "figurative": [figurative, -1, 3, -1, 3]}
    )
    return repr(Answer("m", pd.DataFrame([row]), marks, None if figurative is None else uses))


def test_the_verdict_follows_the_landmarks():
    assert "reads as literal" in answer_for(0.45, 0.45, 0.45)
    assert "reads as idiomatic" in answer_for(1.1, 1.1, 1.1)
    mixed = answer_for(0.9, 0.3, 1.5)
    assert all(words in mixed for words in ["partly idiomatic", '"a" is literal', '"b" is not literal'])
    assert "seem to know" not in mixed and "seem to know" in answer_for(1, 1, 1, association=0.5)
    assert "leans literal" in answer_for(1, 1, 1, figurative=0.9)
    assert "leans figurative" in answer_for(1, 1, 1, figurative=1.1)


def test_a_model_that_confuses_the_landmarks_gives_no_verdict():
    text = answer_for(1, 1, 1, literal=3)
    assert "cannot be judged" in text and "reads as" not in text and "is literal" not in text


def test_no_phrases_give_an_empty_table_with_every_column(own):
    columns = list(sl.topics("hot potato", **own))
    for nothing in ([], pd.DataFrame({"phrase": []})):
        table = sl.topics(nothing, **own)
        assert table.empty and list(table) == columns


def test_a_token_too_rare_for_a_float_leaves_the_measures_finite():
    p, q, r = (np.array([[np.log(x), np.log(1 - x), -900]], np.float32) for x in (0.5, 0.25, 0.125))
    shift = opacity.measures(p, q, q, opacity.background([r, r]))["topic_shift"]
    assert shift == pytest.approx(np.log(4 / 3) / np.log(16 / 7), rel=1e-5)
