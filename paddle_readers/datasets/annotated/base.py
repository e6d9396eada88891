"""What the datasets of annotated pictures have in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from paddle_readers.core.field import Field
from paddle_readers.core.rows.pairing import Pairing
from paddle_readers.core.rows.table import Table
from paddle_readers.core.rows.view import View
from paddle_readers.datasets.annotated.rows import Annotated
from paddle_readers.datasets.images.base import ImageDataset
from paddle_readers.decoders import Image
from paddle_readers.formats.annotations.objects import Annotations
from paddle_readers.schema import OBJECT_SPECS, Spec


class AnnotatedDataset(ImageDataset):
    """The field ``image``, and then ``fields``: a ``Spec`` stands for the field of that name in ``Objects``."""

    def __init__(self, annotations: Annotations, decoder: Image, fields: Mapping[str, Field | Spec]) -> None:
        self.classes = list(annotations.classes)
        declared = {"image": Field(annotations.pictures, decoder), **fields}
        table = Table.of({name: field for name, field in declared.items() if isinstance(field, Field)})
        table = replace(table, pairing=Pairing(is_drawn=True))
        specs = {name: field.spec if isinstance(field, Field) else field for name, field in declared.items()}
        super().__init__(View(Annotated(table, annotations, decoder, specs)), annotations.pictures)


def boxes_and_labels(classes: Sequence[Any]) -> dict[str, Spec]:
    """Return the fields of a dataset for detection."""
    return {"boxes": OBJECT_SPECS["boxes"], "labels": replace(OBJECT_SPECS["labels"], classes=tuple(classes))}
