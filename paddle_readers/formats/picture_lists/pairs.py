"""The pictures in one folder and the masks in another, matched by their names."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from paddle_readers.errors import FormatError, warn
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.storage import Root, name_below


def _affixes(words: str) -> re.Pattern[str]:
    return re.compile(rf"^(?:{words})(?:[-_. ]|(?=\d))|(?:(?:[-_. ]|(?<=\d))(?:{words})){{1,3}}$")


# Only such words are dropped: by any that a folder's names share, train_1.jpg would get the mask val_1.png.
_MASK_WORDS = _affixes(
    "masks?|labels?|lab|l|gt|gtfine|gtcoarse|label(?:train)?ids|instanceids|color|pseudo|seg|segmentation|anno|"
    "annotation|matte|manual1|1stho"
)
_PICTURE_WORDS = _affixes("images?|img|rgb|sat|leftimg8bit|training|test")
_ARRAYS = (".npy", ".npz")
_EXAMPLES = 3

Placing = Callable[[str], str]
"""The part of a file's folder that counts."""


def match_by_stem(pictures: Root, masks: Root, suffix: str | None) -> tuple[list[str], list[str]]:
    """Return the names of the pictures and of their masks, and warn of the files that have no partner.

    ``suffix`` is what follows a picture's stem in the name of its mask, with or without the extension.
    """
    picture_names, mask_names = _sorted_out(pictures, masks, suffix)
    for root, names, kind in ((pictures, picture_names, "pictures"), (masks, mask_names, "masks")):
        if not names:
            ending = f" whose names end in {suffix!r}" if suffix and kind == "masks" else ""
            raise FormatError(f"it holds no {kind}{ending}. Pass a folder of pictures, then one of masks.", root.path)
    placings: list[tuple[Placing, Placing]] = [
        (posixpath.dirname, posixpath.dirname),
        (_below_shared(picture_names), _below_shared(mask_names)),  # Zipping a folder wraps it in its name.
        (lambda name: "", lambda name: ""),
    ]
    found = next(filter(None, (_owners(picture_names, mask_names, *pair, suffix) for pair in placings)), None)
    if found is None:
        raise FormatError(
            f"none of its masks, such as {mask_names[0]!r}, is named like a picture in {pictures.path}, such as "
            f"{picture_names[0]!r}. Pass what follows a picture's name in its mask's as mask_suffix=, or list the "
            "pairs in a text file.",
            masks.path,
        )
    partners: dict[str, str] = {}
    for mask, (picture, *others) in found.items():
        if others:
            reason = (
                f"{picture!r} and {others[0]!r} would both have the mask {masks.path_of(mask)}. Rename or remove one."
            )
            raise FormatError(reason, pictures.path)
        if partners.setdefault(picture, mask) != mask:
            raise FormatError(
                f"{partners[picture]!r} and {mask!r} are both named like the picture {picture!r}. Remove one, or pass "
                "the ending of those that you mean as mask_suffix=.",
                masks.path,
            )
    _warn_of([name for name in picture_names if name not in partners], pictures, "pictures", f"mask in {masks.path}")
    _warn_of([name for name in mask_names if name not in found], masks, "masks", f"picture in {pictures.path}")
    paired = sorted(partners)
    return paired, [partners[name] for name in paired]


def _sorted_out(pictures: Root, masks: Root, suffix: str | None) -> tuple[list[str], list[str]]:
    """Return the files that may be pictures and those that may be masks, also if one folder is or holds the other."""
    picture_names = list(filter(is_image_name, _apart(pictures, masks)))
    names = [name for name in _apart(masks, pictures) if is_image_name(name) or name.lower().endswith(_ARRAYS)]
    if suffix:
        names = [name for name in names if _mask_stem(name, suffix) is not None]
    if pictures.path != masks.path:
        return picture_names, names
    if not suffix:
        marked = [name for name in names if _MASK_WORDS.search(_stem(name).lower())]
        names = marked or [name for name in names if name.lower().endswith((".png", *_ARRAYS))]
    return sorted(set(picture_names) - set(names)), names


def _apart(root: Root, other: Root) -> list[str]:
    if root.path not in other.path.parents:
        return root.files()
    inner = f"{name_below(root.path, other.path)}/"
    return [name for name in root.files() if not name.startswith(inner)]


def _owners(
    pictures: Sequence[str], masks: Sequence[str], picture_place: Placing, mask_place: Placing, suffix: str | None
) -> dict[str, list[str]]:
    """Return the pictures that each mask is most nearly named like."""
    stems = [(picture_place(name), _stem(name), name) for name in pictures]
    exact = _grouped(((place, stem), name) for place, stem, name in stems)
    folded = _grouped(((place, stem.lower()), name) for place, stem, name in stems)
    bare = _grouped(((place, _PICTURE_WORDS.sub("", stem.lower())), name) for place, stem, name in stems)
    owners = {}
    for name in masks:
        place, stem = mask_place(name), _mask_stem(name, suffix) or ""
        lower, short = (place, stem.lower()), (place, _MASK_WORDS.sub("", stem.lower()))
        if found := exact.get((place, stem)) or folded.get(lower) or folded.get(short) or bare.get(short):
            owners[name] = found
    return owners


def _grouped(pairs: Iterable[tuple[tuple[str, str], str]]) -> dict[tuple[str, str], list[str]]:
    groups: dict[tuple[str, str], list[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, []).append(name)
    return groups


def _stem(name: str) -> str:
    stem = posixpath.splitext(unicodedata.normalize("NFC", posixpath.basename(name)))[0]
    return posixpath.splitext(stem)[0] if is_image_name(stem) else stem  # As in 1.jpg.png.


def _mask_stem(name: str, suffix: str | None) -> str | None:
    if not suffix:
        return _stem(name)
    ending = suffix if "." in suffix or not is_image_name(f".{suffix}") else f".{suffix}"
    for whole in (name, posixpath.splitext(name)[0]):
        if whole.lower().endswith(ending.lower()):
            return _stem(f"{whole[: -len(ending)]}.png")
    return None


def _below_shared(names: Sequence[str]) -> Placing:
    shared = len(posixpath.commonpath(list(set(map(posixpath.dirname, names)))))
    return lambda name: posixpath.dirname(name)[shared:].lstrip("/")


def _warn_of(names: Sequence[str], root: Root, kind: str, partner: str) -> None:
    if names:
        shown = ", ".join(map(repr, names[:_EXAMPLES])) + ", ..." * (len(names) > _EXAMPLES)
        warn(
            f"Left out {len(names):,} of the {kind} in {root.path}, for which there is no {partner}: {shown}. "
            "Add what is missing, or list the pairs that you mean in a text file."
        )
