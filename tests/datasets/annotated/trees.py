"""Small folders of pictures and text files, and what a dataset makes of them."""

from pathlib import Path

import PIL.Image
import pytest

import paddle_readers as pr


def tree(root, files):
    """Write each name's text or bytes. ``None`` stands for a picture 100 wide and 50 high."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            PIL.Image.new("RGB", (100, 50)).save(root / name)
        else:
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def names_in(dataset):
    """The names of each picture's objects, by the picture's stem."""
    labels = zip(dataset.paths, dataset.select("labels"), strict=True)
    return {Path(path).stem: [dataset.classes[label] for label in found] for path, (found,) in labels}


def boxes_in(dataset, row=0):
    return dataset[row][1].astype(float).round(2).tolist()


def fault_of(dataset, row=0):
    with pytest.raises(pr.SampleError) as caught:
        dataset[row]
    return str(caught.value)
