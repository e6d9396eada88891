"""A CSV stream in pieces: for ranks, after a restart, and at a URL."""

import gzip
from itertools import islice, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.formats.csv.layout import Options
from paddle_readers.formats.csv.reader import Chunk, TypedReader
from paddle_readers.formats.csv.schema import TypedColumns
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.text.lines import TextFile
from tests.servers import WebServer

CELL = st.sampled_from(["1", "23", "4.5", "", "猫", '"a\nb"', '"a\r\n\n,b"', '"x""\ny"', '"', 'a"', '"4"5'])
ROW = st.sampled_from([2, 2, 2, 2, 0, 1, 3]).flatmap(lambda size: st.lists(CELL, min_size=size, max_size=size))


def outcomes(reader, piece):
    for found in (found for part in reader.parts(piece) for found in part()):
        if isinstance(found, Chunk):
            yield from map(repr, zip(found.lines.tolist(), *found.columns, strict=True))
        else:
            yield found if isinstance(found, Mark) else str(found)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(
    rows=st.lists(st.tuples(ROW, st.sampled_from(["\n", "\r\n", "\r"])), max_size=15),
    top=st.sampled_from(["", "Title\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gbk"]),
    spacing=st.integers(8, 30),
)
def test_the_pieces_between_marks_give_what_the_whole_file_gives(tmp_path, rows, top, encoding, spacing):
    text = top + "a,b\n" + "1,2\n" * 100 + "".join(",".join(cells) + end for cells, end in rows)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    file = TextFile(tmp_path / "a.csv", encoding)
    [located] = TypedColumns([file], Options(header=True), None, None).locate([file])
    reader = TypedReader(*located, with_lines=True)
    scanned = list(outcomes(reader, Piece(file, spacing=spacing)))
    marks = [found for found in scanned if isinstance(found, Mark)]
    rebuilt = [x for a, b in pairwise([None, *marks, None]) for x in [*outcomes(reader, Piece(file, a, b)), b] if x]
    assert marks and rebuilt == scanned
    assert [found for found in scanned if found not in marks] == list(outcomes(reader, Piece(file)))


def numbers(batches):
    return [number for batch in batches for number in batch[0].tolist()]


@pytest.mark.parametrize(
    ("files", "cell", "encoding"),
    [
        (1, "a" * 95, "utf-8"),
        (3, "很好吃的饭菜" * 30, "utf-8"),
        (2, "很好吃的饭菜" * 20, "gbk"),
        (4, '"' + "a line of text in a cell\n" * 20 + '"', "utf-8"),
    ],
    ids=["short", "long", "gbk", "line breaks"],
)
@pytest.mark.filterwarnings("ignore:.*is a guess")
def test_ranks_and_resuming_read_little(tmp_path, cache_dir, files, cell, encoding):
    count = 4_000_000 // len(f"1000,{cell}\n".encode(encoding)) // 240 * 240
    for part in range(files):
        rows = (f"{n},{cell}\n" for n in range(part * count // files, (part + 1) * count // files))
        (tmp_path / f"{part}.csv").write_bytes(("n,text\n" + "".join(rows)).encode(encoding))
    size = sum(path.stat().st_size for path in tmp_path.iterdir())

    def loader(**options):
        rows = pr.CSVDataset(server.url, shuffle_files=True, storage_options=server.options("rank"))
        return pr.DataLoader(rows, batch_size=count // 20, seed=1, **options)

    with WebServer(tmp_path) as server:
        list(loader(shard=(0, 4)))  # Counts the samples.
        lanes = []
        for rank in range(4):
            server.reset()
            lanes += numbers(loader(shard=(rank, 4)))
            assert 0.24 < server.bytes_sent("rank") / size <= 0.35
        assert sorted(lanes) == list(range(count))

        batches = iter(stopped := loader())
        list(islice(batches, 19))
        state, expected = stopped.state_dict(), numbers(batches)
        server.reset()
        (resumed := loader()).set_state_dict(state)
        assert numbers(resumed) == expected and len(expected) == count // 20
        assert server.bytes_sent("rank") / size <= 0.15


@pytest.mark.filterwarnings("ignore")
def test_counts_follow_the_arguments_and_each_bad_row_is_reported_once(tmp_path, cache_dir):
    (tmp_path / "a.csv").write_text("".join(f"{n},{'NA' if n % 1000 == 999 else n}\n" for n in range(20_000)))
    for options, bad in [({}, 20), ({"na_value": "NA"}, 0)]:
        rows = pr.CSVDataset(tmp_path, ["int64", [0.0]], **options)
        ranks = [pr.DataLoader(rows, batch_size=999, shard=(r, 4), even=False, on_error="skip") for r in range(4)]
        assert len({number for loader in ranks for number in numbers(loader)}) == 20_000 - bad
        assert sorted(e.line for loader in ranks for e in loader.errors) == list(range(1000, 1000 * bad + 1, 1000))


@pytest.mark.parametrize(
    ("encoding", "pack"), [("utf-8-sig", bytes), ("gbk", bytes), ("utf-16", bytes), ("utf-8", gzip.compress)]
)
@pytest.mark.filterwarnings("ignore")
def test_ranks_and_a_resumed_epoch_give_the_rows_and_error_lines_of_a_whole_read(tmp_path, cache_dir, encoding, pack):
    cells = ["很好吃的饭菜" * 5, '"1,很好\r\n2,""吃""\n"', "\ufeff" * encoding.startswith("utf") + "plain"]
    rows = (f"{'x' if n % 700 == 699 else n},{cells[n % 3]}\r\n" for n in range(6000))
    (tmp_path / "a.csv").write_bytes(pack(("Title\r\nn,text\r\n" + "".join(rows)).encode(encoding)))

    def loader(**options):
        dataset = pr.CSVDataset(tmp_path, ["int64", "string"], with_key=True)
        return pr.DataLoader(dataset, batch_size=100, on_error="skip", **options)

    def samples(batches):
        return [row for keys, ids, texts in batches for row in zip(keys, ids.tolist(), texts, strict=True)]

    expected = samples(whole := loader())
    assert len(expected) == 5992 and expected[1][1:] == (1, '1,很好\r\n2,"吃"\n')
    ranks = [loader(shard=(rank, 3), even=False) for rank in range(3)]
    assert [row for rank in ranks for row in samples(rank)] == expected
    assert [str(error) for rank in ranks for error in rank.errors] == list(map(str, whole.errors))

    list(islice(stopped := loader(), 45))
    (resumed := loader()).set_state_dict(stopped.state_dict())
    assert samples(resumed) == expected[4500:]
    assert [error.line for error in resumed.errors] == [error.line for error in whole.errors[-2:]]


def test_a_whole_file_at_a_url_is_fetched_once(tmp_path):
    for part in range(3):
        (tmp_path / f"{part}.csv").write_text("x,y\n" + f"{part},0.5\n" * 20_000)
    with WebServer(tmp_path) as server:
        rows = pr.CSVDataset(server.url, ["int64", "float32"])
        server.reset()
        assert sum(x for x, _ in rows) == 60_000
        fetched = [request.path for request in server.requests if request.headers.get("range") != "bytes=0-0"]
        assert sorted(fetched) == ["/0.csv", "/1.csv", "/2.csv"]
        table = pr.TableDataset(server.url, storage_options=server.options("table"))
        assert table["features"].sum() == 60_000 and server.bytes_sent("table")
