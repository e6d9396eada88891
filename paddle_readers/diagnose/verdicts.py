"""From the tally of each field to its summary, its odd samples and warnings about it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from paddle_readers.convert.stacking import is_ragged
from paddle_readers.decoders.pixels import PixelDecoder
from paddle_readers.diagnose.batching import Batching
from paddle_readers.diagnose.pixel_counts import IGNORED
from paddle_readers.diagnose.report import FieldSummary, Problem
from paddle_readers.diagnose.tally import ANY_LENGTH, FieldTally, Kind, Tally
from paddle_readers.schema import Spec

_FEW_CLASSES = 10


def judge_fields(
    tally: Tally, specs: Mapping[Any, Spec], batching: Batching, *, is_batched: bool, is_all: bool
) -> tuple[list[FieldSummary], list[Problem], list[str]]:
    """Return the summaries, problems and warnings. ``is_batched`` says that each sample is itself a batch."""
    summaries, problems, warnings = [], list(_odd_outlines(tally, batching)), []
    first_axis = int(is_batched)
    for place, (name, field) in enumerate(tally.fields.items()):
        spec = specs.get(name, Spec())
        may_vary = spec.is_ragged or batching.lets_vary(name, place) or _is_text(field)
        if not may_vary and (warning := _on_varying_shapes(name, field, spec, first_axis)):
            warnings.append(warning)
            may_vary = True
        problems += _odd_kinds(name, field, first_axis, may_vary, spec)
        summaries.append(summary := _summary(name, field, spec))
        if is_all and spec.classes and field.counts and (empty := _empty_classes(spec, field.counts)):
            noun = "good sample" if summary.unit == "samples" else summary.unit.removesuffix("s")
            warnings.append(f"Field {name!r} has no {noun} of {empty}.")
        if spec.role == "mask" and field.counts and (warning := _on_stray_values(name, spec, field.counts)):
            warnings.append(warning)
        if batching.collation != "users":
            has_lists = field.has_lists and batching.collation == "stock"
            warnings += _likely_mistakes(summary, place == len(tally.fields) - 1, has_lists)
    return summaries, problems, warnings


def is_unsized_picture(spec: Spec) -> bool:
    """Tell whether a field's decoder leaves each picture at its own size."""
    return isinstance(decoder := spec.history.decoder, PixelDecoder) and getattr(decoder, "size", ()) is None


def _odd_outlines(tally: Tally, batching: Batching) -> Iterator[Problem]:
    def outer(outline: tuple[Any, ...]) -> set[str]:
        """A user's ``collate_fn`` may take a field that holds any number of arrays."""
        return {str(name).partition(".")[0] for name in outline}

    usual = max(tally.outlines, key=lambda outline: len(tally.outlines[outline]), default=())
    for outline, ids in tally.outlines.items():
        if outer(outline) != outer(usual) if batching.collation == "users" else outline != usual:
            message = f"it has the fields {list(outline)}, but most have {list(usual)}. Give every sample the same."
            yield from (Problem(index, None, message, "other fields") for index in ids)


def _usual_kind(field: FieldTally, by_axes: bool = True) -> Kind:
    """Return the commonest kind; ``by_axes``, among those with the commonest dtype and number of axes."""
    families: Counter[tuple[str, int]] = Counter()
    for (dtype, shape), ids in field.kinds.items():
        families[dtype, len(shape)] += len(ids) * (by_axes and 0 not in shape)

    def rank(kind: Kind) -> tuple[Any, ...]:
        dtype, shape = kind
        return families[dtype, len(shape)], ANY_LENGTH not in shape, by_axes and 0 not in shape, len(field.kinds[kind])

    return max(field.kinds, key=rank)


def _is_text(field: FieldTally) -> bool:
    """Among lists of words, an empty list is one too."""
    return _usual_kind(field)[0] == "text"


def _on_varying_shapes(name: Any, field: FieldTally, spec: Spec, first_axis: int) -> str | None:
    """Return a warning if shapes vary by nature, so that no sample is the odd one."""
    counts: Counter[tuple[int, ...]] = Counter()
    for (_, shape), ids in field.kinds.items():
        counts[shape[first_axis:]] += len(ids)
    known = [count for shape, count in counts.items() if ANY_LENGTH not in shape]
    is_unsized = is_unsized_picture(spec)
    if len(counts) == 1 or not (is_unsized or is_ragged(max(known), counts.total())):
        return None
    number = f"{'over ' * (len(known) < len(counts))}{len(known):,}"
    least, most = (shape[first_axis:] for shape in field.end_shapes)
    if is_unsized:
        return (
            f"Field {name!r} has pictures of {number} sizes, from shape {least} to {most}. To batch them, give the "
            "dataset a size=, or use a transform such as Resize or RandomResizedCrop."
        )
    return (
        f"Field {name!r} has {number} shapes, from {least} to {most}. To batch it, resize it, "
        "or pad it with collate_fn=pr.pad_collate."
    )


def _odd_kinds(name: Any, field: FieldTally, first_axis: int, may_vary: bool, spec: Spec) -> Iterator[Problem]:
    if ("object", ()) in field.kinds:
        return
    usual_dtype, usual_shape = _usual_kind(field, may_vary)
    for (dtype, shape), ids in field.kinds.items():
        if may_vary and 0 in shape:  # An empty list has neither the dtype nor the inner axes of its field.
            continue
        found = "another shape" if ANY_LENGTH in shape else f"shape {shape}"
        if len(shape) != len(usual_shape) if may_vary else shape[first_axis:] != usual_shape[first_axis:]:
            cause, message = "varying shape", f"it has {found}, but most have {usual_shape}. Resize or pad it."
        elif spec.is_ragged and not first_axis and not _fits(shape, spec.shape):
            cause, message = "varying shape", f"it has {found}, but the field is declared as {spec.shape}. Mend it."
        elif dtype != usual_dtype:
            cause, message = "varying dtype", f"it is {dtype}, but most are {usual_dtype}. Convert it with astype."
        else:
            continue
        yield from (Problem(index, name, message, cause) for index in ids)


def _fits(shape: tuple[int, ...], declared: tuple[int | None, ...] | None) -> bool:
    pairs = zip(shape, declared or (), strict=False)
    return all(wanted in (None, length) or length == ANY_LENGTH for length, wanted in pairs)


def _empty_classes(spec: Spec, counts: Counter[Any]) -> str:
    named = enumerate(spec.classes or ())
    empty = [repr(name) for number, name in named if not counts[number] and name not in ("", " ")]  # OCR adds those.
    more = f" and {len(empty) - _FEW_CLASSES:,} more" * (len(empty) > _FEW_CLASSES)
    return f"the class{'es' * (len(empty) > 1)} {', '.join(empty[:_FEW_CLASSES])}{more}" if empty else ""


def _on_stray_values(name: Any, spec: Spec, counts: Counter[Any]) -> str | None:
    """Return a warning if a mask holds numbers that are unlikely to be classes."""
    numbers = sorted(counts.keys() - {IGNORED})
    if spec.classes:
        strays = [number for number in numbers if not 0 <= number < len(spec.classes)]
        reason = f"but its classes are 0 to {len(spec.classes) - 1}"
    else:
        strays, reason = [255] * (255 in counts and 254 not in counts), "far above its other classes"
    if not strays:
        return None
    return (
        f"Field {name!r} holds {', '.join(map(str, strays[:_FEW_CLASSES]))}, {reason}. Pass ignore_index= for pixels "
        "that have no class, or threshold= for a black and white mask."
    )


def _summary(name: Any, field: FieldTally, spec: Spec) -> FieldSummary:
    names = spec.classes or ()
    counts = sorted((field.counts or {}).items())
    unit = "pixels" if spec.role == "mask" else "objects" if spec.role == "labels" else "samples"
    ignored = counts.pop(0)[1] if unit == "pixels" and counts and counts[0][0] == IGNORED else 0
    are_ids = not names and len(counts) == sum(count for _, count in counts) > _FEW_CLASSES
    classes = {names[int(value)] if 0 <= value < len(names) else value: count for value, count in counts}
    shown = classes if classes and not are_ids else None
    low, high = field.extremes or (None, None)
    return FieldSummary(name, *_usual_kind(field), low, high, shown, unit, ignored)


def _likely_mistakes(field: FieldSummary, is_last: bool, has_lists: bool) -> Iterator[str]:
    named = f"Field {field.name!r}"
    is_label = is_last or str(field.name).lower() in ("label", "labels", "target", "class", "y")
    is_label &= field.unit != "pixels"
    if field.dtype.startswith("float") and is_label and field.classes and len(field.classes) <= 100:
        yield f"{named} looks like class labels, but is {field.dtype}. Cross entropy needs int64."
    elif field.dtype == "float64":
        yield f"{named} is float64, but Paddle's layers are float32. Convert it with astype('float32')."
    if field.dtype == "uint8" and len(field.shape) == 3 and field.shape[2] in (1, 3, 4):
        yield f"{named} looks like a uint8 HWC image, but Paddle's layers take float32 CHW."
    if has_lists:
        yield f"{named} is a list of numbers, which collation would transpose into a tensor an item. Use np.array."
