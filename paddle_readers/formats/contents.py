"""Names that are now in ``storage``."""

from paddle_readers.formats.storage import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from paddle_readers.formats.storage import MissingFile as MissingFile
from paddle_readers.formats.storage import StoredFile as StoredFile
from paddle_readers.formats.storage import container_of as container_of
from paddle_readers.formats.storage import is_file_value as is_file_value
from paddle_readers.formats.storage import namesake as namesake
from paddle_readers.formats.storage import path_of_value as path_of_value
from paddle_readers.formats.storage import read_contents as read_contents
