"""The ``paddle-readers`` command. Each subcommand imports what it needs, so that ``--help`` is instant."""

from __future__ import annotations

import argparse
import contextlib
import io
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paddle_readers import __version__
from paddle_readers.errors import DataError, printable, without_controls

if TYPE_CHECKING:
    from paddle_readers.formats.storage import Location

_TARGET = "a data file, folder, archive or URL, or file.py:name for a dataset, a reader or a function that makes one"
_RECIPES = {
    "images": ("a classifier of your own photos", "class folders, a zip or a folder in one, a list file or a table"),
    "mnist": ("a small CNN on digits", "mnist.json.gz or a folder of IDX files (default: 5,000 bundled digits)"),
    "weight": ("body weight from photos", "a folder with Train.csv, images/, masks/ and joints/ (default: drawn data)"),
    "ntu": ("actions from skeletons", "NTU_CS.h5 or NTU_CV.h5 (default: drawn data)"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if it found problems, or 2 if it could not do its work."""
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # A Chinese name must not crash a Western console.
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No ccache found|When training, we now always track")
            once = cache(_complain)  # Python forgets what it has shown whenever the filters change.
            warnings.showwarning = lambda message, *where, **more: once(f"warning: {message}")
            return int(arguments.run(arguments))
    except (DataError, OSError, ModuleNotFoundError) as error:
        has_path = isinstance(error, OSError) and error.filename
        reason = f"{error.filename}: {error.strerror}" if has_path else error  # type: ignore[union-attr]
        _complain(f"paddle-readers: error: {reason}")
        return 2
    except KeyboardInterrupt:
        _complain("paddle-readers: interrupted")
        return 130


def _complain(message: str) -> None:
    print(without_controls(message), file=sys.stderr)


def _train(arguments: argparse.Namespace) -> int:
    from paddle_readers.recipes.loop import train
    from paddle_readers.recipes.predicting import naming_bad_pictures
    from paddle_readers.recipes.settings import Settings

    options = {field.name: getattr(arguments, field.name) for field in fields(Settings) if field.name in arguments}
    settings = Settings(**options)
    pictures = settings.root or arguments.data
    with naming_bad_pictures(pictures) if settings.recipe == "images" else contextlib.nullcontext():
        print(train(import_module(f"paddle_readers.recipes.{settings.recipe}").build, settings))
    return 0


def _predict(arguments: argparse.Namespace) -> int:
    from paddle_readers.formats.atomic import replacing
    from paddle_readers.recipes import images, mnist, weight
    from paddle_readers.recipes.loop import use_device
    from paddle_readers.recipes.predicting import open_run, predict
    from paddle_readers.recipes.results import as_csv, without_formulas

    saved, out = open_run(arguments.folder), arguments.out
    predictors = {"images": images.predictor, "mnist": mnist.predictor, "weight": weight.predictor}
    if (recipe := saved.run["recipe"]) not in predictors:
        raise DataError(f"{arguments.folder} is a run of {recipe}, but predict serves {', '.join(predictors)}.")
    if recipe == "weight" and not saved.facts:
        saved = weight.with_scale(saved, arguments.data)
    if out is not None:
        if out.is_dir():
            raise DataError(f"--out is the folder {out}. Name a file, such as {out / 'result.csv'}.")
        out.parent.mkdir(parents=True, exist_ok=True)
    use_device(arguments.device)
    found = predict(predictors[recipe](saved), arguments.pictures)
    rows = found if arguments.verbatim else without_formulas(found)
    text = as_csv(rows)
    if out is None:
        print(without_controls(text) if sys.stdout.isatty() else text, end="")  # A program needs the names as they are.
        return 0
    with replacing(out) as file:
        file.write(text.encode("utf-8", "backslashreplace"))
    print(printable(f"Wrote {len(rows) - 1} prediction(s) to {out}"))
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from paddle_readers.diagnose.check import check
    from paddle_readers.diagnose.targets import open_target

    with contextlib.redirect_stdout(sys.stderr):  # Keeps a dataset's own prints out of the report.
        report = check(open_target(arguments.target), arguments.limit)
    print(report.to_json() if arguments.json else report)
    return 0 if report.ok else 1


def _show(arguments: argparse.Namespace) -> int:
    from paddle_readers.diagnose.targets import draw_target
    from paddle_readers.formats.atomic import replacing

    figure = draw_target(arguments.target, arguments.n, arguments.per_class)
    if arguments.out.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise DataError(f"--out is {arguments.out}, which is not a picture's name. Try {arguments.out.stem}.png.")
    with replacing(arguments.out) as file:
        figure.savefig(file, format=arguments.out.suffix[1:].lower())
    print(printable(f"Wrote {arguments.out}"))
    return 0


def _export(arguments: argparse.Namespace) -> int:
    from paddle_readers.exporting.export import export

    export(arguments.source, arguments.to, arguments.out, arguments.split, arguments.seed)
    return 0


def _migrate(arguments: argparse.Namespace) -> int:
    from paddle_readers.migrate.command import run

    return run(arguments.paths, write=arguments.write, output=arguments.output, as_json=arguments.json)


def _cache(arguments: argparse.Namespace) -> int:
    from paddle_readers.diagnose.cache_report import clear_entries, list_entries
    from paddle_readers.formats.cache.folder import cache_root

    root = cache_root() if arguments.dir is None else arguments.dir.expanduser().resolve(strict=True)
    print(clear_entries(root) if arguments.clear else list_entries(root))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="paddle-readers", description="Data tools for PaddlePaddle.")
    _add_version(parser)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    train = _command(commands, "train", "train a model", _train)
    recipes = train.add_subparsers(dest="recipe", required=True, metavar="RECIPE")
    parsers = {name: _recipe(recipes, name, *texts) for name, texts in _RECIPES.items()}
    parsers["mnist"].add_argument(
        "--route", choices=["loader", "reader"], default="loader", help="pr.DataLoader (default) or the legacy readers"
    )
    _add_weight_options(parsers["weight"])
    _add_image_options(parsers["images"])

    predict = _command(commands, "predict", "apply a trained run to pictures", _predict)
    predict.add_argument("folder", type=Path, metavar="RUN", help="the --out of train images, mnist or weight")
    predict.add_argument(
        "pictures", type=_source, metavar="PICTURES", help="a picture, or a folder, zip or list of them"
    )
    predict.add_argument("--out", type=Path, metavar="FILE", help="the CSV file to write (default: print it)")
    predict.add_argument("--verbatim", action="store_true", help="put no ' before names that look like formulas")
    predict.add_argument(
        "--data", type=_source, metavar="PATH", help="only for a weight run of 0.1.0: its training data"
    )
    _add_device(predict)

    check = _command(commands, "check", "read a whole dataset and list its bad samples", _check)
    check.add_argument("target", metavar="TARGET", help=_TARGET)
    check.add_argument("--limit", type=_at_least(1), metavar="N", help="read only the first N samples")
    check.add_argument("--json", action="store_true", help="print the report as JSON")

    show = _command(commands, "show", "draw a dataset's first samples, or some of every class", _show)
    show.add_argument("target", metavar="TARGET", help=_TARGET)
    which = show.add_mutually_exclusive_group()
    which.add_argument("-n", type=_at_least(1), default=16, help="how many samples (default: 16)")
    which.add_argument("--per-class", type=_at_least(1), metavar="N", help="draw the first N of every class instead")
    show.add_argument("--out", type=Path, default=Path("grid.png"), help="the picture to write (default: grid.png)")

    _add_export_options(_command(commands, "export", "write a dataset for one of Paddle's suites", _export))

    cache = _command(commands, "cache", "list the cache's entries with their sources and sizes, or clear them", _cache)
    cache.add_argument("--clear", action="store_true", help="remove the entries, except those being built")
    cache.add_argument("--dir", type=Path, metavar="DIR", help="a folder that was given to cache(dir)")

    migrate = _command(commands, "migrate", "rewrite fluid-era scripts and notebooks; prints a diff", _migrate)
    migrate.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=".py files, notebooks or folders")
    destination = migrate.add_mutually_exclusive_group()
    destination.add_argument("--write", action="store_true", help="edit in place, keeping a backup")
    destination.add_argument("-o", "--output", type=Path, metavar="DIR", help="write a migrated copy of the tree")
    migrate.add_argument("--json", action="store_true", help="print the report as JSON")
    return parser


def _command(commands: Any, name: str, summary: str, run: Callable[[Any], int]) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    _add_version(parser)
    return parser


def _recipe(recipes: Any, name: str, summary: str, data: str) -> argparse.ArgumentParser:
    parser = _command(recipes, name, summary, _train)
    parser.add_argument("--data", type=_source, metavar="PATH", required=name == "images", help=data)
    parser.add_argument("--epochs", type=_at_least(1), metavar="N", help="default: enough for the data's size")
    _add_device(parser)
    parser.add_argument("--seed", type=_at_least(0), default=0, metavar="N", help="of weights and order (default: 0)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep a checkpoint and the final weights here")
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint in --out")
    return parser


def _add_weight_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--classify", action="store_true", help="predict one of 16 weight classes")
    parser.add_argument("--csv", type=_source, metavar="FILE", help="in place of Train.csv in --data")
    for name in ("images", "masks", "joints"):
        parser.add_argument(f"--{name}", type=_source, metavar="DIR", help=f"in place of {name}/ in --data")
    parser.add_argument("--mask-suffix", metavar="SUFFIX", help="such as .png, if it is not that of the photos")


def _add_image_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--root", type=_source, metavar="PATH", help="where a list's or table's pictures are (default: beside it)")
    add("--image-column", type=_column, metavar="COLUMN", help="of a table: a name, or a number from 0")
    add("--label-column", type=_column, metavar="COLUMN", help="of a table: a name, or a number from 0")
    add("--model", default="resnet18", metavar="NAME", help="one of paddle.vision.models (default: resnet18)")
    add("--weights", type=_source, metavar="FILE", help="a .pdparams file of that model, to fine-tune")
    add("--size", type=_at_least(32), default=224, metavar="N", help="the side of the model's input (default: 224)")
    add("--batch-size", type=_at_least(2), default=32, metavar="N", help="on each rank (default: 32)")


def _add_export_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="annotated pictures or class folders, or file.py:name for a dataset")
    add("--to", choices=["coco", "list"], required=True, help="coco: PaddleDetection; list: PaddleClas and PaddleSeg")
    add("--out", type=Path, required=True, metavar="DIR", help="a folder that is new or empty")
    add("--split", type=float, nargs="+", metavar="SHARE", help="of train, val and perhaps test, such as 0.8 0.2")
    add("--seed", type=_at_least(0), default=0, metavar="N", help="of the split (default: 0)")


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", type=_device, default="auto", help="cpu, gpu or gpu:N (default: the GPU if any)")


def _add_version(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"paddle-readers {__version__}")


def _at_least(minimum: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"\d{1,15}", text) or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"expected a whole number, {minimum} or more, not {text!r}")
        return int(text)

    return parse


def _column(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else text


def _device(text: str) -> str:
    if not re.fullmatch(r"auto|cpu|gpu(:\d+)?", text):
        raise argparse.ArgumentTypeError(f"expected auto, cpu, gpu or gpu:N, not {text!r}")
    return text


def _source(text: str) -> Location:
    from paddle_readers.formats.storage import is_url, location_of

    return location_of(text) if is_url(text) else Path(text)
