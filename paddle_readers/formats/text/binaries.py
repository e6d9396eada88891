"""Files that are taken for text, but are something else."""

from __future__ import annotations

import re

from paddle_readers.errors import FormatError, StrPath

_KINDS = {
    rb"PK\x03\x04.*(xl/|\[Content_Types\])": "an Excel workbook or the like. Save it as CSV, or use pandas.read_excel",
    rb"PK\x03\x04.{26}[^\0]*\.npy": "numpy's arrays. Read them with np.load, and pass them to pr.Dataset",
    rb"PK\x03\x04": "a zip archive. Name a file in it, as in data.zip/train.csv",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV, or use pandas.read_excel",
    rb"PAR1[\0\x15]": "a Parquet file. Read it with pr.Parquet",
    rb"ARROW1\0": "an Arrow or Feather file. Read it with pandas.read_feather, and pass that to pr.as_dataset",
    rb"RIFF....WAVE": "a wav sound. Read it with pr.WholeFileDataset and a function that decodes sound",
    rb"\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP": "a picture. Read pictures with pr.Images or pr.ImageFolder",
    rb"\x89HDF\r\n": "an HDF5 file. Read it with pr.HDF5Dataset",
    rb"\x93NUMPY": "a numpy array. Read it with np.load, and pass it to pr.Dataset",
    rb".{257}ustar(\0| +\0)": "a tar archive. Read it with pr.TarShards, or name a file in it, as in a.tar/b.csv",
    rb"\xfd7zXZ\0": "packed with xz. Unpack it, or use gzip",
    rb"BZh\d1AY&SY": "packed with bzip2. Unpack it, or use gzip",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it, or use gzip",
}
_CONTROL_CODE = re.compile(rb"[\0-\x08]")


def refuse_known_binary(start: bytes, path: StrPath) -> None:
    """Say what a file is and what reads it, if its first bytes show that it is not text."""
    for magic, what in _KINDS.items():
        if re.match(magic, start, re.DOTALL):
            raise FormatError(f"this is not text, but {what}.", path)


def refuse_control_codes(start: bytes, path: StrPath) -> None:
    """Refuse a file whose first bytes have more control codes than a text has."""
    if len(_CONTROL_CODE.findall(start)) > 2 + len(start) // 100:
        reason = "this is not text: it is full of NUL or other control codes. If it is, pass its encoding=."
        raise FormatError(reason, path)
