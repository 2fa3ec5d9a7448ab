#!/usr/bin/env python3
"""A BERT classifier in ONNX Runtime, for speed_prediction.py.

export FOLDER                            writes float32.onnx and int8.onnx beside the model in FOLDER
time FOLDER PRECISION TEXTS one|bulk     prints the texts a second as JSON, tokenising included

The graph is fused by ONNX Runtime's transformer optimiser, and int8 is its dynamic quantisation. In bulk
the texts are sorted by length, and go in batches of the size that proves fastest.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy
import onnxruntime
from common import lines_of
from tokenizers import BertWordPieceTokenizer

INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def export(folder: Path) -> None:
    import torch  # the timed process does without it
    import transformers
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model = transformers.BertForSequenceClassification.from_pretrained(folder, attn_implementation="eager")
    ids = torch.ones(2, 8, dtype=torch.int64)
    torch.onnx.export(
        model.eval(),
        (ids, ids.tril(4), ids * 0),
        folder / "plain.onnx",
        input_names=list(INPUTS),
        output_names=["logits"],
        dynamic_axes={name: {0: "texts", 1: "pieces"} for name in INPUTS},
        opset_version=17,
        dynamo=False,
    )
    config = model.config
    fused = optimize_model(str(folder / "plain.onnx"), "bert", config.num_attention_heads, config.hidden_size)
    counts = {name: count for name, count in fused.get_fused_operator_statistics().items() if count}
    print(f"fused: {counts}", file=sys.stderr)
    if counts.get("Attention") != config.num_hidden_layers:
        sys.exit("ONNX Runtime's optimiser did not fuse the attention, so the comparison would not be fair")
    fused.save_model_to_file(str(folder / "float32.onnx"))
    quantize_dynamic(folder / "float32.onnx", folder / "int8.onnx", extra_options={"DefaultTensorType": 1})


class Classifier:
    def __init__(self, folder: Path, precision: str, threads: int) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(folder / f"{precision}.onnx", settings)
        lower_case = json.loads((folder / "tokenizer_config.json").read_text())["do_lower_case"]
        self.tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lower_case)

    def run(self, rows: list[list[int]]) -> list[int]:
        ids = numpy.zeros((len(rows), max(map(len, rows))), dtype=numpy.int64)
        for row, own in zip(ids, rows, strict=True):
            row[: len(own)] = own
        feed = dict(zip(INPUTS, (ids, (ids > 0).astype(numpy.int64), ids * 0), strict=True))
        return self.session.run(None, feed)[0].argmax(1).tolist()

    def classify(self, texts: list[str], batch: int) -> list[int]:
        if batch == 1:
            return [self.run([self.tokenizer.encode(text).ids])[0] for text in texts]
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch(texts)]
        order = sorted(range(len(rows)), key=lambda i: len(rows[i]))
        labels: dict[int, int] = {}
        for start in range(0, len(order), batch):
            chosen = order[start : start + batch]
            labels.update(zip(chosen, self.run([rows[i] for i in chosen]), strict=True))
        return [labels[i] for i in range(len(rows))]

    def timed(self, texts: list[str], batch: int) -> tuple[float, list[int]]:
        start = time.perf_counter()
        labels = self.classify(texts, batch)
        return len(texts) / (time.perf_counter() - start), labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=("export", "time"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("precision", nargs="?", choices=("float32", "int8"))
    parser.add_argument("texts", nargs="?", type=Path)
    parser.add_argument("mode", nargs="?", choices=("one", "bulk"))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.action == "export":
        export(options.folder)
        return
    classifier = Classifier(options.folder, options.precision, options.threads)
    texts = lines_of(options.texts)
    trial = sorted(texts, key=len)[len(texts) // 2 :][:96]  # alike in length, as the real batches are
    sizes = (8, 16, 32) if options.mode == "bulk" else (1,)
    classifier.classify(trial[:32], max(sizes))
    batch = max(sizes, key=lambda size: classifier.timed(trial, size)[0])
    speed, labels = classifier.timed(texts, batch)
    print(json.dumps({"texts_per_s": speed, "labels": labels, "version": onnxruntime.__version__}))


if __name__ == "__main__":
    main()
