"""Lists, tables and folders that pair pictures with labels or masks."""
