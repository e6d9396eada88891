import datetime
import gzip
import json
import random

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.formats.json_lines import columns as json_columns
from paddle_readers.formats.json_lines.columns import GoodRecords, JSONColumns
from paddle_readers.formats.json_lines.files import records_of
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.text.lines import TextFile

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")


@pytest.fixture
def short_head(monkeypatch):
    """Only the first few records decide the columns."""
    monkeypatch.setattr(json_columns, "HEAD_BYTES", 200)


def write(path, lines):
    text = "".join((line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)) + "\n" for line in lines)
    path.write_bytes(text.encode("utf-8", "surrogateescape"))
    return path


def sifted(dataset):
    loader = pr.DataLoader(dataset.select("n"), batch_size=7, on_error="skip")
    return [n for batch in loader for n in batch["n"].tolist()], loader.errors


RECORDS = [{"n": n, "text": f'第{n}行, "a\\" [b] {{c}}\n', "tags": ["x"] * (n % 3)} for n in range(50)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("layout", ["lines", "crlf", "gzip", "array", "indented"])
def test_every_layout_gives_the_same_records(tmp_path, layout, encoding):
    text = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
    if layout in ("array", "indented"):
        text = json.dumps(RECORDS, ensure_ascii=False, indent=2 if layout == "indented" else None)
    data = (text.replace("\n", "\r\n\r\n") if layout == "crlf" else text).encode(encoding)
    (tmp_path / "a.json").write_bytes(gzip.compress(data) if layout == "gzip" else data)
    assert list(pr.JSONLines(tmp_path, encoding="gbk" if encoding == "gbk" else None)) == RECORDS


def test_no_value_is_changed_to_fit_a_type(tmp_path):
    records = [
        {"day": "2024-01-01", "id": 2**53 + 1, "hash": 2**64 + 1, "meta": {"a": 1}, "any": 1, "t": 1700000000.25},
        {"any": "1", "meta": {"b": 0.1}, "hash": 1, "id": 2, "day": "2024-01-02 03:04:05", "t": 5},
        {"day": None, "id": None, "hash": 3, "meta": {}, "any": [2.5, True], "t": None},
    ]
    samples = list(pr.JSONLines(write(tmp_path / "a.jsonl", records)))
    assert samples == records and list(samples[1]) == list(records[0])
    assert type(samples[0]["any"]) is int and not isinstance(samples[0]["day"], datetime.date)


def test_a_column_of_numbers_has_one_dtype_in_every_batch(tmp_path):
    path = write(tmp_path / "a.jsonl", [{"x": x, "box": [x, 1], "n": 1, "ok": True} for x in (1, 2, 0.5, float("nan"))])
    batches = list(pr.DataLoader(pr.JSONLines(path), batch_size=2))
    dtypes = [{name: values.numpy().dtype.name for name, values in batch.items()} for batch in batches]
    assert dtypes == [{"x": "float32", "box": "float32", "n": "int64", "ok": "bool"}] * 2
    assert np.isnan(batches[1]["x"].numpy()[1])


@pytest.mark.parametrize(
    ("early", "late", "cure"),
    [(1, 77.5, "float32"), ([1], [77.5], "float32"), (0.5, 20240101, "float64"), (0.5, 2**60 + 1, "object")],
)
def test_a_late_number_that_does_not_fit_is_a_bad_record_with_a_cure(tmp_path, short_head, early, late, cure):
    path = write(tmp_path / "a.jsonl", [{"x": early}] * 99 + [{"x": late}])
    with pytest.raises(pr.FormatError, match=rf"a.jsonl, line 100: 'x' is .* dtypes={{'x': '{cure}'}}"):
        list(pr.JSONLines(path))
    assert list(pr.JSONLines(path, dtypes={"x": cure}))[-1] == {"x": late}


def test_a_late_key_is_flagged_and_can_be_asked_for(tmp_path, short_head):
    path = write(tmp_path / "a.jsonl", [{"n": 1}] * 99 + [{"n": 2, "note": "late"}])
    with pytest.warns(UserWarning, match="line 100: the key 'note' .* dtypes={'note': 'object'}"):
        assert list(pr.JSONLines(path))[-1] == {"n": 2}
    assert [sample["note"] for sample in pr.JSONLines(path, dtypes={"note": "object"})] == [None] * 99 + ["late"]
    assert list(pr.JSONLines(path, "n"))[-1] == {"n": 2}
    with pytest.raises(pr.DataError, match=r"no key 'm', only \['n'\]"):
        pr.JSONLines(path, ["m"])


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('{"n": 1,}', "not valid JSON"),
        ('{"n": 1} {"n": 2}', "Extra data"),
        ('{"n": 1, "t": "cut', "cut short"),
        ("[1, 2]", "not a record"),
        ("null", "not a record"),
        ('{"n": 1, "n": 2}', "'n' comes twice"),
        ('{"n": 1, "t": "\udcff"}', "encoding"),
        ('{"n": ' + "[" * 100_000 + "}", "deeper than the limit of 64"),
    ],
    ids=lambda value: ascii(value[:12]),
)
@pytest.mark.parametrize("line", [1, 3, 5])
def test_a_bad_record_names_its_line_and_can_be_skipped(tmp_path, bad, reason, line):
    lines = [{"n": n, "t": "text"} for n in range(4)]
    lines.insert(line - 1, bad)
    dataset = pr.JSONLines(write(tmp_path / "a.jsonl", lines), encoding="utf-8")
    with pytest.raises(pr.FormatError, match=f"a.jsonl, line {line}: .*{reason}"):
        list(dataset)
    good, [error] = sifted(dataset)
    assert good == [0, 1, 2, 3] and f"line {line}:" in str(error)


def test_a_bad_entry_of_an_array_names_its_line_and_number(tmp_path):
    path = write(tmp_path / "a.json", ["", "[", '{"n":', '0}, {"n": 1},', "", '{"n": x},', '{"n": 3},', "]"])
    good, [error] = sifted(pr.JSONLines(path))
    assert good == [0, 1, 3] and "line 6: record 3: this is not valid JSON" in str(error)
    assert next(iter(pr.JSONLines(path, with_key=True))) == {"key": f"{path}:1", "n": 0}


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ('{"n": 1', "line 2: record 2: the array is cut short"),
        ('{"n": 1,\n{"n": 2}]', "line 2: record 2: the array is cut short"),
        ('{"n": "1},\n{"n": 2}]', "line 2: record 2: a quote is not closed"),
        ('{"n": 1}},\n{"n": 2}]', "line 2: record 2: a brace closes"),
        ('{"n": 1}]\n[{"n": 2}]', "line 3: .* follows the end of the array"),
        ("[" * 100_000, "line 2: record 2: its nesting"),
        ('"' + "x" * (17 << 20), "line 2: record 2: .* limit of 16 MiB"),
    ],
    ids=range(7),
)
def test_an_array_that_falls_apart_ends_the_stream_even_when_skipping(tmp_path, rest, reason):
    (tmp_path / "a.json").write_text('[{"n": 0},\n' + rest)
    with pytest.raises(pr.FormatError, match=reason):
        sifted(pr.JSONLines(tmp_path))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no record"),
        ("[]", "no record"),
        ("a,b\n1,2\n", "line 1: this is not valid JSON"),
        ('{\n  "a": 1\n}\n', "line 1: .* on one line"),
        ('{"a": "' + "x" * (17 << 20), "limit of 16 MiB"),
        ("".join(f'{{"id{n}": 1}}\n' for n in range(2000)), "2,000 different keys"),
    ],
    ids=range(6),
)
def test_a_file_without_records_is_refused_at_once(tmp_path, text, reason):
    (tmp_path / "a.jsonl").write_text(text)
    with pytest.raises(pr.FormatError, match=reason):
        pr.JSONLines(tmp_path)


USUAL = {"i": "7", "f": "0.1", "s": '"猫"', "b": "true", "v": "[1.5, 2]", "w": '[["a"], []]', "o": '{"k": 0.5}'}
ODD = [
    *("null", "3.0", "-0", "1e2", "1e-50", "16777217", "9007199254740993", "9223372036854775808", "1e999", "1" * 400),
    *(
        "NaN",
        "-NaN",
        "Inf",
        "-Infinity",
        "01",
        "1.",
        '"1"',
        '"2024-01-01"',
        '"\\ud800"',
        '"\\udc00"',
        '"\\ud83d\\ude00"',
    ),
    *('"a\tb"', '"\\u0000"', '"\0"', '"\udcff"', '"\\x"', "false", "[]", "[null]", "[null, 1]", "[[]]", "[null, []]"),
    *(
        '[1, "a"]',
        "[16777217]",
        "{}",
        '{"k": Inf}',
        '{"k": 1, "k": 2}',
        '{"j": 1}',
        '1, "i": 2',
        '1}{"i": 2',
        "[{}\n{}]",
    ),
]


@pytest.mark.parametrize("asked", [None, ["i", "f", "s", "b", "v", "w"], ["s"]])
@pytest.mark.parametrize("dtypes", [{}, {"i": "float32", "f": "float64", "v": "float64"}])
def test_a_record_is_the_same_in_any_company(tmp_path, asked, dtypes):
    """Beside a bad record, Arrow is never used; so this compares the two parsers, down to the types."""

    def line(values):
        return "{" + ", ".join(f'"{key}": {value}' for key, value in values.items()) + "}"

    file = TextFile(write(tmp_path / "a.jsonl", [line(USUAL)]))
    columns = JSONColumns([file], asked, {name: dtype for name, dtype in dtypes.items() if name in (asked or USUAL)})
    [block] = records_of(Piece(file))

    def parsed(text):
        found = columns.parse(type(block)(block.file, text.encode("utf-8", "surrogateescape"), 1))
        chunks = (
            [list(zip(one.numbers, *one.columns, strict=True))] if isinstance(one, GoodRecords) else one
            for one in found
        )
        return [
            [(int(n), [(type(v), repr(v)) for v in row]) for n, *row in c[0]] if type(c) is list else str(c)
            for c in chunks
        ]

    for key in USUAL:
        for odd in ODD:
            text = line({**USUAL, key: odd}) + "\n\n" + line(dict(reversed(list(USUAL.items())[1:])))
            assert parsed(text) == parsed(text + "\n?")[:-1], text


@pytest.mark.parametrize("seed", range(6))
def test_an_array_is_cut_alike_wherever_the_blocks_end(tmp_path, seed):
    rng = random.Random(seed)
    texts = ["".join(rng.choices('\\"[]{},\n猫a', k=rng.randrange(9))) for _ in range(60)]
    records = [{"n": n, "deep": [{text: [text]}]} for n, text in enumerate(texts)]
    text = json.dumps(records, ensure_ascii=False, indent=rng.choice([None, 1])).replace(
        "\n", rng.choice(["\r\n", "\n"])
    )
    (tmp_path / "a.json").write_bytes(text.encode())
    file = TextFile(tmp_path / "a.json")

    def read(piece, size):
        blocks = records_of(piece, size)
        return [(n, block.error(n, "").line, record) for block in blocks for n, record in block.parsed()]

    whole = read(Piece(file), 1 << 20)
    assert [record for _, _, record in whole] == records
    assert [line for _, line, _ in whole] == [
        text[: text.index(f'"n": {n},')].rpartition("{")[0].count("\n") + 1 for n in range(60)
    ]
    marks = [block.mark for block in records_of(Piece(file, spacing=rng.randrange(1, 200)))]
    assert len(marks) > 5 and marks[0] is None
    pieces = [Piece(file, start, stop) for start, stop in zip(marks, [*marks[1:], None], strict=True)]
    assert [found for piece in pieces for found in read(piece, rng.randrange(1, 50))] == whole
