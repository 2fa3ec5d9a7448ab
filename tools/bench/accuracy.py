#!/usr/bin/env python3
"""Prints the accuracy table: Heed with default settings, beside fastText and TF-IDF with an SVM.

Needs the data under HEED_DATA (see tools/fetch-data), the fasttext command and scikit-learn.
To run it in parts, choose --rows, --systems and --seeds, and give each part the same --results file.
"""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path
from statistics import mean

from accuracy_peers import Score, best_on_dev, fasttexts, svms
from accuracy_sets import ROWS, SEEDS, Files, Row, derive, read_examples
from common import command_line, data_folder, lines_of, note, print_table, run

SYSTEMS = ("heed", "fasttext", "svm")

Results = dict[tuple[str, str, int], Score]  # by row, system and seed


def score_heed(heed: str, row: Row, files: Files, flags: list[object], scratch: Path) -> Score:
    model = scratch / "model.h5"
    reading = ["--tree-classes", 2] if row.tree_classes == 2 else []
    flags = [*flags, *reading, *(["--all-phrases"] if row.all_phrases else [])]
    flags += ["--dev", files.dev] if files.dev else []
    start = time.perf_counter()
    run(heed, "train", row.task, "--train", files.train, "--out", model, *flags)
    seconds = time.perf_counter() - start
    report = run(heed, "eval", model, files.test, "--json", *reading).json()
    history = run(heed, "inspect", model, "--json").json()["history"]
    return Score(
        report["spans"]["f1"] if row.span_f1 else report["accuracy"],
        report["count"],
        seconds,
        encoder=history.get("encoder_accuracy"),
        linear=history.get("linear_accuracy"),
    )


def score(system: str, row: Row, seed: int, files: Files, options: argparse.Namespace) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        if system == "heed":
            flags = ["--seed", seed, "--threads", options.threads]
            return score_heed(options.heed, row, files, flags, Path(scratch))
        return best_on_dev(
            svms() if system == "svm" else fasttexts(seed, Path(scratch)),
            read_examples(files.train, row.tree_classes, row.all_phrases),
            read_examples(files.dev, row.tree_classes) if files.dev else None,
            read_examples(files.test, row.tree_classes),
        )


def seeds_of(row: Row, system: str) -> tuple[int, ...]:
    """The peers hardly depend on a seed, unless it picks the training data."""
    return row.seeds if system == "heed" or "{seed}" in row.train else row.seeds[:1]


def measure(options: argparse.Namespace, data: Path, derived: Path, results: Results) -> None:
    for name in options.rows:
        row = ROWS[name]
        for system in (s for s in options.systems if row.task == "classifier" or s == "heed"):
            for seed in (s for s in seeds_of(row, system) if s in options.seeds):
                files = row.files(data, derived, seed)
                result = results[name, system, seed] = score(system, row, seed, files, options)
                line = json.dumps({"row": name, "system": system, "seed": seed} | asdict(result))
                note(line)
                if options.results:
                    with options.results.open("a") as file:
                        print(line, file=file)


def read_results(path: Path | None) -> Results:
    """A later line replaces an earlier one for the same run."""
    results: Results = {}
    for record in map(json.loads, lines_of(path) if path and path.exists() else []):
        key = record.pop("row"), record.pop("system"), record.pop("seed")
        results[key] = Score(**record)
    return results


def table_row(name: str, results: Results) -> list[str]:
    row = ROWS[name]
    counts = {result.count for key, result in results.items() if key[0] == name}
    if len(counts) > 1:
        sys.exit(f"{name}: the systems scored different numbers of test items: {sorted(counts)}")

    def cell(system: str, field: str) -> str:
        seeds = row.seeds[:1] if field == "seconds" else seeds_of(row, system)
        runs = [results.get((name, system, seed)) for seed in seeds]
        values = [getattr(result, field) if result else None for result in runs]
        known = [value for value in values if value is not None]
        if len(known) < len(values):
            return "–"
        return f"{mean(known):.0f} s" if field == "seconds" else f"{100 * mean(known):.1f}"

    on_test = [cell(system, "test") for system in SYSTEMS]
    return [row.title, *on_test, *(cell("heed", field) for field in ("seconds", "encoder", "linear"))]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=" ".join(ROWS))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS, help="default: all")
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS, help="only the first is timed")
    parser.add_argument("--results", type=Path, help="a JSON Lines file to add to; the table shows all of it")
    parser.add_argument("--print", action="store_true", help="only print the table of --results")
    parser.add_argument("--prepare", type=Path, metavar="DIR", help="only write the derived files")
    options = parser.parse_args()
    if options.print and not (options.results and options.results.exists()):
        parser.error("--print needs an existing --results file")

    results = read_results(options.results)
    if not options.print:
        data = data_folder() or parser.error("set HEED_DATA to the folder that tools/fetch-data filled")
        if options.prepare:
            derive(data, options.prepare)
            return
        with tempfile.TemporaryDirectory() as derived:
            derive(data, Path(derived))
            measure(options, data, Path(derived), results)
    header = ["test set", "Heed", "fastText", "SVM", "Heed's training", "dev, encoder", "dev, linear"]
    print_table(header, [table_row(name, results) for name in ROWS if any(key[0] == name for key in results)])


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
