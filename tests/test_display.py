import io
import re
import subprocess
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from made_up import sweep
from markdown_it import MarkdownIt

from synergy_lib import SynergyError
from synergy_lib.report import catalogue, display, figures
from synergy_lib.report.rows import gaps, of_phrase

MODELS = ["pythia-160m-deduped-step1000", "pythia-160m-deduped-step143000"]
THREE = sweep(
    {"idiom": [1, 3], "collocation": 0, "free <b>$": -1}, models=MODELS, reductions=["geo", "joint"]
)
TWO = sweep({"idiom": 1, "nonidiom": 0}, models=["gpt2"], reductions=["geo", "joint"])
ONE = sweep({"compounds": 1}, models=MODELS)


def markdown(frame):
    return display.table_markdown(frame, "table", display.latex(frame))


def cells(frame):
    page = MarkdownIt("commonmark").enable("table").render(markdown(frame))
    return [re.findall("<t[hd].*?>(.*)</t[hd]>", row) for row in page.split("<tr>")[1:]]


def downloads(frame):
    return [unquote(data) for data in re.findall(r'href="data:[^,]*,([^"]*)"', markdown(frame))]


def test_a_downloaded_table_keeps_full_precision_and_runs_no_formula():
    csv, _ = downloads(pd.DataFrame({"phrase": ["=1+1", "@home"], "delta": [-1 / 3, np.inf]}))
    table = pd.read_csv(io.StringIO(csv))
    assert table.phrase.tolist() == ["'=1+1", "'@home"]
    assert table.delta.tolist() == [-1 / 3, np.inf]


def test_downloads_name_their_metric_and_model():
    csv, latex = downloads(gaps(sweep({"a": 1, "b": 0}).summary, "h_s_log_idiom"))
    assert "h_s_log_idiom,small" in csv and r"$H_s^{\log}$ · small" in latex


def test_a_users_text_stays_text_in_a_table():
    frame = pd.DataFrame({"phrase": [r"$a_b$ & \x <sub>|`%"], "h_u_idiom": [-0.5]})
    escaped = r"\$a\_b\$ \& \textbackslash{}x \textless{}sub\textgreater{}\textbar{}\textasciigrave{}\%"
    assert escaped + r" & $-$0.500 \\" in display.latex(frame)
    assert cells(frame)[1] == [r'<span class="mathjax_ignore">$a_b$ &amp; \x &lt;sub&gt;|`%</span>', "−0.500"]


def test_a_table_joins_labels_intervals_and_counts_and_marks_clear_rows():
    frame = pd.DataFrame({"model": "m", "mode": ["x", "y"], "versus": ["b", "c"], "finite_my group": [15, 3]})
    more = {"n_my group": 18, "ci_low": [0.1, np.nan], "ci_high": [0.2, np.nan], "level": 0.975}
    assert cells(frame.assign(**more, significant=[True, False])) == [
        ["mode · versus", "finite, my group", "97.5% interval", "clear of 0"],
        ["x · b", "15/18", "[0.100, 0.200]", "<mark>✓</mark>"],
        ["y · c", "3/18", "–", ""],
    ]


def test_wide_and_long_tables_fit_an_article(tmp_path):
    tables = [gaps(THREE.summary, "opacity", ["hedges_g"]), THREE.confound, THREE.ratings, THREE.phrases]
    tables.append(pd.DataFrame({"sentence": ["Donaudampfschifffahrtsgesellschaftskapitän " * 3], "s": -1e-5}))
    opening = r"\documentclass[a4paper]{article}\usepackage{array,booktabs}\begin{document}"
    source = "\n".join([opening, *map(display.latex, tables), r"\end{document}"])
    (tmp_path / "a.tex").write_text(source)
    command = ["pdflatex", "-draftmode", "-halt-on-error", "a.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0 and "Overfull" not in log.stdout, log.stdout


@pytest.mark.parametrize("results", [TWO, THREE], ids=["two groups", "three groups"])
def test_the_headline_table_is_one_table_that_begins_with_the_gap_and_its_interval(results):
    table = gaps(results.summary, "ratio_u_idiom")
    assert display.latex(table).count(r"\begin{tabular}") == 1
    assert cells(table)[0][1] == r"gap $\Delta$" and cells(table)[0][2].endswith("% interval")


def test_a_table_in_several_parts_keeps_each_estimate_beside_its_interval():
    headers = re.findall(r"toprule\n(.*) \\\\", display.latex(THREE.ratings))
    before = {
        header.split(" & ")[i - 1]
        for header in headers
        for i, cell in enumerate(header.split(" & "))
        if "interval" in cell
    }
    assert len(set(headers)) > 1
    assert before == {display.HEADERS[column] for column in ("rho", "rho_partial", "advantage")}


def test_a_table_of_three_groups_names_each_contrast():
    header, first, *_ = cells(gaps(THREE.summary, "opacity"))
    assert header[0] == "model · contrast" and first[0].endswith("idiom − collocation")
    means = THREE.phrases.query("model == @MODELS[0]").groupby("group").opacity.mean()
    assert header[-2:] == ["first mean", "second mean"]
    assert first[-2:] == [display.number(means.idiom), display.number(means.collocation)]


def test_a_table_of_one_row_has_no_column_for_a_label_that_is_empty():
    header, row = cells(pd.DataFrame({"model": ["gpt2"], "mode": [""], "rho": [0.5]}))
    assert header[0] == "model" and row == ["gpt2", "0.500"]


def test_a_small_number_is_not_shown_as_zero_but_rounding_error_is():
    assert [display.number(x, True) for x in (0.00048, -4.3e-16, -0.0)] == ["+0.00048", "0.000", "0.000"]
    assert cells(pd.DataFrame({"p": [9e-26]}))[1] == ["9e−26"]


def test_an_unknown_phrase_is_answered_with_the_known_ones():
    assert set(of_phrase(THREE.phrases, "Collocation 2").group) == {"collocation"}
    with pytest.raises(SynergyError, match="'call the police'.*'idiom 0', 'idiom 1'"):
        of_phrase(THREE.phrases, "call the police")


@pytest.mark.parametrize("name", catalogue.FIGURES)
@pytest.mark.parametrize("results", [ONE, THREE], ids=["one group", "three groups"])
def test_every_figure_names_its_model_and_keeps_a_users_text_as_text(results, name):
    figure = catalogue.named(results, name)
    labels = figure.layout.title.text + "".join(figure.layout.yaxis.ticktext or [])
    assert MODELS[0] in labels.replace("<br>", "")
    assert not any("<b>$" in (trace.name or "") for trace in figure.data) and "<b>$" not in labels


def test_the_gaps_figure_draws_the_tables_intervals_and_tells_long_names_apart():
    figure, table = catalogue.named(THREE, "gaps", "opacity"), gaps(THREE.summary, "opacity")
    assert [label.replace("<br>", "") for label in figure.layout.yaxis.ticktext] == MODELS
    for trace, (_, rows) in zip(figure.data, table.groupby(["group", "versus"], sort=False), strict=True):
        assert np.add(trace.x, trace.error_x.array) == pytest.approx(rows.ci_high.to_numpy())
        assert [symbol == "circle" for symbol in trace.marker.symbol] == rows.significant.tolist()


def test_each_of_three_groups_has_one_mean_for_each_model():
    means = THREE.phrases.groupby(["group", "model"], sort=False).opacity.mean()
    traces = catalogue.named(THREE, "means", "opacity").data
    for trace, group in zip(traces, THREE.phrases.group.unique(), strict=True):
        assert list(trace.x) == pytest.approx(means[group].tolist())


def test_several_lines_for_one_model_are_labelled():
    figure = catalogue.named(THREE, "gap-by-model")
    assert len({trace.name for trace in figure.data if trace.showlegend}) == 2 * 3
    assert figure.data[0].name == "geo · idiom − collocation"


def test_the_curve_runs_over_the_models_numbers():
    figure = catalogue.named(THREE, "curve", "opacity")
    assert figure.data[0].x == (1, 10) and figure.layout.xaxis.title.text == "training step"
    assert figure.data[0].y == tuple(gaps(THREE.summary, "opacity").query("versus == 'collocation'").delta)


def test_the_ratings_scatter_names_each_phrase():
    trace = catalogue.named(ONE, "ratings", "opacity").data[0]
    assert trace.x == tuple(-np.array(trace.y)) and trace.hovertext[3].startswith("compounds 3")


def test_a_point_averaged_over_models_says_so():
    assert catalogue.named(THREE, "phrases").data[0].meta["averaged"]
    assert "averaged" not in catalogue.named(THREE, "phrases", model=MODELS[1]).data[0].meta


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("gap", {}, "figure 'gap'.*gaps"),
        ("gaps", {"metric": "ratio"}, "metric 'ratio'.*ratio_u_idiom"),
        ("gaps", {"model": "gpt2"}, "model 'gpt2'.*step1000"),
        ("variants", {"metric": "opacity"}, "'opacity' has none"),
        ("gaps", {"colour": "red"}, "option 'colour'"),
    ],
)
def test_a_figure_that_cannot_be_drawn_lists_the_choices(name, options, said):
    with pytest.raises(SynergyError, match=said):
        catalogue.named(THREE, name, **options)


def test_the_lines_on_the_confound_figure_are_the_ancovas():
    entropy = np.array([1.0, 2, 4, 3, 5, 6])
    phrases = pd.DataFrame({"group": ["idiom"] * 3 + ["nonidiom"] * 3, "phrase": list("abcdef")})
    phrases = phrases.assign(
        entropy_idiom=entropy, h_s_log_idiom=2 - 0.25 * entropy + (phrases.group == "idiom")
    )
    idiom, literal = figures.confound(phrases).data[2:]
    assert np.polyfit(idiom.x, idiom.y, 1) == pytest.approx([-0.25, 3])
    assert np.polyfit(literal.x, literal.y, 1) == pytest.approx([-0.25, 2])
