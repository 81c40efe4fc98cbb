"""The demo's Czech, respelt letter by letter in Devanagari, with the typing faults of real text."""

from unmt.corpora.demo import generate
from unmt.data.text import read_lines, write_lines

CONSONANTS = dict(zip("bcčdďfghjklmnňprřsštťvzž", "बचछदडफगहयकलमनञपरऋसशतटवजझ", strict=True))
VOWELS = dict(zip("aáeéěiíoóuúůyý", "ाआेएैिईोओुऊूीइ", strict=True))
SCRIPT = str.maketrans(CONSONANTS | VOWELS | {".": "।"})


def test_a_model_reads_faulty_devanagari_and_writes_it_cleanly(unmt, translate, tmp_path):
    text = generate(650, 5)
    text["cs"] = [line.lower().translate(SCRIPT) for line in text["cs"]]
    faulty = [line.replace("ो", "\u093e\u0947").replace("।", "|") for line in text["cs"]]
    for name, part in (("train", slice(600)), ("test", slice(600, None))):
        write_lines(tmp_path / f"{name}.xx", faulty[part])
        write_lines(tmp_path / f"{name}.en", text["en"][part])
    files = f"data.parallel={tmp_path}/train", f"data.test={tmp_path}/test"
    output = unmt.train("system=smt", "data=text", "data.src=en", "data.tgt=xx", *files)

    scores = unmt.metrics(output)["test"]
    assert scores["xx-en"]["bleu"] > 35 and scores["en-xx"]["bleu"] > 20
    assert "tok:intl" in scores["en-xx"]["signature"]
    written = (output / "test.en-xx.txt").read_text(encoding="utf-8")
    assert written.count("।\n") > 45 and " ।" not in written and "\u093e\u0947" not in written
    one, two = list(read_lines(output / "test.xx-en.txt"))[:2]
    paragraph = f"{text['cs'][600]}{text['cs'][601]}\n"
    assert translate(paragraph.encode(), output / "model", "--to", "en") == f"{one} {two}\n"
