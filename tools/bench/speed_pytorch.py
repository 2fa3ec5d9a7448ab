#!/usr/bin/env python3
"""The workloads of `heed bench` in PyTorch. Prints one JSON object; speed.py runs it.

usual: shuffled, padded batches through nn.TransformerEncoder, with the default AdamW.
tuned: batches sorted by length and masked only when they must be, fused attention and AdamW, flushed
       denormals, a cheaper dropout, and a malloc that keeps its memory.
bf16:  the same under bf16 autocast.
one, bulk: prediction, by the fastest of several ways.
"""

import argparse
import ctypes
import itertools
import json
import math
import random
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from common import conllu_sentences, data_folder, lines_of
from torch import nn
from torch.nn import functional

POSITIONS = 512
HEADS = 4
DROPOUT = 0.1


@dataclass(frozen=True)
class Workload:
    width: int
    layers: int
    vocabulary: int
    sentences: int  # in a batch
    classes: int
    pooled: bool


WORKLOADS = {
    "tagger": Workload(width=128, layers=2, vocabulary=20_000, sentences=32, classes=17, pooled=False),
    "sentiment": Workload(width=256, layers=4, vocabulary=16_000, sentences=32, classes=2, pooled=True),
    "long": Workload(width=256, layers=4, vocabulary=16_000, sentences=4, classes=2, pooled=True),
}


def sentence_lengths(name: str) -> list[int]:
    data = data_folder()
    if name == "long":
        return [POSITIONS] * 64
    if data is None:  # with the means and spreads of the real lengths
        shape, scale = (1.7, 9.6) if name == "tagger" else (4.3, 4.5)
        return [max(1, round(random.gammavariate(shape, scale))) for _ in range(8000)]
    if name == "tagger":
        sentences = conllu_sentences(data / "ud-ewt/en_ewt-ud-train.conllu")
        return [sum(line.split("\t")[0].isdigit() for line in text.split("\n")) for text in sentences]
    return [line.count(" ") for line in lines_of(data / "sst/stsa.binary.train")]


class Batch:
    def __init__(self, workload: Workload, lengths: list[int], always_mask: bool = False) -> None:
        real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        self.tokens = sum(lengths)
        self.ids = (workload.vocabulary ** torch.rand(real.shape)).long() - 1  # Zipf's law
        self.real = real if always_mask or not real.all() else None
        self.labels = torch.randint(workload.classes, (len(lengths) if workload.pooled else real.numel(),))
        if not workload.pooled:
            self.labels[~real.flatten()] = -100  # which cross_entropy ignores


def make_batches(workload: Workload, lengths: list[int], size: int, by_length: bool) -> list[Batch]:
    lengths = sorted(lengths) if by_length else random.sample(lengths, len(lengths))
    groups = sorted((lengths[start : start + size] for start in range(0, len(lengths), size)), key=max)
    # Steps of the golden ratio, so that however soon the clock stops, short and long have had their share.
    by_angle = sorted(range(len(groups)), key=lambda i: (i * (math.sqrt(5) - 1) / 2 + 0.5) % 1)
    order = sorted(range(len(groups)), key=by_angle.__getitem__)
    return [Batch(workload, groups[i], always_mask=not by_length) for i in order]


class Model(nn.Module):
    def __init__(self, workload: Workload, stock: bool) -> None:
        super().__init__()
        width = workload.width
        layer = nn.TransformerEncoderLayer(
            width, HEADS, 4 * width, DROPOUT, activation="gelu", batch_first=True, norm_first=True
        )
        layer.self_attn.dropout = 0.0  # the workloads drop out on the two residual branches alone
        layer.dropout = nn.Identity()
        self.words = nn.Embedding(workload.vocabulary, width)
        self.positions = nn.Parameter(torch.randn(POSITIONS, width))
        self.encoder = nn.TransformerEncoder(layer, workload.layers, nn.LayerNorm(width), False)
        self.head = nn.Linear(width, workload.classes)
        self.pooled = workload.pooled
        self.stock = stock

    def add_branch(self, x: torch.Tensor, branch: torch.Tensor) -> torch.Tensor:
        """x + dropout(branch). Cutting each random number in four is faster than PyTorch's own dropout."""
        if not self.training:
            return branch.add_(x)
        draws = torch.empty(x.numel() // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws.view(x.shape) >= round((DROPOUT - 0.5) * 2**16)
        return torch.addcmul(x, branch, kept.float(), value=1 / (1 - DROPOUT))

    def encode_by_hand(self, x: torch.Tensor, real: torch.Tensor | None) -> torch.Tensor:
        """The same layers, without the stock module's checks, transposes and copies."""
        sentences, length, width = x.shape
        mask = None if real is None else real[:, None, None, :]
        x = x.view(-1, width)
        for layer in self.encoder.layers:
            attention = layer.self_attn
            qkv = functional.linear(layer.norm1(x), attention.in_proj_weight, attention.in_proj_bias)
            q, k, v = (part.transpose(1, 2) for part in qkv.view(sentences, length, 3, HEADS, -1).unbind(2))
            mixed = functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).reshape(-1, width)
            x = self.add_branch(x, attention.out_proj(mixed))
            hidden = functional.gelu(layer.linear1(layer.norm2(x)))
            x = self.add_branch(x, layer.linear2(hidden))
        return self.encoder.norm(x).view(sentences, length, width)

    def forward(self, ids: torch.Tensor, real: torch.Tensor | None = None) -> torch.Tensor:
        x = self.words(ids) + self.positions[: ids.shape[1]]
        if self.stock:
            x = self.encoder(x, src_key_padding_mask=None if real is None else ~real)
        else:
            x = self.encode_by_hand(x, real)
        if not self.pooled:
            return self.head(x.flatten(0, 1))
        return self.head(x.mean(1) if real is None else (x * real[..., None]).sum(1) / real.sum(1, True))


def tune_process() -> None:
    torch.set_flush_denormal(True)  # before the first op, so that OpenMP's threads inherit it
    trim_threshold, mmap_max = -1, -4  # from glibc's malloc.h: no page faults for each large tensor
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt"):
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_max, 0)


def tokens_per_second(step: Callable[[Batch], object], batches: Sequence[Batch], seconds: float) -> float:
    tokens, start = 0, time.perf_counter()
    for batch in itertools.cycle(batches):
        step(batch)
        tokens += batch.tokens
        if time.perf_counter() - start >= seconds:
            break
    return tokens / (time.perf_counter() - start)


def warmed_up(step: Callable[[Batch], object], batches: Sequence[Batch], seconds: float) -> float:
    largest_first = sorted(batches[:8], key=lambda batch: -batch.ids.numel())  # so that the heap has grown
    tokens_per_second(step, largest_first, seconds / 5)
    return tokens_per_second(step, batches, seconds)


def train(model: Model, batches: list[Batch], mode: str, seconds: float) -> dict[str, Any]:
    adam = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=mode != "usual" or None)

    def step(batch: Batch) -> None:
        adam.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=mode == "bf16"):
            loss = functional.cross_entropy(model(batch.ids, batch.real), batch.labels)
        loss.backward()
        adam.step()

    return {"tokens_per_s": warmed_up(step, batches, seconds)}


def predict(workload: Workload, model: Model, mode: str, threads: int, seconds: float) -> dict[str, Any]:
    stock = Model(workload, stock=True).eval()  # which then takes PyTorch's native fast path
    ways: dict[str, Callable[[Batch], object]] = {
        "by hand": lambda batch: model(batch.ids, batch.real).argmax(-1),
        "fast path": lambda batch: stock(batch.ids, batch.real).argmax(-1),
    }
    model.eval()
    sentence = Batch(workload, [20])
    if mode == "one" and hasattr(torch.jit, "trace"):  # newer releases have no TorchScript
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            traced, traced_stock = (
                torch.jit.freeze(torch.jit.trace(m, sentence.ids)) for m in (model, stock)
            )
        with torch.inference_mode():
            for script in 3 * [traced, traced_stock]:  # TorchScript compiles during its first calls
                script(sentence.ids)
        ways["TorchScript"] = lambda batch: traced(batch.ids).argmax(-1)
        ways["TorchScript, fast path"] = lambda batch: traced_stock(batch.ids).argmax(-1)
    if mode == "one":
        settings = [(count, [sentence]) for count in sorted({1, threads})]
    else:
        lengths = sentence_lengths("tagger")
        settings = [(threads, make_batches(workload, lengths, size, by_length=True)) for size in (32, 128)]

    def speed(way: str, setting: tuple[int, list[Batch]], duration: float) -> float:
        torch.set_num_threads(setting[0])
        with torch.inference_mode():
            return warmed_up(ways[way], setting[1], duration)

    trials = list(itertools.product(ways, settings))
    way, setting = max(trials, key=lambda trial: speed(trial[0], trial[1], seconds / len(trials)))
    return {"tokens_per_s": speed(way, setting, seconds), "way": way}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("mode", choices=("usual", "tuned", "bf16", "one", "bulk"))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=3)
    options = parser.parse_args()
    workload, tuned = WORKLOADS[options.workload], options.mode != "usual"
    if tuned:
        tune_process()
    torch.set_num_threads(options.threads)
    torch.manual_seed(1)
    random.seed(1)

    model = Model(workload, stock=not tuned)
    if options.mode in ("one", "bulk"):
        result = predict(workload, model, options.mode, options.threads, options.seconds)
    else:
        batches = make_batches(workload, sentence_lengths(options.workload), workload.sentences, tuned)
        result = train(model, batches, options.mode, options.seconds)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    print(json.dumps(result | {"parameters": parameters, "version": torch.__version__}))


if __name__ == "__main__":
    main()
