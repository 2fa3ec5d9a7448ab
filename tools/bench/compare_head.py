#!/usr/bin/env python3
"""Checks that Heed and `transformers` predict the same with the trained head of a Hugging Face BERT folder.

  tools/bench/compare_head.py data/bert-base-NER data/wnut17/emerging.test.annotated --examples 300

A word's tag is that of its first piece. Exits with 1 if an answer differs.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from common import command_line, run


def json_lines(*command: object) -> list[dict[str, Any]]:
    return [json.loads(line) for line in run(*command).output.split("\n") if line]


def their_answers(model: Any, tokenizer: Any, ours: dict[str, Any], text: str) -> list[str | None]:
    """None for a word that has no piece there; Heed reads such a word as [UNK]."""
    if "tags" not in ours:
        return [model.config.id2label[int(model(**tokenizer(text, return_tensors="pt")).logits.argmax())]]
    encoding = tokenizer(ours["tokens"], is_split_into_words=True, return_tensors="pt")
    best = model(**encoding).logits[0].argmax(-1).tolist()
    spans = [encoding.word_to_tokens(word) for word in range(len(ours["tokens"]))]
    return [span and model.config.id2label[best[span.start]] for span in spans]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("model", help="the folder")
    parser.add_argument("file", help="labelled data for its task; each example must fit the model whole")
    parser.add_argument("--examples", type=int, help="compare only the first so many")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    tags = "BertForTokenClassification" in transformers.AutoConfig.from_pretrained(options.model).architectures
    examples = json_lines(options.heed, "data", "tagger" if tags else "classifier", options.file)
    texts = [" ".join(example["tokens"]) if tags else example["text"] for example in examples[: options.examples]]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "texts.txt"
        file.write_text("".join(text.replace("\n", " ") + "\n" for text in texts), encoding="utf-8")
        flags = ["--json", "--pretokenized", "--threads", options.threads]
        predictions = json_lines(options.heed, "predict", options.model, file, *flags)

    kind = transformers.BertForTokenClassification if tags else transformers.BertForSequenceClassification
    model = kind.from_pretrained(options.model).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    same = total = 0
    with torch.inference_mode():
        for text, ours in zip(texts, predictions, strict=True):
            theirs = their_answers(model, tokenizer, ours, text)
            pairs = [pair for pair in zip(ours["tags"] if tags else [ours["label"]], theirs, strict=True) if pair[1]]
            if any(left != right for left, right in pairs):
                print(f"differs: {text}")
            same += sum(left == right for left, right in pairs)
            total += len(pairs)
    print(f"{same} of {total} answers are the same")
    sys.exit(same != total)


if __name__ == "__main__":
    main()
