#!/usr/bin/env python3
"""A BERT classifier in ONNX Runtime, for speed_prediction.py.

export FOLDER TEXTS                      writes default.onnx and int8.onnx beside the model in FOLDER
time FOLDER TEXTS PRECISION one|bulk     prints the texts a second as JSON, tokenising included

The graph is fused by ONNX Runtime's transformer optimiser, and int8 is its dynamic quantisation. In bulk
the texts are sorted by length, and go in batches of the size that proves fastest.
"""

import json
import sys
from pathlib import Path

import onnxruntime
from common import lines_of
from speed_peer import INPUTS, Peer, Rows, padded, peer_options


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
    fused.save_model_to_file(str(folder / "default.onnx"))
    quantize_dynamic(folder / "default.onnx", folder / "int8.onnx", extra_options={"DefaultTensorType": 1})


class OnnxRuntime(Peer):
    def __init__(self, folder: Path, precision: str, threads: int) -> None:
        super().__init__(folder)
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(folder / f"{precision}.onnx", settings)

    def run(self, rows: Rows) -> list[int]:
        labels: list[int] = self.session.run(None, padded(rows))[0].argmax(1).tolist()
        return labels


def main() -> None:
    options = peer_options(__doc__)
    if options.action == "export":
        export(options.folder)
        return
    peer = OnnxRuntime(options.folder, options.precision, options.threads)
    print(
        json.dumps(
            {**peer.measure(lines_of(options.texts), options.mode), "version": onnxruntime.__version__}
        )
    )


if __name__ == "__main__":
    main()
