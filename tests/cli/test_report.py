"""report.html: whole, offline, and safe with any text."""

import json
import shlex
from html.parser import HTMLParser

import pytest

from unmt.cli.main import main
from unmt.cli.report import command
from unmt.cli.sweep_report import SweepJob

MARKUP = "<img/src=x>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.inside, self.texts = [], None, {}
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(text for tag, texts in self.texts.items() if tag != "style" for text in texts)
        assert not {"script", "iframe", "object"} & set(self.tags)
        assert not any(word in self.texts["style"][0] for word in ("url(", "@import"))
        for tag, attributes in self.elements:
            for address in filter(None, map(attributes.get, ("src", "href"))):
                assert address.startswith("data:") or (tag == "a" and (path.parent / address).is_file())

    @property
    def tags(self):
        return [tag for tag, _ in self.elements]

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self.inside = tag

    def handle_endtag(self, tag):
        self.inside = None

    def handle_data(self, data):
        self.texts.setdefault(self.inside, []).append(data)


@pytest.mark.parametrize(("run", "curve"), [("usmt", "chrF by round"), ("neural", "Copy rate by update")])
def test_a_report_has_scores_samples_curves_and_the_lexicons_pairs(unmt, request, run, curve):
    output = request.getfixturevalue(run)
    page, metrics = Page(output / "report.html"), unmt.metrics(output)
    for direction, result in metrics["test"].items():
        assert f"{result['bleu']:.2f}" in page.texts["td"] and result["signature"] in page.texts["code"]
        assert (output / f"test.{direction}.txt").read_text().split("\n")[0] in page.texts["dd"]
        assert f"{metrics['held_out'][f'copy_rate/{direction}']:.1%}" in page.texts["td"]
    assert set(metrics["stages"]) <= set(page.texts["bdi"])
    assert curve in [attributes.get("aria-label") for _, attributes in page.elements]
    assert page.texts["pre"][0].startswith("unmt train ") and f"output_dir={output}" in page.texts["pre"][0]

    best = {}
    for line in (output / "lexicon.de-cs.tsv").read_text().splitlines():
        best.setdefault(*line.split("\t")[:2])
    drawn = [word for word in page.texts["title"] if word in best]
    assert len(drawn) > 30 and sum(best[word] in page.texts["title"] for word in drawn) > 0.8 * len(drawn)


def test_the_command_in_a_report_makes_it_again_from_the_cache(unmt, tmp_path):
    output = unmt.train("system=xlm", *unmt.brief("pretraining"), output=tmp_path / "výstup (2)")
    first = Page(output / "report.html")
    main(shlex.split(first.texts["pre"][0])[1:])
    second = Page(output / "report.html")
    assert all(stage["reused"] for stage in unmt.metrics(output)["stages"].values())
    drawn = [
        [each for each in page.elements if each[0] in ("polyline", "circle")] for page in (first, second)
    ]
    assert drawn[0] == drawn[1] and "polyline" in first.tags and "input embeddings" in first.text


def test_users_text_stays_text_in_a_run_and_in_its_sweep(unmt, files):
    for language in ("de", "cs"):
        lines = (files / f"mono.{language}").read_text().splitlines()
        (files / f"<b>.{language}").write_text("".join(f"{MARKUP} {line}\n" for line in lines))
    data = ["data=text", "data.src=de", "data.tgt=cs", f"data.mono_tgt={files}/<b>.cs"]
    with pytest.raises(SystemExit, match="not found"):
        unmt.train(
            "-m",
            "system=word_by_word",
            *data,
            f"data.mono_src={files}/<b>.de,<object>",
            output=files / "sweep",
        )
    run, sweep = Page(files / "sweep/0/report.html"), Page(files / "sweep/report.html")
    for page in (run, sweep):
        assert "img" not in page.tags and "<b>.de" in page.texts["pre"][0]
        assert any(text.startswith(MARKUP) for text in page.texts["dd"])
    assert "round trip" in run.texts["bdi"] and "data.test=PREFIX" in run.texts["code"]
    assert f"output_dir={files}/sweep/0" in run.texts["pre"][0]
    assert sweep.texts["a"] == ["0"] and "<object> not found" in sweep.texts["li"][0]
    with pytest.raises(SystemExit, match="holds the results of a sweep"):
        main(
            [
                "evaluate",
                f"model={files}/sweep/0/model",
                f"output_dir={files}/sweep",
                f"cache_dir={unmt.cache}",
            ]
        )


def test_an_evaluation_in_a_runs_folder_leaves_the_runs_report(unmt, tmp_path):
    output = unmt.train("system=word_by_word", "data.sentences=1500", output=tmp_path)
    before = (output / "report.html").read_bytes()
    options = [f"cache_dir={unmt.cache}", f"output_dir={output}", "data.sentences=1500"]
    main(["evaluate", f"model={output}/model", *options])
    assert (output / "report.html").read_bytes() == before and "stages" in unmt.metrics(output)
    assert f"unmt evaluate model={output}/model" in Page(output / "report.score.html").text


def test_a_sweep_takes_a_probes_best_layer_and_passes_over_a_missing_score(tmp_path):
    metrics = {"selection_score": None, "accuracy": {"de-cs": [10.0, 80.0, 60.0]}}
    (tmp_path / "metrics.json").write_text(json.dumps(metrics))
    assert SweepJob("0", {}, tmp_path, "done", tmp_path).scores == {("accuracy", "de-cs"): 80.0}
    assert not SweepJob("0", {}, tmp_path, "unfinished", tmp_path).scores


def test_a_command_is_shown_as_it_is_typed():
    given = ["data.src='de'", "folder=['a b','c']", "name='null'", "data.test='x,y'"]
    assert shlex.split(command("unmt", given))[1:] == ["data.src=de", "model=[a b,c]", *given[2:]]
