#!/usr/bin/env python3
"""Checks the results and gradients of ops and layers against PyTorch; with --speed, times training steps.

Needs torch and h5py.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import h5py
import torch
import torch.nn.functional as F  # noqa: N812
from common import CHECKOUT, print_table, run
from compare_pytorch import TOLERANCE, error_of, tensors_in
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

Inputs = dict[str, Tensor]
LENGTHS = [5, 7]


def attend(q: Tensor, k: Tensor, v: Tensor, head_width: int, mask: Tensor | None = None) -> Tensor:
    results = []
    for parts in zip(*(x.split(LENGTHS) for x in (q, k, v)), strict=True):
        size = len(parts[0])
        heads = [x.view(size, -1, head_width).transpose(0, 1) for x in parts]
        own_mask = None if mask is None else mask[..., :size, :size]
        mixed = F.scaled_dot_product_attention(*heads, attn_mask=own_mask, enable_gqa=True)
        results.append(mixed.transpose(0, 1).flatten(1))
    return torch.cat(results)


def comparisons(x: Tensor, y: Tensor) -> Tensor:
    a, b = x.sign(), y.sign()
    return x * ((x < y) + 2 * (x > 0.5) + 4 * (a == b) + 8 * (a != 1) + 16 * (a <= b) + 32 * (a >= 1))


def gated(t: Inputs) -> Tensor:
    def layer(name: str, x: Tensor) -> Tensor:
        return F.linear(x, t[f"{name}/weight"], t[f"{name}/bias"])

    return layer("contract", F.silu(layer("gate", t["x"])) * layer("expand", t["x"]))


def conv1d(t: Inputs) -> Tensor:
    weight = t["weight"].view(6, 3, 8).transpose(1, 2)
    return torch.cat(
        [F.conv1d(x.T, weight, t["bias"], padding="same", dilation=2).T for x in t["x"].split(LENGTHS)]
    )


def lstm(t: Inputs) -> Tensor:
    stacked = {
        "weight_ih": t["input/weight"],
        "bias_ih": t["input/bias"],
        "weight_hh": t["recurrent"],
        "bias_hh": torch.zeros(48),
    }
    weights = {
        f"{name}_l0{direction}": half
        for name, both in stacked.items()
        for direction, half in zip(("", "_reverse"), both.chunk(2), strict=True)
    }
    packed = pack_sequence(t["x"].split(LENGTHS), enforce_sorted=False)
    return torch.cat(
        unpack_sequence(torch.func.functional_call(nn.LSTM(8, 6, bidirectional=True), weights, (packed,))[0])
    )


def crf(t: Inputs) -> Tensor:
    """PyTorch has none, so this is the forward algorithm under its autograd."""
    transitions, total = t["y"][:8], torch.zeros(())
    for scores, tags in zip(t["x"][:, :7].split(LENGTHS), (torch.arange(12) % 7).split(LENGTHS), strict=True):
        paths = transitions[7, :7] + scores[0]
        for row in scores[1:]:
            paths = (paths[:, None] + transitions[:7, :7]).logsumexp(0) + row
        framed = F.pad(tags, (1, 1), value=7)
        right = scores.gather(1, tags[:, None]).sum() + transitions[framed[:-1], framed[1:]].sum()
        total = total + (paths + transitions[:7, 7]).logsumexp(0) - right
    return total / 12


PARTS: dict[str, Callable[[Inputs], Tensor]] = {
    "rms_norm": lambda t: F.rms_norm(t["x"], [8], t["y"].mean(0), 1e-6),
    "silu": lambda t: F.silu(t["x"]),
    "logsumexp": lambda t: t["x"].logsumexp(0),
    "normalize": lambda t: F.normalize(t["x"]),
    "where": lambda t: torch.where(t["x"] > 0, t["x"], t["y"]),
    "abs": lambda t: t["x"].abs(),
    "clamp": lambda t: t["x"].clamp(-0.5, 1),
    "topk": lambda t: t["x"].topk(3).values,
    "soft_cross_entropy": lambda t: F.cross_entropy(t["x"], t["y"].softmax(1)),
    "reshape": lambda t: t["x"].reshape(-1, 2, 3),
    "comparisons": lambda t: comparisons(t["x"], t["y"]),
    "maximum": lambda t: t["x"].relu().maximum(t["y"].relu() * t["y"]) + t["x"].maximum(t["x"]),
    "minimum": lambda t: t["x"].minimum(t["y"].mean(0)),
    "sign": lambda t: (t["x"].relu() - t["y"].relu()).sign() * (t["x"] + t["y"]),
    "softplus": lambda t: F.softplus(10 * t["x"]),
    "sin": lambda t: t["x"].sin(),
    "cos": lambda t: t["x"].cos(),
    "min": lambda t: t["x"].min(0).values,
    "cumsum": lambda t: t["x"].cumsum(0),
    "take_along": lambda t: t["x"].take_along_dim(t["y"].topk(3).indices, 1),
    "index_add": lambda t: t["x"].index_add(0, t["y"].argmax(1), t["y"]),
    "permute": lambda t: t["x"].view(3, 4, 2, 4).permute(2, 0, 3, 1),
    "stack": lambda t: torch.stack([t["x"], t["y"], t["x"]], 1),
    "softmax in sequences": lambda t: torch.cat([part.softmax(0) for part in t["x"].split(LENGTHS)]),
    "cross_entropy of items": lambda t: F.cross_entropy(
        t["x"], t["y"].argmax(1), reduction="none", label_smoothing=0.1
    ),
    "soft_cross_entropy of items": lambda t: F.cross_entropy(t["x"], t["y"].softmax(1), reduction="none"),
    "binary_cross_entropy of items": lambda t: F.binary_cross_entropy_with_logits(
        t["x"], t["y"].sigmoid(), reduction="none"
    ),
    "squared_error of items": lambda t: F.mse_loss(t["x"], t["y"], reduction="none"),
    "gated": gated,
    "bias": lambda t: attend(t["x"], t["y"], t["y"], 4, t["bias"]),
    "window": lambda t: attend(t["x"], t["y"], t["y"], 4, torch.ones(7, 7).tril().triu(-2).bool()),
    "grouped": lambda t: attend(t["x"], t["y"][:, :4], t["y"][:, 4:], 2),
    "conv1d": conv1d,
    "lstm": lstm,
    "crf": crf,
}


def worst_error(name: str, record: h5py.Group) -> float:
    ours = tensors_in(record)
    inputs = {path: value.requires_grad_() for path, value in tensors_in(record["inputs"]).items()}
    result = PARTS[name](inputs)
    (result * ours["probe"]).sum().backward()
    errors = [error_of(ours[f"gradients/{path}"], x.grad) for path, x in inputs.items() if x.grad is not None]
    return torch.stack([error_of(ours["result"], result), *errors]).max().item()


def step_milliseconds(parameters: Iterable[Tensor], loss: Callable[[], Tensor]) -> float:
    adam = torch.optim.AdamW(parameters, fused=True)
    times = []
    for _ in range(36):
        start = time.perf_counter()
        adam.zero_grad()
        loss().backward()
        adam.step()
        times.append(1000 * (time.perf_counter() - start))
    return median(times[5:])


def time_gpt() -> float:
    """With learned positions, which cost less than Heed's rotary ones."""
    layer = nn.TransformerEncoderLayer(
        128, 4, 512, dropout=0, activation="gelu", batch_first=True, norm_first=True
    )
    blocks = nn.TransformerEncoder(layer, 4, nn.LayerNorm(128), enable_nested_tensor=False)
    characters, places, head = nn.Embedding(65, 128), nn.Embedding(64, 128), nn.Linear(128, 65)
    ids, mask = torch.randint(65, (12, 64)), nn.Transformer.generate_square_subsequent_mask(64)
    return step_milliseconds(
        nn.ModuleList([blocks, characters, places, head]).parameters(),
        lambda: F.cross_entropy(
            head(blocks(characters(ids) + places.weight, mask, is_causal=True)).flatten(0, 1), ids.flatten()
        ),
    )


def time_lstm(lengths: list[int]) -> float:
    """The faster of packed and padded; only the second runs in oneDNN, but it gives wrong backward states."""
    layer = nn.LSTM(128, 128, bidirectional=True)
    packed = pack_sequence([torch.randn(length, 128) for length in lengths], enforce_sorted=False)
    padded = torch.randn(max(lengths), len(lengths), 128, requires_grad=True)
    return min(
        step_milliseconds(
            [*layer.parameters(), packed.data.requires_grad_()], lambda: layer(packed)[0].data.mean()
        ),
        step_milliseconds([*layer.parameters(), padded], lambda: layer(padded)[0].mean()),
    )


def time_attention(mask: Tensor | None) -> float:
    qkv = [torch.randn(1, 4, 1024, 64, requires_grad=True) for _ in range(3)]
    return step_milliseconds(qkv, lambda: F.scaled_dot_product_attention(*qkv, attn_mask=mask).mean())


def compare_speed(program: Path) -> None:
    torch.set_flush_denormal(True)
    jobs: dict[str, Callable[[], float]] = {
        "gpt": time_gpt,
        "lstm, mixed lengths": lambda: time_lstm(list(range(3, 35))),
        "lstm, equal lengths": lambda: time_lstm([64] * 32),
        "attention": lambda: time_attention(None),
        "attention with a bias": lambda: time_attention(torch.randn(1024, 1024)),
        "attention in a window": lambda: time_attention(torch.ones(1024, 1024).tril(64).triu(-64).bool()),
    }
    rounds = [(run(program, "--speed").json(), {name: job() for name, job in jobs.items()}) for _ in range(3)]
    times = {name: [median(both[side][name] for both in rounds) for side in (0, 1)] for name in jobs}
    print_table(
        ["ms a step", "Heed", f"PyTorch {torch.__version__}", "ratio"],
        [
            [name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}"]
            for name, (ours, theirs) in times.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default=CHECKOUT / "build/tools/bench/sequence_parts")
    parser.add_argument("--speed", action="store_true")
    options = parser.parse_args()
    if options.speed:
        compare_speed(options.program)
        return
    with tempfile.TemporaryDirectory() as scratch:
        run(options.program, Path(scratch) / "record.h5")
        with h5py.File(Path(scratch) / "record.h5") as records:
            errors = {name: worst_error(name, records[name]) for name in PARTS}
    print_table(
        [f"against PyTorch {torch.__version__}", "largest error"],
        [[name, f"{error:.1e}"] for name, error in errors.items()],
    )
    if not all(error <= TOLERANCE for error in errors.values()):
        sys.exit(f"an error is above {TOLERANCE}")


if __name__ == "__main__":
    main()
