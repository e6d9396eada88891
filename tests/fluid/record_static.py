"""Record what Paddle 1.8.5 gives for the programs of each static_cases*.py, or of those named, into recorded/.

fluid-env/bin/python tests/fluid/record_static.py [static_cases ...]

record.py says how to make that environment.
"""

import os
import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))


def main():
    import paddle
    from paddle import fluid

    from tests.fluid import record, static_programs

    if paddle.__version__ != "1.8.5":
        sys.exit(f"This needs Paddle 1.8.5, not {paddle.__version__}.")
    for stem in sys.argv[1:] or static_programs.CASE_FILES:
        programs = import_module(f"tests.fluid.{stem}").PROGRAMS
        record.write(f"{stem}.json", {name: static_programs.outcome(fluid, run) for name, run in programs.items()})


if __name__ == "__main__":
    main()
    os._exit(0)  # Paddle 1.8.5 never ends by itself once a program has made a py_reader.
