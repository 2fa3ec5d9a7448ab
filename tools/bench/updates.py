#!/usr/bin/env python3
"""Prints the figures of docs/accuracy.md: what a model keeps and learns in an update with default flags.

Needs banking77 and uner-danish under HEED_DATA (see tools/fetch-data), and scikit-learn for the baseline.
"""

import json
import random
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accuracy_peers import accuracy, svms
from accuracy_sets import Example, shuffled_banking77
from common import command_line, conllu_sentences, data_folder, print_table, run

Row = tuple[str, str, str, str]  # what is measured, before, after, and the baseline


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


@dataclass(frozen=True)
class Bench:
    heed: Path
    data: Path
    scratch: Path
    split: str  # to score
    start: tuple[str, ...]  # the flags of the first model

    def write(self, name: str, rows: Iterable[Mapping[str, object]]) -> Path:
        path = self.scratch / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    def texts(self, name: str, examples: Iterable[Example]) -> Path:
        return self.write(name, ({"text": text, "label": label} for label, text in examples))

    def train(self, task: str, file: Path, parent: Path | None = None) -> Path:
        model = file.with_suffix(".h5")
        flags = ("--from", parent, "--keep-labels") if parent else self.start
        run(self.heed, "train", task, "--train", file, "--out", model, *flags)
        return model

    def scores(self, model: Path, file: Path) -> dict[str, Any]:
        return run(self.heed, "eval", model, file, "--json").json()

    def accuracy(self, model: Path, examples: list[Example]) -> str:
        return percent(self.scores(model, self.texts("scored", examples))["accuracy"])


def intents(bench: Bench) -> list[Row]:
    """Every eleventh intent is new. The baseline is an SVM that is trained afresh on all rows."""
    train, test = shuffled_banking77(bench.data, bench.split)
    names = sorted({label for label, _ in train})[3::11]
    old = [each for each in train if each[0] not in names]
    new = [each for name in names for each in [each for each in train if each[0] == name][:20]]
    parts = {
        "old": [each for each in test if each[0] not in names],
        "new": [e for e in test if e[0] in names],
    }

    parent = bench.train("classifier", bench.texts("old", old))
    answers = run(bench.heed, "predict", parent, bench.texts("scored", parts["old"]), "--json").output
    pairs = zip(parts["old"], answers.splitlines(), strict=True)
    mistakes = random.Random(1).sample(
        [each for each, line in pairs if json.loads(line)["label"] != each[0]], 30
    )
    parts |= {"corrected": mistakes, "other": [each for each in parts["old"] if each not in mistakes]}

    rows = []
    for i, (title, examples, scored) in enumerate(
        [
            ("7 new intents of 20 rows", new, ("old", "new")),
            ("30 mistakes corrected", mistakes, ("other", "corrected")),
            ("All rows, old and new", old + new, ("old", "new")),
        ]
    ):
        child = bench.train("classifier", bench.texts(f"update-{i}", examples), parent)
        svm = svms()["C 1"](old + (mistakes if examples is mistakes else new))
        for name in scored:
            part = parts[name]
            figures = bench.accuracy(parent, part), bench.accuracy(child, part), percent(accuracy(svm, part))
            rows.append((f"{title}: {name} texts", *figures))
    return rows


def entities(bench: Bench) -> list[Row]:
    """The first model has persons and places. The update, of other sentences, marks only organisations."""

    def sentences(part: str, types: tuple[str, ...]) -> list[dict[str, list[str]]]:
        blocks = conllu_sentences(bench.data / f"uner-danish/da_ddt-ud-{part}.iob2")
        tables = [[line.split("\t") for line in block.split("\n") if "\t" in line] for block in blocks]
        return [
            {
                "tokens": [row[1] for row in rows],
                "tags": [row[2] if row[2][2:] in types else "O" for row in rows],
            }
            for rows in tables
        ]

    def f1(model: Path, types: tuple[str, ...]) -> str:
        scores = bench.scores(model, bench.write("scored", sentences(bench.split, (*old, *new))))[
            "span_types"
        ]
        own = [scores[name] for name in types]
        right = sum(each["recall"] * each["count"] for each in own)
        given = sum(each["recall"] * each["count"] / each["precision"] for each in own if each["precision"])
        return percent(2 * right / (given + sum(each["count"] for each in own)))

    old, new = ("PER", "LOC"), ("ORG",)
    parent = bench.train("tagger", bench.write("two-types", sentences("train", old)[:3400]))
    child = bench.train("tagger", bench.write("third-type", sentences("train", new)[3400:]), parent)
    return [
        (f"A new type of entity: {name}", f1(parent, types), f1(child, types), "")
        for name, types in (("old types", old), ("the new one", new))
    ]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument(
        "--split", choices=("dev", "test"), default="test", help="what to score (default: test)"
    )
    parser.add_argument("--encoder", help="a published encoder for the first models (default: from scratch)")
    options = parser.parse_args()
    data = data_folder() or parser.error("set HEED_DATA to the folder that tools/fetch-data filled")
    with tempfile.TemporaryDirectory() as scratch:
        start = ("--from", options.encoder) if options.encoder else ()
        bench = Bench(options.heed, data, Path(scratch), options.split, start)
        print_table([options.split, "before", "after", "SVM on all rows"], intents(bench) + entities(bench))


if __name__ == "__main__":
    main()
