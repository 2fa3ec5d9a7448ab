#!/usr/bin/env python3
"""Prints the accuracy table: Heed with default settings, beside fastText and TF-IDF with an SVM.

Needs the data under HEED_DATA (see tools/fetch-data), the fasttext command and scikit-learn.
To run it in parts, choose --rows and --systems and give each part the same --results file.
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
from accuracy_sets import ROWS, Row, derive, read_examples
from common import command_line, data_folder, lines_of, note, print_table, run

SYSTEMS = ("heed", "no-attention", "fasttext", "svm")
PEERS = ("fasttext", "svm")

Results = dict[tuple[str, str, int], Score]  # by row, system and seed


def score_heed(heed: str, row: Row, files: list[Path], flags: list[object], scratch: Path) -> Score:
    train, dev, test = files
    model = scratch / "model.h5"
    reading = ["--tree-classes", 2] if row.tree_classes == 2 else []
    flags = [*flags, *reading, *(["--all-phrases"] if row.all_phrases else [])]
    start = time.perf_counter()
    run(heed, "train", row.task, "--train", train, "--dev", dev, "--out", model, *flags)
    seconds = time.perf_counter() - start
    reports = [run(heed, "eval", model, file, "--json", *reading).json() for file in (dev, test)]
    on_dev, on_test = (report["spans"]["f1"] if row.span_f1 else report["accuracy"] for report in reports)
    return Score(on_dev, on_test, reports[1]["count"], seconds)


def score(system: str, row: Row, seed: int, files: list[Path], options: argparse.Namespace) -> Score:
    with tempfile.TemporaryDirectory() as scratch:
        if system not in PEERS:
            flags = ["--seed", seed, "--threads", options.threads]
            flags += ["--no-attention"] if system == "no-attention" else []
            return score_heed(options.heed, row, files, flags, Path(scratch))
        train = read_examples(files[0], row.tree_classes, row.all_phrases)
        dev, test = (read_examples(file, row.tree_classes) for file in files[1:])
        return best_on_dev(
            svms(train) if system == "svm" else fasttexts(train, seed, Path(scratch)), dev, test
        )


def measure(options: argparse.Namespace, data: Path, derived: Path, results: Results) -> None:
    for name in options.rows:
        row = ROWS[name]
        for system in (s for s in options.systems if row.task == "classifier" or s not in PEERS):
            for seed in row.seeds:
                patterns = (row.train, row.dev, row.test)
                files = [Path(pattern.format(data=data, derived=derived, seed=seed)) for pattern in patterns]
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
        runs = [results.get((name, system, seed)) for seed in row.seeds]
        if not all(runs):
            return "–"
        value = mean(getattr(result, field) for result in runs)
        return f"{value:.0f} s" if field == "seconds" else f"{100 * value:.1f}"

    title = row.title + (f" (mean of {len(row.seeds)})" if len(row.seeds) > 1 else "")
    on_test = [cell(system, "test") for system in ("heed", *PEERS)]
    return [title, *on_test, cell("heed", "seconds"), cell("heed", "dev"), cell("no-attention", "dev")]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help=" ".join(ROWS))
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS, help="default: all")
    parser.add_argument("--results", type=Path, help="a JSON Lines file to add to; the table shows all of it")
    parser.add_argument("--print", action="store_true", help="only print the table of --results")
    parser.add_argument("--prepare", type=Path, metavar="DIR", help="only write the waimai split and subsets")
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
    header = ["test set", "Heed", "fastText", "SVM", "Heed's training", "dev", "dev, no attention"]
    print_table(header, [table_row(name, results) for name in ROWS if any(key[0] == name for key in results)])


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
