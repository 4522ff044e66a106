import pytest

from synergy_lib import SynergyError
from synergy_lib.sweep.params import find_params, read_params
from synergy_lib.sweep.scaffold import SOURCE, init

DATASETS = "datasets: {idiom: a.tsv, nonidiom: b.tsv}\n"


def read(tmp_path, text):
    (tmp_path / "p.yml").write_text(DATASETS + text)
    return read_params(tmp_path / "p.yml")


@pytest.mark.parametrize(
    ("name", "configs"), [("default", 5), ("replication", 4), ("small", 20), ("study", 20)]
)
def test_the_shipped_params_have_their_configs(name, configs):
    assert len({config.name for config in read_params(SOURCE / f"params/{name}.yml").configs()}) == configs


def test_values_are_read_as_people_write_them(tmp_path):
    params = read(tmp_path, "models: org/some-model\nmodes: full\nepsilon: 1e-3\ncontrols: 'false'\n")
    assert (params.epsilon, params.controls) == (0.001, False)
    assert params.configs()[0].name == "some-model__full__geo"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models: [gpt2]\nreduction: [geo]", "reduction: unknown key.*reductions"),
        ("models: [{id: gpt2, dtyp: float32}]", "models, entry 1, dtyp: unknown key.*dtype"),
        ("models: [gpt2]\nmodes: [medial, ful]", "modes, entry 2: 'ful'.*'full'"),
        ("models: [a/gpt2, b/GPT2]", "'gpt2' is there twice"),
        ("models: [{id: gpt2, name: ../up}]", "name: '../up'"),
        ("models: []", "models: "),
        ("seed: 1", "models: this key is required"),
        ("models: [gpt2]\nepsilon: 2", "epsilon: 2"),
        (
            "models: [gpt2]\nratings: {path: a.csv, column: b}",
            "ratings, entry 1, column: unknown key.*columns",
        ),
        ("models: [gpt2]\ndatasets: {ci: a.tsv}", "datasets: a group needs a name"),
        ("models: [gpt2]\ndatasets: {}", "datasets: "),
        ("models: [gpt2\n", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(SynergyError, match=f"p.yml.*{message}"):
        read(tmp_path, text)


def test_ratings_come_from_one_file_or_several_under_names_of_their_own(tmp_path):
    one, other = (
        "{path: a.csv, phrase: 1, columns: {familiar: AVERAGE (1-5)}}",
        "{path: b.csv, columns: [cloze]}",
    )
    files = read(tmp_path, f"models: gpt2\nratings: [{one}, {other}]").ratings
    assert [file.columns for file in files] == [{"familiar": "AVERAGE (1-5)"}, {"cloze": "cloze"}]
    assert read(tmp_path, "models: gpt2\nratings: a.csv").ratings[0].columns == {"rating": "rating"}
    with pytest.raises(SynergyError, match="two ratings are called 'rating'"):
        read(tmp_path, "models: gpt2\nratings: [a.csv, b.csv]")


def test_groups_keep_their_order_but_idioms_are_still_compared_with_nonidioms(tmp_path):
    assert list(read(tmp_path, "models: gpt2\ndatasets: {z: a, 2: b, a: c}").datasets) == ["z", "2", "a"]
    assert list(read(tmp_path, "models: gpt2\ndatasets: {nonidiom: a, idiom: b}").datasets)[0] == "idiom"


def test_a_params_file_belongs_to_its_own_study_wherever_it_is_run_from(tmp_path, monkeypatch):
    init(tmp_path / "F")
    init(tmp_path / "G")
    monkeypatch.chdir(tmp_path / "F/notebooks")
    assert find_params("../../G/params/small.yml") == (tmp_path / "G", tmp_path / "G/params/small.yml")
    assert find_params("params/small.yml") == (tmp_path / "F", tmp_path / "F/params/small.yml")
