"""Record what Paddle 1.8.5 gives for the programs of cases.py, into recorded/.

micromamba create -y -p fluid-env -c conda-forge python=3.7 pip
fluid-env/bin/python -m pip install paddlepaddle==1.8.5 protobuf==3.20.3
fluid-env/bin/python tests/fluid/record.py
"""

import json
import runpy
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "recorded"


def write(name, entries):
    """Write one entry a line, so that a new recording gives a readable diff."""
    rows = (f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in entries.items())
    (RECORDED / name).write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


def interfaces(cases):
    """Give the arguments of each name of our table that 1.8.5 has."""
    table = runpy.run_path(str(HERE.parents[1] / "paddle_readers" / "fluid_names.py"))["MODULES"]
    found = {}
    for path, names in table.items():
        module = import_module(f"paddle.fluid.{path}".rstrip("."))
        for name in sorted(name for name in names if hasattr(module, name)):
            found[f"{path}.{name}".lstrip(".")] = cases.interface(getattr(module, name))
    return found


def feed(fluid, cases, inputs, samples):
    with fluid.program_guard(fluid.Program()):
        feeder = fluid.DataFeeder([fluid.data(*declaration) for declaration in inputs], fluid.CPUPlace())
    return cases.plain(feeder.feed(samples))


def main():
    import cases
    import paddle
    from paddle import fluid

    if paddle.__version__ != "1.8.5":
        sys.exit(f"This needs Paddle 1.8.5, not {paddle.__version__}.")
    checkpoint = str(RECORDED / "written_by_1.8.5")
    cases.train_and_save(fluid, checkpoint)
    write("resumed.json", {stem: cases.resume(fluid, str(RECORDED / stem)) for stem in cases.CHECKPOINTS})
    write("outcomes.json", {case: cases.outcome(fluid, case) for case in cases.CASES})
    write("statistics.json", {case: cases.statistics(fluid, case) for case in cases.RANDOM_CASES})
    write("feeds.json", {inputs[0][0]: feed(fluid, cases, inputs, samples) for inputs, samples in cases.FEEDS})
    write("interfaces.json", interfaces(cases))


if __name__ == "__main__":
    main()
