import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from synergy_lib import SynergyError
from synergy_lib.datasets.norms import read_ratings
from synergy_lib.languages import pack
from synergy_lib.ratings import correlate, difference
from synergy_lib.sweep.inputs import read_inputs
from synergy_lib.sweep.params import Ratings, read_params

PHRASES = pd.Series(["a b", "c d", "e f", "g h", "lose one's head", "k l"])


def measured(rating, **metrics):
    """A table of phrases with these metrics, and their ratings."""
    names = [str(i) for i in range(len(rating))]
    return pd.DataFrame({"phrase": names} | metrics), pd.DataFrame({"rating": rating}, names)


def test_rank_correlations_and_their_differences_cover_the_truth():
    rng, covered = np.random.default_rng(0), []
    true = 6 / np.pi * np.arcsin(np.array([0.7, 0.4]) / 2)
    for _ in range(200):
        rating, x, y = rng.multivariate_normal(
            [0] * 3, [[1, -0.7, 0.4], [-0.7, 1, -0.5], [0.4, -0.5, 1]], 60
        ).T
        row = correlate(*measured([*rating, 0], opacity=[*x, np.inf], surprisal=[*y, 0])).iloc[0]
        assert (row.n, row.rho) == approx((60, stats.spearmanr(x, rating).statistic))
        covered.append(
            [row.ci_low < -true[0] < row.ci_high, row.advantage_low < true[0] - true[1] < row.advantage_high]
        )
    assert np.mean(covered, axis=0) == approx([0.95, 0.95], abs=0.04)


def test_the_partial_correlation_is_that_of_the_ranks_less_what_surprisal_explains():
    rng = np.random.default_rng(0)
    surprisal = rng.normal(size=50)
    rating, opacity = surprisal + 0.5 * rng.normal(size=(2, 50))
    row = correlate(*measured(rating, opacity=opacity, phrase_surprisal=surprisal)).iloc[0]
    held = stats.rankdata(surprisal)
    residuals = [r - np.polyval(np.polyfit(held, r, 1), held) for r in map(stats.rankdata, (rating, opacity))]
    assert row.rho_partial == approx(np.corrcoef(residuals)[0, 1])
    assert row.ci_low > 0 > row.partial_low


def test_a_perfect_correlation_is_clearly_positive():
    phrases, rated = measured(range(6), opacity=range(6), s_topic=range(10, 16))
    row = correlate(phrases, rated).iloc[0]
    assert 0 < row.ci_low < row.rho == approx(row.ci_high) == 1
    assert difference(phrases, rated.rating, "opacity", "s_topic") == (0, 0, 0)


def test_a_phrase_in_two_groups_counts_once_whatever_their_order():
    phrases, rated = measured(range(6), opacity=[1, 3, 2, 5, 4, 6])
    phrases = pd.concat([phrases, phrases[:1].assign(opacity=9)], ignore_index=True)
    assert correlate(phrases, rated).n[0] == 6
    assert correlate(phrases, rated).rho[0] == approx(correlate(phrases[::-1], rated).rho[0])


@pytest.fixture
def read(tmp_path):
    def read(text, **spec):
        (tmp_path / "r.csv").write_text(text)
        named, phrases = Ratings(path="r.csv", **spec), pd.DataFrame({"phrase": PHRASES, "scored": PHRASES})
        return read_ratings(tmp_path / "r.csv", named.phrase, named.columns, phrases, pack())

    return read


def column(*cells):
    return "phrase;rating\n" + "\n".join(f"{p};{cell}" for p, cell in zip(PHRASES, cells, strict=True))


def test_ratings_are_averaged_by_phrase_and_strays_are_listed(read):
    rated, strays, _ = read(
        "Phrase;Rating\nA B;1\na_b;2\nc d;2,5\ne f;3\ng h;4\nlose one’s head;5\nk l;\ny z;6\n"
    )
    assert rated.rating.to_dict() == {"a b": 1.5, "c d": 2.5, "e f": 3, "g h": 4, "lose one's head": 5}
    assert strays == ["y z"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["950", "1,020", "1,150.5", "NA", "1", "2"], [950, 1020, 1150.5, 1, 2]),
        (["950", "1.020", "3,25", "#N/A", "1", "2"], [950, 1020, 3.25, 1, 2]),
        (["3.125", "4", "−1.250", "", "1e-2", "2"], [3.125, 4, -1.25, 0.01, 2]),
        (["0,125", "4,500", "1", "2", "3", "NaN"], [0.125, 4.5, 1, 2, 3]),
    ],
)
def test_numbers_are_read_as_their_column_writes_them(read, cells, expected):
    assert read(column(*cells))[0].rating.tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (column("880", "1,040", "1,210", "905", "970", "1,330"), "row 3: '1,040' is ambiguous"),
        (column("880", "1.040", "1.210", "905", "970", "1.330"), "row 3: '1.040' is ambiguous"),
        (column("1,5", "2.5", "1", "2", "3", "4"), "row 2: '1,5' is ambiguous"),
        (column("1", "high", "1", "2", "3", "4"), "row 3: 'high' is not a number"),
        (column(*"123456") + "\n;3.5", "row 8: a rating without a phrase"),
        ("phrase,rating\na b,1\n", "rates 1 of"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_by_row(read, text, message):
    with pytest.raises(SynergyError, match=f"r.csv.*{message}"):
        read(text)


def test_a_phrase_written_once_has_all_its_raters(read):
    rows = "".join(f"{phrase},A,{i}\n,B,NA\n,C,10\n" for i, phrase in enumerate(PHRASES))
    assert read("phrase,rater,rating\n" + rows)[0].rating.tolist() == [5, 5.5, 6, 6.5, 7, 7.5]


@pytest.mark.parametrize(
    "spelt", ["Lose your head", "to lose one’s head", "LOSE HIS HEAD", "1. lose (one's) head"]
)
def test_a_phrase_is_matched_however_a_list_spells_it(read, spelt):
    rated, strays, _ = read(column(*"123456").replace("lose one's head", spelt).replace("c d", "Be c d"))
    assert rated.rating.tolist() == [1, 2, 3, 4, 5, 6] and not strays


def test_a_raters_dont_know_is_missing_and_counted(read):
    rated, _, [note] = read(column(*"123456") + "\na b;don’t know\nc d;?\nc d;4")
    assert rated.rating.tolist() == [1, 3, 3, 4, 5, 6] and "2 of 'rating' say" in note


def test_norms_in_several_files_are_read_as_they_are_published(tmp_path):
    """The phrases have no header, two files share a rating's, and one has another order and spelling."""
    phrases = ["be a good egg", "bite one's lip", "fan the flames", "jump the gun", "pull rank", "hold water"]
    header = ",# of ratings (n=),AVERAGE (1-5),\n"
    spelt = ["A good egg", "Bite your lip", "To fan the flames", *phrases[3:]]
    files = {
        "list.txt": "\n".join(phrases),
        "a.csv": header + "".join(f"{x.capitalize()},99,{i},\n" for i, x in enumerate(phrases)),
        "b.csv": header + "".join([f"{x},99,{i}.5,\n" for i, x in enumerate(spelt)][::-1]),
        "p.yml": """
            datasets: {idiom: list.txt}
            models: [gpt2]
            ratings:
              - {path: a.csv, phrase: 1, columns: {familiarity: AVERAGE (1-5)}}
              - {path: b.csv, columns: {plausibility: 3}}""",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    rated = read_inputs(read_params(tmp_path / "p.yml"), tmp_path).rated.loc[phrases]
    assert rated.to_dict("list") == {"familiarity": [*range(6)], "plausibility": [i + 0.5 for i in range(6)]}


def test_any_columns_of_a_norms_file_can_be_named(read):
    rows = "".join(f"{phrase}\tPC\t{i}\t{-i or ''}\n" for i, phrase in enumerate(PHRASES))
    rated, *_ = read(
        "Compound\tClass\tWhole\tHead word\n" + rows, phrase="compound", columns=["Whole", "Head word"]
    )
    assert rated.count().to_dict() == {"Whole": 6, "Head word": 5}
    assert rated["Head word"]["k l"] == -5
