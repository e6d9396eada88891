"""Text files that give a mask's classes their colours, as CamVid's ``label_colors.txt`` and CVAT's ``labelmap.txt``."""

from __future__ import annotations

import re

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.storage import existing_file
from paddle_readers.formats.text.lines import read_lines

_GAP = r"[\s,;:]"
_COLOUR = rf"(?P<r>\d{{1,3}}){_GAP}+(?P<g>\d{{1,3}}){_GAP}+(?P<b>\d{{1,3}})"
_LINES = (
    re.compile(rf"{_COLOUR}{_GAP}+(?P<name>[^\s,;:\d].*)"),
    re.compile(r"(?P<name>[^:]+):(?P<r>\d{1,3}),(?P<g>\d{1,3}),(?P<b>\d{1,3})(?::.*)?"),
    re.compile(rf"(?P<name>[^,;\t]*[^\s,;\d](?:[^,;\t]*[,;\t]|\d* ))\s*{_COLOUR}"),
)
_CHANNEL = re.compile(r"(?<![a-z])(?:r|g|b|red|green|blue)(?![a-z])")
_LONGEST_LINE = 200


def read_colour_list(path: StrPath) -> dict[tuple[int, ...], str]:
    """Return the name of each colour, in the file's order. A header may put the channels in another order."""
    shown = existing_file(path)
    lines = [(number, line.replace('"', "").strip(", ;	")) for number, line in enumerate(read_lines(shown).lines, 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    has_header = bool(lines) and not any(map(str.isdigit, lines[0][1]))
    channels = [word[0] for word in _CHANNEL.findall(lines[0][1].lower())] if has_header else []
    order = [channels.index(channel) for channel in "rgb"] if sorted(channels) == list("bgr") else [0, 1, 2]
    names: dict[tuple[int, ...], str] = {}
    for number, line in lines[has_header:]:
        forms = _LINES if len(line) <= _LONGEST_LINE else ()
        found = next(filter(None, (form.fullmatch(line) for form in forms)), None)
        if found is None or max(colour := tuple(int(found["rgb"[place]]) for place in order)) > 255:
            reason = f"expected a name and three levels from 0 to 255, such as '64 0 128 Car'; found {line!r:.80}."
            raise FormatError(f"{reason} Mend the line, or pass colors= a dict.", shown, number)
        if colour in names:
            raise FormatError(f"the colour {colour} is that of {names[colour]!r} too. Keep one line.", shown, number)
        names[colour] = found["name"].strip(", ;\t")
    if not names:
        raise FormatError("it lists no colours. Expected lines like '64 0 128 Car'.", shown)
    return names
