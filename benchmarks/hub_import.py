"""How closely an imported hub model follows the original: python benchmarks/hub_import.py MODEL FILE..."""

import argparse
from pathlib import Path

import torch

from unmt.data.orthography import Orthography
from unmt.data.subwords import END
from unmt.data.text import read_lines
from unmt.encoders import hub
from unmt.encoders.importing import architecture_of, import_network, whole_vocabulary
from unmt.models.packed import Packed


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a hub name or folder")
    parser.add_argument("files", type=Path, nargs="+", help="the text to trim the vocabulary to")
    parser.add_argument("--sentences", type=int, default=5, help="of each file, to compare hidden states on")
    options = parser.parse_args()

    folder = hub.fetch(options.model, "model")
    texts = {path: [line for line in read_lines(path) if line] for path in options.files}
    lines = [line for text in texts.values() for line in text]
    network = import_network(folder, architecture_of(folder)[0], {"any": Orthography.learn([])}, lines)
    subwords, tokenizer, original = (
        network.vocabulary.subwords,
        hub.load_tokenizer(folder),
        hub.load_model(folder),
    )
    whole, hub_ids = whole_vocabulary(folder)
    hub_ids = hub_ids[whole.trimmed(lines, None)[1]]
    print(f"{options.model}: {len(subwords):,} of {len(tokenizer):,} pieces")
    for path, text in texts.items():
        rows, expected = subwords.encode(text), tokenizer(text, add_special_tokens=False)["input_ids"]
        same = [i for i, ids in enumerate(expected) if hub_ids[rows[i]].tolist() == ids]
        restored = sum(a == b for a, b in zip(subwords.decode(rows), text, strict=True))
        difference = 0.0
        for i in same[: options.sentences]:
            theirs = original(**tokenizer(text[i], return_tensors="pt")).last_hidden_state[0, 1:]
            ours = network.model.encode(Packed.of(rows.take([i]).appended(END), 0, network.model.device))
            difference = max(difference, float((ours[: len(theirs)] - theirs).abs().max()))
        print(
            f"  {path.name}: of {len(text):,} lines, {len(same):,} split as on the hub and {restored:,} written "
            f"back exactly; last hidden states differ by at most {difference:.1e}"
        )


if __name__ == "__main__":
    main()
