"""The rows of the accuracy table, and the files that are derived for them."""

import csv
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import conllu_sentences, lines_of

Example = tuple[str, str]  # label, text

SEEDS = (1, 2, 3)
SUBSET_SIZE = 1000


@dataclass(frozen=True)
class Row:
    """Paths lie under {data} or {derived}, and may depend on the {seed}."""

    title: str
    task: str
    train: str
    dev: str
    test: str
    seeds: tuple[int, ...] = (1,)
    tree_classes: int = 5
    all_phrases: bool = False  # in the training file alone
    span_f1: bool = False  # in place of accuracy


def splits(pattern: str) -> tuple[str, str, str]:
    return pattern.replace("*", "train"), pattern.replace("*", "dev"), pattern.replace("*", "test")


EWT = splits("{data}/ud-ewt/en_ewt-ud-*.conllu")
GSD = splits("{data}/ud-gsd-1.4/zh-ud-*.conllu")
SST = splits("{data}/sst/stsa.binary.*")
TREES = splits("{data}/sst/trees/*.txt")
WAIMAI = splits("{derived}/waimai-*.csv")
WNUT = (
    "{data}/wnut17/wnut17train.conll",
    "{data}/wnut17/emerging.dev.conll",
    "{data}/wnut17/emerging.test.annotated",
)

ROWS = {
    "ewt": Row("EWT, UPOS", "tagger", *EWT),
    "gsd": Row("Chinese GSD 1.4, UPOS", "tagger", *GSD),
    "sst2": Row("SST-2", "classifier", *SST, SEEDS),
    "sst2-phrases": Row("SST-2, all phrases", "classifier", *TREES, tree_classes=2, all_phrases=True),
    "waimai": Row("waimai", "classifier", *WAIMAI),
    "sst5": Row("SST-5", "classifier", *TREES),
    "wnut17": Row("WNUT-17, span F1", "tagger", *WNUT, span_f1=True),
    "sst2-1000": Row("SST-2, 1,000 texts", "classifier", "{derived}/sst2-1000-{seed}.txt", *SST[1:], SEEDS),
    "waimai-1000": Row(
        "waimai, 1,000 texts", "classifier", "{derived}/waimai-1000-{seed}.csv", *WAIMAI[1:], SEEDS
    ),
    "ewt-1000": Row("EWT, 1,000 sentences", "tagger", "{derived}/ewt-1000.conllu", *EWT[1:]),
}


def read_csv(path: Path) -> list[Example]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(label, text) for label, text in csv.reader(file)][1:]


def write_csv(path: Path, examples: Sequence[Example]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("label", "text"), *examples])


def phrases_of(tree: str) -> Iterator[Example]:
    """Every phrase of a bracketed tree; the whole sentence comes last."""
    words: list[str] = []
    opened: list[tuple[str, int]] = []
    for piece in re.findall(r"\(\d|\)|[^ ()]+", tree):
        if piece.startswith("("):
            opened.append((piece[1], len(words)))
        elif piece == ")":
            label, first = opened.pop()
            yield label, " ".join(words[first:])
        else:
            words.append(piece)


def read_examples(path: Path, tree_classes: int, all_phrases: bool = False) -> list[Example]:
    """Reads a classifier's file for the peers. Of phrases, each distinct one counts once."""
    if path.suffix == ".csv":
        return read_csv(path)
    lines = lines_of(path)
    if not lines[0].startswith("("):
        return [(label, text) for label, text in (line.split(" ", 1) for line in lines)]
    trees = [list(phrases_of(line)) for line in lines]
    examples = [phrases[-1] for phrases in trees]
    if all_phrases:
        examples = list(dict.fromkeys(phrase for phrases in trees for phrase in phrases))
    if tree_classes == 2:
        examples = [(str(int(label > "2")), text) for label, text in examples if label != "2"]
    return examples


def derive(data: Path, derived: Path) -> None:
    """Writes the waimai split (of every ten rows the first is test, the second dev) and the subsets."""
    derived.mkdir(parents=True, exist_ok=True)
    reviews = read_csv(data / "waimai/waimai_10k.csv")
    training_reviews = [review for i, review in enumerate(reviews) if i % 10 > 1]
    write_csv(derived / "waimai-test.csv", reviews[0::10])
    write_csv(derived / "waimai-dev.csv", reviews[1::10])
    write_csv(derived / "waimai-train.csv", training_reviews)

    def write_subset(name: str, items: list[str], ending: str, seed: int) -> None:
        subset = random.Random(seed).sample(items, SUBSET_SIZE)
        (derived / name).write_text(ending.join(subset) + ending, encoding="utf-8")

    for seed in SEEDS:
        write_csv(
            derived / f"waimai-1000-{seed}.csv", random.Random(seed).sample(training_reviews, SUBSET_SIZE)
        )
        write_subset(f"sst2-1000-{seed}.txt", lines_of(Path(SST[0].format(data=data))), "\n", seed)
    write_subset("ewt-1000.conllu", conllu_sentences(Path(EWT[0].format(data=data))), "\n\n", seed=1)
