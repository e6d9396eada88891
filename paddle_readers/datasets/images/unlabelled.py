"""Images without labels."""

from __future__ import annotations

import os
from collections.abc import Iterable

from paddle_readers.core.field import Field
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.decoders import Image, Text
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.csv.schema import SUFFIXES
from paddle_readers.formats.picture_lists.ids import PictureFinder, is_image_name, portable
from paddle_readers.formats.picture_lists.lines import read_list
from paddle_readers.formats.picture_lists.tables import read_id_table
from paddle_readers.formats.storage import (
    FileColumn,
    Listing,
    Location,
    Root,
    StorageOptions,
    find_root,
    is_plain_file,
    is_url,
    locate,
    location_of,
    name_below,
    open_root,
    plain_suffix,
    with_options,
)

Found = tuple[Root, list[str], Listing | None]

_FROM_ANYWHERE = 'For any others, use pr.Dataset({"image": pr.Field(files, pr.decoders.Image(size))}).'


class Images(ImageDataset):
    """The ``image`` and ``name`` of pictures without labels, such as a competition's test set.

    ``root_or_list`` is a folder, a zip or a folder in one, whose pictures come in sorted order; one picture; a text
    file or a table that lists pictures; or a list of paths. Listed paths start at ``root``, if it is given. ``name``
    is the path below the root, which for a list of paths is by default the folder that they share.

    >>> import paddle_readers as pr
    >>> image, name = Images(pr.sample_data("weight") / "images", size=(32, 24))[0]
    >>> image.shape, name
    ((3, 32, 24), 'p000.jpg')
    """

    @explains_transform
    def __init__(
        self,
        root_or_list: StrPath | Iterable[StrPath],
        size: Size | None = None,
        *,
        root: StrPath | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        root_or_list, root = with_options(root_or_list, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        if isinstance(root_or_list, str | os.PathLike):
            top, names, listing = _at_path(root_or_list, root, encoding)
        else:
            top, names, listing = _among_paths(root_or_list, root, encoding, storage_options)
        super().__init__({"image": Field(FileColumn(top, names, listing), decoder), "name": Field(names, Text())})


def _at_path(path: StrPath, root: StrPath | None, encoding: str | None) -> Found:
    full, is_file = locate(path)[0], is_plain_file(path, encoding)
    if is_image_name(full.name) and (root is not None or is_file):
        return _among_paths([path], root, encoding)
    if is_file and plain_suffix(full) in SUFFIXES:
        table = read_id_table(full, root, encoding=encoding)
        return table.root, table.images, table.listing
    if is_file:
        listed = read_list(full, root, encoding, "test/1.jpg", has_targets=False)
        return listed.root, listed.images, listed.listing
    if root is not None:
        raise DataError(f"root= is where listed paths start, but {full} is not a list. Leave root= out.")
    top = open_root(full, encoding)
    if not (names := list(filter(is_image_name, top.files()))):
        raise FormatError("it holds no images. Pass a folder or a zip of pictures, or a file that lists them.", full)
    if locate(full)[1] == full and len(folders := top.folders()) == 1 and all("/" in name for name in names):
        return top.child(folders[0]), [name.partition("/")[2] for name in names], None  # A zipped folder.
    return top, names, None


def _among_paths(
    paths: Iterable[StrPath], root: StrPath | None, encoding: str | None, options: StorageOptions = None
) -> Found:
    given = [with_options(path, options) for path in paths] if isinstance(paths, Iterable) else [paths]
    if not given or not all(isinstance(path, str | os.PathLike) for path in given):
        got = given if isinstance(paths, Iterable) else paths
        raise DataError(f"Expected a folder, a zip, a list file or a list of one or more paths; got {got!r:.60}.")
    if any(map(is_url, given)):
        return _among_urls(list(map(location_of, given)), root, encoding)
    if root is not None:
        names = [portable(os.fspath(path)) for path in given]
        top = find_root([open_root(root, encoding)], names)
        return top, PictureFinder(top).names(names), None
    fulls = [os.path.abspath(os.path.expanduser(path)) for path in given]
    try:
        shared = os.path.commonpath(list(set(map(os.path.dirname, fulls))))
    except ValueError:
        raise DataError(f"The paths must lie on one drive. {_FROM_ANYWHERE}") from None
    names = [full[len(shared) :].lstrip(os.sep).replace(os.sep, "/") for full in fulls]
    return open_root(shared, encoding), names, None


def _among_urls(urls: list[Location], root: StrPath | None, encoding: str | None) -> Found:
    folders = {url.parent for url in urls}
    for top in urls[0].parents if root is None else [location_of(root)]:
        if all(folder.is_relative_to(top) for folder in folders):
            return open_root(top, encoding), [name_below(top, url) for url in urls], None
    raise DataError(f"The URLs must lie below one folder, and share their credentials. {_FROM_ANYWHERE}")
