"""Digits and skeletons."""

import gzip
import json
from pathlib import Path

import h5py
import numpy as np

import paddle_readers as pr


def mnist(out: Path) -> None:
    """The course's file: [train, valid, test], each [images, labels]. The bundled digits are shifted to make 70,000."""
    rng = np.random.default_rng(0)
    bundled = json.loads(gzip.decompress(pr.sample_data("mnist").read_bytes()))
    splits = []
    for (images, labels), count in zip(bundled, (50_000, 10_000, 10_000), strict=True):
        digits, rows = np.reshape(images, (-1, 28, 28)), rng.integers(len(labels), size=count)
        shifted = [np.roll(digits[row], rng.integers(-2, 3, 2), (0, 1)).ravel().tolist() for row in rows]
        splits.append(json.dumps([shifted, np.take(labels, rows).tolist()]))
    (out / "mnist.json.gz").write_bytes(gzip.compress(f"[{', '.join(splits)}]".encode(), 6, mtime=0))


def ntu(out: Path) -> None:
    """NTU_CS.h5: zero-padded (300, 150) clips; classes 49 to 59 have two people."""
    rng = np.random.default_rng(0)
    pose, motion = rng.normal(0, 0.4, 150), rng.normal(0, 0.15, (60, 150))
    with h5py.File(out / "NTU_CS.h5", "w") as file:
        for prefix, count in (("", 3840), ("valid_", 256), ("test_", 512)):
            labels = rng.integers(0, 60, count)
            clips = np.zeros((count, 300, 150), np.float32)
            for clip, label in zip(clips, labels, strict=True):
                frames = int(np.clip(rng.lognormal(4.35, 0.4), 20, 300))
                width = 150 if label >= 49 else 75
                phase = np.sin(np.linspace(0, np.pi * (1 + label % 4), frames))[:, None]
                clip[:frames, :width] = (pose + phase * motion[label] + rng.normal(0, 0.05, (frames, 150)))[:, :width]
            file[f"{prefix}x"], file[f"{prefix}y"] = clips, np.eye(60)[labels]
