import pandas as pd
import pytest
from phrases import kick, table

from synergy_lib import SynergyError
from synergy_lib.datasets import read_dataset, read_groups, reading, study_stimuli


def labelled(i, label, pool=1):
    """Phrase i, with three sentences under one form label and its alternatives in sentences of their own."""
    targets = [f"target|c{i} d{k} [v{i} n{i}] e|{label}" for k in range(3)]
    firsts = [f"first|f [v{i} x{k}] g|{label}" for k in range(pool)]
    return table(f"v{i} n{i}", *targets, *firsts, f"second|[y n{i}]|{label}")


def of_set(name, *tables, seed=0):
    filled = study_stimuli(read_groups(dict(zip("abc", tables, strict=False))), controls=True, seed=seed)
    return filled[filled.set == name]


def test_every_phrase_gets_all_its_foreign_contexts_though_labels_differ():
    tables = [pd.concat(labelled(i, "xy"[i % 2]) for i in numbers) for numbers in (range(4), range(4, 8))]
    foreign = of_set("foreign", *tables)
    assert foreign.groupby("phrase").context.nunique().tolist() == [3] * 8
    for row in foreign.itertuples():
        host, guest = int(row.sentence[1]), int(row.phrase[1])
        assert host != guest and host % 2 == guest % 2
    assert set(of_set("foreign", *tables[::-1]).sentence) == set(foreign.sentence)
    assert set(of_set("foreign", *tables, seed=1).sentence) != set(foreign.sentence)


def test_a_phrase_is_lent_only_contexts_of_its_type_and_pieces():
    rows = pd.concat(
        [
            kick("target|It [kicks the bucket] today.|VBZ"),
            table(
                "lose one's head",
                "target|She [lost her head] there.|VBD",
                "first|[lose one's hat]",
                "second|[shake one's head]",
            ),
            table(
                "give the slip",
                "target|I [gave] him [the slip] too.|VBD",
                "first|[give a hat]",
                "second|[hand the slip]",
            ),
            table("acid test", "target|It is an [acid test] now.", "first|[acid bath]", "second|[eye test]"),
            table(
                "hot potato", "target|That was a [hot potato] then.", "first|[hot pan]", "second|[old potato]"
            ),
        ]
    )
    foreign = of_set("foreign", rows)
    assert foreign.sentence[foreign.role == "target"].tolist() == [
        "She kicked the bucket there.",
        "It loses their head today.",
        "That was an acid test then.",
        "It is a hot potato now.",
    ]


def test_an_english_phrase_used_as_typed_is_lent_only_the_slots_of_phrases_built_like_it():
    rows = pd.concat(
        [
            table(
                "on the fly", "target|We did it [on the fly].", "first|[on the bus]", "second|[by the fly]"
            ),
            table("at a pinch", "target|It will do [at a pinch].", "first|[at a run]", "second|[by a pinch]"),
            table(
                "rank and file", "target|Ask the [rank and file].", "first|[rank and age]", "second|[a file]"
            ),
        ]
    )
    foreign = of_set("foreign", rows)
    assert foreign.sentence[foreign.role == "target"].tolist() == [
        "It will do on the fly.",
        "We did it at a pinch.",
    ]


def test_alternatives_meet_one_panel_of_five_so_that_the_cost_is_linear():
    alternative = of_set("alternative", labelled(0, "x", pool=1500))
    panel = set(alternative.filler[alternative.role == "first"])
    assert len(panel) == 5 and len(alternative) == 1500 * 6 - 5
    for _, one in list(alternative.groupby("context"))[:50]:
        assert set(one.filler[1:]) == panel - {one.filler.iloc[0]}


def test_the_controls_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(reading, "MAX_STIMULI", 100)
    dataset = read_dataset(labelled(0, "x", pool=20))
    assert len(study_stimuli(dataset, controls=False, seed=0)) == 3 * 22
    with pytest.raises(SynergyError, match="With its controls, .* the limit is 100"):
        study_stimuli(dataset, controls=True, seed=0)
