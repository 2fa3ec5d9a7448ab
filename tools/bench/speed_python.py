#!/usr/bin/env python3
"""Times the Python package against the command, for docs/python.md: training on banking77, and predicting.

Needs banking77 under HEED_DATA (see tools/fetch-data), and the package installed.
"""

import importlib
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from accuracy_sets import read_csv
from common import command_line, data_folder, print_table, run


def seconds_of(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    options = command_line(__doc__).parse_args()
    if (data := data_folder()) is None:
        sys.exit("set HEED_DATA")
    file = data / "banking77/train.csv"
    labels, texts = zip(*read_csv(file, "category"), strict=True)
    many = [" ".join(text.split()) for text in texts] * 10
    model = importlib.import_module("heed").Classifier(threads=options.threads, verbose=False)
    with tempfile.TemporaryDirectory() as scratch:
        saved, lines = Path(scratch, "model.h5"), Path(scratch, "texts.txt")
        lines.write_text("\n".join(many), encoding="utf-8")
        train = ("train", "classifier", "--train", file, "--out", saved, "--overwrite")
        jobs = {
            "Training": (train, lambda: model.fit(texts, labels)),
            f"Predicting {len(many):,} texts": (("predict", saved, lines), lambda: model.predict(many)),
        }
        rows = []
        for name, (words, in_python) in jobs.items():
            command = (options.heed, *words, "--threads", options.threads)
            # They take turns, and the best of three counts.
            turns = [(seconds_of(partial(run, *command)), seconds_of(in_python)) for _ in range(3)]
            theirs, ours = (min(each) for each in zip(*turns, strict=True))
            rows.append((name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.0%}"))
    print_table(("Seconds", "The command", "Python", "Python's speed"), rows)


if __name__ == "__main__":
    main()
