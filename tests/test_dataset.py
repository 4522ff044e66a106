import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from phrases import kick, slots_of, table

from synergy_lib import LeftOutWarning, SynergyError, explore, read_dataset, stimuli
from synergy_lib.datasets import read_groups
from synergy_lib.datasets.check import check, slips
from synergy_lib.languages.en.parsing import MIN_WEIGHT, parse_weight

DATA = Path(__file__).parent.parent / "data"
pytestmark = pytest.mark.filterwarnings("ignore::synergy_lib.LeftOutWarning")


def parts(dataset):
    return dataset.expressions[["phrase", "first", "second"]].to_numpy().tolist()


@pytest.mark.parametrize("name", ["dataset.tsv", "nonidioms_dataset.tsv"])
def test_the_shipped_data_is_clean_and_gives_21_stimuli_a_context(name):
    filled = stimuli(DATA / name)
    assert check([DATA / name])[1]
    assert filled.sentence.nunique() == len(filled) == 18 * 10 * 21
    assert [s[a:b] for s, a, b in filled[["sentence", "slot_start", "slot_end"]].to_numpy()] == [*filled.slot]


def test_spacy_is_imported_only_on_the_first_reading_of_unmarked_data(tmp_path):
    path = tmp_path / "unmarked.csv"
    kick("idiom|The old mule kicked the bucket at dawn.").to_csv(path)
    code = "import sys, synergy_lib; synergy_lib.stimuli(sys.argv[1]); print('spacy' in sys.modules)"
    env = os.environ | {"SYNERGY_CACHE": str(tmp_path)}
    loaded = [
        subprocess.check_output([sys.executable, "-c", code, source], env=env, text=True).strip()
        for source in (DATA / "dataset.tsv", path, path)
    ]
    assert loaded == ["False", "True", "False"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Last year she cut corners on the roof.", "took corners"),
        ("She had cut corners on the roof.", "taken corners"),
        ("They've always cut corners.", "taken corners"),
        ("Has the builder cut corners again?", "taken corners"),
        ("Did the builder cut corners again?", "take corners"),
        ("She had lied and cut corners for years.", "taken corners"),
        ("Prices are low because they cut corners.", "take corners"),
        ("Don't cut corners here.", "take corners"),
        ("Cut corners and you will regret it.", "Take corners"),
        ("Cutting corners is unwise.", "Taking corners"),
        ("HE CUTS CORNERS DAILY.", "TAKES CORNERS"),
    ],
)
def test_a_filler_takes_the_form_of_an_unmarked_target(sentence, expected):
    rows = table("cut corners", f"idiom|{sentence}", "head|[cut paper]", "noun|The driver took corners fast.")
    assert slots_of(rows)[2] == expected


@pytest.mark.parametrize(
    ("alternative", "expected"),
    [
        ("We [found the bucket] there.", "found"),
        ("We [saw the bucket] there.|VBD", "seen"),
        ("[to saw the bucket]", "sawn"),
        ("[saw the bucket]|VB", "sawn"),
        ("[She dropped the bucket]", "dropped"),
        ("They [broadcast the bucket] last night.|VBD", "broadcast"),
        ("[forecast the bucket]", "forecast"),
        ("He is [running the bucket] over.", "run"),
        ("He is [putting the bucket] down.", "put"),
        ("They [developed the bucket] here.", "developed"),
        ("She [yeeted the bucket] away.|VBD", "yeeted"),
    ],
)
def test_an_alternatives_verb_is_read_in_its_own_sentence(alternative, expected):
    rows = kick("idiom|It had [kicked the bucket] by then.|VBN", f"noun|{alternative}")
    assert slots_of(rows)[2] == f"{expected} the bucket"


def test_the_shared_verb_keeps_the_targets_spelling():
    rows = table("spill the beans", "idiom|He [spilt the beans].|VBD", "head|[spill tea]", "noun|[eat beans]")
    assert slots_of(rows) == ["spilt the beans", "spilt tea", "ate beans"]


def test_possessives_follow_the_context():
    head = "head|He [lost his keys] again.|VBD", "noun|[shake one's head]"
    rows = table("lose one's head", "idiom|She lost her head in the fire.", *head)
    assert slots_of(rows) == ["lost her head", "lost her keys", "shook her head"]
    rows = table(
        "catch someone's eye",
        "idiom|It caught the old man's eye.",
        "head|[catch her arm]",
        "noun|[hurt my eye]",
    )
    assert slots_of(rows)[1:] == ["caught the old man's arm", "hurt the old man's eye"]


def test_unmarked_rows_are_placed_or_listed_by_row():
    rows = table(
        "('kick', 'bucket')",
        "IDIOM| Sadly, the mule finally kicked the bucket in May.",
        "verbmatch|The girl kicks a red ball against the wall.",
        "verbmatch|Someone kicked a red ball.",
        "verbmatch|Nobody filled the bucket.",
        "nounmatch|We asked him to carry these buckets home.",
        "nounmatch|He kicks the bucket.",
    )
    assert slots_of(rows) == ["kicked the bucket", "kicked a red ball", "carried these buckets"]
    left_out = read_dataset(rows).left_out.set_index("row").cause
    assert list(left_out.index) == [5, 7] and "equals the target" in left_out[7]
    assert parts(read_dataset(rows)) == [["('kick', 'bucket')", "kick", "bucket"]]
    assert read_dataset(rows).expressions.scored.tolist() == ["kick the bucket"]


def test_a_varying_target_stays_as_written_and_out_of_the_pools():
    usual = ["idiom|I [kick the bucket] now.|VBP", "idiom|You [kick the bucket].|VBP"]
    filled = stimuli(kick("idiom|We [kick the old bucket].|VBP", *usual, "head|[kick the old bucket]"))
    assert filled.slot[:3].tolist() == ["kick the old bucket", "kick the ball", "throw the bucket"]
    assert filled.groupby("row").medial.first().tolist() == [False, True, False]


GERMAN = table(
    "ins Gras beißen",
    "idiom|Der Held [biss ins Gras], leider.|Prät",
    "idiom|Er wird [ins Gras beißen].|Inf",
    "idiom|[Ins Gras beißen] will keiner.|Inf",
    "head|Sie [biss ins Brot].|prät",
    "head|[ins Brot beißen]|Inf",
    "noun|[fiel ins Gras]|Prät",
    "noun|[ins Gras fallen]|Inf",
)


def test_german_fillers_are_matched_by_the_users_own_labels():
    assert slots_of(GERMAN) == [
        *["biss ins Gras", "biss ins Brot", "fiel ins Gras"],
        *["ins Gras beißen", "ins Brot beißen", "ins Gras fallen"],
        *["Ins Gras beißen", "Ins Brot beißen", "Ins Gras fallen"],
    ]
    assert parts(read_dataset(GERMAN))[0][2] == "Gras"
    with pytest.raises(SynergyError, match="row 3: .* empty noun pool for the form 'inf'"):
        read_dataset(GERMAN[:-1])


def test_chinese_needs_no_spaces():
    rows = table("吃醋", "idiom|他又吃醋了。", "idiom|她很爱【吃醋】。", "head|[吃饭]", "noun|我去[买醋]。")
    filled = stimuli(rows)
    assert filled.sentence.tolist()[:3] == ["他又吃醋了。", "他又吃饭了。", "他又买醋了。"]
    assert filled.medial.tolist() == [True] * 3 + [False] * 3
    assert parts(read_dataset(rows)) == [["吃醋", "吃", "醋"]]


def test_a_compound_is_not_inflected_though_its_first_word_can_be_a_verb():
    contexts = "idiom|He is a [couch potato] now.", "idiom|That couch potato never moves."
    rows = table("couch potato", *contexts, "head|[baked potato]", "noun|[couch cushion]")
    assert slots_of(rows) == ["couch potato", "baked potato", "couch cushion"] * 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("idiom|The mule died.", "no slot"),
        ("idiom|He [kicked the bucket] and [kicked the bucket].", "two slots"),
        ("idiom|He kicked the bucket and she kicked the bucket.", "two slots"),
        ("idiom|He [kicked the bucket today.", "brackets that do not pair"),
        ("idiom|He [finally kicked the bucket].", "must run from a form of 'kick'"),
        ("idiom|He [kicked the bucket].|VBZ", "'kicked' is VBD or VBN"),
        ("literal|He [kicked the bucket].", "the condition 'literal'"),
        ("idiom|[kick the bucket]" + " on" * 700, "the limit is 2,000"),
    ],
)
def test_a_bad_target_is_an_error_that_names_its_row(row, message):
    with pytest.raises(SynergyError, match=f"row 2: .*{message}"):
        read_dataset(kick(row, "idiom|We [kick the bucket].|VBP"))


def test_too_many_stimuli_are_refused_before_any_parsing():
    rows = [f"{condition}|They kick it {n} times." for n in range(1500) for condition in ("idiom", "head")]
    with pytest.raises(SynergyError, match="the limit is 2,000,000"):
        read_dataset(kick(*rows))


def test_check_lists_every_problem_at_once(tmp_path):
    rows = kick(
        "idiom|It [kicked the bucket].|VBD",
        "idiom|It [kicked the bucket].|VBD",
        "idiom|Nothing here.",
        "head|[fill the bucket]",
        "noun|[kick the bucket]",
        "head|She [kicks the ball].",
    )
    other = table("吃醋", "idiom|[吃醋]了", "head|[吃饭]", "head|[吃面]", "head|[卖醋]", "head|[跑步]")
    pd.concat([rows, other, table("吃醋", "noun|[买醋]", "noun|[倒醋]"), GERMAN[:1]]).to_csv(
        tmp_path / "a.csv"
    )
    kick("idiom|We [kick the bucket] now.").to_csv(tmp_path / "b.csv")
    report, ok = check([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert not ok
    for line in [
        "       1       0      1      1      1  verb-object    kick the bucket",
        "          It [threw the bucket].",
        "row 2: warning: 'kick the bucket' has no medial context",
        "row 3: left out: a duplicate of row 2",
        "row 4: error: no slot",
        "row 5: left out: shares the wrong word",
        "row 6: left out: the alternative equals the target",
        "row 8: warning: a duplicate of the filler in row 7",
        "row 13: warning: shares the wrong word",
        "row 14: warning: '跑步' shares no word",
        "row 17: error: 'ins Gras beißen' has an empty head pool",
        "row 2: warning: 'kick the bucket' is in both groups",
    ]:
        assert line in report


@pytest.mark.parametrize("suffix", [".tsv", ".xlsx"])
def test_check_writes_a_marked_copy_and_overwrites_nothing(tmp_path, suffix):
    source, out = tmp_path / "in.csv", tmp_path / f"out{suffix}"
    kick(r'idiom|="Oh \[sic\]," it had kicked the bucket by May.', "head|Rain fell.").to_csv(source)
    check([source], out)
    written = pd.read_excel(out) if suffix == ".xlsx" else pd.read_csv(out, sep="\t")
    assert written.sentence[0].endswith("it had [kicked the bucket] by May.") and written.form[0] == "VBN"
    assert written.problem[1].startswith("left out: no slot")
    assert stimuli(out).equals(stimuli(source))
    assert stimuli(out).sentence[0] == '="Oh [sic]," it had kicked the bucket by May.'
    for existing in (source, out):
        with pytest.raises(SynergyError, match="never overwritten"):
            check([source], existing)


def test_check_writes_every_stimulus_and_a_copy_with_the_users_columns(tmp_path):
    kick("idiom|It [kicked] the old [bucket] today.|VBD").assign(Item=["07", "", ""]).to_csv(
        tmp_path / "in.csv", index=False
    )
    check([tmp_path / "in.csv"], tmp_path / "copy.csv", stimuli=tmp_path / "all.csv")
    assert pd.read_csv(tmp_path / "all.csv").sentence.tolist() == [
        "It [kicked] the old [bucket] today.",
        "It [kicked] the old [ball] today.",
        "It [threw] the old [bucket] today.",
    ]
    assert pd.read_csv(tmp_path / "copy.csv", dtype=str).loc[0, ["type", "Item"]].tolist() == [
        "verb-object",
        "07",
    ]


def test_stimuli_warns_of_each_row_that_it_left_out():
    rows = kick(
        "idiom|It [kicked the bucket] today.|VBD",
        "idiom|Jo [kicked the habit].|VBD",
        "noun|[wound the bucket]",
    )
    with pytest.warns(
        LeftOutWarning, match="row 3: the slot holds another phrase\n.*row 4: 'wound' is ambiguous"
    ):
        assert slots_of(rows) == ["kicked the bucket", "kicked the ball", "threw the bucket"]


def test_an_error_says_why_a_pool_is_empty():
    rows = table(
        "lose the map", "idiom|We [lost the map] again.|VBD", "head|[lose the cap]", "noun|[found the map]"
    )
    with pytest.raises(SynergyError, match="empty noun pool\n.*row 4: left out: 'found' is ambiguous"):
        read_dataset(rows)


def test_columns_are_named_by_header_or_number(tmp_path):
    rows = kick("idiom|It [kicked the bucket] today.|VBD")
    rows.set_axis(["Item", "Pool", "Text", "form"], axis=1).to_csv(tmp_path / "a.csv", index=False)
    named = {"phrase": 1, "condition": "pool", "sentence": "3"}
    assert stimuli(tmp_path / "a.csv", columns=named).equals(stimuli(rows))


def test_brackets_that_hold_none_of_the_phrases_words_are_text():
    rows = kick(
        "idiom|The mule [a grey] kicked the bucket today.|VBD", "idiom|It [kicked the bucket] [laughs].|VBD"
    )
    assert stimuli(rows).query("filler == 'kick the ball'").sentence.tolist() == [
        "The mule [a grey] kicked the ball today.",
        "It kicked the ball [laughs].",
    ]


def test_check_shows_how_a_list_is_read_and_which_rows_will_have_no_value(tmp_path):
    (tmp_path / "list.txt").write_text("1. the bank account\nred-handed\nhogwash\n")
    report, ok = check([tmp_path / "list.txt"])
    assert "bank account  (bank + account)" in report and "red-handed  (red + handed)" in report
    assert "row 3: left out: a single word needs its two parts" in report and not ok


def test_a_closed_compound_in_a_list_takes_its_parts_from_columns():
    rows = pd.DataFrame({"phrase": ["hogwash", "hot potato"], "first": ["hog", ""], "second": ["wash", ""]})
    assert parts(read_dataset(rows)) == [["hogwash", "hog", "wash"], ["hot potato", "hot", "potato"]]


def test_a_list_in_another_language_is_read_only_if_that_is_named(tmp_path):
    (tmp_path / "list.txt").write_text("den Faden verlieren\ndie Katze im Sack kaufen\n")
    report, ok = check([tmp_path / "list.txt"])
    assert "row 1: left out: it is not in the language 'en', and looks like 'de'" in report and not ok
    assert "a list of 0 phrases" in report
    report, ok = check([tmp_path / "list.txt"], language="de")
    assert "(Faden + verlieren)" in report and ok


@pytest.mark.parametrize(
    ("pools", "message"),
    [
        ({"head": "hit the wall, hit the ball"}, "`head`: .* one alternative or several"),
        ({"noun": ["pave the road; cross the road"]}, "`noun`: .* one alternative or several"),
        ({"head": "[hit the wall], [hit the ball]"}, "one alternative or several"),
        ({"head": "hit the wall or hit the ball"}, "one alternative or several"),
        ({"head": "hit the wall / hit the ball"}, "one alternative or several"),
        ({"noun": None}, "`noun` is empty"),
        ({"head": []}, "`head` is empty"),
    ],
)
def test_explore_asks_about_a_doubtful_pool_before_any_model_is_sought(pools, message):
    given = {"head": "hit the wall", "noun": "pave the road"} | pools
    with pytest.raises(SynergyError, match=message):
        explore("hit the road", "We [hit the road] at dawn.", model="no/such-model", **given)


def test_groups_have_distinct_ids_and_keep_the_users_columns():
    one = kick("idiom|It [kicked the bucket] today.|VBD").assign(item="1", type="critical")
    two = pd.concat([GERMAN, kick("idiom|We [kick the bucket] now.|VBP")]).assign(List="A")
    dataset = read_groups({"one": one, "two": two})
    assert dataset.expressions[["expression", "group", "type"]].to_numpy().tolist() == [
        [0, "one", "verb-object"],
        [1, "two", "as-typed"],
        [2, "two", "verb-object"],
    ]
    assert dataset.user_columns.index.tolist() == [(0, 2), (1, 2), (1, 3), (1, 4), (2, 9)]
    assert dataset.user_columns.loc[0, 2].to_dict() == {"item": "1", "type": "critical", "List": ""}
    assert dataset.contexts.pieces.tolist()[-1] == ("kick the bucket",)
    assert dataset.fillers.filler.tolist()[:3] == ["kick the bucket", "kick the ball", "throw the bucket"]
    assert slips(dataset).cause.tolist() == ["'kick the bucket' is in both groups, here and in the table"]


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("list.txt", "\ufeffto spill the beans\r\n\r\n hot potato \r\nhook, line and sinker\r\n", [1, 3, 4]),
        ("list.txt", "Phrase\nto spill the beans\nhot potato\nhook, line and sinker", [2, 3, 4]),
        ("list.csv", 'idiom,score\nto spill the beans,1\nhot potato,2\n"hook, line and sinker",3', [2, 3, 4]),
    ],
)
def test_a_bare_list_is_a_dataset_without_stimuli(tmp_path, name, text, rows):
    path = tmp_path / name
    path.write_bytes(text.encode())
    dataset = read_dataset(path)
    assert list(dataset.expressions.phrase) == ["to spill the beans", "hot potato", "hook, line and sinker"]
    assert [words for _, *words in parts(dataset)] == [
        ["spill", "bean"],
        ["hot", "potato"],
        ["hook", "sinker"],
    ]
    assert dataset.user_columns.index.get_level_values("row").tolist() == rows
    assert dataset.contexts.empty and dataset.fillers.empty and check([path])[1]
    with pytest.raises(SynergyError, match="it has no stimuli"):
        stimuli(path)
    with pytest.raises(SynergyError, match="sentences for every group, or for none"):
        read_groups({"a": path, "b": GERMAN})


def test_empty_lines_do_not_hide_that_a_list_is_too_long(tmp_path, monkeypatch):
    monkeypatch.setattr("synergy_lib.storage.tables.MAX_ROWS", 2)
    (tmp_path / "list.txt").write_text("hot potato\n\nred tape\n\nnight owl\n")
    with pytest.raises(SynergyError, match="more than 2 rows"):
        read_dataset(tmp_path / "list.txt")


@pytest.mark.parametrize("column", ["condition", "sentence"])
def test_a_misspelt_header_does_not_make_a_dataset_a_bare_list(column):
    with pytest.raises(SynergyError, match=f"no column '{column}'"):
        read_dataset(GERMAN.rename(columns={column: "oops"}))


def test_the_parse_weight_is_high_only_for_a_verb_with_its_object():
    sentences = ["She kicked the ball hard.", "She said the ball was red.", "She kicked the ball hard."]
    good, bad, again = parse_weight(sentences, [4, 4, 4], [19, 17, 19])
    assert 0.9 < good == again <= 1 and MIN_WEIGHT <= bad < 0.1


PIECES = [
    "[",
    "]",
    "\\",
    '"',
    " ",
    ".",
    "\n",
    "\t",
    ",",
    "kick",
    "Kicked",
    " the bucket",
    " her ",
    "'s",
    "吃",
    "ß",
]
JUNK = st.one_of(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.text(max_size=5))
GOOD = kick("idiom|It [kicked the bucket] today.|VBD").to_numpy().tolist()
ROWS = st.lists(
    st.tuples(
        st.sampled_from(["kick the bucket", "kick one's bucket", "吃"]) | JUNK,
        st.sampled_from(["idiom", "head", "noun", "noun", ""]),
        JUNK | st.tuples(JUNK, JUNK, JUNK).map(lambda parts: "{}[{}]{}".format(*parts)),
        st.sampled_from(["", "", "VBD", "vb", "x"]),
    ),
    max_size=5,
)


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(ROWS, st.booleans(), st.sampled_from("\t,;"), st.just(b"") | st.binary(max_size=8))
def test_any_table_gives_stimuli_or_our_own_error(tmp_path, rows, with_good, separator, tail):
    frame = pd.DataFrame(GOOD * with_good + rows, columns=["phrase", "condition", "sentence", "form"])
    path = tmp_path / "any.csv"
    path.write_bytes(frame.to_csv(sep=separator, index=False).encode() + tail)
    assert check([path])[0]
    for source in (frame, path):
        try:
            filled = stimuli(source)
        except SynergyError:
            continue
        assert (filled.groupby("row").condition.nunique() == 3).all()
