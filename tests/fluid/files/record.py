"""Save the programs of programs.py with Paddle 1.8.5 into by_1.8.5/, beside what they give there.

fluid-env/bin/python tests/fluid/files/record.py    # ../record.py says how to make that environment
"""

import json
import shutil
import sys
from pathlib import Path

SAVED = Path(__file__).resolve().parent / "by_1.8.5"


def forget_call_stacks(fluid, path):
    """Drop the Python traceback that each op carries, which holds this machine's paths and most of the bytes."""
    description = fluid.proto.framework_pb2.ProgramDesc.FromString(path.read_bytes())
    for op in description.blocks[0].ops:
        for attribute in op.attrs:
            if attribute.name == "op_callstack":
                del attribute.strings[:]
    path.write_bytes(description.SerializeToString())


def model(fluid, programs, name):
    executor, folder = fluid.Executor(fluid.CPUPlace()), str(SAVED / name)
    outputs = programs.save(fluid, name, folder)
    forget_call_stacks(fluid, SAVED / name / "__model__")
    results = programs.run(fluid, *fluid.io.load_inference_model(folder, executor, params_filename="params"))
    for expression, variables in outputs.items():
        own, results = results[: len(variables)], results[len(variables) :]
        yield expression, [[array.dtype.name, array.shape, lengths, numbers(array)] for array, lengths in own]


def numbers(array):
    return [float(f"{n:.6g}") if isinstance(n, float) else n for n in array.ravel().tolist()]


def checkpoints(fluid, programs):
    for optimizer in programs.OPTIMIZERS:
        classifier = programs.Classifier(fluid, optimizer)
        classifier.train()
        executor, program = classifier.executor, classifier.program
        fluid.io.save_persistables(executor, str(SAVED / "persistables"), program, optimizer)
        if optimizer == "Adam":
            fluid.save(program, str(SAVED / "pickled"))
            (SAVED / "pickled.pdmodel").unlink()  # Nothing reads it.
            fluid.io.save_inference_model(str(SAVED / "classifier"), ["points"], [classifier.scores], executor, program)
            forget_call_stacks(fluid, SAVED / "classifier" / "__model__")
            yield "predictions", classifier.predict()
            hidden = executor.run(classifier.test_program, classifier.feed, [classifier.hidden])[0]
            yield "hidden", [classifier.hidden.name, hidden.tolist()]
        yield optimizer, classifier.train()


def main():
    import paddle
    import programs
    from paddle import fluid

    if paddle.__version__ != "1.8.5":
        sys.exit(f"This needs Paddle 1.8.5, not {paddle.__version__}.")
    shutil.rmtree(SAVED, ignore_errors=True)
    entries = [
        *checkpoints(fluid, programs),
        *(entry for name in programs.MODELS for entry in model(fluid, programs, name)),
    ]
    rows = (f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in entries)
    (SAVED / "results.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
