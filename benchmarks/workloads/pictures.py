"""Pictures, made from the four photos beside this file. NOTICE credits them."""

from pathlib import Path

import cv2
import numpy as np


def _sources() -> list[np.ndarray]:
    return [cv2.imread(str(path)) for path in sorted(Path(__file__).with_name("photos").glob("*.jpg"))]


def photos(out: Path, count: int = 2000) -> None:
    """JPEGs of ImageNet's sizes in ten class folders: mosaics of photos, never enlarged, so that detail stays."""
    rng = np.random.default_rng(0)
    sources = _sources()
    shapes = [(375, 500)] * 5 + [(333, 500)] * 2 + [(500, 375), (500, 333), None]

    def tile(height: int, width: int) -> np.ndarray:
        fitting = [p for p in sources if p.shape[0] >= height and p.shape[1] >= width]
        photo = fitting[rng.integers(len(fitting))]
        zoom = min(rng.uniform(1, 4 / 3), photo.shape[0] / height, photo.shape[1] / width)
        rows, columns = int(height * zoom), int(width * zoom)
        top, left = rng.integers(photo.shape[0] - rows + 1), rng.integers(photo.shape[1] - columns + 1)
        part = cv2.resize(
            photo[top : top + rows, left : left + columns], (width, height), interpolation=cv2.INTER_CUBIC
        )
        return part[:, ::-1] if rng.random() < 0.5 else part

    for i in range(count):
        height, width = shapes[rng.integers(len(shapes))] or rng.integers(250, 700, 2).tolist()
        y, x = int(height * rng.uniform(0.4, 0.6)), int(width * rng.uniform(0.4, 0.6))
        image = np.vstack([np.hstack([tile(rows, x), tile(rows, width - x)]) for rows in (y, height - y)])
        (out / f"class{i % 10}").mkdir(exist_ok=True)
        cv2.imwrite(
            str(out / f"class{i % 10}/{i:05}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(86, 96))]
        )


def weight(out: Path, count: int = 2000) -> None:
    """600x800 photos of a figure whose girth follows its weight; masks and joints at 128x128."""
    rng = np.random.default_rng(0)
    photos = _sources()
    for folder in ("images", "masks", "joints"):
        (out / folder).mkdir()
    rows = []
    for i in range(count):
        kg = float(np.clip(rng.lognormal(4.38, 0.28), 35, 190))
        photo = photos[i % len(photos)]
        top, left = rng.integers(0, 40, 2)
        image = cv2.resize(photo[top:, left:], (600, 800), interpolation=cv2.INTER_CUBIC)
        mask = np.zeros((800, 600), np.uint8)
        cx, girth = int(rng.integers(230, 370)), int(kg * 0.85)
        cv2.circle(mask, (cx, 130), 48, 255, -1)
        cv2.ellipse(mask, (cx, 350), (girth, 175), 0, 0, 360, 255, -1)
        points = [(cx, 130), (cx, 200), (cx, 480)]
        for side in (-1, 1):
            hand, foot = (cx + side * (girth + 55), 440), (cx + side * 65, 750)
            cv2.line(mask, (cx + side * girth // 2, 230), hand, 255, 18 + girth // 5)
            cv2.line(mask, (cx + side * girth // 3, 480), foot, 255, 24 + girth // 3)
            points += [hand, foot]
        image[mask > 0] = rng.integers(30, 226, 3)
        image = np.clip(image + rng.normal(0, 4, (800, 600, 1)), 0, 255).astype(np.uint8)
        joints = np.zeros((128, 128), np.uint8)
        for joint, (px, py) in enumerate(points, 1):
            cv2.circle(joints, (px * 128 // 600, py * 128 // 800), 2, joint, -1)
        name = f"p{i:05d}"
        cv2.imwrite(str(out / "images" / f"{name}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 88])
        cv2.imwrite(str(out / "masks" / f"{name}.jpg"), cv2.resize(mask, (128, 128), interpolation=cv2.INTER_AREA))
        np.save(out / "joints" / f"{name}.npy", joints.astype(np.float64))
        rows.append(f"{i},post{i},{'MF'[i % 2]},{rng.integers(18, 65)},{rng.integers(150, 200)},{kg:.1f},{name}.jpg\n")
    (out / "Train.csv").write_text("".join(rows), encoding="iso-8859-1")
