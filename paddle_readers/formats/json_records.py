"""A JSON file of records, read whole."""

from __future__ import annotations

import json
import re
from typing import Any

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.annotations.json_values import parse_json
from paddle_readers.formats.encodings import announced_encoding
from paddle_readers.formats.inflating import open_bytes, require_modest
from paddle_readers.formats.storage import existing_file

MAX_BYTES = 512 << 20


def read_records(path: StrPath) -> list[Any]:
    """Return the entries of an array, or the objects that follow one another on lines of their own."""
    with open_bytes(file := existing_file(path)) as content:
        require_modest(file)
        data = content.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FormatError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB for records. Split it.", path)
    encoding = announced_encoding(data, path)
    try:
        text = data.decode(encoding)
        # No string holds a line end, so each of these stands between two records.
        is_array = text.lstrip().startswith("[")
        return list(parse_json(text if is_array else "[" + re.sub(r"\}(?=[ \t\r]*\n\s*\{)", "},", text) + "]"))
    except UnicodeError:
        raise FormatError(f"it is not valid {encoding}. Save it as UTF-8.", path) from None
    except json.JSONDecodeError as error:
        raise FormatError(f"this is not valid JSON ({error.msg}). Mend it.", path, error.lineno) from None
    except DataError as error:
        raise FormatError(str(error), path) from None
