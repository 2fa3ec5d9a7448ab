"""Times `heed data` on made-up files of each format, at two sizes.

A rate is the file's size over the fastest run's time from starting the command to its summary, which comes
before any example is printed. If reading is linear, the larger file's rate is no lower than the smaller's.
"""

import argparse
import csv
import gzip
import io
import json
import random
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from common import CHECKOUT, print_table


def table(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def json_lines(records: Iterable[object]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def workbook(rows: Iterable[Sequence[str]]) -> bytes:
    cells = ("".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in rows)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as parts:
        parts.writestr("xl/workbook.xml", '<workbook><sheet name="Texts" id="a"/></workbook>')
        parts.writestr(
            "xl/_rels/workbook.xml.rels", '<links><Relationship Id="a" Target="sheet.xml"/></links>'
        )
        parts.writestr(
            "xl/sheet.xml", "<worksheet>" + "".join(f"<row>{row}</row>" for row in cells) + "</worksheet>"
        )
    return archive.getvalue()


def made_up_files(count: int) -> dict[tuple[str, str], str | bytes]:
    """By task and file name. Each has `count` texts of twenty words."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlué", k=rng.randint(2, 8))) for _ in range(5000)] + [","] * 200
    sentences = [rng.choices(words, k=20) for _ in range(count)]
    tags = ["B-PER"] + ["O"] * 19
    rows = [(" ".join(sentence), rng.choice(["good", "bad"])) for sentence in sentences]
    objects = [{"text": text, "label": label} for text, label in rows]
    named = [("text", "label"), *rows]

    def columns(form: str) -> str:
        return "".join(
            "".join(form.format(i + 1, word, tags[i]) for i, word in enumerate(sentence)) + "\n"
            for sentence in sentences
        )

    word_rows = [
        (n, word, tags[i]) for n, sentence in enumerate(sentences) for i, word in enumerate(sentence)
    ]
    return {
        ("classifier", "texts.csv"): table(named),
        ("classifier", "texts.tsv"): table(named, "\t"),
        ("classifier", "windows-1252.csv"): table(named).encode("cp1252"),
        ("classifier", "texts.csv.gz"): gzip.compress(table(named).encode(), 1),
        ("classifier", "fasttext.txt"): "".join(f"__label__{label} {text}\n" for text, label in rows),
        ("classifier", "texts.jsonl"): json_lines(objects),
        ("classifier", "array.json"): json.dumps(objects),
        ("classifier", "texts.xlsx"): workbook(named),
        ("tagger", "tags.conllu"): columns("{}\t{}\t_\t{}\t_\t_\t0\tdep\t_\t_\n"),
        ("tagger", "tags.conll"): columns("{1}\t{2}\n"),
        ("tagger", "tags.jsonl"): json_lines({"tokens": sentence, "tags": tags} for sentence in sentences),
        ("tagger", "word-rows.csv"): table([("sentence", "word", "tag"), *word_rows]),
        ("tagger", "lists.csv"): table([("tokens", "tags"), *((sentence, tags) for sentence in sentences)]),
        ("tagger", "offsets.jsonl"): json_lines({"text": text, "label": [[0, 5, "PER"]]} for text, _ in rows),
    }


def seconds_to_read(heed: str, task: str, path: Path) -> float:
    """Infinite if the file is refused."""
    start = time.perf_counter()
    with subprocess.Popen(
        [heed, "data", task, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        assert run.stderr is not None
        is_read = run.stderr.readline().startswith(str(path))
        seconds = time.perf_counter() - start
        run.kill()
    return seconds if is_read else float("inf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "heed", nargs="*", default=[str(CHECKOUT / "build/heed")], help="the commands to compare"
    )
    parser.add_argument(
        "--texts", type=int, default=100_000, help="in the larger file; the smaller has a quarter"
    )
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    options = parser.parse_args()

    sizes = [options.texts // 4, options.texts]
    rates: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for count in sizes:
            for (task, name), content in made_up_files(count).items():
                path = Path(folder, name)
                megabytes = path.write_bytes(content.encode() if isinstance(content, str) else content) / 1e6
                runs = [
                    [seconds_to_read(heed, task, path) for heed in options.heed] for _ in range(options.runs)
                ]
                for seconds in map(min, zip(*runs, strict=True)):
                    rates.setdefault(name, []).append(
                        f"{megabytes / seconds:.1f}" if seconds < 1e9 else "refused"
                    )
    header = [f"{heed}, {count} texts" for count in sizes for heed in options.heed]
    print_table(["MB/s", *header], ([name, *row] for name, row in rates.items()))


if __name__ == "__main__":
    main()
