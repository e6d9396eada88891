"""Names that are now in ``storage``."""

from paddle_readers.formats.storage import Member as Member
from paddle_readers.formats.storage import StoredFile as StoredFile
from paddle_readers.formats.storage import is_archive as is_archive
