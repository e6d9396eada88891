"""Names that are now in ``storage``."""

from paddle_readers.formats.storage import Files as Files
from paddle_readers.formats.storage import existing as existing
from paddle_readers.formats.storage import find_files as find_files
from paddle_readers.formats.storage import is_clutter as is_clutter
from paddle_readers.formats.storage import plain_suffix as plain_suffix
