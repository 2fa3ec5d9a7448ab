"""Checks Heed's span precision, recall and F1 against seqeval's default mode.

The tags are random, so many are ill-formed; with HEED_DATA, WNUT-17's are used too.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from common import CHECKOUT, data_folder, print_table, run
from seqeval.metrics import classification_report

Sentences = list[list[str]]


def random_tags(rng: random.Random, *more: str) -> Sentences:
    tags = ["O", "O", "B-person", "I-person", "B-creative-work", "I-creative-work", "I-place", *more]
    return [rng.choices(tags, k=rng.randint(1, 12)) for _ in range(2000)]


def column_tags(path: Path) -> Sentences:
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[line.split("\t")[-1] for line in block.split("\n")] for block in blocks]


def with_mistakes(truth: Sentences, rng: random.Random) -> Sentences:
    tags = sorted({tag for sentence in truth for tag in sentence})
    return [[rng.choice(tags) if rng.random() < 0.2 else tag for tag in sentence] for sentence in truth]


def largest_gap(program: Path, truth: Sentences, predicted: Sentences) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(" ".join(tags) + "\n" for pair in zip(truth, predicted, strict=True) for tags in pair)
        file.flush()
        rows = [line.split("\t") for line in run(program, file.name).output.splitlines()]
    ours = {name: [float(score) for score in scores] for name, *scores in rows}
    theirs = classification_report(truth, predicted, output_dict=True, zero_division=0)
    if ours.keys() != theirs.keys() - {"macro avg", "weighted avg"}:
        sys.exit(f"the types differ: {sorted(ours)} against {sorted(theirs)}")
    return max(
        abs(score - float(theirs[name][kind]))
        for name, scores in ours.items()
        for score, kind in zip(scores, ["precision", "recall", "f1-score"], strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=CHECKOUT / "build/tools/bench/span_scores")
    program = parser.parse_args().program
    rng = random.Random(1)
    sets = {"random": random_tags(rng), "random BIOES": random_tags(rng, "E-person", "S-person", "E-place")}
    if (data := data_folder()) and (wnut := data / "wnut17/emerging.test.annotated").exists():
        sets["WNUT-17 test"] = column_tags(wnut)
    gaps = {name: largest_gap(program, truth, with_mistakes(truth, rng)) for name, truth in sets.items()}
    print_table(["tags", "largest difference"], [[name, f"{gap:.1e}"] for name, gap in gaps.items()])
    if max(gaps.values()) > 1e-9:
        sys.exit("Heed and seqeval disagree")


if __name__ == "__main__":
    main()
