"""WebDataset shards."""

import gzip
import io
import json
import pickle
import random
import tarfile
from itertools import islice, pairwise

import fsspec
import numpy as np
import paddle
import PIL.Image
import pytest
import webdataset

import paddle_readers as pr
from paddle_readers.datasets.recognition.shards import open_shard_target
from paddle_readers.decoders import Array, Image, Label, Number, Text
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.shards import tar
from paddle_readers.formats.shards import webdataset as shards
from paddle_readers.formats.storage import existing, location_of
from tests.support import plain, restored, stopped

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")

CLS = {"cls": Label()}


def picture(level, kind="JPEG"):
    file = io.BytesIO()
    PIL.Image.new("RGB", (24, 16), (level, 0, 255 - level)).save(file, kind)
    return file.getvalue()


def pack(path, members, tar_format=tarfile.GNU_FORMAT):
    """A member is a name with its bytes, or with the type of one that has none."""
    with tarfile.open(path, "w:gz" if path.suffix in (".gz", ".tgz") else "w", format=tar_format) as shard:
        for name, content, *kind in members:
            info = tarfile.TarInfo(name)
            info.size, info.type = len(content), kind[0] if kind else tarfile.REGTYPE
            shard.addfile(info, io.BytesIO(content))
    return path


def numbered(numbers, size=3):
    return [member for n in numbers for member in ((f"{n}.bin", bytes(size)), (f"{n}.cls", b"%d\n" % n))]


def labels(batches):
    return [label for batch in batches for [label] in plain(batch["cls"])]


def skipping(stream):
    loader = pr.DataLoader(stream, batch_size=4, on_error="skip")
    return labels(loader), [str(error) for error in loader.errors]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Three shards of ten samples, by webdataset's own writer."""
    folder = tmp_path_factory.mktemp("shards")
    # Without "file:", webdataset takes a drive letter for a URL's scheme.
    with webdataset.ShardWriter(f"file:{folder}/train-%03d.tar", maxcount=10, verbose=0) as writer:
        for n in range(30):
            members = {"jpg": picture(8 * n), "cls": n, "txt": f"猫 {n}", "json": {"n": n}, "npy": np.full(2, n / 2)}
            writer.write({"__key__": f"a.b/{'长' * 40 * (n % 3)}{n}", **members, "seg.png": picture(n, "PNG")})
    return folder


def test_the_samples_are_those_that_webdataset_reads(written):
    pattern = str(written / "train-{000..002}.tar")
    urls = [f"file:{path}" for path in sorted(written.glob("train-*.tar"))]
    theirs = [{**one, "__url__": one["__url__"][5:]} for one in webdataset.WebDataset(urls, shardshuffle=False)]
    expected = [
        {"key": f"{one['__url__']}:{one['__key__']}", **{k: v for k, v in one.items() if not k.startswith("__")}}
        for one in theirs
    ]
    assert len(expected) == 30
    for files in pattern, written, written / "*.tar", [written / "train-00{0,1}.tar", written / "train-{002..2}.tar"]:
        assert list(pr.TarShards(files, with_key=True)) == expected


def test_decoders_make_arrays_text_and_objects(written):
    decoders = {".JPG": Image(size=8), "cls": Number(), "txt": Text(), "json": json.loads, "npy": Array()}
    sample = list(pr.TarShards(written, decoders).reader()())[3]
    assert np.array_equal(sample.pop("jpg"), Image(size=8)(picture(24)))
    expected = {"cls": [3.0], "txt": "猫 3", "json": {"n": 3}, "npy": [1.5, 1.5], "seg.png": picture(3, "PNG")}
    assert plain(sample) == expected


@pytest.mark.parametrize(
    "options", [{}, {"num_workers": 0}, {"num_workers": 2, "worker_type": "process"}], ids=["auto", "none", "processes"]
)
def test_the_loader_transforms_and_resumes(written, options):
    stream = pr.TarShards(written, {"jpg": Image(), **CLS}, shuffle_files=True).select("jpg", "cls").shuffle(8)
    stream = stream.transform(pr.transforms.RandomResizedCrop(6))
    batches = list(pr.DataLoader(stream, batch_size=4, seed=1, **options))
    assert batches[0]["jpg"].shape == [4, 3, 6, 6] and sorted(labels(batches)) == list(range(30)) != labels(batches)
    reds = np.concatenate([batch["jpg"].numpy()[:, 0].mean((1, 2)) for batch in batches])
    assert np.allclose(255 * reds, 8 * np.array(labels(batches)), atol=3)
    state, rest = stopped(pr.DataLoader(stream, batch_size=4, seed=1, **options), 3)
    assert plain(list(restored(pr.DataLoader(stream, batch_size=4), state))) == rest == plain(batches[3:])


def test_paddles_loader_check_and_show_take_them(written):
    stream = pr.TarShards(written, {"jpg": Image(size=8), **CLS})
    batches = paddle.io.DataLoader(stream.select("jpg", "cls"), batch_size=4, num_workers=2)
    assert sorted(labels(batches)) == list(range(30))
    report = pr.check(stream)
    assert report.ok and report.samples == 30
    assert [axes.get_title().split("\n")[0] for axes in stream.show(2).axes] == ["cls: 0", "cls: 1"]


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tgz"])
@pytest.mark.parametrize("tar_format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_clutter_and_any_order_of_members(tmp_path, name, tar_format):
    deep = "./" + "folder.v2/" * 12
    members = [
        (deep, b"", tarfile.DIRTYPE),
        ("__meta__/a.json", b"{}"),
        ("LICENSE", b"-"),
        (f"{deep}._1.cls", b"\0\5"),
        (f"{deep}1.cls", b"\xef\xbb\xbf1\r\n"),
        ("__MACOSX/1.cls", b"x"),
        ("./.DS_Store", b"x"),
        (f"{deep}1.TXT", b""),
        ("a/.ipynb_checkpoints/2.txt", b"x"),
        ("猫/1.txt", b"b" * 512),
        ("猫/1.cls", b"2"),
    ]
    path = pack(tmp_path / name, members, tar_format)
    assert plain(list(pr.TarShards(tmp_path, CLS, with_key=True))) == [
        {"key": f"{path}:{deep}1", "cls": [1], "txt": b""},
        {"key": f"{path}:猫/1", "cls": [2], "txt": b"b" * 512},
    ]


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize(
    ("members", "words"),
    [
        ([("x.bin", b"")], "'x.cls'.*no such member"),
        ([("x.bin", b""), ("x.cls", b"1"), ("x.CLS", b"2")], "'x.CLS'.*two members"),
        ([("x.bin", b""), ("x.cls", b"cat")], "'x.cls'.*not a whole number"),
        ([("x.bin", b"", tarfile.LNKTYPE), ("x.cls", b"1")], "'x.bin'.*a link"),
    ],
)
def test_a_bad_sample_is_named_and_can_be_skipped(tmp_path, members, words, place):
    path = pack(tmp_path / "a.tar", [*numbered(range(place)), *members, *numbered(range(place, 6))])
    with pytest.raises(pr.SampleError, match=f"a.tar, member {words}"):
        list(pr.TarShards(path, CLS))
    found, errors = skipping(pr.TarShards(path, CLS))
    assert found == list(range(6)) and len(errors) == 1


def test_a_damaged_photo_is_named_also_when_a_transform_decodes_it(tmp_path):
    photos = [picture(0), picture(1)[:-12], picture(2)]
    path = pack(tmp_path / "a.tar", [m for n in range(3) for m in ((f"{n}.jpg", photos[n]), (f"{n}.cls", b"%d" % n))])
    found, [error] = skipping(pr.TarShards(path, {"jpg": Image(), **CLS}).transform(pr.transforms.Resize((4, 4))))
    assert found == [0, 2] and f"{path}, member '1.jpg'" in error


def test_a_rare_suffix_is_left_out_with_a_warning_or_kept_on_request(tmp_path):
    path = pack(tmp_path / "a.tar", [("README.md", b"-"), *numbered(range(3)), ("2.txt", b"note")])
    with pytest.warns(UserWarning, match="'README.md' is left out"):
        assert [list(sample) for sample in pr.TarShards(path)] == [["bin", "cls"]] * 3
    path = pack(path, [*numbered(range(3)), ("2.txt", b"note")])
    assert [sample["txt"] for sample in pr.TarShards(path, {"txt": None})] == [None, None, b"note"]
    assert skipping(pr.TarShards(path, {"txt": Text(), **CLS}).select("cls")) == ([0, 1, 2], [])


def test_one_field_takes_either_suffix(tmp_path):
    path = pack(tmp_path / "a.tar", [("0.jpg", picture(0)), ("1.png", picture(255, "PNG"))])
    reds = [sample["jpg"][0].mean() for sample in pr.TarShards(path, {"jpg;png": Image()})]
    assert np.allclose(reds, [0, 1], atol=0.02)


def test_a_tar_in_no_order_says_how_to_pack_it(tmp_path):
    path = pack(tmp_path / "a.tar", sorted(numbered(range(4)), key=lambda member: member[0][-3:]))
    with pytest.raises(pr.SampleError, match="--sort=name"):
        list(pr.TarShards(path))


def test_nothing_is_unpickled(tmp_path):
    file = io.BytesIO()
    np.save(file, np.array([{}], object))
    path = pack(tmp_path / "a.tar", [("0.pyd", pickle.dumps([1])), ("0.npy", file.getvalue())])
    assert list(pr.TarShards(path)) == [{"npy": file.getvalue(), "pyd": pickle.dumps([1])}]
    for suffix in "pyd", "npy":
        with pytest.raises(pr.SampleError, match="pickle"):
            list(pr.TarShards(path, {suffix: Array()}))


def test_a_shard_that_is_cut_anywhere_is_an_error_after_its_whole_samples(tmp_path):
    whole = pack(tmp_path / "whole.tar", numbered(range(3), 512)).read_bytes()
    first, cut = pack(tmp_path / "first.tar", numbered([9])), tmp_path / "cut.tar"
    for size in range(0, 3 * 2048 + 512, 256):
        cut.write_bytes(whole[:size])
        found = []
        with pytest.raises(pr.FormatError, match=r"cut\.tar: (the tar file is cut short|expected a tar)"):
            for batch in pr.DataLoader(pr.TarShards([first, cut], CLS), on_error="skip", num_workers=0):
                found += labels([batch])
        assert found == [9, *range((size + 256) // 2048)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data[:4096] + b"x" + data[4097:], "header at byte 4,096 is damaged"),
        (lambda data: data[:4096] + bytes(1024) + data[5120:], "end mark at byte 4,096, but goes on"),
        (lambda data: data + data, "several tar files were joined"),
        (lambda data: data[:4096] + bytes(1 << 20), "unfinished download"),
        (lambda data: gzip.compress(data)[:-4], "gzip data is damaged"),
        (lambda data: b"a,b\n" * 500, "expected a tar file"),
        (lambda data: bytes(10240), "there is no sample"),
    ],
)
def test_a_damaged_shard_ends_the_epoch_with_an_error(tmp_path, change, words):
    path = pack(tmp_path / "a.tar", numbered(range(4)))
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(pr.FormatError, match=words):
        skipping(pr.TarShards(path, CLS))


@pytest.mark.parametrize("tar_format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("size", [tar.MAX_MEMBER_BYTES + 1, 1 << 40])
def test_a_huge_member_is_refused_on_the_word_of_its_header(tmp_path, tar_format, size):
    info = tarfile.TarInfo("0.mp4")
    info.size = size
    (tmp_path / "a.tar").write_bytes(info.tobuf(tar_format))
    with pytest.raises(pr.FormatError, match=f"'0.mp4' has {size:,} bytes, more than the limit"):
        pr.TarShards(tmp_path)


def test_bad_arguments(written):
    with pytest.raises(pr.DataError, match=r"names 'jpeg', but .*'jpg'"):
        pr.TarShards(written, {"jpeg": Image()})
    with pytest.raises(pr.DataError, match="a dict by suffix"):
        pr.TarShards(written, Image())
    with pytest.raises(FileNotFoundError, match=r"train-003\.tar"):
        pr.TarShards(written / "train-{000..003}.tar")


def test_a_pattern_of_too_many_shards_is_refused(monkeypatch):
    monkeypatch.setattr(shards, "MOST_SHARDS", 100)
    with pytest.raises(pr.DataError, match="limit of 100 shards"):
        pr.TarShards("train-{0..999999999999}.tar")


@pytest.mark.parametrize("seed", range(10))
def test_pieces_between_marks_hold_what_the_whole_shard_does(tmp_path, seed):
    rng = random.Random(seed)
    names = [f"{'x' * rng.choice([0, 120])}{n}" for n in range(20)]
    members = [
        (rng.choice([f"{name}.{suffix}"] * 5 + [f"._{name}"]), rng.randbytes(rng.choice([0, 1, 512, 3000])))
        for name in names
        for suffix in rng.choices("abc", k=rng.randint(1, 3))
    ]
    path = existing(pack(tmp_path / "a.tar", members, rng.choice([tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])))
    marks = [part for part in shards.read_parts(Piece(path, spacing=rng.choice([1, 5000]))) if isinstance(part, Mark)]
    pieces = [list(shards.read_parts(Piece(path, *ends))) for ends in pairwise([None, *marks, None])]
    assert len(marks) > 3 and all(before[-1][0] != after[0][0] for before, after in pairwise(pieces))
    assert [part[2:] for piece in pieces for part in piece] == [m for m in members if not m[0].startswith(".")]


def test_a_rank_and_a_resumed_epoch_read_little(tmp_path, monkeypatch):
    path = pack(tmp_path / "a.tar", numbered(range(400), 9000))
    stream, sizes = pr.TarShards(path, CLS), []
    loader = pr.DataLoader(stream, batch_size=10)
    assert len(list(islice(iter(loader), 38))) == 38
    state = loader.state_dict()
    list(pr.DataLoader(stream, batch_size=10, shard=(0, 4)))

    class Counting(io.BytesIO):
        def read(self, size):
            sizes.append(len(data := super().read(size)))
            return data

    def read(state=None, **options):
        sizes.clear()
        loader = pr.DataLoader(pr.TarShards(path, CLS), batch_size=10, **options)
        return labels(restored(loader, state) if state else loader), sum(sizes) / path.stat().st_size

    monkeypatch.setattr(shards, "open_bytes", lambda location, spans: Counting(path.read_bytes()))
    for rank in range(4):
        found, share = read(shard=(rank, 4))
        assert found == list(range(100 * rank, 100 * rank + 100)) and 0.25 < share < 0.33
    found, share = read(state)
    assert found == list(range(380, 400)) and 0.05 < share < 0.12


def test_gzipped_shards_are_shared_among_ranks_too(tmp_path):
    for part in range(3):
        pack(tmp_path / f"{part}.tar.gz", numbered(range(20 * part, 20 * part + 20), 9000))
    ranks = [labels(pr.DataLoader(pr.TarShards(tmp_path, CLS), batch_size=5, shard=(rank, 2))) for rank in range(2)]
    assert ranks == [list(range(30)), list(range(30, 60))]


def test_the_commands_pick_decoders_by_suffix(written):
    sample = next(iter(open_shard_target(written / "train-{000..001}.tar")))
    assert sample.pop("jpg").shape == sample.pop("seg.png").shape == (3, 16, 24)
    assert plain(sample) == {"cls": [0], "json": '{"n": 0}', "npy": [0, 0], "txt": "猫 0"}


@pytest.mark.parametrize(
    "names",
    [
        ["cat/1.jpg", "cat/2.jpg", "dog/1.jpg"],
        ["cat/cat.0.jpg", "cat/cat.1.jpg", "dog/dog.0.jpg", "dog/dog.1.jpg"],
        ["train.csv", "test.csv"],
    ],
)
def test_other_tar_files_are_no_shards(tmp_path, names):
    assert open_shard_target(pack(tmp_path / "a.tar", [(name, b"") for name in names])) is None


def test_shards_at_a_url(written):
    store = fsspec.filesystem("memory")
    for path in written.iterdir():
        store.pipe(f"/shards-test/{path.name}", path.read_bytes())
    pattern = "memory://shards-test/train-{000..002}.tar"
    for files in pattern, location_of(pattern):
        stream = pr.TarShards(files, CLS)
        assert labels(pr.DataLoader(stream, batch_size=5, shard=(1, 2))) == list(range(15, 30))
    store.rm("/shards-test", recursive=True)
