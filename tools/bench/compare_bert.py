"""Checks Heed's published families against `transformers`. Needs HEED_DATA.

ids FOLDER...        the ids of every line of the text sets and of awkward text, beside those of `tokenizers`
speed FOLDER...      the time to load the tokeniser, and to encode those lines on one thread
predict FOLDER...    what `heed predict` or `heed embed` says, and a decoder's perplexity; `embed` needs
                     sentence-transformers
hidden FOLDER...     the last hidden states of 32 sentences and of one text of 512 pieces
gradients FOLDER...  every parameter's gradient, on the same texts
export MODEL...      the predictions of `heed predict`, and of the folder that `heed export` writes; this
                     runs under `transformers` 4.44 and later
"""

import argparse
import gzip
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from common import CHECKOUT, command_line, conllu_sentences, data_folder, lines_of, print_table, run
from safetensors.torch import load_file

TOLERANCE = 1e-4
HIDDEN_TOLERANCE = 1e-3  # the newer families have activations in the hundreds
TEXT_SETS = [
    "sst",
    "waimai",
    "banking77",
    "goemotions",
    "stsb",
    "nusax-senti",
    "wnut17",
    "uner-danish",
    "tinyshakespeare",
]
Result = tuple[str, bool]  # what was found, and whether that is agreement


def data() -> Path:
    return data_folder() or sys.exit("set HEED_DATA")


def ewt(part: str) -> list[str]:
    blocks = conllu_sentences(data() / f"ud-ewt/en_ewt-ud-{part}.conllu")
    return [text for block in blocks for text in re.findall(r"^# text = (.*)$", block, re.MULTILINE)]


AWKWARD = [
    "I ❤️ it 👩‍👩‍👧‍👦 👍🏽🇩🇰 \U0001fae8",
    "cafe\u0301 nai\u0308ve Z\u0351\u036b\u0343a\u0300l İstanbul ǅ ΟΔΟΣ straße ﬁne ①²",
    "  runs   of \t spaces\u00a0and\u3000others\u200b\u2028 ",
    "这家店的外卖，真好吃！ｆｕｌｌ ｶﾞ 한국어 ㅋㅋ 𠮷",
    "مَرْحَبًا بالعالم، ١٢٣ \u200fשָׁלוֹם नमस्ते สวัสดี",
    "a <mask> b<s> </s> <pad> <unk> [MASK] [CLS]x [unused1] ▁ Ġ \ufffd \x07\x7f\xad",
    "x" * 300 + " don't I'M 1,000.5 http://a.b/c?d=e",
]


def all_sentences() -> list[str]:
    """Whole lines of the files, whatever their format; of a treebank, its sentences."""
    texts = list(AWKWARD)
    for path in sorted(data().glob("**/*")):
        if path.suffix == ".gz" and path.parent.name == "multi30k":
            texts += gzip.decompress(path.read_bytes()).decode().split("\n")
        elif path.suffix == ".conllu" and "format-tests" not in path.parts:
            texts += re.findall(r"^# text = (.*)$", path.read_text(encoding="utf-8"), re.MULTILINE)
        elif path.relative_to(data()).parts[0] in TEXT_SETS and path.is_file():
            texts += lines_of(path)
    return list(dict.fromkeys(text.replace("\r", "") for text in texts))


def their_tokenizer(folder: Path) -> Any:
    if not (folder / "tokenizer.json").exists():
        return transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def written(texts: list[str], work: Path) -> Path:
    (work / "texts.txt").write_text("".join(text + "\n" for text in texts), encoding="utf-8")
    return work / "texts.txt"


def compare_ids(folder: Path, work: Path, options: argparse.Namespace) -> Result:
    texts = all_sentences()
    theirs = [each.ids for each in their_tokenizer(folder).encode_batch_fast(texts)]
    lines = run(options.program, "ids", folder, written(texts, work)).output.splitlines()
    found = zip(texts, lines, theirs, strict=True)
    wrong = [text for text, line, ids in found if [int(each) for each in line.split()] != ids]
    return f"{len(wrong)} of {len(texts):,} lines differ {ascii(wrong[:3]) if wrong else ''}", not wrong


def compare_speed(folder: Path, work: Path, options: argparse.Namespace) -> Result:
    texts = all_sentences()[::5]
    loading, ours = map(float, run(options.program, "speed", folder, written(texts, work)).output.split())
    tokenizer = their_tokenizer(folder)
    start = time.process_time()
    tokenizer.encode_batch_fast(texts)
    theirs = time.process_time() - start
    return f"loads in {loading:.2f} s, and encodes {theirs / ours:.1f} times as fast", ours <= theirs


def compare_predict(folder: Path, work: Path, options: argparse.Namespace) -> Result:
    if not (folder / "modules.json").exists():
        return compare_answers(folder, folder, work, options)
    from sentence_transformers import SentenceTransformer

    texts = [*AWKWARD, *ewt("dev")[:24], " ".join(ewt("dev")[:60])]
    lines = run(options.heed, "embed", folder, written(texts, work)).output.splitlines()
    ours = torch.tensor([json.loads(line)["embedding"] for line in lines])
    gap = float(
        (ours - SentenceTransformer(str(folder)).encode(texts, batch_size=1, convert_to_tensor=True))
        .abs()
        .max()
    )
    return f"{len(texts)} embeddings differ by at most {gap:.1e}", gap <= TOLERANCE


def their_hidden_states(
    folder: Path, dtype: torch.dtype
) -> tuple[list[str], Any, torch.Tensor, torch.Tensor]:
    """The texts and the model; then the ids and the hidden states, laid end to end."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, dtype=dtype).eval()
    sentences = ewt("dev")
    words = " ".join(sentences[32:132]).split()
    while len(tokenizer(" ".join(words))["input_ids"]) > 512:
        words.pop()
    texts = [*sentences[:32], " ".join(words)]
    ids = [torch.tensor(each) for each in tokenizer(texts)["input_ids"]]
    return texts, model, torch.cat(ids), torch.cat([model(each[None]).last_hidden_state[0] for each in ids])


def compare_hidden(folder: Path, work: Path, options: argparse.Namespace) -> Result:
    """The verdict goes by float64: in float32, transformers' own rounding can exceed the tolerance."""
    with torch.no_grad():
        texts, _, ids, exact = their_hidden_states(folder, torch.float64)
        rounded = their_hidden_states(folder, torch.float32)[3]
    run(options.program, "hidden", folder, written(texts, work), work / "hidden")
    ours = load_file(work / "hidden")["hidden"]
    gaps = [float(each.abs().max()) for each in (ours - exact, ours - rounded, rounded - exact)]
    found = "{:.1e} from float64 and {:.1e} from float32, which are {:.1e} apart".format(*gaps)
    return f"over {len(ids):,} pieces, at most {found}", gaps[0] <= max(HIDDEN_TOLERANCE, gaps[2])


def compare_gradients(folder: Path, work: Path, options: argparse.Namespace) -> Result:
    texts, model, ids, hidden = their_hidden_states(folder, torch.float32)
    torch.nn.functional.cross_entropy(hidden, ids % hidden.shape[1]).backward()
    theirs = {name: each.grad for name, each in model.named_parameters() if each.grad is not None}
    run(options.program, "gradients", folder, written(texts, work), work)
    ours = load_file(work / "model.safetensors")
    if ours.keys() != theirs.keys():
        return f"only one has {sorted(ours.keys() ^ theirs.keys())}", False
    # A key's bias has no true gradient, since it shifts all of a query's scores alike: hence the floor.
    gap = max(
        float((ours[name] - it).abs().max() / it.abs().max().clamp(min=1e-4)) for name, it in theirs.items()
    )
    return (
        f"largest difference {gap:.1e} of a tensor's largest value, over {len(ours)} tensors",
        gap <= TOLERANCE,
    )


def their_choices(network: Any, tokenizer: Any, text: str, ours: dict[str, Any]) -> list[tuple[str, float]]:
    """The best label and its probability: of each word, of the text, or of its [MASK]."""
    is_tagged = "tags" in ours
    pieces = tokenizer(
        ours["tokens"] if is_tagged else text, is_split_into_words=is_tagged, return_tensors="pt"
    )
    logits = network(**pieces).logits[0]
    if "value" in ours:
        function = getattr(network.config, "sbert_ce_default_activation_function", None) or "Sigmoid"
        is_raw = network.config.problem_type == "regression" or function.endswith("Identity")
        return [("", float(logits if is_raw else logits.sigmoid()))]
    if "labels" in ours:
        return [(network.config.id2label[i], float(each)) for i, each in enumerate(logits.sigmoid())]
    chances = logits.softmax(-1)
    names = network.config.id2label
    if is_tagged:
        choose = max if getattr(network.config, "heed_word_piece", "") == "last" else min
        rows = list(enumerate(pieces.word_ids()))
        chances = chances[
            [choose(row for row, own in rows if own == word) for word in range(len(ours["tokens"]))]
        ]
    elif "masks" in ours:
        chances = chances[pieces["input_ids"][0] == tokenizer.mask_token_id]
        names = [""] * chances.shape[1]  # pieces are spelt differently
    return [(names[int(row.argmax())], float(row.max())) for row in torch.atleast_2d(chances)]


def our_choices(line: dict[str, Any]) -> list[tuple[str, float | None]]:
    if "tags" in line:
        return [(tag, None) for tag in line["tags"]]
    if "masks" in line:
        return [("", guesses[0]["probability"]) for guesses in line["masks"]]
    if "value" in line:
        return [("", line["value"])]
    if "labels" in line:
        return list(line["probabilities"].items())
    return [(line["label"], line["probability"])]


def compare_continuations(
    model: Path, network: Any, tokenizer: Any, work: Path, options: argparse.Namespace
) -> Result:
    prompts = [text for text in ewt("dev") if len(tokenizer(text)["input_ids"]) < 40][:6]
    flags = ["--json", "--max-tokens", 20, "--precision", "float32"]
    lines = run(options.heed, "predict", model, written(prompts, work), *flags).output.splitlines()
    wrong = 0
    for prompt, line in zip(prompts, lines, strict=True):
        inputs = tokenizer(prompt, return_tensors="pt")
        ids = network.generate(**inputs, max_new_tokens=20, do_sample=False)[0]
        whole = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        wrong += whole != prompt + json.loads(line)["text"]
    text = written(prompts[:2], work)
    ours = run(options.heed, "eval", model, text, "--json", "--precision", "float32").json()["loss"]
    ids = tokenizer(text.read_text(encoding="utf-8"), return_tensors="pt")["input_ids"]
    gap = abs(ours - network(ids, labels=ids).loss.item())
    return (
        f"{wrong} of {len(prompts)} continuations differ, and the loss by {gap:.1e}",
        wrong == 0 and gap <= TOLERANCE,
    )


def compare_export(model: Path, work: Path, options: argparse.Namespace) -> Result:
    folder = work / "exported"
    run(options.heed, "export", model, "--out", folder)
    return compare_answers(model, folder, work, options)


def compare_answers(model: Path, folder: Path, work: Path, options: argparse.Namespace) -> Result:
    kind = json.loads((folder / "config.json").read_text())["architectures"][0]
    network, report = getattr(transformers, kind).from_pretrained(folder, output_loading_info=True)
    if report["missing_keys"] or (model != folder and any(report.values())):
        return f"transformers reports {report}", False
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = network.float()
    if kind.endswith(("CausalLM", "LMHeadModel")):
        return compare_continuations(model, network, tokenizer, work, options)
    texts = [text for text in ewt("dev") if len(tokenizer(text)["input_ids"]) < 64][:40]
    if kind.endswith("MaskedLM"):
        texts = [re.sub(r"\S+", tokenizer.mask_token, text, count=1) for text in texts]
    lines = map(
        json.loads,
        run(
            options.heed, "predict", model, written(texts, work), "--json", "--precision", "float32"
        ).output.splitlines(),
    )
    with torch.no_grad():
        pairs = [
            pair
            for text, line in zip(texts, lines, strict=True)
            for pair in zip(our_choices(line), their_choices(network, tokenizer, text, line), strict=True)
        ]
    wrong = sum(ours[0] != theirs[0] for ours, theirs in pairs)
    gaps = [abs(ours[1] - theirs[1]) for ours, theirs in pairs if ours[1] is not None]
    found = f"{kind}: {wrong} of {len(pairs):,} predictions differ"
    if gaps:
        found += f", and probabilities by at most {max(gaps):.1e}"
    return found, wrong == 0 and max(gaps, default=0) <= TOLERANCE


CHECKS: dict[str, Callable[[Path, Path, argparse.Namespace], Result]] = {
    "ids": compare_ids,
    "speed": compare_speed,
    "predict": compare_predict,
    "hidden": compare_hidden,
    "gradients": compare_gradients,
    "export": compare_export,
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--program", default=CHECKOUT / "build/tools/bench/bert_outputs")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    results = {}
    for model in options.models:
        with tempfile.TemporaryDirectory() as work:
            results[model] = CHECKS[options.check](model, Path(work), options)
    print_table(["model", options.check], [[str(model), found] for model, (found, _) in results.items()])
    if not all(agrees for _, agrees in results.values()):
        sys.exit("Heed and transformers disagree")


if __name__ == "__main__":
    main()
