import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unmt.embeddings.retrieval import unit_rows
from unmt.evaluation.report.charts import MOST_POINTS, charts, curves_of
from unmt.evaluation.report.word_map import word_map
from unmt.evaluation.report.word_space import Words


@given(st.lists(st.floats(width=32), min_size=1, max_size=5), st.sampled_from([1, 400]))
def test_any_journal_is_drawn_inside_its_chart(values, repeats):
    entries = [{"step": step, "metrics": {"loss/a": value}} for step, value in enumerate(values * repeats)]
    found = charts(curves_of(entries))
    assert len(found) == np.isfinite(values).any()
    for chart in found:
        (line,) = chart.lines
        assert len(line.points) <= MOST_POINTS and np.all(np.abs(np.array(line.points) - 50) <= 50)
        assert 2 <= len(chart.y_ticks) <= 7 and len({text for _, text in chart.y_ticks}) == len(chart.y_ticks)


def test_a_word_is_drawn_beside_its_translation():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(300, 20)).astype(np.float32)
    space = {
        language: Words(
            [f"{language}{n}" for n in range(300)], unit_rows(vectors + rng.normal(0, 0.1, (300, 20)))
        )
        for language in "ab"
    }
    drawn = word_map(space, "network")
    places = np.array([[point["x"], point["y"]] for point in drawn["points"]])
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    for source, target, mutual in drawn["links"]:
        assert mutual and drawn["points"][source]["text"][1:] == drawn["points"][target]["text"][1:]
    assert np.mean([distances[link[:2]] for link in drawn["links"]]) < distances.mean() / 8


def test_a_space_of_one_word_with_no_candidates_is_drawn():
    space = {language: Words([language], np.ones((1, 1), np.float32)) for language in "ab"}
    (point,) = word_map(space, "lexicon", lambda word, language: [])["points"]
    assert 0 <= point["x"] <= 100 and point["screens"]


def test_a_report_loads_neither_torch_nor_matplotlib():
    modules = "unmt.evaluation.report.page, unmt.evaluation.report.word_map"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules or 'matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
