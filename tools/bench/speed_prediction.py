#!/usr/bin/env python3
"""Times classifiers on SST-2's test texts beside their peers, in turns, each run in a fresh process.

--bert MODEL.h5       a BERT classifier, beside ONNX Runtime and OpenVINO; needs onnxruntime, onnx,
                      openvino, nncf, torch and transformers
--default MODEL.h5    a default classifier, beside `fasttext predict`; needs the fasttext command

Figures are medians over the rounds. Needs HEED_DATA, and a quiet machine.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from accuracy_sets import SST, Example, read_examples
from common import command_line, data_folder, note, print_table, run, with_spread

PRECISIONS = ("default", "int8")
RUNTIMES = {"ONNX Runtime": "speed_onnx.py", "OpenVINO": "speed_openvino.py"}
COPIES = 100  # of the test texts, for the default classifier, so that loading counts for little


def alternate(rounds: int, systems: dict[str, Callable[[], float]]) -> dict[str, list[float]]:
    speeds: dict[str, list[float]] = {name: [] for name in systems}
    for _ in range(rounds):
        for name, measure in systems.items():
            speeds[name].append(measure())
        note(", ".join(f"{name} {values[-1]:,.0f}" for name, values in speeds.items()))
    return speeds


def in_both_precisions(options: argparse.Namespace, model: Path, scratch: Path) -> dict[str, Path]:
    run(options.heed, "quantize", model, "--out", scratch / "int8.h5", "--overwrite")
    return {"default": model, "int8": scratch / "int8.h5"}


def beside_runtimes(options: argparse.Namespace, test: list[Example], scratch: Path) -> None:
    texts, folder = scratch / "texts.txt", scratch / "exported"
    texts.write_text("".join(text + "\n" for _, text in test))
    scripts = {name: Path(__file__).with_name(script) for name, script in RUNTIMES.items()}
    run(options.heed, "export", options.bert, "--out", folder)
    for script in scripts.values():
        run(sys.executable, script, "export", folder, texts)
    models = in_both_precisions(options, options.bert, scratch)
    about = run(options.heed, "inspect", options.bert, "--json", "--vocabulary").json()
    labels = about["vocabulary"]["labels"]
    guesses = {
        f"Heed, {precision}": run(options.heed, "predict", model, texts).output.split()[::2]
        for precision, model in models.items()
    }

    def speed(system: str, precision: str, mode: str) -> float:
        if system == "Heed":
            program = Path(options.heed).parent / "tools/bench/classify_speed"
            return run(program, models[precision], texts, mode, options.threads, 0).json()["texts_per_s"]
        words = "time", folder, texts, precision, mode, "--threads", options.threads
        report = run(sys.executable, scripts[system], *words).json()
        guesses[f"{system} {report['version']}, {precision}"] = [labels[i] for i in report["labels"]]
        return report["texts_per_s"]

    rows = []
    names = ("Heed", *RUNTIMES)
    for mode, title in (("bulk", "in bulk"), ("one", "one at a time")):
        systems: dict[str, Callable[[], float]] = {
            f"{name} {precision}": partial(speed, name, precision, mode)
            for precision in PRECISIONS
            for name in names
        }
        speeds = alternate(options.rounds, systems)
        for precision, rivals in (("default", PRECISIONS[:1]), ("int8", PRECISIONS)):
            fastest = max(median(speeds[f"{name} {rival}"]) for name in RUNTIMES for rival in rivals)
            ratio = median(speeds[f"Heed {precision}"]) / fastest
            cells = [with_spread(speeds[f"{name} {precision}"]) for name in names]
            rows.append([f"{precision}, {title}", *cells, f"**{ratio:.2f}×**"])
    print_table(["texts/s", *names, "over the faster"], rows)
    right = {
        name: sum(guess == label for guess, (label, _) in zip(own, test, strict=True))
        for name, own in guesses.items()
    }
    print_table(["", "accuracy"], [[name, f"{count / len(test):.1%}"] for name, count in right.items()])


def beside_fasttext(
    options: argparse.Namespace, train: list[Example], test: list[Example], scratch: Path
) -> None:
    texts, labelled = scratch / "texts.txt", scratch / "train.txt"
    texts.write_text("".join(text + "\n" for _, text in test) * COPIES)
    labelled.write_text("".join(f"__label__{label} {text}\n" for label, text in train))
    settings = "-wordNgrams 2 -dim 10 -bucket 1000000 -epoch 25 -lr 0.5 -thread 1"
    run("fasttext", "supervised", "-input", labelled, "-output", scratch / "peer", *settings.split())

    def speed(*command: object) -> float:
        start = time.perf_counter()
        run(*command)
        return COPIES * len(test) / (time.perf_counter() - start)

    systems: dict[str, Callable[[], float]] = {
        precision: partial(speed, options.heed, "predict", model, texts, "--threads", options.threads)
        for precision, model in in_both_precisions(options, options.default, scratch).items()
    }
    systems["fastText"] = partial(speed, "fasttext", "predict", scratch / "peer.bin", texts)
    speeds = alternate(options.rounds, systems)
    peer = speeds.pop("fastText")
    rows = [
        [name, with_spread(own), with_spread(peer), f"**{median(own) / median(peer):.2f}×**"]
        for name, own in speeds.items()
    ]
    print_table(["texts/s", "heed predict", "fasttext predict", "ratio"], rows)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--bert", type=Path, metavar="MODEL.h5")
    parser.add_argument("--default", type=Path, metavar="MODEL.h5")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    options = parser.parse_args()
    if not (options.bert or options.default) or options.rounds < 1:
        parser.error("give --bert or --default, and at least one round")
    data = data_folder() or sys.exit("set HEED_DATA to the folder that tools/fetch-data filled")
    train, _, test = (read_examples(Path(pattern.format(data=data)), 2) for pattern in SST)
    with tempfile.TemporaryDirectory() as scratch:
        if options.bert:
            beside_runtimes(options, test, Path(scratch))
        if options.default:
            beside_fasttext(options, train, test, Path(scratch))


if __name__ == "__main__":
    main()
