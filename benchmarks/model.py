"""Turning search by meaning on in a scratch home. The model and the sets' vectors are kept from run to run."""

import os
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does

import numpy as np

from mematrix.search import similarity
from mematrix.search.meaning import VECTOR_BYTES, cache_path
from mematrix.search.model import files
from mematrix.search.model.encoder import Encoder
from mematrix.search.model.install import install
from mematrix.store.disk.folders import data_folder
from mematrix.store.index.vectors import VectorCache

KEPT = Path(os.environ.get("MEMATRIX_BENCHMARK_CACHE") or Path(tempfile.gettempdir(), "mematrix-benchmarks"))
MODEL = KEPT / files.REVISION
REAL_VECTORS = 500


def download():
    """Call this before entering a scratch home, whose environment names no mirror or proxy."""
    install(str(MODEL))


def switch_on():
    Path(data_folder()).mkdir(parents=True, exist_ok=True)
    Path(files.model_folder()).symlink_to(MODEL)
    Path(files.switch_path()).touch()


@contextmanager
def kept_vectors(name):
    """Start from the vectors that the last run made for this set, and keep them for the next."""
    kept, cache = KEPT / f"{name}-{Path(cache_path()).name}", Path(cache_path())
    if kept.exists():
        shutil.copy(kept, cache)
    yield
    shutil.copy(cache, kept)


def switch_on_with_stand_ins(texts):
    """For timing alone. A sample is embedded, and each text gets one of the sample's vectors with a little noise.

    A search reads and multiplies every vector whatever it holds, and embedding 100,000 texts takes 20 minutes.
    """
    switch_on()
    sample = Encoder(str(MODEL)).embed(texts[:REAL_VECTORS])
    random = np.random.default_rng(0)
    with closing(VectorCache(cache_path(), VECTOR_BYTES, 1)) as cache:
        for start in range(0, len(texts), REAL_VECTORS):
            some = texts[start : start + REAL_VECTORS]
            vectors = sample[: len(some)] + random.normal(0, 0.005, (len(some), files.WIDTH))
            cache.add(dict(zip(some, similarity.pack(vectors), strict=True)))
