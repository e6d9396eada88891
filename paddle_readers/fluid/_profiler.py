"""`fluid.profiler`, which measures nothing: the operators that it timed are gone, and no result depends on it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def start_profiler(state: str, tracer_option: str = "Default") -> None:
    warnings.warn("fluid.profiler measures nothing and writes no file here; use paddle.profiler.", stacklevel=2)


def stop_profiler(sorted_key: str | None = None, profile_path: str = "/tmp/profile") -> None:
    """Do nothing."""


def reset_profiler() -> None:
    """Do nothing."""


@contextmanager
def profiler(
    state: str, sorted_key: str | None = None, profile_path: str = "/tmp/profile", tracer_option: str = "Default"
) -> Iterator[None]:
    start_profiler(state)
    yield


@contextmanager
def cuda_profiler(output_file: str, output_mode: str | None = None, config: Any = None) -> Iterator[None]:
    start_profiler("GPU")
    yield
