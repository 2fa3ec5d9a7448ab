"""The package inside a program that has threads, children, signals and libraries of its own."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import h5py
import heed
import pytest
from conftest import FIXTURES, TINY, reviews


def test_fit_leaves_no_files_and_speaks_through_python(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    texts, labels = reviews(100)
    with pytest.warns(heed.HeedWarning, match="also occur in training"):
        heed.Classifier(**TINY | {"verbose": True}).fit(texts, labels, dev=(texts, labels))
    assert os.listdir(tmp_path) == []
    progress = capsys.readouterr().err
    assert "epoch 5/5" in progress and str(tmp_path) not in progress


@pytest.fixture
def ctrl_c_works():
    """A job in the background starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_works")
@pytest.mark.parametrize("flags", [{}, {"out": "m.h5"}])
def test_ctrl_c_stops_training_while_other_threads_run(flags, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    is_training = threading.Event()

    class Progress:
        def write(self, text):
            if "epoch" in text:
                is_training.set()

        def flush(self):
            pass

    monkeypatch.setattr(sys, "stderr", Progress())
    interrupter = threading.Thread(
        target=lambda: is_training.wait(60) and os.kill(os.getpid(), signal.SIGINT)
    )
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        heed.Classifier(**TINY | {"epochs": 10_000, "verbose": True}).fit(*reviews(400), **flags)
    interrupter.join()
    assert os.listdir(tmp_path) == (["m.resume.h5"] if flags else [])


def test_threads_train_and_predict_side_by_side(classifier):
    texts, labels = reviews(400)
    expected = classifier.predict_proba(texts).tolist()
    jobs = [lambda: classifier, lambda: heed.Classifier(**TINY | {"threads": 2}).fit(texts, labels)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: job().predict_proba(texts).tolist(), jobs)) == [expected] * 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_predict(method):
    model = heed.load(FIXTURES / "classifier.h5", threads=2)
    texts = reviews(300)[0]
    expected = model.answers(texts)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(model.answers, [texts] * 2).get(60) == [expected] * 2


def test_a_file_that_h5py_holds_is_read(classifier):
    classifier.save("m.h5")
    with h5py.File("m.h5") as file:
        assert [str(label) for label in heed.load("m.h5").classes_] == list(file["vocabulary/labels"].asstr())


def test_it_needs_neither_numpy_nor_scikit_learn():
    script = f"""
import sys
sys.modules["numpy"] = sys.modules["sklearn"] = sys.modules["pandas"] = None
import heed
model = heed.Classifier(**{TINY}).fit(*{reviews(200)})
print(model.predict(["so great"]), model.classes_, len(model.embed(["fine"])[0]))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[10] [9, 10] 16\n"
