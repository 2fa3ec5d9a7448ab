"""The rows of the accuracy table, and the files that are derived for them."""

import csv
import random
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import conllu_sentences, lines_of

Example = tuple[str, str]  # label, text

SEEDS = (1, 2, 3)
SUBSET_SIZE = 1000
LAST_WORDS = (50, 150, 400)


@dataclass(frozen=True)
class Files:
    train: Path
    dev: Path | None
    test: Path


@dataclass(frozen=True)
class Row:
    """Paths lie under {data} or {derived}, and may depend on the {seed}."""

    title: str
    task: str
    train: str
    dev: str | None  # without one, each system holds out part of its training data
    test: str
    seeds: tuple[int, ...] = (1,)
    tree_classes: int = 5
    all_phrases: bool = False  # in the training file alone
    span_f1: bool = False  # in place of accuracy

    def files(self, data: Path, derived: Path, seed: int) -> Files:
        def path(pattern: str) -> Path:
            return Path(pattern.format(data=data, derived=derived, seed=seed))

        return Files(path(self.train), path(self.dev) if self.dev else None, path(self.test))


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


def without_dev(name: str) -> tuple[str, None, str]:
    return f"{{derived}}/{name}-train.csv", None, f"{{derived}}/{name}-test.csv"


ROWS = {
    "ewt": Row("EWT, UPOS", "tagger", *EWT),
    "gsd": Row("Chinese GSD 1.4, UPOS", "tagger", *GSD),
    "sst2": Row("SST-2", "classifier", *SST, SEEDS),
    "sst2-phrases": Row("SST-2, all phrases", "classifier", *TREES, SEEDS, tree_classes=2, all_phrases=True),
    "waimai": Row("waimai", "classifier", *WAIMAI, SEEDS),
    "sst5": Row("SST-5", "classifier", *TREES, SEEDS),
    "polarity2": Row("polarity2", "classifier", *without_dev("polarity2"), SEEDS),
    **{
        f"polarity2-{n}": Row(
            f"polarity2, last {n} words", "classifier", *without_dev(f"polarity2-{n}"), SEEDS
        )
        for n in LAST_WORDS
    },
    "banking77": Row("banking77", "classifier", *without_dev("banking77"), SEEDS),
    "indonesian": Row("NusaX, Indonesian", "classifier", *splits("{derived}/indonesian-*.csv"), SEEDS),
    "javanese": Row("NusaX, Javanese", "classifier", *splits("{derived}/javanese-*.csv"), SEEDS),
    "wnut17": Row("WNUT-17, span F1", "tagger", *WNUT, span_f1=True),
    "sst2-1000": Row("SST-2, 1,000 texts", "classifier", "{derived}/sst2-1000-{seed}.txt", *SST[1:], SEEDS),
    "waimai-1000": Row(
        "waimai, 1,000 texts", "classifier", "{derived}/waimai-1000-{seed}.csv", *WAIMAI[1:], SEEDS
    ),
    "ewt-1000": Row("EWT, 1,000 sentences", "tagger", "{derived}/ewt-1000.conllu", *EWT[1:]),
}


def read_csv(path: Path, label: str = "label", text: str = "text") -> list[Example]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row[label], row[text]) for row in csv.DictReader(file)]


def shuffled_banking77(data: Path, split: str) -> tuple[list[Example], list[Example]]:
    """What to learn from, and what to score. It has no dev set, so that is every fifth training text."""
    train, test = (read_csv(data / f"banking77/{part}.csv", "category") for part in ("train", "test"))
    random.Random(0).shuffle(train)
    return ([each for i, each in enumerate(train) if i % 5], train[::5]) if split == "dev" else (train, test)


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


def derive_polarity2(data: Path, derived: Path) -> None:
    """Reviews cv000 to cv199 are the test set, whole and cut to their last words."""
    parts: dict[str, list[tuple[str, list[str]]]] = {"train": [], "test": []}
    with tarfile.open(data / "polarity2/review_polarity.tar.gz") as archive:
        for member in archive:
            name = re.fullmatch(r"txt_sentoken/(\w+)/cv(\d+)_\d+\.txt", member.name)
            if name and (file := archive.extractfile(member)):
                parts["test" if int(name[2]) < 200 else "train"].append(
                    (name[1], file.read().decode().split())
                )
    for part, reviews in parts.items():
        write_csv(derived / f"polarity2-{part}.csv", [(label, " ".join(words)) for label, words in reviews])
        for n in LAST_WORDS:
            endings = [(label, " ".join(words[-n:])) for label, words in reviews]
            write_csv(derived / f"polarity2-{n}-{part}.csv", endings)


def write_waimai(data: Path, derived: Path) -> list[Example]:
    """Of every ten rows the first is test, the second dev. Returns the others."""
    reviews = read_csv(data / "waimai/waimai_10k.csv", text="review")
    training_reviews = [review for i, review in enumerate(reviews) if i % 10 > 1]
    write_csv(derived / "waimai-test.csv", reviews[0::10])
    write_csv(derived / "waimai-dev.csv", reviews[1::10])
    write_csv(derived / "waimai-train.csv", training_reviews)
    return training_reviews


def derive(data: Path, derived: Path) -> None:
    """Writes the splits and subsets that are not published, and gives all tables the same columns."""
    derived.mkdir(parents=True, exist_ok=True)
    derive_polarity2(data, derived)
    for part in ("train", "test"):
        write_csv(
            derived / f"banking77-{part}.csv", read_csv(data / f"banking77/{part}.csv", label="category")
        )
    for language in ("indonesian", "javanese"):
        for part, name in (("train", "train"), ("dev", "valid"), ("test", "test")):
            write_csv(
                derived / f"{language}-{part}.csv", read_csv(data / f"nusax-senti/{language}/{name}.csv")
            )

    training_reviews = write_waimai(data, derived)

    def write_subset(name: str, items: list[str], ending: str, seed: int) -> None:
        subset = random.Random(seed).sample(items, SUBSET_SIZE)
        (derived / name).write_text(ending.join(subset) + ending, encoding="utf-8")

    for seed in SEEDS:
        write_csv(
            derived / f"waimai-1000-{seed}.csv", random.Random(seed).sample(training_reviews, SUBSET_SIZE)
        )
        write_subset(f"sst2-1000-{seed}.txt", lines_of(Path(SST[0].format(data=data))), "\n", seed)
    write_subset("ewt-1000.conllu", conllu_sentences(Path(EWT[0].format(data=data))), "\n\n", seed=1)
