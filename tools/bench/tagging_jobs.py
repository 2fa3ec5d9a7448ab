#!/usr/bin/env python3
"""Prints the figures of docs/accuracy.md, with default flags and linear baselines.

It fails if `heed eval` differs from the CoNLL 2018 scorer or seqeval, or UD's validator refuses a parse.
Needs the data under HEED_DATA (see tools/fetch-data), the encoders, udtools, seqeval and scikit-learn.
"""

import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from common import command_line, conllu_sentences, data_folder, print_table, run
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities
from tagging_baselines import linear_parse, linear_tags
from text_jobs import MINILM, Bench
from udtools.udeval import evaluate, load_conllu_file

# Each has its files, a language or the columns of words and tags, and what to start from.
TREEBANKS = {
    "ewt": ("ud-ewt/en_ewt-ud-*.conllu", "en", ""),
    "ewt-minilm": ("ud-ewt/en_ewt-ud-*.conllu", "en", MINILM),
    "uyghur": ("ud-uyghur-udt/ug_udt-ud-*.conllu", "ug", ""),
    "chinese": ("ud-gsd-1.4/zh-ud-*.conllu", "zh", ""),
}
DANISH = [f"uner-danish/da_ddt-ud-{part}.iob2" for part in ("train", "dev", "test")]
WNUT = ["wnut17/wnut17train.conll", "wnut17/emerging.dev.conll", "wnut17/emerging.test.annotated"]
ENTITIES = {
    "danish": (DANISH, ""),
    "danish-minilm": (DANISH, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "wnut": (WNUT, ""),
    "wnut-roberta": (WNUT, "FacebookAI/roberta-base"),
}
OFFICIAL = {
    "sentences": "Sentences",
    "words": "Words",
    "upos": "UPOS",
    "xpos": "XPOS",
    "features": "UFeats",
    "lemmas": "Lemmas",
    "uas": "UAS",
    "las": "LAS",
}


def train(bench: Bench, name: str, task: str, files: Sequence[Path], start: str) -> Path:
    return bench.train(
        name, task, "--train", files[0], "--dev", files[1], *(["--from", start] if start else [])
    )


def words_in(path: Path) -> list[list[list[str]]]:
    rows = ([line.split("\t") for line in block.split("\n")] for block in conllu_sentences(path))
    return [[row for row in sentence if row[0].isdigit()] for sentence in rows]


def raw_text(path: Path) -> str:
    """A line for each paragraph, between blank ones."""
    text = ""
    for block in conllu_sentences(path):
        if "# newpar" in block or "# newdoc" in block:
            text += "\n\n"
        covered = 0
        for row in (line.split("\t") for line in block.strip().split("\n") if not line.startswith("#")):
            if "." not in row[0] and int(row[0].split("-")[0]) > covered:
                covered = int(row[0].split("-")[-1])
                text += row[1] + ("" if "SpaceAfter=No" in row[9] else " ")
    return text + "\n"


def checked_scores(bench: Bench, model: Path, gold: Path, language: str, raw: bool) -> list[str]:
    ours = run(bench.heed, "eval", model, gold, "--json", *(["--raw"] if raw else [])).json()
    text, parsed = bench.models / "raw.txt", bench.models / "parsed.conllu"
    text.write_text(raw_text(gold), encoding="utf-8")
    parsed.write_text(bench.command("predict", model, text if raw else gold), encoding="utf-8")
    if raw:
        run(sys.executable, "-m", "udtools.cli", "--lang", language, "--level", 2, parsed)
    theirs = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(parsed)))
    for name, official in OFFICIAL.items():
        if name in ours and abs(ours[name] - theirs[official].f1) > 1e-6:
            sys.exit(f"{model}: {name} is {ours[name]}, but officially {theirs[official].f1}")
    return [f"{100 * ours[name]:.1f}" if name in ours else "-" for name in OFFICIAL]


def parsing_rows(bench: Bench, name: str) -> list[list[str]]:
    pattern, language, start = TREEBANKS[name]
    files = bench.parts(pattern)
    model = train(bench, name, "parser", files, start)
    rows = [[name, *checked_scores(bench, model, files[2], language, raw=False)]]
    if "SpaceAfter" in files[2].read_text(encoding="utf-8"):  # else the text is not known
        rows.append([f"{name}, raw", *checked_scores(bench, model, files[2], language, raw=True)])
    if not start:
        baseline = linear_parse(words_in(files[0]), words_in(files[2]))
        rows.append(
            [
                f"{name}, linear",
                *(f"{100 * baseline[key]:.1f}" if key in baseline else "-" for key in OFFICIAL),
            ]
        )
    return rows


def entity_row(bench: Bench, name: str) -> list[str]:
    names, start = ENTITIES[name]
    files = [bench.data / file for file in (*names[:2], names[2 if bench.split == "test" else 1])]
    model = train(bench, name, "tagger", files, start)
    known, new = (bench.lines("data", "tagger", file) for file in (files[0], files[2]))
    truth = [sentence["tags"] for sentence in new]
    ours = bench.scores(model, files[2])["spans"]["f1"]
    answers = bench.answers(
        "predict", model, (" ".join(sentence["tokens"]) for sentence in new), "--pretokenized"
    )
    if abs(ours - f1_score(truth, [answer["tags"] for answer in answers])) > 1e-6:
        sys.exit(f"{model}: span F1 differs from seqeval's")
    right, claimed = 0, []
    for answer, tags in zip(answers, truth, strict=True):
        right += len(set(get_entities(tags)) & set(get_entities(answer["tags"])))
        claimed += [entity["probability"] for entity in answer["entities"]]
    guesses = linear_tags(
        [s["tokens"] for s in known], [s["tags"] for s in known], [s["tokens"] for s in new]
    )
    figures = ours, f1_score(truth, guesses), sum(claimed) / len(claimed), right / len(claimed)
    return [name, *(f"{100 * figure:.1f}" for figure in figures)]


def speed_rows(bench: Bench) -> list[list[str]]:
    files = bench.parts(TREEBANKS["ewt"][0])
    model, text = train(bench, "ewt", "parser", files, ""), bench.models / "raw.txt"
    rows = []
    for copies in (2, 20):
        text.write_text(raw_text(files[2]) * copies, encoding="utf-8")
        start = time.perf_counter()
        peak = run(bench.heed, "predict", model, text, "--threads", bench.threads).peak_mib
        words = copies * sum(map(len, words_in(files[2])))
        rows.append([f"{words:,}", f"{words / (time.perf_counter() - start):,.0f}", f"{peak:.0f}"])
    return rows


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("jobs", nargs="*", help=f"default: {' '.join([*TREEBANKS, *ENTITIES])} speed")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the models; those in it are not trained again"
    )
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    data = data_folder() or sys.exit("set HEED_DATA to the folder that tools/fetch-data filled")
    jobs = options.jobs or [*TREEBANKS, *ENTITIES, "speed"]
    if unknown := set(jobs) - {*TREEBANKS, *ENTITIES, "speed"}:
        parser.error(f"unknown jobs: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.heed, options.threads, data, options.keep or Path(scratch), options.split)
        bench.models.mkdir(parents=True, exist_ok=True)
        print_table(
            ["treebank", *OFFICIAL.values()],
            [row for job in jobs if job in TREEBANKS for row in parsing_rows(bench, job)],
        )
        print_table(
            ["entities", "span F1", "linear", "mean probability", "precision"],
            [entity_row(bench, job) for job in jobs if job in ENTITIES],
        )
        if "speed" in jobs:
            print_table(["words", "words/s", "peak MiB"], speed_rows(bench))


if __name__ == "__main__":
    main()
