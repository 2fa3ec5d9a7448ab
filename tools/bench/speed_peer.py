"""What the runtimes that speed_prediction.py times have in common."""

import argparse
import json
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy
from tokenizers import BertWordPieceTokenizer

INPUTS = ("input_ids", "attention_mask", "token_type_ids")

Rows = list[list[int]]


def peer_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("export", "time"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("texts", type=Path)
    parser.add_argument("precision", nargs="?", choices=("default", "int8"))
    parser.add_argument("mode", nargs="?", choices=("one", "bulk"))
    parser.add_argument("--threads", type=int, default=2)
    return parser.parse_args()


def tokenizer_in(folder: Path) -> Any:
    lower_case = json.loads((folder / "tokenizer_config.json").read_text())["do_lower_case"]
    return BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lower_case)


def padded(rows: Rows) -> dict[str, Any]:
    ids = numpy.zeros((len(rows), max(map(len, rows))), dtype=numpy.int64)
    for row, own in zip(ids, rows, strict=True):
        row[: len(own)] = own
    return dict(zip(INPUTS, (ids, (ids > 0).astype(numpy.int64), ids * 0), strict=True))


class Peer(ABC):
    def __init__(self, folder: Path) -> None:
        self.tokenizer = tokenizer_in(folder)

    @abstractmethod
    def run(self, rows: Rows) -> list[int]:
        """The label of each row."""

    def run_all(self, batches: list[Rows]) -> list[list[int]]:
        return [self.run(rows) for rows in batches]

    def classify(self, texts: list[str], batch: int) -> list[int]:
        if batch == 1:
            return [self.run([self.tokenizer.encode(text).ids])[0] for text in texts]
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch(texts)]
        order = sorted(range(len(rows)), key=lambda i: len(rows[i]))
        batches = [[rows[i] for i in order[start : start + batch]] for start in range(0, len(order), batch)]
        labels = dict(zip(order, (label for own in self.run_all(batches) for label in own), strict=True))
        return [labels[i] for i in range(len(rows))]

    def timed(self, texts: list[str], batch: int) -> tuple[float, list[int]]:
        self.classify(texts, batch)  # meets every shape
        start = time.perf_counter()
        labels = self.classify(texts, batch)
        return len(texts) / (time.perf_counter() - start), labels

    def measure(self, texts: list[str], mode: str) -> dict[str, object]:
        trial = sorted(texts, key=len)[len(texts) // 2 :][:192]  # alike in length, as the real batches are
        batch = max((8, 16, 32), key=lambda size: self.timed(trial, size)[0]) if mode == "bulk" else 1
        speed, labels = self.timed(texts, batch)
        return {"texts_per_s": speed, "labels": labels}
