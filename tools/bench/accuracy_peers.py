"""The linear classifiers that Heed is compared with. Each is tuned on dev and scored once on test."""

import functools
import itertools
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy_sets import Example
from common import run

CJK = "\u3000-\u9fff\uff00-\uffef"
TOKEN = re.compile(f"[{CJK}]|[^\\s{CJK}]+")  # Chinese goes by characters, the rest by spaces


@dataclass(frozen=True)
class Score:
    test: float
    count: int  # of test items
    seconds: float  # to train with the chosen settings
    settings: str = "defaults"
    encoder: float | None = None  # the dev accuracy of each part of Heed's classifier alone
    linear: float | None = None


Predict = Callable[[list[str]], Sequence[str]]  # good until the next model is trained
Train = Callable[[list[Example]], Predict]


def spaced(examples: Sequence[Example]) -> list[str]:
    return [" ".join(TOKEN.findall(text.lower())) for _, text in examples]


def accuracy(predict: Predict, examples: list[Example]) -> float:
    guesses = predict(spaced(examples))
    return sum(bool(guess == label) for guess, (label, _) in zip(guesses, examples, strict=True)) / len(
        examples
    )


def best_on_dev(
    candidates: dict[str, Train], train: list[Example], dev: list[Example] | None, test: list[Example]
) -> Score:
    """Without `dev`, every tenth training text chooses the settings, and the final model learns from all."""
    learning = train if dev else [example for i, example in enumerate(train) if i % 10]
    best = max(candidates, key=lambda settings: accuracy(candidates[settings](learning), dev or train[::10]))
    start = time.perf_counter()
    predict = candidates[best](train)
    seconds = time.perf_counter() - start
    return Score(accuracy(predict, test), len(test), seconds, best)


def svms() -> dict[str, Train]:
    """Over TF-IDF of word 1-2-grams and character 2-5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # only this peer needs scikit-learn
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    @functools.cache
    def vectorize(texts: tuple[str, ...]) -> tuple[object, object]:
        vectorizer = make_union(
            TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        )
        return vectorizer, vectorizer.fit_transform(texts)

    def train(strength: float, examples: list[Example]) -> Predict:
        vectorizer, vectors = vectorize(tuple(spaced(examples)))
        svm = LinearSVC(C=strength, random_state=0).fit(vectors, [label for label, _ in examples])
        predict: Predict = make_pipeline(vectorizer, svm).predict
        return predict

    return {f"C {strength}": functools.partial(train, strength) for strength in (0.1, 0.3, 1, 3)}


def fasttexts(seed: int, scratch: Path) -> dict[str, Train]:
    def predict(texts: list[str]) -> list[str]:
        (scratch / "input.txt").write_text("\n".join(texts) + "\n", encoding="utf-8")
        guesses = run("fasttext", "predict", scratch / "model.bin", scratch / "input.txt")
        return guesses.output.replace("__label__", "").split()

    def train(settings: str, examples: list[Example]) -> Predict:
        lines = [
            f"__label__{label} {text}\n" for (label, _), text in zip(examples, spaced(examples), strict=True)
        ]
        random.Random(seed).shuffle(lines)  # fastText reads in file order, and a file may be sorted by label
        (scratch / "train.txt").write_text("".join(lines), encoding="utf-8")
        fixed = f"-bucket 1000000 -thread 1 -seed {seed}"  # more threads would not repeat
        width = 10 if len({label for label, _ in examples}) <= 10 else 50
        files = ["-input", scratch / "train.txt", "-output", scratch / "model"]
        run("fasttext", "supervised", *files, "-dim", width, *settings.split(), *fixed.split())
        return predict

    grid = itertools.product((1, 2, 3), ((5, 0.1), (5, 0.5), (25, 0.5), (50, 1)))
    flags = (f"-wordNgrams {order} -epoch {epochs} -lr {rate}" for order, (epochs, rate) in grid)
    return {settings: functools.partial(train, settings) for settings in flags}
