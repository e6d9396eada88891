import os
import shutil
import sys
from pathlib import Path

import paddle
import pytest

from tests.support import run


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """The environment of a process whose device is the stand-in, npu:0."""
    if paddle.is_compiled_with_cuda():
        pytest.skip("the stand-in needs a CPU build of Paddle: paddlepaddle-gpu 2.6.2 loads no device plug-ins")
    if sys.platform != "linux" or not shutil.which("g++"):
        refuse = pytest.fail if os.environ.get("REQUIRE_STAND_IN_DEVICE") else pytest.skip
        refuse("the stand-in device needs Linux and g++")
    folder = tmp_path_factory.mktemp("plug-ins")
    source, headers = Path(__file__).with_name("npu.cc"), paddle.sysconfig.get_include()
    done = run(["g++", "-std=c++17", "-shared", "-fPIC", f"-I{headers}", source, "-o", folder / "libnpu.so"])
    assert done.returncode == 0, done.stderr
    return {
        **os.environ,
        "CUSTOM_DEVICE_ROOT": os.fspath(folder),
        "FAKE_LAZY": "1",
        # glibc then overwrites what is freed and keeps it mapped, so a late copy gives wrong values, not luck.
        "MALLOC_PERTURB_": "165",
        "MALLOC_MMAP_MAX_": "0",
        "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    }
