#!/usr/bin/env python3
"""Prints the figures of docs/accuracy.md: Heed with default flags, beside a linear baseline.

Needs the data under HEED_DATA (see tools/fetch-data), all-MiniLM-L6-v2, and scikit-learn.
"""

import csv
import json
import random
import re
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from accuracy_peers import best_on_dev, svms
from accuracy_sets import Example, phrases_of, read_csv, read_examples, write_csv
from common import command_line, data_folder, lines_of, note, print_table, run
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
Row = tuple[str, float, float]  # what is measured, Heed's figure, the baseline's


@dataclass(frozen=True)
class Bench:
    heed: Path
    threads: int
    data: Path
    models: Path
    split: str  # to score

    def command(self, *words: object) -> str:
        return run(self.heed, *words, "--threads", self.threads).output

    def train(self, name: str, task: str, *flags: object) -> Path:
        """A model that is there already is kept."""
        model = self.models / f"{name}.h5"
        start = time.perf_counter()
        if not model.exists():
            self.command("train", task, "--out", model, "--resume", *flags)
            note(f"{name}: trained in {time.perf_counter() - start:.0f} s")
        return model

    def scores(self, model: Path, file: Path) -> dict[str, Any]:
        return json.loads(self.command("eval", model, file, "--json"))

    def write_lines(self, name: str, lines: Iterable[str]) -> Path:
        path = self.models / name
        path.write_text("".join(" ".join(line.split()) + "\n" for line in lines), encoding="utf-8")
        return path

    def answers(self, command: str, model: object, texts: Iterable[str], *flags: str) -> list[Any]:
        return self.lines(
            command, model, self.write_lines("input.txt", texts), "--json", *flags, "--threads", self.threads
        )

    def lines(self, *words: object) -> list[Any]:
        return [json.loads(line) for line in run(self.heed, *words).output.split("\n") if line]

    def parts(self, pattern: str) -> list[Path]:
        """The files to train on, to tune on and to score."""
        return [self.data / pattern.replace("*", part) for part in ("train", "dev", self.split)]


def tf_idf(*parts: Sequence[str]) -> list[Any]:
    """Of word 1-2-grams and character 2-5-grams, fitted on the first part."""
    vectorizer = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )
    return [vectorizer.fit_transform(parts[0]), *map(vectorizer.transform, parts[1:])]


def table_of(path: Path, delimiter: str = ",") -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def ridge_pearson(vectors: Sequence[Any], values: Sequence[Sequence[float]]) -> float:
    def pearson(model: Ridge, part: int) -> float:
        return float(np.corrcoef(model.predict(vectors[part]), values[part])[0, 1])

    models = [Ridge(alpha).fit(vectors[0], values[0]) for alpha in (0.3, 1, 3, 10)]
    return pearson(max(models, key=lambda model: pearson(model, 1)), 2)


def several_labels(bench: Bench, name: str = "emotions", *flags: str) -> list[Row]:
    """The baseline is an SVM for each label, with the threshold that is best for it on dev."""
    files = bench.parts("goemotions/*.tsv")
    model = bench.train(name, "multi-label", "--train", files[0], "--dev", files[1], *flags)
    scores = bench.scores(model, files[2])
    tables = [table_of(file, "\t") for file in files]
    vectors = tf_idf(*([row[0] for row in table] for table in tables))
    marks = [MultiLabelBinarizer().fit_transform(row[1].split(",") for row in table) for table in tables]

    def guess(label: int) -> Any:
        svm = LinearSVC(C=0.1).fit(vectors[0], marks[0][:, label])
        on_dev = svm.decision_function(vectors[1])
        cut = max(np.arange(-0.9, 0.3, 0.05), key=lambda cut: f1_score(marks[1][:, label], on_dev > cut))
        return svm.decision_function(vectors[2]) > cut

    guesses = np.stack([guess(label) for label in range(marks[0].shape[1])], axis=1)
    return [
        (f"{name}, {kind}-F1", scores[f"{kind}_f1"], f1_score(marks[2], guesses, average=kind))
        for kind in ("micro", "macro")
    ]


def grades(bench: Bench) -> list[Row]:
    files = bench.parts("sst/trees/*.txt")
    model = bench.train("grades", "regressor", "--train", files[0], "--dev", files[1])
    parts = [read_examples(file, 5) for file in files]
    vectors = tf_idf(*([text for _, text in part] for part in parts))
    baseline = ridge_pearson(vectors, [[float(grade) for grade, _ in part] for part in parts])
    return [("SST's grades, Pearson", bench.scores(model, files[2])["pearson"], baseline)]


def pairs(bench: Bench) -> list[Row]:
    """The baseline is the cosine of the two texts' TF-IDF vectors."""
    files = bench.parts("stsb/stsb-en-*.csv")
    flags = ["--train", files[0], "--dev", files[1], "--pair-column", 2]
    models = {"from MiniLM": bench.train("pairs-minilm", "regressor", *flags, "--from", MINILM)}
    models["from scratch"] = bench.train("pairs", "regressor", *flags)
    firsts, seconds, values = zip(*table_of(files[2]), strict=True)
    _, first, second = tf_idf([text for row in table_of(files[0]) for text in row[:2]], firsts, seconds)
    baseline = float(np.corrcoef(first.multiply(second).sum(axis=1).A1, list(map(float, values)))[0, 1])
    return [
        (f"stsb {name}, Pearson", bench.scores(model, files[2])["pearson"], baseline)
        for name, model in models.items()
    ]


def few_examples(bench: Bench, name: str, train: list[Example], test: list[Example], draws: int) -> Row:
    """The baseline is logistic regression on the frozen encoder's vectors."""

    def embed(examples: list[Example]) -> list[list[float]]:
        return [
            answer["embedding"] for answer in bench.answers("embed", MINILM, (text for _, text in examples))
        ]

    write_csv(bench.models / "test.csv", test)
    test_vectors, ours, theirs = embed(test), [], []
    for seed in range(1, draws + 1):
        draw = random.Random(seed)
        labels = sorted({label for label, _ in train})
        few = [each for label in labels for each in draw.sample([e for e in train if e[0] == label], 8)]
        write_csv(bench.models / "few.csv", few)
        model = bench.train(
            f"{name}-few-{seed}", "classifier", "--train", bench.models / "few.csv", "--from", MINILM
        )
        ours.append(bench.scores(model, bench.models / "test.csv")["accuracy"])
        linear = LogisticRegression(C=10, max_iter=1000).fit(embed(few), [label for label, _ in few])
        theirs.append(linear.score(test_vectors, [label for label, _ in test]))
        note(f"{name}, draw {seed}: {ours[-1]:.3f} and {theirs[-1]:.3f}")
    return f"{name}, 8 a class, mean of {draws}", mean(ours), mean(theirs)


def few_sentiments(bench: Bench) -> list[Row]:
    train, _, test = (read_examples(file, 2) for file in bench.parts("sst/stsa.binary.*"))
    return [few_examples(bench, "SST-2", train, test, draws=5)]


def few_intents(bench: Bench) -> list[Row]:
    train, test = (read_csv(bench.data / f"banking77/{part}.csv", "category") for part in ("train", "test"))
    if bench.split == "dev":
        train, test = [each for i, each in enumerate(train) if i % 10], train[::10]
    return [few_examples(bench, "banking77", train, test, draws=1)]


def unlabelled_reviews(bench: Bench) -> list[str]:
    """SST's short training phrases and polarity2's sentences, but for any that shares six words in a row
    with a dev or test text, or is one."""

    def runs_of(text: str) -> set[str]:
        words = re.findall(r"\w+", text.lower())
        return {" ".join(words[i : i + 6]) for i in range(max(1, len(words) - 5))}

    def phrases(part: str) -> list[list[str]]:
        return [
            [text for _, text in phrases_of(tree)] for tree in lines_of(bench.data / f"sst/trees/{part}.txt")
        ]

    texts = [text.lower() for tree in phrases("train") for text in tree if len(text.split()) < 8]
    with tarfile.open(bench.data / "polarity2/review_polarity.tar.gz") as archive:
        for member in archive:
            if member.name.startswith("txt_sentoken") and (file := archive.extractfile(member)):
                texts += file.read().decode().split("\n")
    held_out = {run for part in ("dev", "test") for tree in phrases(part) for run in runs_of(tree[-1])}
    return [text for text in dict.fromkeys(texts) if text.strip() and held_out.isdisjoint(runs_of(text))]


def default_sentiment_model(bench: Bench, name: str = "sentiment", *flags: object) -> Path:
    files = bench.parts("sst/stsa.binary.*")
    return bench.train(name, "classifier", "--train", files[0], "--dev", files[1], *flags)


def distilling(bench: Bench) -> list[Row]:
    files = bench.parts("sst/stsa.binary.*")
    teacher = default_sentiment_model(bench, "teacher", "--from", MINILM)
    bench.command("quantize", teacher, "--out", bench.models / "teacher-int8.h5", "--overwrite")
    unlabelled = bench.write_lines("unlabelled.txt", unlabelled_reviews(bench))
    models = {"the teacher": teacher, "alone": default_sentiment_model(bench)}
    models["taught"] = default_sentiment_model(
        bench, "student", "--teacher", bench.models / "teacher-int8.h5", "--unlabelled", unlabelled
    )
    train, dev, test = (read_examples(file, 2) for file in files)
    baseline = best_on_dev(svms(), train, dev, test).test
    return [
        (f"SST-2, {name}", bench.scores(model, files[2])["accuracy"], baseline)
        for name, model in models.items()
    ]


def wrong_labels(bench: Bench) -> list[Row]:
    """The baseline ranks by how far a cross-validated SVM prefers another label."""
    examples = [
        (label, " ".join(text.split()))
        for label, text in read_csv(bench.data / "banking77/train.csv", "category")
    ]
    draw = random.Random(bench.split)
    labels = sorted({label for label, _ in examples})
    flipped = set(draw.sample(range(len(examples)), len(examples) // 20))
    for i in flipped:
        examples[i] = draw.choice([label for label in labels if label != examples[i][0]]), examples[i][1]
    write_csv(bench.models / "flipped.csv", examples)
    audit = json.loads(bench.command("audit", "classifier", bench.models / "flipped.csv", "--json"))
    ours = {suspect["line"] - 2 for suspect in audit["suspects"][: len(flipped)]}
    given = [labels.index(label) for label, _ in examples]
    margins = cross_val_predict(
        LinearSVC(C=0.3), *tf_idf([text for _, text in examples]), given, method="decision_function"
    )
    theirs = set(np.argsort(margins[range(len(given)), given] - margins.max(axis=1))[: len(flipped)])
    return [
        (
            "flipped rows in as many top places",
            len(ours & flipped) / len(flipped),
            len(theirs & flipped) / len(flipped),
        )
    ]


def reasons(bench: Bench) -> list[Row]:
    """The baseline leaves out as many words at random."""
    model = default_sentiment_model(bench)
    texts = [" ".join(text.split()) for _, text in read_examples(bench.parts("sst/stsa.binary.*")[2], 2)]
    answers = bench.answers("predict", model, texts, "--explain")

    def changed(choose: Callable[[list[Any]], list[Any]]) -> float:
        def without(text: str, words: list[Any]) -> str:
            return "".join(
                c for i, c in enumerate(text) if not any(w["start"] <= i < w["end"] for w in words)
            )

        rest = [
            without(text, choose(answer["explanation"])) for text, answer in zip(texts, answers, strict=True)
        ]
        again = bench.answers("predict", model, (text.strip() or "." for text in rest))
        return mean(old["label"] != new["label"] for old, new in zip(answers, again, strict=True))

    draw = random.Random(1)
    return [
        (
            "answers that change without three words",
            changed(lambda words: sorted(words, key=lambda word: -word["weight"])[:3]),
            changed(lambda words: draw.sample(words, min(3, len(words)))),
        )
    ]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "labels": several_labels,
    "labels-minilm": lambda bench: several_labels(bench, "emotions-minilm", "--from", MINILM),
    "grades": grades,
    "pairs": pairs,
    "few-sentiments": few_sentiments,
    "few-intents": few_intents,
    "distilling": distilling,
    "audit": wrong_labels,
    "reasons": reasons,
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="default: all")
    parser.add_argument(
        "--split", choices=("dev", "test"), default="test", help="what to score (default: test)"
    )
    parser.add_argument("--models", type=Path, help="a folder that keeps the models from run to run")
    options = parser.parse_args()
    data = data_folder() or parser.error("set HEED_DATA to the folder that tools/fetch-data filled")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.heed, options.threads, data, options.models or Path(scratch), options.split)
        bench.models.mkdir(parents=True, exist_ok=True)
        rows = [row for job in options.jobs for row in JOBS[job](bench)]
    print_table(
        [options.split, "Heed", "baseline"],
        [(name, f"{100 * ours:.1f}", f"{100 * theirs:.1f}") for name, ours, theirs in rows],
    )


if __name__ == "__main__":
    main()
