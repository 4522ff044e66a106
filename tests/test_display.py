import io
import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from synergy_lib.report import display, figures


def downloads(frame):
    return [unquote(data) for data in re.findall(r'href="data:[^,]*,([^"]*)"', display.table_html(frame))]


def test_a_downloaded_table_keeps_full_precision_and_runs_no_formula():
    csv, _ = downloads(pd.DataFrame({"phrase": ["=1+1", "@home"], "delta": [-1 / 3, np.inf]}))
    table = pd.read_csv(io.StringIO(csv))
    assert table.phrase.tolist() == ["'=1+1", "'@home"]
    assert table.delta.tolist() == [-1 / 3, np.inf]


def test_latex_shows_special_characters_as_text():
    _, latex = downloads(pd.DataFrame({"phrase": [r"$a_b$ & \x <sub>|`%"], "h_u_idiom": [-0.5]}))
    assert r"phrase & H\textsubscript{u} \\" in latex
    escaped = r"\$a\_b\$ \& \textbackslash{}x \textless{}sub\textgreater{}\textbar{}\textasciigrave{}\%"
    assert escaped + r" & $-$0.500 \\" in latex


def test_a_table_joins_intervals_and_counts_and_marks_significant_rows():
    frame = pd.DataFrame(
        {"finite_idiom": [15, 3], "n_idiom": 18, "ci_low": [0.1, np.nan], "ci_high": [0.2, np.nan]}
    )
    markup = display.table_html(frame.assign(significant=[True, False]))
    assert re.findall(r"<td[^>]*>(.*?)</td>", markup) == ["15/18", "[0.100, 0.200]", "✓", "3/18", "–", ""]
    assert markup.count('class="marked"') == 1


def test_a_small_number_is_not_shown_as_zero():
    assert [display.number(x) for x in (0.00048, -9e-26, -0.0)] == ["0.00048", "−9e−26", "0.000"]


def test_the_lines_on_the_confound_figure_are_the_ancovas():
    entropy = np.array([1.0, 2, 4, 3, 5, 6])
    phrases = pd.DataFrame({"group": ["idiom"] * 3 + ["nonidiom"] * 3, "phrase": list("abcdef")})
    phrases = phrases.assign(
        entropy_idiom=entropy, h_s_log_idiom=2 - 0.25 * entropy + (phrases.group == "idiom")
    )
    idiom, literal = go.Figure(figures.confound(phrases)).data[2:]
    assert np.polyfit(idiom.x, idiom.y, 1) == pytest.approx([-0.25, 3])
    assert np.polyfit(literal.x, literal.y, 1) == pytest.approx([-0.25, 2])


def test_the_shaded_bars_hold_exactly_the_contexts_without_synergy():
    contexts = pd.DataFrame({"group": "idiom", "s": [-1, 0, 1e-9, 0.5, 2]})
    bars = go.Figure(figures.change_of_variables(contexts)).data[-1]
    assert sum(count for x, count in zip(bars.x, bars.y, strict=True) if x < 0) == 2
