"""CTranslate2 called directly on an exported model, as docs/export.md shows it. It imports nothing of ours.

python benchmarks/direct.py FOLDER BEAM BATCH LIMIT < in.txt > out.txt
"""

import json
import sys
from pathlib import Path

import ctranslate2
import sentencepiece


class Direct:
    def __init__(self, folder: str) -> None:
        self.model = ctranslate2.Translator(folder)
        self.subwords = sentencepiece.SentencePieceProcessor(f"{folder}/subwords.model")
        self.forms = json.loads(Path(folder, "orthography.de.json").read_bytes())["forms"]

    def truecase(self, line: str) -> str:
        first = line.partition(" ")[0].lower()
        return first + line[len(first) :] if self.forms.get(first) == first else line

    def translate(self, lines: list[str], beam: int, batch: int, limit: int) -> list[str]:
        sources = [self.subwords.encode(self.truecase(line), out_type=str) for line in lines]
        results = self.model.translate_batch(
            sources, beam_size=beam, max_batch_size=batch, max_decoding_length=limit
        )
        texts = [self.subwords.decode(result.hypotheses[0]) for result in results]
        return [text[:1].upper() + text[1:] for text in texts]


if __name__ == "__main__":
    lines = [line.rstrip("\n") for line in sys.stdin]
    print(*Direct(sys.argv[1]).translate(lines, *map(int, sys.argv[2:])), sep="\n")
