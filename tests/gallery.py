"""Draws docs/transforms.jpg: python -m tests.gallery PHOTO OTHER_PHOTO"""

import sys
from operator import itemgetter
from pathlib import Path

import albumentations as A
from matplotlib.figure import Figure

import paddle_readers as pr
from paddle_readers import transforms as T

SHOWN = {
    "The photo": T.Pad(0),
    "Resize((60, 128))": T.Resize((60, 128)),
    "RandomScale": T.RandomScale((0.5, 0.7)),
    "CenterCrop(80)": T.CenterCrop(80),
    "RandomCrop(96, 32)": T.RandomCrop(96, 32),
    "RandomResizedCrop": T.RandomResizedCrop(128, (0.2, 0.4)),
    "Pad(20, reflect)": T.Pad(20, padding_mode="reflect"),
    "RandomHorizontalFlip": T.RandomHorizontalFlip(1),
    "RandomVerticalFlip": T.RandomVerticalFlip(1),
    "RandomRotation": T.RandomRotation((20, 40), "bilinear"),
    "RandomAffine": T.RandomAffine(10, (0.1, 0.1), (0.7, 0.8), (15, 25), "bilinear"),
    "RandomPerspective": T.RandomPerspective(1, 0.7, "bilinear"),
    "ColorJitter": T.ColorJitter(0.3, 0.3, 0.3, (0.2, 0.3)),
    "Grayscale": T.Grayscale(3),
    "GaussianBlur": T.GaussianBlur(sigma=2),
    "RandomErasing": T.RandomErasing(1, (0.1, 0.2)),
    "RandAugment(3, 15)": T.RandAugment(3, 15),
    "Mixup": T.Mixup(8),
    "CutMix": T.CutMix(8),
    "Albumentations": T.Albumentations(A.GridDistortion(5, 0.5, p=1)),
}


def draw(photos):
    decoder = pr.decoders.Image((128, 128), fit="crop", dtype="uint8", layout="HWC")
    pair = pr.Dataset({"image": pr.Field(photos, decoder), "label": pr.Field([0, 1], pr.decoders.Label())})
    figure = Figure(figsize=(8, 7), layout="constrained")
    for axes, (title, transform) in zip(figure.subplots(4, 5).flat, SHOWN.items(), strict=True):
        [(image, _)] = pr.DataLoader(pair.transform(transform), batch_size=2, seed=1, collate_fn=itemgetter(0))
        height, width = image.shape[:2]
        axes.imshow(image.numpy(), extent=(-width / 2, width / 2, -height / 2, height / 2))
        axes.set(xlim=(-84, 84), ylim=(-84, 84))
        axes.set_title(title, fontsize=9, pad=0)
        axes.set_axis_off()
    return figure


if __name__ == "__main__":
    draw(sys.argv[1:]).savefig(Path(__file__).resolve().parents[1] / "docs" / "transforms.jpg", dpi=100)
