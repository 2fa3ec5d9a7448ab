#!/usr/bin/env python3
"""Checks Heed's numbers against PyTorch's own transformer layers, from the same weights and batches.

An error is the largest difference within a tensor, over that tensor's largest magnitude.
Needs torch and h5py.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import h5py
import torch
from common import CHECKOUT, print_table, run
from torch import nn
from torch.nn.utils.rnn import pad_sequence

TOLERANCE = 1e-4

# From PyTorch's parameter names to Heed's paths, in order.
RENAMES = {
    "self_attn.in_proj_": "attention.qkv.",
    "self_attn.out_proj": "attention.output",
    "linear1": "feed_forward.expand",
    "linear2": "feed_forward.contract",
    "norm1": "attention_norm",
    "norm2": "feed_forward_norm",
    "encoder.norm.": "encoder.final_norm.",
    ".": "/",
}


def heed_path(name: str) -> str:
    for theirs, ours in RENAMES.items():
        name = name.replace(theirs, ours)
    return name


def tensors_in(group: h5py.Group) -> dict[str, torch.Tensor]:
    paths: list[str] = []
    group.visit(paths.append)
    return {path: torch.tensor(group[path][()]) for path in paths if isinstance(group[path], h5py.Dataset)}


class Tagger(nn.Module):
    def __init__(self, weights: dict[str, torch.Tensor], heads: int, norm_first: bool) -> None:
        super().__init__()
        tags, width = weights["head/weight"].shape
        layer = nn.TransformerEncoderLayer(
            width, heads, 4 * width, dropout=0, activation="gelu", batch_first=True, norm_first=norm_first
        )
        final_norm = nn.LayerNorm(width) if norm_first else None
        self.words = nn.Embedding(*weights["words/weight"].shape)
        self.positions = nn.Embedding(*weights["positions/weight"].shape)
        self.encoder = nn.TransformerEncoder(layer, 2, final_norm, enable_nested_tensor=False)
        self.head = nn.Linear(width, tags)
        if unmatched := set(weights) ^ set(map(heed_path, self.state_dict())):
            sys.exit(f"only one of the models has {', '.join(sorted(unmatched))}")
        self.load_state_dict({name: weights[heed_path(name)] for name in self.state_dict()})

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        padded = pad_sequence(ids.split(lengths.tolist()), batch_first=True)
        places = torch.arange(padded.shape[1])
        padding = places >= lengths[:, None]
        x = self.encoder(self.words(padded) + self.positions(places), src_key_padding_mask=padding)
        return self.head(x[~padding])


def error_of(ours: torch.Tensor, theirs: torch.Tensor) -> torch.Tensor:
    if ours.shape != theirs.shape:
        sys.exit(f"Heed gives the shape {list(ours.shape)}, and PyTorch {list(theirs.shape)}")
    return (ours - theirs.detach()).abs().max() / theirs.detach().abs().max()


def worst_errors(record: h5py.Group, norm_first: bool) -> list[float]:
    """Of the first outputs, the first gradients, each step's loss, and each step's outputs."""
    config, ours = record["config"].attrs, tensors_in(record)
    model = Tagger(tensors_in(record["parameters"]), int(config["heads"]), norm_first)
    adam = torch.optim.AdamW(model.parameters(), config["learning_rate"], weight_decay=config["weight_decay"])
    outputs, gradients, losses = [], [], []
    for step, our_loss in enumerate(ours["losses"]):
        batch = tensors_in(record[f"batches/{step}"])
        logits = model(batch["ids"], batch["lengths"])
        loss = nn.functional.cross_entropy(logits, batch["labels"], ignore_index=-1)
        adam.zero_grad()
        loss.backward()
        if step == 0:
            named = model.named_parameters()
            gradients = [error_of(ours[f"gradients/{heed_path(name)}"], value.grad) for name, value in named]
        outputs.append(error_of(ours[f"outputs/{step}"], logits))
        losses.append(error_of(our_loss, loss))
        adam.step()
    # Unlike Python's max, PyTorch's keeps a NaN.
    return [torch.stack(errors).max().item() for errors in (outputs[:1], gradients, losses, outputs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default=CHECKOUT / "build/tools/bench/two_layer_model")
    program = parser.parse_args().program
    with tempfile.TemporaryDirectory() as scratch:
        run(program, Path(scratch) / "record.h5")
        with h5py.File(Path(scratch) / "record.h5") as records:
            errors = {
                name: worst_errors(records[name], name == "pre-norm") for name in ("pre-norm", "post-norm")
            }
    print_table(
        [f"against PyTorch {torch.__version__}", "outputs", "gradients", "ten losses", "ten steps' outputs"],
        [[name, *(f"{error:.1e}" for error in row)] for name, row in errors.items()],
    )
    if not all(error <= TOLERANCE for row in errors.values() for error in row):
        sys.exit(f"an error is above {TOLERANCE}")


if __name__ == "__main__":
    main()
