#!/usr/bin/env python3
"""Fine-tunes a BERT with Heed's defaults, then with `transformers` by the same recipe, and compares them.

  HEED_DATA=data tools/bench/finetune.py MODEL_FOLDER sst2 [--epochs 1 --frozen-layers 2 ...]

Flags that it does not know go to `heed train`. The recipe is read back from Heed's checkpoint.
`transformers` gets batches sorted by length, fused attention and AdamW, flushed denormals, a malloc
that keeps its memory, and bf16 autocast where the CPU has it.

Tokens are word pieces, without [CLS], [SEP] and padding, over the time of the training steps alone.
Seconds are for the whole run, from reading the data to scoring the test set.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from accuracy_sets import EWT, SST, WAIMAI, write_waimai
from common import command_line, data_folder, lines_of, print_table, run

SETS = {"sst2": ("classifier", SST), "ewt": ("tagger", EWT), "waimai": ("classifier", WAIMAI)}


@dataclass(frozen=True)
class Result:
    dev: float
    test: float
    tokens_per_s: float
    seconds: float
    peak_mib: float

    def cells(self) -> list[str]:
        return [
            f"{100 * self.dev:.2f}",
            f"{100 * self.test:.2f}",
            *(f"{figure:,.0f}" for figure in (self.tokens_per_s, self.seconds, self.peak_mib)),
        ]


def timed(*words: object) -> tuple[str, str, float, float]:
    """Runs a command and shows its progress. Returns its output, that progress, seconds and peak MiB."""
    start = time.perf_counter()
    progress = ""
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(
            list(map(str, words)), stdout=output, stderr=subprocess.PIPE, text=True
        ) as process:
            for line in process.stderr or ():
                sys.stderr.write(line)
                progress += line
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            sys.exit(f"{words[0]}: exit status {process.returncode}")
        output.seek(0)
        return output.read(), progress, time.perf_counter() - start, usage.ru_maxrss / 1024


def first_lines(file: Path, count: int, folder: Path) -> str:
    (folder / file.name).write_text("".join(line + "\n" for line in lines_of(file)[:count]))
    return str(folder / file.name)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("model", help="a Hugging Face BERT, by its folder or name")
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, metavar="N", help="only the first N texts of each file of sst2")
    parser.add_argument("--keep", type=Path, help="a folder for the checkpoint and the results")
    parser.add_argument(
        "--only", choices=["heed", "transformers"], help="transformers needs Heed's run in --keep"
    )
    options, heed_flags = parser.parse_known_args()
    data = data_folder() or sys.exit("set HEED_DATA to the folder that tools/fetch-data filled")
    task, patterns = SETS[options.set]
    shared = ["--threads", options.threads, "--seed", options.seed]

    with tempfile.TemporaryDirectory() as scratch:
        folder: Path = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if options.set == "waimai":
            write_waimai(data, folder)
        train, dev, test = (pattern.format(data=data, derived=folder) for pattern in patterns)
        if options.first:
            train, dev, test = (first_lines(Path(file), options.first, folder) for file in (train, dev, test))
        checkpoint, saved = folder / "model.h5", folder / "results.json"
        results: dict[str, Result] = {}
        if options.only != "transformers":
            files = ["--train", train, "--dev", dev, "--test", test, "--out", checkpoint, "--overwrite"]
            output, progress, *times = timed(
                options.heed, "train", task, "--from", options.model, *files, *shared, "--json", *heed_flags
            )
            scores = json.loads(output)
            speed = float(re.findall(r"(\d+) tokens/s", progress)[-1])
            results["Heed"] = Result(
                scores["dev"]["accuracy"], scores["test"]["accuracy"], speed, times[0], times[1]
            )
        elif saved.exists():
            results["Heed"] = Result(**json.loads(saved.read_text())["Heed"])
        else:
            sys.exit("--only transformers needs --keep FOLDER, with Heed's run in it")

        if options.only != "heed":
            job = {
                "task": task,
                "recipe": run(options.heed, "inspect", checkpoint, "--json").json()["config"],
            }
            for name, file in {"train": train, "dev": dev, "test": test}.items():
                job[name] = [
                    json.loads(line) for line in run(options.heed, "data", task, file).output.split("\n")[:-1]
                ]
            (folder / "job.json").write_text(json.dumps(job))
            peer = Path(__file__).with_name("finetune_transformers.py")
            output, _, seconds, peak = timed(
                sys.executable, peer, options.model, folder / "job.json", *shared
            )
            results["transformers"] = Result(**json.loads(output), seconds=seconds, peak_mib=peak)
        saved.write_text(json.dumps({name: asdict(result) for name, result in results.items()}))

    header = [
        f"{Path(options.model).name}, {options.set}",
        "Dev",
        "Test",
        "Tokens/s",
        "Seconds",
        "Peak MiB",
    ]
    print_table(header, ([name, *result.cells()] for name, result in results.items()))
    if len(results) == 2:
        ours, theirs = results.values()
        print(f"Heed: {100 * (ours.test - theirs.test):+.2f} points on test", end=", ")
        print(f"{theirs.seconds / ours.seconds:.2f} times as fast over the whole run")


if __name__ == "__main__":
    main()
