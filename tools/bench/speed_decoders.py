"""Times published decoders beside their peers, one after another.

step GPT2_FOLDER       forward, backward and AdamW on 4 x 256 tokens; needs torch and transformers
generate LLAMA_FOLDER  128 greedy tokens in 8 bits; also needs ctranslate2, gguf and llama.cpp's llama-bench
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import torch
import transformers
from common import CHECKOUT, command_line, print_table, run

NEW_TOKENS = 128


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    work()
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def has_fast_bf16() -> bool:
    """Without the instructions a step takes many minutes, so one product decides."""
    square = torch.randn(512, 512)
    halved = square.bfloat16()
    return median_seconds(lambda: halved @ halved) < median_seconds(lambda: square @ square)


def compare_steps(options: argparse.Namespace) -> None:
    ours = float(run(options.program, "step", options.model, options.threads).output)
    # Heed drops no attention weights, and without that PyTorch can fuse its attention.
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, attn_pdrop=0.0).float().train()
    adam = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step(in_bf16: bool) -> None:
        ids = torch.randint(model.config.vocab_size, (4, 256))
        with torch.autocast("cpu", enabled=in_bf16):
            loss = model(ids, labels=ids, use_cache=False).loss
        loss.backward()
        adam.step()
        adam.zero_grad()

    rows = [["Heed", f"{ours:.2f}", ""]]
    for name in ["float32", "bf16"] if has_fast_bf16() else ["float32"]:
        theirs = median_seconds(partial(step, name == "bf16"))
        rows.append([f"PyTorch, {name}", f"{theirs:.2f}", f"{theirs / ours:.2f}"])
    print_table(["", "seconds", "over Heed's"], rows)


def write_gguf(folder: Path, file: Path) -> None:
    """In Q8_0, for timing alone: it has no vocabulary, and its keys are not in llama.cpp's order."""
    import gguf

    model = transformers.AutoModelForCausalLM.from_pretrained(folder).float()
    config = model.config
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        kind = gguf.GGMLQuantizationType["Q8_0" if parameter.dim() == 2 else "F32"]
        values = gguf.quantize(parameter.detach().numpy(), kind)
        writer.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def ctranslate2_seconds(generator: Any, prompts: int) -> float:
    tokens = [list("abcdefgh")] * prompts
    lengths = {"min_length": NEW_TOKENS, "max_length": NEW_TOKENS}
    return median_seconds(lambda: generator.generate_batch(tokens, include_prompt_in_result=False, **lengths))


def compare_generation(options: argparse.Namespace, work: Path) -> None:
    import ctranslate2

    if not (work / "heed.h5").exists():
        ctranslate2.converters.TransformersConverter(str(options.model)).convert(
            str(work / "ct2"), quantization="int8", force=True
        )
        write_gguf(options.model, work / "model.gguf")
        run(options.heed, "quantize", options.model, "--out", work / "heed.h5")
    generator = ctranslate2.Generator(str(work / "ct2"), compute_type="int8", intra_threads=options.threads)
    rows = []
    for prompts in (1, 8):
        ours = float(run(options.program, "generate", work / "heed.h5", options.threads, prompts).output)
        speeds = [prompts * NEW_TOKENS / each for each in (ours, ctranslate2_seconds(generator, prompts))]
        if prompts == 1:
            flags = ["-t", options.threads, "-p", 0, "-n", NEW_TOKENS, "-r", 3, "-o", "json"]
            results = json.loads(run(options.llama_bench, "-m", work / "model.gguf", *flags).output)
            speeds.append(median(results[0]["samples_ts"]))
        rows.append([str(prompts), *(f"{each:.0f}" for each in speeds)])
    print_table(["prompts", "Heed, tokens/s", "CTranslate2", "llama.cpp"], rows)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("job", choices=["step", "generate"])
    parser.add_argument("model", type=Path)
    parser.add_argument("--program", default=CHECKOUT / "build/tools/bench/decoder_speed")
    parser.add_argument("--llama-bench", default="llama-bench")
    parser.add_argument("--keep", type=Path, help="a folder for the converted models, to use them again")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    transformers.logging.set_verbosity_error()
    if options.job == "step":
        compare_steps(options)
        return
    with tempfile.TemporaryDirectory() as work:
        compare_generation(options, options.keep or Path(work))


if __name__ == "__main__":
    main()
