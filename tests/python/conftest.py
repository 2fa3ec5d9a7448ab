import json
import random
import subprocess
from pathlib import Path

import heed
import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SAMPLES = CHECKOUT / "datasets/samples"
FIXTURES = CHECKOUT / "tests/fixtures/format-1"
TINY = {
    "width": 16,
    "heads": 2,
    "layers": 1,
    "epochs": 5,
    "learning_rate": 0.01,
    "threads": 1,
    "verbose": False,
}


def reviews(count, seed=1):
    """Filler around one word that gives the label away: 10 is good, and 9 bad."""
    chance = random.Random(seed)
    filler = ["the", "film", "plot", "was", "quite", "acting", "so", "very"]
    words = [chance.choice(["great", "fine"] if i % 2 else ["awful", "dull"]) for i in range(count)]
    return [" ".join([*chance.sample(filler, 2), word, *chance.sample(filler, 2)]) for word in words], [
        10 if i % 2 else 9 for i in range(count)
    ]


def command(*words, stdin=None):
    """The lines of JSON that the command prints."""
    done = subprocess.run(["heed", *map(str, words), "--json"], input=stdin, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="session")
def classifier():
    return heed.Classifier(**TINY).fit(*reviews(400))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
