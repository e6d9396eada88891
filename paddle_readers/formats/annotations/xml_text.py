"""Small XML files in any encoding, parsed without entities and within limits."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

import defusedxml.ElementTree

from paddle_readers.errors import FormatError
from paddle_readers.formats.annotations.pooling import read_alike
from paddle_readers.formats.annotations.volume import Volume

MAX_DEPTH = 32

_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,80}encoding\s*=\s*["']([\w.-]{1,40})["']""")
_SMALL = 256 << 10
_TOO_DEEP = f"its tags are nested deeper than the limit of {MAX_DEPTH}. Is it the right file?"


def read_texts(volume: Volume, names: Iterable[str], encoding: str | None) -> Iterator[tuple[str, str | FormatError]]:
    """Yield each file's name with its text or its error, in any order."""
    for name, data, found in read_alike(volume.top, names, volume.read, lambda data: encoding or _declared(data)):
        if isinstance(data, OSError):
            raise data
        yield name, data.decode(found, "replace") if isinstance(data, bytes) else data


def parse_xml(text: str) -> ElementTree.Element:
    """Return the outermost element. Tags are given in lower case, without their namespace."""
    text = text.rstrip("\x1a")  # The end-of-file mark of `copy a+b` on Windows.
    start = text.lstrip("\ufeff \t\r\n")  # The parser wants the declaration at the very start.
    if not start or "\0" in start:
        raise FormatError(f"it is {'not text' if start else 'empty'}. Save the annotation again, or delete the file.")
    try:
        # Only a DOCTYPE can declare entities, so small files without one are spared the guards, which are slow.
        is_plain = len(start) < _SMALL and "<!DOCTYPE" not in start
        top = ElementTree.fromstring(start) if is_plain else _parse_guarded(start)
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(start))
        raise FormatError(f"this is not well-formed XML ({ErrorString(error.code)}). Mend it.", line=line) from None
    level = [top]
    for _ in range(MAX_DEPTH):
        for element in level:
            if not element.tag.islower() or "}" in element.tag:
                element.tag = element.tag.rpartition("}")[2].lower()
        if not (level := [child for element in level for child in element]):
            return top
    raise FormatError(_TOO_DEEP)


class _ShallowBuilder(ElementTree.TreeBuilder):
    """Stops at the first tag that lies too deep, however much follows."""

    _depth = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> ElementTree.Element:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise FormatError(_TOO_DEEP)
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> ElementTree.Element:
        self._depth -= 1
        return super().end(tag)


def _parse_guarded(text: str) -> ElementTree.Element:
    if "<!ATTLIST" not in text:  # A default value is copied to every element, and so expands like an entity.
        with suppress(defusedxml.DefusedXmlException):
            parser = defusedxml.ElementTree.DefusedXMLParser(target=_ShallowBuilder())
            parser.feed(text)
            top: ElementTree.Element = parser.close()
            return top
    raise FormatError("it declares entities or attributes, which are never expanded. Remove its <!DOCTYPE>.")


def _declared(data: bytes) -> str | None:
    if (declared := _DECLARED.match(data)) is None:
        return None
    with suppress(LookupError, UnicodeError):
        # Scripts declare UTF-8 and then write in the system's encoding, and GB2312 is said for all of GBK.
        # On Windows, ANSI and OEM name this computer's code page, which need not be the writer's.
        name = codecs.lookup(declared[1].decode()).name
        if not name.startswith(("utf", "mbcs", "oem")) and b"<\xa4".decode(name, "replace"):
            return "gb18030" if name in ("gb2312", "gbk") else name
    return None
