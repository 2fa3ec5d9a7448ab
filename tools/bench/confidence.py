#!/usr/bin/env python3
"""Prints the figures of docs/accuracy.md on abstaining, rare classes, calibration and the names of labels.

Needs banking77, sst and ud-ewt under HEED_DATA (see tools/fetch-data), and scikit-learn for the baselines.
"""

import json
import random
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from accuracy_sets import Example, shuffled_banking77
from common import command_line, data_folder, lines_of, note, print_table, run
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

Row = tuple[str, str, str]  # what is measured, Heed, and the baseline
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Bench:
    heed: Path
    data: Path
    scratch: Path
    split: str  # to score
    draws: int
    start: tuple[str, ...]  # the flags that choose the backbone

    def lines(self, name: str, lines: Iterable[str]) -> Path:
        path = self.scratch / name
        path.write_text("".join(" ".join(line.split()) + "\n" for line in lines), encoding="utf-8")
        return path

    def labelled(self, name: str, examples: Iterable[Example]) -> Path:
        return self.lines(
            f"{name}.jsonl", (json.dumps({"text": text, "label": label}) for label, text in examples)
        )

    def train(self, *flags: object) -> Path:
        model = self.scratch / "model.h5"
        run(self.heed, "train", "classifier", "--out", model, "--overwrite", *flags)
        return model

    def learn(self, examples: list[Example], *flags: object) -> Path:
        return self.train("--train", self.labelled("train", examples), *self.start, *flags)

    def scores(self, model: Path, examples: list[Example], *flags: object) -> dict[str, Any]:
        return run(self.heed, "eval", model, self.labelled("scored", examples), "--json", *flags).json()

    def sst(self, part: str) -> list[Example]:
        return [(line[0], line[2:]) for line in lines_of(self.data / f"sst/stsa.binary.{part}")]


def percent(shares: Iterable[float]) -> str:
    return f"{100 * mean(shares):.1f}"


def linear_model(classifier: object) -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), classifier)


def columns(examples: Sequence[Example]) -> tuple[list[str], list[str]]:
    return [text for _, text in examples], [label for label, _ in examples]


def best_threshold(sureness: Any, is_right: Any) -> float:
    """The lowest at which 98% of the answers are right."""
    order = np.argsort(-sureness)
    accuracy = np.cumsum(is_right[order]) / np.arange(1, len(order) + 1)
    return float(sureness[order][np.nonzero(accuracy >= 0.98)[0][-1]])


def best_coverage(sureness: Any, is_right: Any) -> float:
    return float(np.mean(sureness >= best_threshold(sureness, is_right)))


def svm_abstaining(train: list[Example], known: list[Example], *unknown: list[str]) -> list[float]:
    """By its highest score, with the threshold for 98% on every tenth training text."""
    svm = linear_model(LinearSVC(random_state=0)).fit(
        *columns([each for i, each in enumerate(train) if i % 10])
    )
    texts, labels = columns(train[::10])
    threshold = best_threshold(svm.decision_function(texts).max(1), svm.predict(texts) == labels)
    texts, labels = columns(known)
    own, near, far = (svm.decision_function(each).max(1) for each in (texts, *unknown))
    auroc = roc_auc_score([1] * len(own) + [0] * len(near), np.concatenate([own, near]))
    answered, is_right = own >= threshold, svm.predict(texts) == labels
    return [
        auroc,
        np.mean(far >= threshold),
        np.mean(answered),
        np.mean(is_right[answered]),
        best_coverage(own, is_right),
    ]


def abstaining(bench: Bench) -> list[Row]:
    """Eleven models, each without every eleventh intent, since much depends on which are held out."""
    whole, test = shuffled_banking77(bench.data, bench.split)
    treebank = lines_of(bench.data / f"ud-ewt/en_ewt-ud-{bench.split}.conllu")
    far = [line.removeprefix("# text = ") for line in treebank if line.startswith("# text = ")]
    own, svm = [], []
    for first in range(11):
        held_out = sorted({label for label, _ in whole})[first::11]
        train, known = ([each for each in part if each[0] not in held_out] for part in (whole, test))
        near = [text for label, text in test if label in held_out]
        model = bench.learn(train, "--target-accuracy", 0.98)
        of_near, of_far = (
            bench.scores(model, known, "--unknown", bench.lines("unknown.txt", texts))
            for texts in (near, far)
        )
        texts, labels = columns(known)
        output = run(bench.heed, "predict", model, bench.lines("texts.txt", texts), "--threshold", 0).output
        answers, sureness = np.array([line.split("\t") for line in output.splitlines()]).T
        own.append(
            [
                of_near["unknown"]["auroc"],
                of_far["unknown"]["answered"],
                of_far["coverage"],
                of_far["accuracy_when_answered"],
                best_coverage(sureness.astype(float), answers == labels),
            ]
        )
        svm.append(svm_abstaining(train, known, near, far))
        note(f"without {held_out[0]} and six more: Heed {np.round(own[-1], 3)}, SVM {np.round(svm[-1], 3)}")
    names = [
        "AUROC against 7 held-out intents",
        "EWT's sentences answered",
        "Known texts answered",
        "Of those, right",
        "Known texts answered, with the threshold chosen on them",
    ]
    return [
        (name, percent(each[i] for each in own), percent(each[i] for each in svm))
        for i, name in enumerate(names)
    ]


def rare_class(bench: Bench) -> list[Row]:
    """One positive in twenty is kept for training. The scored positives all count, a twentieth each."""
    texts, labels = columns(bench.sst(bench.split))
    truth = np.array(labels) == "1"
    weights = np.where(truth, 1 / 20, 1)
    scores: dict[str, list[float]] = {"": [], "--class-weights": [], "baseline": []}
    for draw in range(bench.draws):
        chance = random.Random(draw)
        train = [each for each in bench.sst("train") if each[0] == "0" or chance.random() < 1 / 20]
        for flags in ("", "--class-weights"):
            answers = run(
                bench.heed, "predict", bench.learn(train, *flags.split()), bench.lines("texts.txt", texts)
            ).output
            scores[flags].append(
                f1_score(truth, [line[0] == "1" for line in answers.splitlines()], sample_weight=weights)
            )
        regression = linear_model(LogisticRegression(C=10, max_iter=1000))
        held_out = cross_val_predict(regression, *columns(train), method="predict_proba")[:, 1]
        precision, recall, thresholds = precision_recall_curve(columns(train)[1], held_out, pos_label="1")
        threshold = thresholds[np.argmax((precision * recall / (precision + recall + 1e-9))[:-1])]
        chosen = regression.fit(*columns(train)).predict_proba(texts)[:, 1] >= threshold
        scores["baseline"].append(f1_score(truth, chosen, sample_weight=weights))
    baseline = percent(scores.pop("baseline"))
    return [
        (f"F1 of SST-2's rare positives {flags}", percent(each), baseline) for flags, each in scores.items()
    ]


def few_of(examples: list[Example], draw: int) -> list[Example]:
    chance = random.Random(draw)
    labels = sorted({label for label, _ in examples})
    return [each for label in labels for each in chance.sample([e for e in examples if e[0] == label], 8)]


def calibration(bench: Bench) -> list[Row]:
    sets = {
        "SST-2": (bench.sst("train"), bench.sst(bench.split)),
        "banking77": shuffled_banking77(bench.data, bench.split),
    }
    rows = []
    for name, (train, test) in sets.items():
        runs = [bench.scores(bench.learn(few_of(train, draw)), test) for draw in range(bench.draws)]
        rows.append(
            (f"Calibration error, {name}, 8 a class", percent(each["calibration_error"] for each in runs), "")
        )
        rows.append((f"Accuracy, {name}, 8 a class", percent(each["accuracy"] for each in runs), ""))
    return rows


def names_alone(bench: Bench) -> list[Row]:
    train, test = shuffled_banking77(bench.data, bench.split)
    names = ("--from", ENCODER, "--labels", bench.lines("names.txt", sorted({label for label, _ in train})))
    unlabelled = ("--unlabelled", bench.lines("unlabelled.txt", columns(train[:3000])[0]))
    alone = bench.scores(bench.train(*names), test)
    model = bench.train(*names, *unlabelled)
    improved = bench.scores(model, test)
    updated = bench.scores(
        bench.train("--from", model, "--train", bench.labelled("first", train[3000:3100])), test
    )
    runs = {
        "names": alone,
        "names and 3,000 unlabelled texts": improved,
        "that, updated with 100 rows": updated,
    }
    return [
        (f"banking77 from {name}: {key}", percent([scores[key]]), "")
        for name, scores in runs.items()
        for key in ("accuracy", "calibration_error")
    ]


def main() -> None:
    jobs = {job.__name__: job for job in (abstaining, rare_class, calibration, names_alone)}
    parser = command_line(__doc__)
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(jobs)} (default: all)")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="what is scored")
    parser.add_argument("--draws", type=int, default=3, help="samples to average (default: 3)")
    parser.add_argument("--encoder", help="fine-tune this, in place of training from scratch")
    options = parser.parse_args()
    if (data := data_folder()) is None:
        sys.exit("set HEED_DATA")
    with tempfile.TemporaryDirectory() as scratch:
        start = ("--threads", str(options.threads), *(("--from", options.encoder) if options.encoder else ()))
        bench = Bench(options.heed, data, Path(scratch), options.split, options.draws, start)
        for name in options.jobs or jobs:
            print_table((name, "Heed", "Baseline"), jobs[name](bench))


if __name__ == "__main__":
    main()
