"""A small set of drawn stick figures in the layout of the NTU files. No person was recorded."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from paddle_readers.datasets.arrays.ntu import FILE_NAMES
from paddle_readers.formats.arrays.ntu import PREFIXES

Points = NDArray[np.float64]

_CLIPS_PER_CLASS = {"train": 40, "valid": 8, "test": 12}
_FRAMES = 300

# Kinect's joints, as (parent, offset from it in metres), parents first; y is up and the figure faces +z.
_TREE = {
    1: (0, (0, 0.28, 0)),
    20: (1, (0, 0.22, 0)),
    2: (20, (0, 0.08, 0)),
    3: (2, (0, 0.14, 0)),
    **{
        joint: (parent, (side * x, y, z))
        for side, shoulder, hip, tip in ((1, 4, 12, 21), (-1, 8, 16, 23))
        for joint, parent, (x, y, z) in (
            (shoulder, 20, (0.17, -0.03, 0)),
            (shoulder + 1, shoulder, (0.04, -0.27, 0)),
            (shoulder + 2, shoulder + 1, (0.01, -0.24, 0)),
            (shoulder + 3, shoulder + 2, (0, -0.07, 0)),
            (tip, shoulder + 3, (0, -0.06, 0)),
            (tip + 1, shoulder + 3, (-0.03, -0.02, 0.02)),
            (hip, 0, (0.09, -0.03, 0)),
            (hip + 1, hip, (0.01, -0.42, 0)),
            (hip + 2, hip + 1, (0, -0.40, 0)),
            (hip + 3, hip + 2, (0.02, -0.05, 0.12)),
        )
    },
}
_X, _Y, _Z = range(3)


def _once(time: Points) -> Points:
    return np.sin(np.pi * time) ** 2


def _held(time: Points) -> Points:
    held: Points = np.minimum(3 * np.sin(np.pi * time), 1)
    return held


def _thrice(time: Points) -> Points:
    return np.sin(3 * np.pi * time) ** 2


# An action bends joints: joint -> (axis, radians, course over the clip). The last one takes two people.
_Action = Mapping[int, tuple[int, float, Callable[[Points], Points]]]
_ACTIONS: Mapping[str, _Action] = {
    "wave": {8: (_Z, -1.6, _held), 9: (_Z, -1.7, _thrice)},
    "jumping jacks": {4: (_Z, 2.6, _thrice), 8: (_Z, -2.6, _thrice), 12: (_Z, 0.4, _thrice), 16: (_Z, -0.4, _thrice)},
    "kick": {12: (_Z, 1.3, _once), 8: (_Z, -0.6, _once)},
    "lean": {0: (_Z, 0.1, _once), 1: (_Z, 0.8, _once), 4: (_Z, 2.3, _held)},
    "squat": {12: (_Z, 1.2, _once), 13: (_Z, -1.6, _once), 16: (_Z, -1.2, _once), 17: (_Z, 1.6, _once)},
    "shake hands": {8: (_X, -0.9, _held), 9: (_X, -0.6, _thrice)},
}


def draw(folder: Path) -> None:
    """Write ``NTU_CS.h5`` and ``NTU_CV.h5`` into a folder: six actions, the same on every call."""
    for seed, name in enumerate(FILE_NAMES):
        rng = np.random.default_rng(seed)
        with h5py.File(folder / name, "w") as file:
            file.attrs["about"] = f"Drawn stick figures, not recordings. The classes are: {', '.join(_ACTIONS)}."
            for split, prefix in PREFIXES.items():
                labels = np.tile(np.arange(len(_ACTIONS)), _CLIPS_PER_CLASS[split])
                # The chunks of padding are never written, so they take no room.
                clips = file.create_dataset(f"{prefix}x", (len(labels), _FRAMES, 150), "f4", chunks=(1, 20, 150))
                for row, label in enumerate(labels):
                    clip = _clip(label, rng)
                    clips[row, : len(clip), : clip.shape[1]] = clip
                file[f"{prefix}y"] = np.eye(len(_ACTIONS))[labels]


def _clip(label: int, rng: np.random.Generator) -> Points:
    action = list(_ACTIONS.values())[label]
    time = np.linspace(0, 1, rng.integers(32, 81))
    view = rng.uniform(-0.5, 0.5)
    stands = [(0.0, 0.0)] if label < len(_ACTIONS) - 1 else [(0.0, np.pi / 2), (1.0, -np.pi / 2)]
    bodies = [_body(action, time, rng) @ _turn(_Y, facing).T + (x, 0, 0) for x, facing in stands]
    points = np.concatenate(bodies, axis=1) @ _turn(_Y, view).T
    points -= points[0, 1]  # SGN's scripts put the middle of the first spine at the origin.
    noisy: Points = points + rng.normal(0, 0.004, points.shape)
    return noisy.reshape(len(time), -1)


def _body(action: _Action, time: Points, rng: np.random.Generator) -> Points:
    size, vigour = rng.uniform(0.85, 1.1), rng.uniform(0.7, 1.1)
    bends = {joint: _turn(axis, vigour * angle * course(time)) for joint, (axis, angle, course) in action.items()}
    points = np.zeros((len(time), 25, 3))
    turns = {0: bends.get(0, np.eye(3))}
    for joint, (parent, offset) in _TREE.items():
        points[:, joint] = points[:, parent] + turns[parent] @ offset
        turns[joint] = turns[parent] @ bends[joint] if joint in bends else turns[parent]
    points[:, :, _Y] -= points[:, :, _Y].min(axis=1, keepdims=True)  # The lower foot stays on the ground.
    return points * size


def _turn(axis: int, angles: Any) -> Points:
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*np.shape(angles), 3, 3))
    matrices[..., axis, axis] = 1
    matrices[..., first, first] = matrices[..., second, second] = np.cos(angles)
    matrices[..., second, first], matrices[..., first, second] = np.sin(angles), -np.sin(angles)
    return matrices
