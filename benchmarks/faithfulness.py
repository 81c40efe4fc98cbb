"""How well a neural model keeps names and numbers, and how often it makes up words, with and without its guards.

    python benchmarks/faithfulness.py MODEL PREFIX --from de --to cs

Names and numbers are read off the reference, not found by the model's own rules: they are the capitalised words
(not the first) and the numbers that a source and its reference share. A made-up word is in none of the target
language's training text, the source and the reference. It is mixed if it begins or ends with four letters that
begin or end a word of the source language and none of the target language.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import regex

import unmt
from unmt.corpora.files import find_aligned, read_aligned
from unmt.data.words import tokenize
from unmt.evaluation.scores import score


def words(text):
    return regex.findall(r"[\p{L}\p{M}]+", text.casefold())


def edges(vocabulary):
    return {edge for word in vocabulary if len(word) >= 4 for edge in (f"<{word[:4]}", f"{word[-4:]}>")}


def kept(rows, wanted):
    found = [
        token in output
        for source, output, reference in rows
        for token in set(tokenize(source)[1:]) & set(tokenize(reference)[1:])
        if wanted(token)
    ]
    return f"{sum(found)}/{len(found)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="a neural model folder")
    parser.add_argument("prefix", type=Path, help="of a test set")
    parser.add_argument("--from", dest="src", required=True)
    parser.add_argument("--to", dest="tgt", required=True)
    parser.add_argument("--lines", type=int, help="use only the first so many")
    options = parser.parse_args()

    src, tgt, model = options.src, options.tgt, unmt.load(options.model)
    text = read_aligned(find_aligned("prefix", options.prefix, (src, tgt)))
    sources, references = text[src][: options.lines], text[tgt][: options.lines]
    known = {code: set(words(" ".join(model.network.vocabulary.orthographies[code].forms))) for code in text}
    foreign = edges(known[src]) - edges(known[tgt])
    for faithful in (False, True):
        started = time.process_time()
        outputs = replace(model, faithful=faithful).translate(sources, src, tgt)
        seconds = time.process_time() - started
        rows = list(zip(sources, outputs, references, strict=True))
        made_up = [
            word
            for source, output, reference in rows
            for word in words(output)
            if word not in known[tgt] and word not in words(f"{source} {reference}")
        ]
        scores = score(outputs, references, tgt)
        print(
            f"guards {'on ' if faithful else 'off'}: names {kept(rows, lambda t: t.isalpha() and t.istitle())}, "
            f"numbers {kept(rows, lambda t: t[0].isdigit())}, made up {len(made_up)} of "
            f"{sum(len(words(output)) for output in outputs)} words, mixed "
            f"{sum(bool(edges([word]) & foreign) for word in made_up)}, BLEU {scores['bleu']}, "
            f"chrF {scores['chrf']}, {seconds:.1f} CPU s; {' '.join(made_up[:6])}"
        )


if __name__ == "__main__":
    main()
