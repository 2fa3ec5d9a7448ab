#!/usr/bin/env python3
"""Fine-tunes a BERT with `transformers`, by the recipe of a Heed checkpoint. finetune.py runs it.

Prints one JSON object: the best epoch's accuracy on dev and test, and the tokens/s of the training steps.
"""

import argparse
import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from common import note
from speed_pytorch import tune_process

NO_LABEL = -100


@dataclass(frozen=True)
class Example:
    ids: list[int]  # with [CLS] and [SEP]
    labels: list[int]  # one for each id, or one in all

    @property
    def tokens(self) -> int:
        return len(self.ids) - 2


def encode(tokenizer: Any, example: dict[str, Any], labels: Sequence[str]) -> Example:
    if "text" in example:
        return Example(tokenizer(example["text"])["input_ids"], [labels.index(example["label"])])
    encoding = tokenizer(example["tokens"], is_split_into_words=True)
    words = encoding.word_ids()
    tags = [
        NO_LABEL if word is None or word == words[i - 1] else labels.index(example["tags"][word])
        for i, word in enumerate(words)
    ]
    return Example(encoding["input_ids"], tags)


def sorted_batches(examples: Sequence[Example], budget: int) -> list[list[Example]]:
    """Each holds examples of about one length, and they come in random order."""
    batches: list[list[Example]] = []
    room = 0
    for example in sorted(examples, key=lambda example: (example.tokens, random.random())):
        if example.tokens > room:
            batches.append([])
            room = budget
        batches[-1].append(example)
        room -= example.tokens
    random.shuffle(batches)
    return batches


def inputs(batch: Sequence[Example]) -> dict[str, torch.Tensor]:
    def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
        longest = max(map(len, rows))
        return torch.tensor([row + [filler] * (longest - len(row)) for row in rows])

    return {
        "input_ids": padded([example.ids for example in batch], 0),
        "attention_mask": padded([[1] * len(example.ids) for example in batch], 0),
        "labels": padded([example.labels for example in batch], NO_LABEL),
    }


def fastest_precision() -> Any:
    """bf16 autocast on a CPU that has the instructions for it."""
    return torch.autocast("cpu", torch.bfloat16, enabled="avx512_bf16" in Path("/proc/cpuinfo").read_text())


def accuracy(model: Any, examples: Sequence[Example]) -> float:
    model.eval()
    right = total = 0
    with torch.inference_mode(), fastest_precision():
        for batch in map(inputs, sorted_batches(examples, 1024)):
            labels = batch.pop("labels")
            right += int((model(**batch).logits.argmax(-1).view(labels.shape) == labels).sum())
            total += int((labels != NO_LABEL).sum())
    return right / total


def load_model(folder: str, task: str, labels: int, recipe: dict[str, Any]) -> Any:
    kind = (
        transformers.AutoModelForTokenClassification
        if task == "tagger"
        else transformers.AutoModelForSequenceClassification
    )
    model = kind.from_pretrained(
        folder,
        num_labels=labels,
        hidden_dropout_prob=recipe["dropout"],
        attention_probs_dropout_prob=0.0,  # Heed has none
        attn_implementation="sdpa",
    )
    if "frozen_layers" in recipe:
        for part in (model.base_model.embeddings, *model.base_model.encoder.layer[: recipe["frozen_layers"]]):
            part.requires_grad_(False)
    return model


def fine_tune(model: Any, recipe: dict[str, Any], data: dict[str, list[Example]]) -> dict[str, float]:
    epochs = [sorted_batches(data["train"], recipe["batch_tokens"]) for _ in range(recipe["epochs"])]
    steps = sum(map(len, epochs))
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    groups = [
        {
            "params": [weight for weight in weights if weight.dim() > 1],
            "weight_decay": recipe["weight_decay"],
        },
        {"params": [weight for weight in weights if weight.dim() == 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, lr=recipe["learning_rate"], betas=(0.9, recipe["beta2"]), fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(adam, round(recipe["warmup"] * steps), steps)

    seconds = 0.0
    best_dev, best_weights = -1.0, {}
    for epoch, batches in enumerate(epochs, 1):
        model.train()
        start = time.perf_counter()
        for batch in batches:
            with fastest_precision():
                loss = model(**inputs(batch)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, recipe["clip_norm"], foreach=True)
            adam.step()
            schedule.step()
            adam.zero_grad()
        seconds += time.perf_counter() - start
        dev = accuracy(model, data["dev"])
        note(f"transformers: epoch {epoch}/{len(epochs)}  dev {dev:.4f}  {seconds:.0f} s of steps")
        if dev > best_dev:
            best_dev, best_weights = dev, {name: value.clone() for name, value in model.state_dict().items()}

    model.load_state_dict(best_weights)
    tokens = len(epochs) * sum(example.tokens for example in data["train"])
    return {"dev": best_dev, "test": accuracy(model, data["test"]), "tokens_per_s": tokens / seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the folder of a Hugging Face BERT")
    parser.add_argument("job", type=Path, help="JSON: the task, the recipe, and train, dev and test examples")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    tune_process()
    torch.set_num_threads(options.threads)
    transformers.set_seed(options.seed)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    job = json.loads(options.job.read_text())
    splits = ("train", "dev", "test")
    examples = [example for split in splits for example in job[split]]
    labels = sorted({label for example in examples for label in example.get("tags") or [example["label"]]})
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    data = {split: [encode(tokenizer, example, labels) for example in job[split]] for split in splits}
    model = load_model(options.model, job["task"], len(labels), job["recipe"])
    print(json.dumps(fine_tune(model, job["recipe"], data)))


if __name__ == "__main__":
    main()
