"""Measurements, each run as `python -m benchmarks.NAME` and printed as Markdown."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does, before numpy loads
