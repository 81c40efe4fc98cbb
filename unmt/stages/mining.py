"""The stage that finds translation pairs between two encoded texts."""

from collections.abc import Mapping
from dataclasses import dataclass

from unmt.corpora.files import write_aligned
from unmt.data.text import write_lines
from unmt.encoders.mining import mine
from unmt.pipeline.stage import Facts, Workspace
from unmt.stages.encoding import Encoded
from unmt.stages.pairs import PairedText

TABLE = "mined.tsv"


@dataclass(frozen=True)
class MinedPairs(PairedText):
    """Besides the text it writes `score<TAB>first language<TAB>second language`, the best pair first."""

    sides: Mapping[str, Encoded]
    threshold: float | None  # None sets it from the scores
    fewest: int = 0  # pairs kept whatever their margin, as training cannot read an empty text

    name = "mined"
    results = TABLE

    @property
    def supervision(self) -> str:
        return "mined pairs"

    def run(self, work: Workspace) -> Facts:
        sentences = [side.lines.load(work) for side in self.sides.values()]
        found = mine(
            [side.load(work) for side in self.sides.values()], sentences, self.threshold, self.fewest
        )
        a, b = ([lines[row] for row in rows] for lines, rows in zip(sentences, found.pairs, strict=True))
        write_aligned(work.output, self.sides, zip(a, b, strict=True))
        rows = zip(found.scores, a, b, strict=True)
        write_lines(work.output / TABLE, (f"{score:.4f}\t{x}\t{y}" for score, x, y in rows))
        facts: Facts = {"pairs": len(a), "threshold": round(found.threshold, 4)}
        if not any(found.scores >= found.threshold):
            facts["warnings"] = [
                "mining found no translations; a lower threshold would take similar sentences"
            ]
        return facts
