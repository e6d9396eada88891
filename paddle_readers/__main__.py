"""``python -m paddle_readers`` is the ``paddle-readers`` command."""

import sys

from paddle_readers.cli import main

if __name__ == "__main__":
    sys.exit(main())
