"""FAISS, and where it runs: on the first GPU if that works, and else on the CPU. Import `faiss` from here."""

import ctypes
import os
import subprocess
import sys
from functools import cache
from importlib import import_module
from typing import Any

from numpy._core._multiarray_umath import __cpu_features__

from ..errors import notice

_TRIAL = """
import faiss, numpy
if faiss.get_num_gpus():
    vectors = numpy.eye(8, dtype="float32")
    index = faiss.index_cpu_to_all_gpus(faiss.IndexFlatIP(8), ngpu=1)
    index.add(vectors)
    assert index.search(vectors, 1)[1].ravel().tolist() == list(range(8)), "a trial search went wrong"
    print("cuda")
"""


def _import_faiss() -> Any:
    """faiss-gpu's old OpenBLAS takes kernels from 2004 on a CPU that it doesn't know, unless told which to take."""
    kernels = "SkylakeX" if __cpu_features__.get("AVX512_SKX") else "Haswell"
    if "OPENBLAS_CORETYPE" in os.environ or not __cpu_features__.get("AVX2"):
        return import_module("faiss")
    os.environ["OPENBLAS_CORETYPE"] = kernels
    try:
        return import_module("faiss")
    finally:
        del os.environ["OPENBLAS_CORETYPE"]  # Newer copies of OpenBLAS choose well.


faiss = _import_faiss()


@cache
def device() -> str:
    """The GPU is tried in another process, since FAISS aborts on a faulty driver or a card that it lacks code for."""
    if not hasattr(faiss, "StandardGpuResources") or not _has_driver():
        return "cpu"
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], capture_output=True, text=True, check=False)
    if trial.returncode:
        cause = trial.stderr.strip().rpartition("\n")[2].rpartition("details: ")[2] or f"exit status {trial.returncode}"
        notice(f"FAISS can't use the GPU, so it runs on the CPU. The cause: {cause}")
    return "cuda" if not trial.returncode and "cuda" in trial.stdout else "cpu"


def cards() -> int:
    """How many GPUs FAISS may take."""
    return int(device() == "cuda")


def placed(index: Any) -> Any:
    """The index, on the device."""
    return faiss.index_cpu_to_all_gpus(index, ngpu=cards()) if cards() else index


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
