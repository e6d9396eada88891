"""Datasets give at a URL, and in an archive, what they give on disk."""

import gzip
import itertools
import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.formats.storage import archives, remote
from tests.datasets.pictures import packed, paint
from tests.servers import S3Server, WebServer
from tests.support import plain

ROOT = Path(__file__).resolve().parents[2]
BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>4</xmax><ymax>3</ymax></bndbox>"
SHAPE = {"label": "cat", "points": [[1, 1], [4, 3]], "shape_type": "rectangle"}
REGION = {"transcription": "ab", "points": [[1, 1], [4, 1], [4, 3], [1, 3]]}
COCO = {
    "images": [{"id": n, "file_name": f"{n}.png"} for n in (1, 2)],
    "annotations": [{"id": n, "image_id": n, "category_id": 1, "bbox": [1, 1, n, 2]} for n in (1, 2)],
    "categories": [{"id": 1, "name": "cat"}],
}
TEXTS = {
    "list.txt": "pets/cat/1.png 0\npets/猫 #2/2.png 1\n",
    "ids.csv": "id,kind\n1,cat\n2,dog\n",
    "pairs.txt": "images/1.png masks/1.png\nimages/2.png masks/2.png\n",
    "people.csv": "images,weight\n1.png,70\n2.png,80\n",
    "annotations/coco.json": json.dumps(COCO),
    "data.yaml": "train: images\nnames: [cat, dog]\n",
    "words.txt": "images/1.png\tab\nimages/2.png\tba\n",
    "letters.txt": "a\nb\n",
    "regions.txt": f"images/1.png\t{json.dumps([REGION])}\n",
    "table.csv": "a,b\n1.5,2\n3.5,4\n",
    "reviews.tsv": "1\t好看\n0\t难看\n",
    **{f"lines/{n}.jsonl": json.dumps({"n": n, "text": "猫"}) for n in (1, 2)},
    "voc/labels.txt": "dog\ncat\n",
    **{f"labels/{n}.txt": f"{n - 1} 0.5 0.5 0.5 0.5" for n in (1, 2)},
    **{f"voc/Annotations/{n}.xml": f"<annotation><object><name>cat</name>{BOX}</object></annotation>" for n in (1, 2)},
    **{f"drawn/{n}.json": json.dumps({"shapes": [SHAPE], "imagePath": f"{n}.png"}) for n in (1, 2)},
}
MAKERS = {
    "ImageFolder": lambda at, **more: pr.ImageFolder(f"{at}/pets", **more),
    "ImageList": lambda at, **more: pr.ImageList(f"{at}/list.txt", **more),
    "ImageTable": lambda at, **more: pr.ImageTable(f"{at}/ids.csv", f"{at}/images", **more),
    "Images": lambda at, **more: pr.Images([f"{at}/images/2.png", f"{at}/pets/cat/1.png"], **more),
    "pairs": lambda at, **more: pr.SegmentationList(f"{at}/pairs.txt", **more),
    "folders": lambda at, **more: pr.SegmentationList(f"{at}/images", f"{at}/masks", **more),
    "weight": lambda at, **more: pr.WeightDataset(
        f"{at}/people.csv", f"{at}/images", f"{at}/masks", name_column=0, weight_column=1, **more
    ).select("image", "mask", "weight"),
    "COCO": lambda at, **more: pr.COCO(f"{at}/annotations/coco.json", **more),
    "VOC": lambda at, **more: pr.VOC(f"{at}/voc", **more),
    "YOLO": lambda at, **more: pr.YOLO(f"{at}/data.yaml", **more),
    "LabelMe": lambda at, **more: pr.LabelMe(f"{at}/drawn", mask=True, **more),
    "words": lambda at, **more: pr.OCRRecognition(f"{at}/words.txt", charset=f"{at}/letters.txt", **more),
    "regions": lambda at, **more: pr.OCRDetection(f"{at}/regions.txt", **more),
    "MNIST": lambda at, **more: pr.MNIST(f"{at}/mnist", **more),
    "HDF5": lambda at, **more: pr.HDF5Dataset(f"{at}/a.h5", ["plain", "packed"], **more).subset([4, 0, 1, 4]),
    "NTU": lambda at, **more: pr.NTUDataset(f"{at}/ntu", "test", **more),
    "table": lambda at, **more: pr.TableDataset(f"{at}/table.csv", **more),
    "TextList": lambda at, **more: pr.TextList(f"{at}/reviews.tsv", **more),
    "CSV": lambda at, **more: pr.CSVDataset([f"{at}/table.csv"] * 2, **more),
    "lines": lambda at, **more: pr.TextLineDataset(f"{at}/labels/*.txt", **more),
    "records": lambda at, **more: pr.FixedLengthRecordDataset(f"{at}/labels", 17, **more),
    "whole": lambda at, **more: pr.WholeFileDataset(f"{at}/images", pr.decoders.Image(), **more),
    "JSONLines": lambda at, **more: pr.JSONLines(f"{at}/lines", **more),
    "Parquet": lambda at, **more: pr.Parquet(f"{at}/a.parquet", **more),
    "TarShards": lambda at, **more: pr.TarShards(f"{at}/shard-{{1..2}}.tar", **more),
    "Field": lambda at, **more: pr.Dataset(
        {"image": pr.Field([f"{at}/images/{n}.png" for n in (1, 2)], pr.decoders.Image(), **more)}
    ),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "data"
    folders = ("images", "masks", "voc/JPEGImages", "drawn")
    paint(folder, {"pets/cat/1.png": 1, "pets/猫 #2/2.png": 2} | {f"{f}/{n}.png": n for f in folders for n in (1, 2)})
    digits = {
        "mnist/train-images-idx3-ubyte.gz": gzip.compress(np.array([0x803, 1, 28, 28], ">i4").tobytes() + b"7" * 784),
        "mnist/train-labels-idx1-ubyte": np.array([0x801, 1], ">i4").tobytes() + b"\3",
    }
    for name, content in (digits | {name: text.encode() for name, text in TEXTS.items()}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    with h5py.File(folder / "a.h5", "w") as file:
        file["plain"] = np.arange(15.0).reshape(5, 3)
        file.create_dataset("packed", data=np.arange(5), compression="gzip")
    (folder / "ntu").mkdir()
    with h5py.File(folder / "ntu/NTU_CS.h5", "w") as file:
        file["test_x"], file["test_y"] = np.random.default_rng(0).random((2, 40, 150), "float32"), [0, 1]
    pq.write_table(pa.table({"n": range(5)}), folder / "a.parquet", row_group_size=2)
    for number, mode in ((1, "w"), (2, "w:gz")):
        with tarfile.open(folder / f"shard-{number}.tar", mode) as shard:
            for name in (f"images/{number}.png", f"labels/{number}.txt"):
                shard.add(folder / name, os.path.basename(name))
    packed(folder, "zip")
    packed(folder, "tar")
    return folder


@pytest.fixture(scope="module")
def servers(data):
    with WebServer(data.parent) as web, S3Server(data.parent) as s3:
        yield {"http": web, "s3": s3}


@pytest.fixture
def web(servers, monkeypatch):
    monkeypatch.setattr(remote, "WAITS", (0,))
    servers["http"].reset()
    yield servers["http"]
    servers["http"].reset()


def assert_same(found, expected):
    assert getattr(found, "classes", None) == getattr(expected, "classes", None)
    samples = samples_of(expected)
    assert samples
    np.testing.assert_equal(samples_of(found), samples)


def samples_of(dataset):
    return list(dataset) if isinstance(dataset, pr.IterableDataset) else dataset.fetch(slice(None))


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_dataset_is_read_at_urls_and_in_archives(servers, web, data, make):
    expected, s3 = make(data), servers["s3"]
    for kind in ("zip", "tar"):
        assert_same(make(f"{data}.{kind}/data"), expected)
    assert_same(make(f"{s3.url}/data", storage_options=s3.options()), expected)
    for top in ("data", "data.zip/data"):
        assert_same(make(f"{web.url}/{top}", storage_options=web.options("me")), expected)
    assert {request.client for request in web.requests} == {"me"}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_an_outage_at_any_moment_is_an_error_or_does_no_harm(web, data, make, cache_dir, monkeypatch):
    monkeypatch.setattr(remote, "WAITS", ())
    expected, url = samples_of(make(data)), f"{web.url}/data"
    samples_of(make(url))
    for moment in range(1, len(web.requests) + 1):
        web.reset()
        web.fault = lambda request, moment=moment: 503 if len(web.requests) == moment else None
        with suppress(pr.StorageError):
            np.testing.assert_equal(samples_of(make(url)), expected)


def test_collecting_garbage_does_not_hang_hdf5_at_a_url(web, data):
    script = f"""if True:
        import gc, h5py, paddle_readers as pr
        dataset = pr.HDF5Dataset("{web.url}/data/a.h5", "packed")
        gc.freeze()
        for threshold in range(20, 2000, 40):
            gc.collect(), gc.set_threshold(threshold)
            garbage = [h5py.File("{data.as_posix()}/a.h5")]
            garbage.append(garbage)
            del garbage
            assert dataset[3] == (3,)
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.parametrize(("name", "kind"), [("a.h5", "StorageError"), ("list.txt", "FormatError")])
def test_python_ends_cleanly_with_the_errors_of_an_hdf5_file_still_held(web, name, kind):
    moments = set(itertools.accumulate(range(1, 11)))  # Each attempt gets one request further.
    web.fault = lambda request: 403 if name == "a.h5" and len(web.requests) in moments else None
    script = f"""if True:
        import threading, time, paddle_readers as pr
        errors = []
        for _ in range(10):
            try:
                list(pr.HDF5Dataset("{web.url}/data/{name}", "packed"))
            except pr.{kind} as error:
                errors.append(error)
        assert errors
        threading.Thread(target=lambda held: time.sleep(600), args=[errors], daemon=True).start()
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_a_list_needs_no_listing_but_a_folder_does(data):
    with WebServer(data, listing=False) as server:
        for name in ("ImageList", "pairs", "words"):
            assert_same(MAKERS[name](server.url), MAKERS[name](data))
        assert_same(pr.COCO(f"{server.url}/annotations/coco.json", f"{server.url}/images"), MAKERS["COCO"](data))
        with pytest.raises(OSError, match="pets"):
            pr.ImageFolder(f"{server.url}/pets")


@pytest.mark.parametrize("name", ["ImageList", "COCO", "Field", "HDF5", "whole", "JSONLines", "Parquet", "TarShards"])
@pytest.mark.parametrize("fault", ["close", 403])
def test_a_failing_server_ends_the_epoch_and_skips_nothing(web, name, fault):
    dataset = MAKERS[name](f"{web.url}/data")
    endings = {"HDF5": ".h5", "JSONLines": "2.jsonl", "Parquet": ".parquet", "TarShards": "2.tar"}
    web.fail(fault, path=endings.get(name, "2.png"))
    loader = pr.DataLoader(dataset, on_error="skip")
    for use in (lambda: list(loader), lambda: pr.check(dataset)):
        with pytest.raises(pr.StorageError):
            use()
    assert not loader.errors


@pytest.mark.parametrize(
    ("name", "path"), [("YOLO", "2.txt"), ("VOC", "2.xml"), ("VOC", "labels.txt"), ("LabelMe", "2.json")]
)
def test_annotations_that_cannot_be_fetched_are_no_bad_samples(web, name, path):
    web.fail(500, path=path)
    with pytest.raises(pr.StorageError, match=path):
        MAKERS[name](f"{web.url}/data")


def test_a_missing_picture_is_a_bad_sample_that_shows_no_credentials(web, tmp_path):
    urls = [f"{web.url.replace('//', '//ann:s3cr3t@')}/data/images/{n}.png?token=s3cr3t" for n in (1, 9)]
    dataset = pr.Dataset({"image": pr.Field(urls, pr.decoders.Image())})
    loader = pr.DataLoader(dataset, on_error="skip")
    with pytest.warns(UserWarning, match=f"{web.url}/data/images/9.png does not exist"):
        assert len(list(loader)) == 1
    assert "s3cr3t" not in repr((dataset, loader.errors, loader.state_dict(), pr.check(dataset).to_json()))


@pytest.mark.parametrize("name", ["ImageList", "whole"])
def test_the_pictures_of_a_batch_are_fetched_at_once(web, monkeypatch, name):
    dataset, together, answer = MAKERS[name](f"{web.url}/data"), threading.Barrier(2, timeout=10), web.answer
    monkeypatch.setattr(web, "answer", lambda *request: (together.wait(), answer(*request))[1])
    assert len(next(iter(pr.DataLoader(dataset, batch_size=2)))[0]) == 2 and not together.broken


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_parquet_file_is_not_read_by_the_footer_of_an_earlier_one(tmp_path, is_remote):
    def write(start):
        table = pa.table({"n": range(start, start + 100_000)})
        pq.write_table(table, tmp_path / "new", row_group_size=2000, compression="none", use_dictionary=False)
        (tmp_path / "new").replace(tmp_path / "a.parquet")

    write(0)
    with WebServer(tmp_path) as server:
        rows = iter(pr.Parquet(f"{server.url if is_remote else tmp_path}/a.parquet"))
        next(rows)
        write(1_000_000)
        with pytest.raises(pr.StorageError if is_remote else pr.FormatError, match="was changed"):
            list(rows)


def test_cached_pictures_are_not_fetched_again(web, tmp_path):
    MAKERS["ImageList"](f"{web.url}/data").cache(tmp_path)
    cached = MAKERS["ImageList"](f"{web.url}/data").cache(tmp_path)
    web.reset()
    assert len(cached.fetch([0, 1])[0]) == 2 and not web.requests


@pytest.mark.parametrize("method", ["fork", "spawn"] if hasattr(os, "fork") else ["spawn"])
def test_worker_processes_read_urls_after_their_parent_has(servers, web, monkeypatch, method):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none=False: method)
    s3, make = servers["s3"], MAKERS["ImageList"]
    dataset = make(f"{s3.url}/data", storage_options=s3.options()) + make(f"{web.url}/data.zip/data")
    expected = dataset.fetch(slice(None))[0]
    loader = pr.DataLoader(dataset, num_workers=1, worker_type="process")
    np.testing.assert_equal(np.concatenate([images.numpy() for images, _ in loader]), expected)
    np.testing.assert_equal(dataset.fetch(slice(None))[0], expected)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_two_workers_read_an_archive_at_a_url_and_no_credential_is_kept(web, data, make, cache_dir):
    def epoch(dataset, **options):
        loader = pr.DataLoader(dataset, collate_fn=pr.pad_collate, seed=1, shard=(0, 2), **options)
        return plain(list(loader)), loader

    at = f"{web.url.replace('//', '//ann:s3cr3t@')}/data.zip/data"
    dataset, expected = make(at, storage_options={"headers": {"X-Key": "s3cr3t"}}), epoch(make(data))[0]
    for kind in ("thread", "process"):
        found, loader = epoch(dataset, num_workers=2, worker_type=kind)
        assert found == expected
    if isinstance(dataset, pr.Dataset):
        dataset.cache()
    shown = repr((dataset, loader, loader.state_dict(), getattr(dataset, "paths", None), list(cache_dir.rglob("*"))))
    assert b"s3cr3t" not in b"".join([shown.encode(), *(file.read_bytes() for file in cache_dir.glob("*/*"))])


def test_every_dataset_can_be_sent_to_a_new_process(servers, web, data):
    s3 = servers["s3"]
    datasets = [make(f"{s3.url}/data.tar/data", storage_options=s3.options()) for make in MAKERS.values()]
    script = (
        "import pickle, sys; from tests.datasets.test_urls import samples_of; "
        "pickle.dump(list(map(samples_of, pickle.load(sys.stdin.buffer))), sys.stdout.buffer)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(datasets), stdout=subprocess.PIPE, cwd=ROOT
    )
    np.testing.assert_equal(pickle.loads(done.stdout), [samples_of(make(data)) for make in MAKERS.values()])


def test_the_commands_take_urls(web, tmp_path, capsys):
    at = f"{web.url.replace('//', '//ann:s3cr3t@')}/data"
    for target in ("pets", "voc", "list.txt", "a.h5", "mnist", "labels/*.txt", "annotations/coco.json"):
        assert main(["check", f"{at}/{target}?token=s3cr3t"]) == 0, target
    assert main(["show", f"{at}.zip/data/pets", "--out", str(tmp_path / "grid.png")]) == 0
    assert main(["export", f"{at}/voc", "--to", "coco", "--out", str(tmp_path / "out")]) == 0
    assert sorted(path.name for path in (tmp_path / "out/images").iterdir()) == ["1.png", "2.png"]
    assert main(["check", f"{at}/gone?token=s3cr3t"]) == main(["train", "images", "--data", f"{at}/list.txt"]) == 2
    printed = "".join(capsys.readouterr())
    assert "found 2 picture(s)" in printed and "s3cr3t" not in printed


def test_the_comments_in_a_list_do_not_scan_a_zip_again(data, tmp_path, monkeypatch):
    archive, scans = shutil.copy(f"{data}.zip", tmp_path), []
    monkeypatch.setattr(archives.Index, "items", lambda index: scans.append(index) or dict.items(index))
    (tmp_path / "list.txt").write_text("".join(f"# see/{n} too\n" for n in range(200)) + "images/1.png 0\n")
    assert len(pr.ImageList(tmp_path / "list.txt", f"{archive}/data")) == 1
    assert len(scans) == 1
