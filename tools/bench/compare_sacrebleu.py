"""Checks Heed's BLEU against sacreBLEU's, with each of the three tokenisers.

Random texts are made of what they treat specially. With HEED_DATA, Multi30k's German is used too.
"""

import argparse
import gzip
import json
import random
import sys
import tempfile
from pathlib import Path

from common import CHECKOUT, data_folder, print_table, run
from sacrebleu import corpus_bleu

Corpus = tuple[list[str], list[str]]  # references, translations

WORDS = ["a", "A", "cat", "Straße", "猫", "3", "14", "&amp;", "&quot;", "&lt;", "&amp;gt;", "<skipped>"]
MARKS = [*".,-'\"!?()/:;@[\\]_`~„“–…", "\t", "\n", "\u00a0", "\u2009", "\u200b", "\u3000"]
# By tokeniser, words of a script that calls for it. The rare ones lie at the edges of "zh".
SCRIPTS = {
    "13a": ["the cat sat on the mat"],
    "zh": [
        "我们今天去北京",
        "他说\uff1a“好\uff01”这是一个问题。",
        "这些字很少见所以放在这里\U00020000\u9fbc\u2a6d\u2a6e",
    ],
    "char": ["これは日本語の文です。", "ฉันชอบกินข้าวผัด"],
}


def random_text(rng: random.Random) -> str:
    return "".join(rng.choice(rng.choice([WORDS, MARKS, [" "]])) for _ in range(rng.randint(0, 40)))


def random_references(script: list[str], rng: random.Random) -> list[str]:
    return [
        "".join(random_text(rng) + "".join(rng.choices(script, k=5)) for _ in range(2)) + random_text(rng)
        for _ in range(rng.randint(1, 4))
    ]


def with_mistakes(references: list[str], rng: random.Random) -> Corpus:
    rate = rng.random() / 4

    def changed(text: str) -> str:
        return "".join(rng.choice(["", " ", c + c]) if rng.random() < rate else c for c in text)

    return references, [changed(text) for text in references]


def largest_gap(program: Path, corpora: list[Corpus], tokenizer: str) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(corpora, file)
        file.flush()
        ours = [line.split() for line in run(program, file.name).output.splitlines()]
    if any(chosen != tokenizer for _, chosen in ours):
        sys.exit(f"Heed did not choose {tokenizer}")
    theirs = [corpus_bleu(found, [references], tokenize=tokenizer).score for references, found in corpora]
    return max(abs(float(a) - b) for (a, _), b in zip(ours, theirs, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=CHECKOUT / "build/tools/bench/bleu_score")
    program = parser.parse_args().program
    rng = random.Random(1)
    sets = {
        ("random", tokenizer): [random_references(script, rng) for _ in range(1000)]
        for tokenizer, script in SCRIPTS.items()
    }
    if (data := data_folder()) and (german := data / "multi30k/val.de.gz").exists():
        sets["Multi30k dev", "13a"] = [gzip.decompress(german.read_bytes()).decode().splitlines()] * 3
    gaps = {
        (name, tokenizer): largest_gap(program, [with_mistakes(texts, rng) for texts in corpora], tokenizer)
        for (name, tokenizer), corpora in sets.items()
    }
    rows = [[name, tokenizer, f"{gap:.1e}"] for (name, tokenizer), gap in gaps.items()]
    print_table(["texts", "tokeniser", "largest difference"], rows)
    if max(gaps.values()) > 1e-9:
        sys.exit("Heed and sacreBLEU disagree")


if __name__ == "__main__":
    main()
