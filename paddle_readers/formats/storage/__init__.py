"""The one door to users' files: nothing else opens, lists or stats them."""

from paddle_readers.formats.storage.archives import is_archive
from paddle_readers.formats.storage.batches import UrlColumn, fetched
from paddle_readers.formats.storage.contents import (
    IMAGE_SUFFIXES,
    MissingFile,
    archive_at,
    container_of,
    is_file_value,
    namesake,
    open_raw,
    packed_size_of,
    path_of_value,
    read_contents,
    read_small,
    require_unchanged,
    size_of,
    stamps_of,
)
from paddle_readers.formats.storage.downloads import WHOLE, Span, reading_ahead
from paddle_readers.formats.storage.finding import Files, find_files, is_glob
from paddle_readers.formats.storage.growth import most_inflated, require_plausible
from paddle_readers.formats.storage.listed import FileColumn, Listing, find_root
from paddle_readers.formats.storage.locations import (
    Location,
    Stamp,
    StorageOptions,
    Url,
    is_clutter,
    is_url,
    location_of,
    name_below,
    plain_suffix,
    with_options,
    without_credentials,
)
from paddle_readers.formats.storage.members import Member, StoredFile
from paddle_readers.formats.storage.opening import (
    existing,
    existing_file,
    home_of,
    is_folder,
    is_plain_file,
    locate,
    open_root,
)
from paddle_readers.formats.storage.plain import path_on_disk, stamp_of
from paddle_readers.formats.storage.remote import in_parallel, passing_over
from paddle_readers.formats.storage.roots import ArchiveFolder, Folder, Root, folder_at
from paddle_readers.formats.storage.transfers import END, changed

__all__ = [
    "END",
    "IMAGE_SUFFIXES",
    "WHOLE",
    "ArchiveFolder",
    "FileColumn",
    "Files",
    "Folder",
    "Listing",
    "Location",
    "Member",
    "MissingFile",
    "Root",
    "Span",
    "Stamp",
    "StorageOptions",
    "StoredFile",
    "Url",
    "UrlColumn",
    "archive_at",
    "changed",
    "container_of",
    "existing",
    "existing_file",
    "fetched",
    "find_files",
    "find_root",
    "folder_at",
    "home_of",
    "in_parallel",
    "is_archive",
    "is_clutter",
    "is_file_value",
    "is_folder",
    "is_glob",
    "is_plain_file",
    "is_url",
    "locate",
    "location_of",
    "most_inflated",
    "name_below",
    "namesake",
    "open_raw",
    "open_root",
    "packed_size_of",
    "passing_over",
    "path_of_value",
    "path_on_disk",
    "plain_suffix",
    "read_contents",
    "read_small",
    "reading_ahead",
    "require_plausible",
    "require_unchanged",
    "size_of",
    "stamp_of",
    "stamps_of",
    "with_options",
    "without_credentials",
]
