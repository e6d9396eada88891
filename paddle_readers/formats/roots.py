"""Names that are now in ``storage``."""

from paddle_readers.formats.storage import ArchiveFolder as ArchiveFolder
from paddle_readers.formats.storage import FileColumn as FileColumn
from paddle_readers.formats.storage import Folder as Folder
from paddle_readers.formats.storage import Listing as Listing
from paddle_readers.formats.storage import Root as Root
from paddle_readers.formats.storage import find_root as find_root
from paddle_readers.formats.storage import is_plain_file as is_plain_file
from paddle_readers.formats.storage import locate as locate
from paddle_readers.formats.storage import open_root as open_root
