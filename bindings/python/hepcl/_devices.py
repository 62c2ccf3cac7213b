"""Choosing a device."""

import functools
import json
import os
from typing import Any, NamedTuple

from . import _native


class Device(NamedTuple):
    """An OpenCL device. Its place in `devices()`, or part of its name, selects it."""

    name: str
    driver: str
    has_doubles: bool


def devices() -> list[Device]:
    """The OpenCL devices. The host is always there too, as `device="host"`."""
    return [Device(*device) for device in _native.devices()]


@functools.cache
def _opened(selector: str, process: int) -> _native.Context:
    """A forked process cannot use its parent's."""
    return _native.Context(selector)


def context(device: str | int) -> _native.Context:
    return _opened(str(device), os.getpid())


def context_for_samples(device: str | int) -> _native.Context:
    """The host counts its own arrays faster than they reach a GPU, and starts no driver."""
    return context("host" if device == "auto" and not os.environ.get("HEPCL_DEVICE") else device)


def bench(filter: str = "", *, full: bool = False, device: str | int = "auto") -> dict[str, Any]:
    """Verify and time the cases whose names contain `filter`, as `hepcl bench --json` does."""
    run: dict[str, Any] = json.loads(context(device).bench(filter, full))
    return run
