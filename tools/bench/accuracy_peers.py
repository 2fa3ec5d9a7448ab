"""The linear classifiers that Heed is compared with. Each is tuned on dev and scored once on test."""

import itertools
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy_sets import Example
from common import run

CJK = "\u3000-\u9fff\uff00-\uffef"
TOKEN = re.compile(f"[{CJK}]|[^\\s{CJK}]+")  # Chinese goes by characters, the rest by spaces


@dataclass(frozen=True)
class Score:
    dev: float
    test: float
    count: int  # of test items
    seconds: float  # to train with the chosen settings
    settings: str = "defaults"


@dataclass(frozen=True)
class Candidate:
    """A trained model, good until the next one is trained."""

    settings: str
    seconds: float
    predict: Callable[[list[str]], Sequence[str]]


def spaced(examples: Sequence[Example]) -> list[str]:
    return [" ".join(TOKEN.findall(text.lower())) for _, text in examples]


def best_on_dev(candidates: Iterable[Candidate], dev: list[Example], test: list[Example]) -> Score:
    texts = spaced(dev + test)
    scores = []
    for candidate in candidates:
        guesses = candidate.predict(texts)
        hits = [bool(guess == label) for guess, (label, _) in zip(guesses, dev + test, strict=True)]
        on_dev, on_test = sum(hits[: len(dev)]) / len(dev), sum(hits[len(dev) :]) / len(test)
        scores.append(Score(on_dev, on_test, len(test), candidate.seconds, candidate.settings))
    return max(scores, key=lambda score: score.dev)


def svms(train: list[Example]) -> Iterator[Candidate]:
    from sklearn.feature_extraction.text import TfidfVectorizer  # only this peer needs scikit-learn
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, labels = spaced(train), [label for label, _ in train]
    for order in (1, 2, 3):
        start = time.perf_counter()
        vectorizer = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, order), sublinear_tf=True)
        vectors = vectorizer.fit_transform(texts)
        counting = time.perf_counter() - start
        for strength in (0.1, 0.3, 1, 3):
            start = time.perf_counter()
            svm = LinearSVC(C=strength, random_state=0).fit(vectors, labels)
            seconds = counting + time.perf_counter() - start
            yield Candidate(f"{order}-grams, C {strength}", seconds, make_pipeline(vectorizer, svm).predict)


def fasttexts(train: list[Example], seed: int, scratch: Path) -> Iterator[Candidate]:
    lines = [f"__label__{label} {text}\n" for (label, _), text in zip(train, spaced(train), strict=True)]
    random.Random(seed).shuffle(lines)  # fastText reads in file order, and a file may be sorted by label
    (scratch / "train.txt").write_text("".join(lines), encoding="utf-8")

    def predict(texts: list[str]) -> list[str]:
        (scratch / "input.txt").write_text("\n".join(texts) + "\n", encoding="utf-8")
        guesses = run("fasttext", "predict", scratch / "model.bin", scratch / "input.txt")
        return guesses.output.replace("__label__", "").split()

    for order, (epochs, rate) in itertools.product((1, 2, 3), ((5, 0.1), (5, 0.5), (25, 0.5))):
        settings = f"-wordNgrams {order} -epoch {epochs} -lr {rate}"
        fixed = f"-dim 10 -bucket 1000000 -thread 1 -seed {seed}"  # more threads would not repeat
        files = ["-input", scratch / "train.txt", "-output", scratch / "model"]
        start = time.perf_counter()
        run("fasttext", "supervised", *files, *settings.split(), *fixed.split())
        yield Candidate(settings, time.perf_counter() - start, predict)
