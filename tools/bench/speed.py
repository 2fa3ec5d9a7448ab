#!/usr/bin/env python3
"""Prints the speed tables: `heed bench` and PyTorch take turns, each run in a fresh process.

Figures are medians over the rounds. Run it on a quiet machine, with a Python that has torch.
Sentence lengths come from the data under HEED_DATA; without it, similar ones are drawn.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# Not torch: a child's peak memory starts from its parent's, so this process must stay small.
from common import Finished, command_line, data_folder, note, print_table, run, with_spread

WORKLOADS = ("tagger", "sentiment", "long")


@dataclass(frozen=True)
class Runs:
    rounds: Sequence[Finished]

    def median(self, field: str) -> float:
        return median(finished.json()[field] for finished in self.rounds)

    @property
    def speed(self) -> float:
        return self.median("tokens_per_s")

    @property
    def mib(self) -> float:
        return median(finished.peak_mib for finished in self.rounds)

    def __str__(self) -> str:
        return with_spread([finished.json()["tokens_per_s"] for finished in self.rounds])


@dataclass(frozen=True)
class Bench:
    options: argparse.Namespace

    def limits(self, threads: int | None = None) -> list[object]:
        return ["--threads", threads or self.options.threads, "--seconds", self.options.seconds]

    def heed(self, *words: object) -> list[object]:
        return [self.options.heed, "bench", *words, "--json"]

    def pytorch(self, workload: str, mode: str) -> list[object]:
        return [sys.executable, Path(__file__).with_name("speed_pytorch.py"), workload, mode, *self.limits()]

    def alternate(self, title: str, *commands: list[object]) -> list[Runs]:
        rounds = []
        for number in range(1, self.options.rounds + 1):
            rounds.append([run(*command) for command in commands])
            reports = [finished.json() for finished in rounds[-1]]
            speeds = ", ".join(f"{report['tokens_per_s']:,.0f}" for report in reports)
            note(f"{title}, round {number}: {speeds} tokens/s")
            counts = [report["parameters"] for report in reports]
            if len(set(counts)) > 1:
                sys.exit(f"{title}: the models differ: they have {counts} parameters")
        return [Runs(column) for column in zip(*rounds, strict=True)]


def training(bench: Bench) -> None:
    speeds, memory = [], []
    for name in bench.options.workloads:
        commands = (
            bench.heed(name, *bench.limits()),
            bench.pytorch(name, "usual"),
            bench.pytorch(name, "tuned"),
        )
        heed, usual, tuned = bench.alternate(name, *commands)
        ratios = f"{heed.speed / usual.speed:.2f}×", f"**{heed.speed / max(usual.speed, tuned.speed):.2f}×**"
        gflops, peak = heed.median("gflops"), heed.median("peak_gflops")
        share = f"{gflops:.0f} of {peak:.0f} ({gflops / peak:.0%})"
        speeds.append([name, str(heed), str(usual), str(tuned), *ratios, share])
        mebibytes = (f"{runs.mib:.0f}" for runs in (heed, usual, tuned))
        memory.append([name, *mebibytes, f"{heed.mib / min(usual.mib, tuned.mib):.0%}"])
    systems = "Heed", f"PyTorch {tuned.rounds[0].json()['version']}, usual", "PyTorch, tuned"
    print_table(["tokens/s", *systems, "over usual", "over the faster", "GFLOP/s of FMA peak"], speeds)
    print_table(["peak resident MiB", *systems, "Heed of the smaller"], memory)


def bf16(bench: Bench) -> None:
    rows = []
    for name in bench.options.workloads:
        ours = (
            bench.heed(name, *bench.limits(), "--precision", precision) for precision in ("bf16", "float32")
        )
        theirs = (bench.pytorch(name, mode) for mode in ("bf16", "tuned"))
        runs = bench.alternate(f"{name} in bf16", *ours, *theirs)
        over = runs[1].speed, max(runs[2].speed, runs[3].speed)
        rows.append([name, *map(str, runs), *(f"**{runs[0].speed / other:.2f}×**" for other in over)])
    systems = "Heed, bf16", "float32", "PyTorch, bf16", "float32"
    print_table(["tokens/s", *systems, "over Heed's float32", "over PyTorch's faster"], rows)


def scaling(bench: Bench) -> None:
    rows = []
    for name in bench.options.workloads:
        reports = [run(*bench.heed(name, *bench.limits(cores), "--simulate")).json() for cores in (2, 16, 64)]
        rows.append(
            [name, f"{reports[1]['serial_share']:.1%}", *(f"{each['gain']:.1f}×" for each in reports)]
        )
    print_table(["expected gain over one core", "serial share", "2 cores", "16 cores", "64 cores"], rows)


def prediction(bench: Bench) -> None:
    rows = []
    for mode, title in (("one", "one 20-word sentence"), ("bulk", "in bulk")):
        ours = bench.heed("tagger", "--predict", mode, *bench.limits())
        heed, pytorch = bench.alternate(f"prediction, {title}", ours, bench.pytorch("tagger", mode))
        ways = " or ".join(sorted({finished.json()["way"] for finished in pytorch.rounds}))
        rows.append([title, str(heed), str(pytorch), f"**{heed.speed / pytorch.speed:.2f}×**", ways])
    print_table(["prediction, tokens/s", "Heed", "PyTorch", "ratio", "PyTorch's fastest way"], rows)


def threads(bench: Bench) -> None:
    one, many = bench.alternate("threads", *(bench.heed("sentiment", *bench.limits(n)) for n in (1, None)))
    row = ["sentiment", str(one), str(many), f"**{many.speed / one.speed:.2f}×**"]
    print_table(["tokens/s", "1 thread", f"{bench.options.threads} threads", "ratio"], [row])


def attention_memory(bench: Bench) -> None:
    rows = []
    before: tuple[int, float] | None = None
    for length in bench.options.lengths:
        one_step = "--length", length, "--batch", 1, "--steps", 1, "--threads", bench.options.threads
        mib = run(*bench.heed("long", *one_step)).peak_mib
        growth = f"{1024 * (mib - before[1]) / (length - before[0]):.0f}" if before else "–"
        rows.append([f"{length:,}", f"{mib:.0f}", growth])
        before = length, mib
    print_table(["tokens in one sequence", "peak resident MiB", "KiB for each further token"], rows)


SECTIONS = {
    "training": training,
    "prediction": prediction,
    "threads": threads,
    "scaling": scaling,
    "memory": attention_memory,
    "bf16": bf16,
}


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument(
        "--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS)[:-1], help="default: all but bf16"
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="for training")
    parser.add_argument("--lengths", nargs="+", type=int, default=(512, 2048, 8192), help="for memory")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--seconds", type=float, default=2, help="timed in each run (default: 2)")
    options = parser.parse_args()
    if min(options.rounds, options.seconds, options.threads) <= 0:
        parser.error("--rounds, --seconds and --threads must be positive")
    options.lengths = sorted(set(options.lengths))
    if data_folder() is None:
        print("HEED_DATA is not set, so the sentence lengths are drawn.\n")
    for section in options.sections:
        SECTIONS[section](Bench(options))


if __name__ == "__main__":
    main()
