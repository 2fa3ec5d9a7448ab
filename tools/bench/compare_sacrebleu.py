"""Checks Heed's BLEU against sacreBLEU's default.

Random texts are made of what its tokeniser treats specially. With HEED_DATA, Multi30k's German is used too.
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


def random_text(rng: random.Random) -> str:
    return "".join(rng.choice(rng.choice([WORDS, MARKS, [" "]])) for _ in range(rng.randint(0, 40)))


def with_mistakes(references: list[str], rng: random.Random) -> Corpus:
    rate = rng.random() / 4

    def changed(text: str) -> str:
        return "".join(rng.choice(["", " ", c + c]) if rng.random() < rate else c for c in text)

    return references, [changed(text) for text in references]


def largest_gap(program: Path, corpora: list[Corpus]) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(corpora, file)
        file.flush()
        ours = [float(line) for line in run(program, file.name).output.splitlines()]
    theirs = [corpus_bleu(translations, [references]).score for references, translations in corpora]
    return max(abs(a - b) for a, b in zip(ours, theirs, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=CHECKOUT / "build/tools/bench/bleu_score")
    program = parser.parse_args().program
    rng = random.Random(1)
    sets = {"random": [[random_text(rng) for _ in range(rng.randint(1, 4))] for _ in range(1000)]}
    if (data := data_folder()) and (german := data / "multi30k/val.de.gz").exists():
        sets["Multi30k dev"] = [gzip.decompress(german.read_bytes()).decode().splitlines()] * 3
    gaps = {
        name: largest_gap(program, [with_mistakes(references, rng) for references in corpora])
        for name, corpora in sets.items()
    }
    print_table(["texts", "largest difference"], [[name, f"{gap:.1e}"] for name, gap in gaps.items()])
    if max(gaps.values()) > 1e-9:
        sys.exit("Heed and sacreBLEU disagree")


if __name__ == "__main__":
    main()
