"""The installer. It is a folder with a ``__main__.py`` because Python can run one of those from inside a wheel."""
