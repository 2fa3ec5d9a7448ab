"""A program with its own HDF5, environment and children, which uses libheed_c.so on model.h5."""

import multiprocessing
import os
from ctypes import CDLL, c_char_p, c_size_t, c_void_p, string_at

import h5py

heed = CDLL("libheed_c.so.1")
heed.heed_load.restype = heed.heed_predict.restype = c_void_p
heed.heed_last_error.restype = c_char_p
libc = CDLL(None)
libc.getenv.restype = c_char_p
os.environ["OMP_NUM_THREADS"] = "5"  # after the library is loaded

threads_before = len(os.listdir("/proc/self/task"))
with h5py.File("model.h5"):
    model = heed.heed_load(b"model.h5")
assert model, heed.heed_last_error()


def predict(count):
    texts = (c_char_p * count)(*[b"a fine film"] * count)
    return string_at(heed.heed_predict(c_void_p(model), texts, None, c_size_t(count)))


here = predict(300)
assert len(os.listdir("/proc/self/task")) == threads_before + 5
assert libc.getenv(b"BLIS_ARCH_TYPE") is None
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(predict, [300] * 4) == [here] * 4
print("well behaved")
