from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from phrases import WordJudge
lazy import torch
lazy from torch.nn.functional import kl_div
lazy from transformers import AutoModelForCausalLM, AutoTokenizer

import synergy_lib as sl
from synergy_lib.measures.frames import Asker, read_frames
from synergy_lib.measures.opacity import opacities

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


@pytest.fixture(autouse=True)
def judge(monkeypatch):
    monkeypatch.setattr("synergy_lib.commands.uses.Judge", WordJudge)


@pytest.fixture(scope="module")
def own(tiny_model, tmp_path_factory):
    """The arguments for a tiny model with short frames."""
    path = tmp_path_factory.mktemp("frames") / "frames.yml"
    path.write_text(yaml.safe_dump(FRAMES))
    return {"model": sl.Scorer(tiny_model), "frames": path, "reference": REFERENCE}


class Plain:
    """The reference: transformers alone, one prompt at a time."""

    def __init__(self, folder):

        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)

    def chances(self, word, frames=FRAMES["topics"]):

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
    pd.testing.assert_frame_equal(
        result.drop(columns=["figurative", "p_figurative", "found", "problem"]), table
    )


def test_a_word_compared_with_itself_gives_zero(own):
    table = pd.DataFrame({"phrase": ["hot potato"], "first": "hot potato", "second": "potato"})
    row = sl.topics(table, **own).iloc[0]
    assert (row.opacity_first, row.s_topic) == pytest.approx((0, 0), abs=1e-5)  # float32 rounding
    assert row.opacity_second > 0.1


def test_a_word_like_any_other_has_shift_one_and_a_misleading_word_more():
    log_p, log_pi, log_r = np.log([[[0.9, 0.1]], [[0.5, 0.5]], [[0.1, 0.9]]])
    values = opacities(log_p, log_pi, log_r, log_pi)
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


def test_a_phrase_has_one_value_however_it_is_written(own):
    table = sl.topics(["spill the beans", "to spill the beans", "1. ‘Spill the  Beans’ - to tell"], **own)
    assert table.opacity.nunique() == 1 and table.opacity.notna().all()
    assert (
        table[["scored", "first", "second"]].to_numpy().tolist() == [["spill the beans", "spill", "bean"]] * 3
    )


def test_changed_frames_or_reference_are_not_served_from_the_cache(own):
    changes = [{}, {"reference": ["tree", "house"]}, {"frames": FRAMES["topics"]}]
    rows = pd.concat([sl.topics(["hot potato"], **own | change) for change in changes])
    assert rows.opacity.nunique() == 3
    bare = rows.iloc[2]
    assert bare.opacity == bare.topic_shift == pytest.approx(rows.topic_shift.iloc[0], abs=1e-4)
    assert np.isnan(bare.metaphoricity)


def test_a_bad_row_has_a_problem_and_is_counted_and_the_others_have_values(own):
    with pytest.warns(sl.LeftOutWarning, match=r"(?s)4 of 6 rows have no value.*2 \(the first is row 3\)"):
        table = sl.topics(["hot potato", "", None, "ice", "hot potato " * 1000, "red-handed"], **own)
    assert table.opacity.notna().tolist() == (table.problem == "").tolist() == [True, *[False] * 4, True]


def test_a_closed_compound_has_a_value_if_its_parts_are_given(own, plain):
    p, q, r = map(plain.chances, ["hogwash", "hog", "wash"])
    expected = min((p * (p / other).log()).sum(1).mean().item() for other in (q, r))
    table = pd.DataFrame({"phrase": ["hogwash"], "first": "hog", "second": "wash"})
    assert sl.topics(table, **own).s_topic[0] == pytest.approx(expected, abs=1e-3)


def test_uses_judges_each_use_and_one_that_is_not_found_stops_nothing(own, tmp_path):
    sentences = ["Tax is a hot potato [laughs].", "A cold one fell.", "", "A hot potato lay in the kitchen."]
    pd.DataFrame({"Item": "hot potato", "Text": sentences}).to_csv(tmp_path / "uses.csv", index=False)
    with pytest.warns(
        sl.LeftOutWarning, match=r"(?s)uses.csv: 2 of 4 rows.*row 3\): the phrase was not found"
    ):
        table = sl.uses(tmp_path / "uses.csv", **own, phrase=1, sentence="text")
    assert table.p_figurative.fillna(-1).tolist() == [0.9, -1, -1, 0.1]
    assert table.figurative.notna().tolist() == (table.problem == "").tolist() == [True, False, False, True]
    assert table.found[0] == r"Tax is a [hot potato] \[laughs\]."


def test_a_users_columns_are_kept_whatever_their_names(own):
    theirs = {"figurative": 1, "type": "filler", "problem": "none", "opacity": 3}
    given = pd.DataFrame({"phrase": ["hot potato"], "sentence": "Tax is a hot potato."} | theirs)
    used, measured = sl.uses(given, **own), sl.topics(given, **own)
    for table in (used, measured):
        pd.testing.assert_frame_equal(table[list(given)], given)
    assert used.figurative_tiny.notna().all() and measured.type_tiny[0] == "compound"


def test_another_language_gets_values_only_from_its_own_frames(own, plain, tmp_path):
    german = ["alter Hase", "den Löffel abgeben"]
    with pytest.warns(sl.LeftOutWarning, match="not in the language 'en', and looks like 'de'"):
        assert sl.topics(german, **own).opacity.isna().all()
    with pytest.warns(sl.LeftOutWarning, match="'de' has no frames"):
        assert sl.topics(german, own["model"], language="de").opacity.isna().all()
    with pytest.raises(sl.SynergyError, match="the frames are for 'en', and not 'de'"):
        sl.topics(german, **own, language="de")
    frames, reference = tmp_path / "frames.txt", tmp_path / "reference.txt"
    frames.write_text("Bei „{}“ geht es um\r\n", encoding="utf-8-sig")
    reference.write_text("Baum\nWasser\n")
    p, q, r = (plain.chances(word, ['Bei "{}" geht es um']) for word in ("alter Hase", "alter", "Hase"))
    expected = min((p * (p / other).log()).sum().item() for other in (q, r))
    for language in ("de", None):
        table = sl.topics(german, own["model"], frames, reference, language)
        assert table.s_topic[0] == pytest.approx(expected, 1e-3)
        assert table.loc[1, ["first", "second"]].tolist() == ["Löffel", "abgeben"]


def test_a_label_whose_first_token_is_only_a_space_is_refused(own, tmp_path):
    (tmp_path / "f.yml").write_text(yaml.safe_dump(FRAMES | {"labels": ["the", "比喻"]}))
    with pytest.raises(sl.SynergyError, match="'比喻' begins with a token that is only a space"):
        sl.topics("hot potato", **own | {"frames": tmp_path / "f.yml"})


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


def test_no_phrases_give_an_empty_table_with_every_column(own):
    columns = list(sl.topics("hot potato", **own))
    for nothing in ([], pd.DataFrame({"phrase": []})):
        table = sl.topics(nothing, **own)
        assert table.empty and list(table) == columns


def test_a_token_too_rare_for_a_float_leaves_the_measures_finite():
    p, q, r = (np.array([[np.log(x), np.log(1 - x), -900]], np.float32) for x in (0.5, 0.25, 0.125))
    scorer = SimpleNamespace(
        states=lambda prompts: np.vstack([r] * len(prompts)),
        logp_from=lambda states: states,
        remembered=lambda key, names, compute: compute(names),
    )
    log_pi = Asker(scorer, read_frames(["{} is"], REFERENCE)).log_pi
    assert opacities(p, q, q, log_pi)["topic_shift"] == pytest.approx(
        np.log(4 / 3) / np.log(16 / 7), rel=1e-5
    )


IDIOMS = ["hot potato", "red tape", "white elephant", "black sheep", "silver bullet", "gravy train"]
PLAIN = ["orange juice", "bus driver", "kitchen table", "apple tree", "railway station", "wool sweater"]


def test_the_english_frames_give_their_known_values_under_a_real_model(monkeypatch):
    """The numbers are those of commit 31c4016. A change to any frame moves them, and users' results too."""
    real = {"model": sl.Scorer("HuggingFaceTB/SmolLM2-135M"), "reference": read_frames().reference[::5]}
    table = sl.topics([*IDIOMS, *PLAIN, "spill the beans"], **real).set_index("phrase")
    assert table.opacity[IDIOMS].min() > table.opacity[PLAIN].max()
    known = table.loc[["hot potato", "orange juice", "spill the beans"]]
    assert known.opacity.tolist() == pytest.approx([1.8035, 0.2849, 1.3240], abs=2e-3)
    assert known.phrase_surprisal.tolist() == pytest.approx([14.471, 14.674, 15.214], abs=1e-2)
    monkeypatch.undo()  # the shipped judge
    sentences = ["Tax reform is a hot potato.", "She buttered a hot potato."]
    uses = sl.uses(pd.DataFrame({"phrase": "hot potato", "sentence": sentences}), **real)
    assert uses.figurative.tolist() == pytest.approx([2.035, -1.174], abs=1e-2)
    assert uses.p_figurative[0] > 0.5 > uses.p_figurative[1]
