#!/usr/bin/env python3
"""A BERT classifier in OpenVINO, for speed_prediction.py.

export FOLDER TEXTS                      converts the plain.onnx that speed_onnx.py left in FOLDER
time FOLDER TEXTS PRECISION one|bulk     prints the texts a second as JSON, tokenising included

"default" is the precision that OpenVINO picks for the CPU, and int8 is NNCF's static quantisation. In bulk it
gets the throughput hint and an asynchronous queue, with the texts sorted by length in batches of the size
that proves fastest. Every shape is warmed up first.
"""

import json
from pathlib import Path
from typing import Any

import openvino
from common import lines_of
from speed_peer import Peer, Rows, padded, peer_options, tokenizer_in


def export(folder: Path, texts: list[str]) -> None:
    import nncf  # the timed process does without it

    model = openvino.convert_model(folder / "plain.onnx")
    openvino.save_model(model, folder / "default.xml", compress_to_fp16=False)
    samples = [padded([encoding.ids]) for encoding in tokenizer_in(folder).encode_batch(texts[:300])]
    small = nncf.quantize(model, nncf.Dataset(samples), model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(small, folder / "int8.xml", compress_to_fp16=False)


class OpenVino(Peer):
    def __init__(self, folder: Path, precision: str, threads: int, in_bulk: bool) -> None:
        super().__init__(folder)
        settings = {
            "PERFORMANCE_HINT": "THROUGHPUT" if in_bulk else "LATENCY",
            "INFERENCE_NUM_THREADS": threads,
        }
        model = openvino.Core().compile_model(folder / f"{precision}.xml", "CPU", settings)
        self.request = model.create_infer_request()
        self.queue = openvino.AsyncInferQueue(model)

    def run(self, rows: Rows) -> list[int]:
        labels: list[int] = self.request.infer(padded(rows), share_outputs=True)[0].argmax(1).tolist()
        return labels

    def run_all(self, batches: list[Rows]) -> list[list[int]]:
        results: list[list[int]] = [[] for _ in batches]

        def keep(request: Any, number: int) -> None:
            results[number] = request.get_output_tensor(0).data.argmax(1).tolist()

        self.queue.set_callback(keep)
        for number, rows in enumerate(batches):
            self.queue.start_async(padded(rows), number)
        self.queue.wait_all()
        return results


def main() -> None:
    options = peer_options(__doc__)
    texts = lines_of(options.texts)
    if options.action == "export":
        export(options.folder, texts)
        return
    peer = OpenVino(options.folder, options.precision, options.threads, options.mode == "bulk")
    print(json.dumps({**peer.measure(texts, options.mode), "version": openvino.__version__.split("-")[0]}))


if __name__ == "__main__":
    main()
