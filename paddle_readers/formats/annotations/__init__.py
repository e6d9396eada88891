"""Files that mark objects in pictures."""
