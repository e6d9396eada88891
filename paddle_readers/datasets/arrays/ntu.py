"""Skeleton clips by the protocol of SGN (Zhang et al., CVPR 2020)."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from paddle_readers.core.dataset import Dataset, view_of
from paddle_readers.core.field import Field
from paddle_readers.cost import LIGHT
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.scalars import Label
from paddle_readers.errors import StrPath, require_choice
from paddle_readers.formats.arrays.ntu import PREFIXES, read_ntu, refuse_raw_texts
from paddle_readers.formats.columns import Values
from paddle_readers.formats.storage import Location, StorageOptions, existing, is_folder
from paddle_readers.transforms.base import Transform
from paddle_readers.transforms.skeleton import RandomRotation3D, SampleSegments

FILE_NAMES = ("NTU_CS.h5", "NTU_CV.h5")
TEST_DRAWS = 5


class NTUDataset(Dataset):
    """Fields ``skeleton``, float32 ``(seg, joints × 3)``, and ``label``, from an HDF5 file or a folder's ``NTU_CS.h5``.

    ``test`` gives five draws of each clip, whose scores are to be averaged. Draws in ``valid`` and ``test`` are the
    same on every pass. In ``train``, ``aug`` turns each clip by up to ``theta`` radians about each axis: by default
    0.5 if the file's name says CV, else 0.3. With ``merge_valid``, as in the paper, ``train`` takes in the validation
    clips and ``valid`` is the test set. ``num_classes`` is the whole file's.

    >>> import paddle_readers as pr
    >>> skeleton, label = NTUDataset(pr.sample_data("ntu"), mode="test", seg=20)[0]
    >>> skeleton.shape, label.shape
    ((5, 20, 75), (1,))
    """

    def __init__(
        self,
        path: StrPath,
        mode: str = "train",
        seg: int = 30,
        aug: bool = True,
        theta: float | None = None,
        merge_valid: bool = False,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        mode = {"val": "valid", "eval": "test"}.get(mode, mode)
        require_choice("mode", mode, tuple(PREFIXES))
        path = existing(path, storage_options)
        refuse_raw_texts(path)
        file = existing(path / FILE_NAMES[0]) if is_folder(path) else path
        steps: list[Transform] = [SampleSegments(seg, TEST_DRAWS if mode == "test" else None, fixed=mode != "train")]
        if aug and mode == "train":
            steps.append(RandomRotation3D(_default_theta(file) if theta is None else theta))
        merged = ("train", "valid") if mode == "train" else ("test",)
        data = read_ntu(file, merged if merge_valid else (mode,))
        clips = Dataset({"skeleton": Field(data.clips, PackedClips()), "label": Field(data.labels, Label())})
        super().__init__(view_of(clips.transform(*steps)))
        self.num_classes = data.num_classes


@dataclass(frozen=True)
class PackedClips(Decoder, cost=LIGHT):
    """Leaves clips packed, so that ``SampleSegments`` reads only the rows that it takes."""

    role = "skeleton"

    def __call__(self, raw: Any) -> Any:
        return raw

    def decode_batch(self, raws: Values) -> Values:
        return raws


def _default_theta(file: Location) -> float:
    is_cross_view = re.search(r"(?<![a-z])(ntu)?(cv|xview)(?![a-z])", file.stem.lower())
    return 0.5 if is_cross_view else 0.3
