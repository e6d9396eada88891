import csv
import gzip
import pickle
import zipfile

import fsspec
import pandas
import pytest

import paddle_readers as pr
from paddle_readers.datasets.tables.text_list import open_text_list

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:No ccache found", "ignore:Skipped")

SAMPLES = [
    ('"房间很干净，早餐也不错', 1),
    ('屏幕只有 12"', 0),
    (" 007 ", 1),
    ("前台\t态度很差", 0),
    ("还会再来", 1),
]


@pytest.fixture
def write(tmp_path):
    def written(text, encoding="utf-8", pack=bytes):
        (tmp_path / "train.tsv").write_bytes(pack(text.encode(encoding, "surrogateescape")))
        return tmp_path / "train.tsv"

    return written


def lines(form, end="\n"):
    return "".join(form.format(text=text, label=label, row=row) + end for row, (text, label) in enumerate(SAMPLES))


def pairs(dataset):
    return [(text, int(label[0])) for text, label in dataset]


@pytest.mark.parametrize(
    ("head", "form", "options"),
    [
        ("", "{label}\t{text}", {}),
        ("", "{label}\t{text}\t\t", {}),
        ("", "\ufeff{label} \t{text}\n \t", {}),
        ("", "{text}\t{label}", {"label": -1}),
        ("", "{text}\t{label}", {"label": 1}),
        ("", "{row}\t{label}\t{text}", {"label": 1}),
        ("", "r{row}\t{text}\t{label}", {"label": -1, "text": 1}),
        ("label\ttext_a\n", "{label}\t{text}", {}),
        ("标签\t评论\n", "{label}\t{text}", {}),
        ("stars\tbody\n", "{label}\t{text}", {}),
        ("how good\twhat was said\n", "{label}\t{text}", {"header": True}),
        ("qid\tlabel\ttext_a\n", "q{row}\t{label}\t{text}", {"label": "label"}),
        ("Reviews\t\n\t\nlabel\ttext_a\n", "{label}\t{text}", {}),
        ("# Source: a shop\nSaved by\tAnn\n标签\t评论\n", "{label}\t{text}", {}),
        ("Reviews\nstars\tbody\n", "{label}\t{text}", {"label": "stars"}),
        ("\tsentence\tLabel\n", "{row}\t{text}\t{label}", {"label": "label"}),
    ],
)
def test_every_layout_gives_the_texts_as_typed(write, head, form, options):
    dataset = pr.TextList(write(head + lines(form)), **options)
    assert (dataset.field_names, pairs(dataset), dataset.classes) == (("text", "label"), SAMPLES, [0, 1])


@pytest.mark.parametrize(("encoding", "end", "pack"), [("utf-16", "\r\n", bytes), ("utf-8-sig", "\r", gzip.compress)])
def test_any_saving_gives_the_same(write, encoding, end, pack):
    assert pairs(pr.TextList(write(lines("{label}\t{text}", end), encoding, pack))) == SAMPLES


@pytest.mark.parametrize(
    ("quoting", "header"), [(csv.QUOTE_ALL, True), (csv.QUOTE_ALL, False), (csv.QUOTE_NONNUMERIC, True)]
)
def test_quotes_round_every_word_are_taken_off(write, quoting, header):
    frame = pandas.DataFrame(SAMPLES, columns=["text", "label"])[["label", "text"]]
    assert pairs(pr.TextList(write(frame.to_csv(sep="\t", index=False, header=header, quoting=quoting)))) == SAMPLES


def test_quotes_round_texts_alone_are_kept(write):
    assert pairs(pr.TextList(write('1\t"很好"\n0\t"很差"\n'))) == [('"很好"', 1), ('"很差"', 0)]


def test_a_title_with_no_header_below_it_is_a_bad_line_and_no_class(write):
    dataset = pr.TextList(write("新闻列表\t\n体育\t主队赢了\n财经\t利率上调\n体育\t\n"))
    assert dataset.classes == ["体育", "财经"] and pairs(dataset.subset([1, 3])) == [("主队赢了", 0), ("", 0)]
    with pytest.raises(pr.SampleError, match=r"line 1.*If it is a title"):
        dataset[0]


def test_samples_above_the_header_of_a_joined_file_are_not_titles(write):
    assert pairs(pr.TextList(write("1\t很好\nlabel\ttext\n" + lines("{label}\t{text}"))).subset([0])) == [("很好", 1)]


def test_gbk_is_read_with_a_warning_that_the_argument_silences(write):
    path = write(lines("{label}\t{text}"), "gbk")
    with pytest.warns(UserWarning, match="read as gb18030") as caught:
        assert pairs(pr.TextList(path)) == SAMPLES
    assert len(caught) == 1
    assert pairs(pr.TextList(path, encoding="gbk")) == SAMPLES


def test_a_list_is_read_at_a_url_and_in_a_zip(tmp_path):
    fsspec.filesystem("memory").pipe(f"{tmp_path.name}/a.tsv", lines("{label}\t{text}").encode())
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.tsv", lines("{label}\t{text}"))
    for path in f"memory://{tmp_path.name}/a.tsv", tmp_path / "a.zip/a.tsv":
        assert pairs(pickle.loads(pickle.dumps(pr.TextList(path)))) == SAMPLES


def test_names_are_numbered_in_sorted_order_or_as_given(write):
    path = write("情感\t分手之后怎么办\n体育\t主队赢了\n情感\t异地恋\n")
    assert (pr.TextList(path).classes, pr.TextList(path)["label"].tolist()) == (["体育", "情感"], [[1], [0], [1]])
    assert pr.TextList(path, classes=["情感", "财经", "体育"])["label"].tolist() == [[0], [2], [0]]


def test_minus_one_is_flagged_until_it_is_listed_as_a_class(write):
    path = write("-1\t很差\n0\t一般\n1\t很好\n")
    with pytest.warns(UserWarning, match="-1, which means no label"):
        pr.TextList(path)
    assert pr.TextList(path, classes=[-1, 0, 1])["label"].tolist() == [[0], [1], [2]]


@pytest.mark.parametrize("text", ["qid\ttext_a\n0\t很好\n1\t很差\n", "很好\n很差\n", "0\t很好\n1\t很差\n"])
def test_a_list_without_labels_gives_texts_alone(write, text):
    assert list(pr.TextList(write(text), label=None)) == [("很好",), ("很差",)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (lines("{text}\t{label}"), {}, "column 0 holds texts or ids.*label=-1"),
        ("主队赢了\t体育\n客队输了\t体育\n利率上调\t财经\n股价下跌\t财经\n", {}, "label=-1"),
        ("qid\tlabel\ttext_a\n" + lines("{row}\t{label}\t{text}"), {}, "label='label'"),
        ("qid\ttext_a\n" + lines("{row}\t{text}"), {}, "so pass label=None"),
        ("".join(f"{row}\t{row % 2}\t第{row}句\n" for row in range(60)), {}, "label=1"),
        ("label\ttext_a\ttext_b\n1\t甲\t乙\n", {}, "3 columns.*text="),
        ("1,很好\n0,很差\n", {}, "no tab.*pr.CSVDataset"),
        ("label\ttext\n\n", {}, "no texts"),
        ("", {}, "no texts"),
        ("1\t很好\n", {"label": 2}, "label=2 is no column"),
        ("label\ttext\n1\t很好\n", {"label": "kind"}, r"header is \['label', 'text'\]"),
        ("1\t很好\n", {"text": 0}, "both column 0"),
    ],
)
def test_columns_that_cannot_be_meant_are_refused_with_the_cure(write, text, options, message):
    with pytest.raises(pr.FormatError, match=rf"train\.tsv: .*{message}"):
        pr.TextList(write(text), **options)


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("这一行没有标签", "expected 2 columns"),
        ("\t标签是空的", "the label is empty"),
        ("n/a\t说不上好坏", "not one whole number"),
        ("1\t坏\udcff了", "not valid utf-8"),
    ],
)
def test_a_bad_line_is_named_and_can_be_skipped(write, line, message, first):
    good = lines("{label}\t{text}")
    dataset = pr.TextList(write(f"\n{line}\n{good}" if first else f"{good}\n{line}\n"))
    with pytest.raises(pr.SampleError, match=rf"train\.tsv,? line {2 if first else 7}.*{message}"):
        list(dataset)
    for options in {}, {"bucket_by": "text"}:
        loader = pr.DataLoader(dataset, batch_size=8, on_error="skip", **options)
        [(texts, labels)] = loader
        assert sorted(zip(texts, labels.numpy()[:, 0].tolist(), strict=True)) == sorted(SAMPLES)
        assert len(loader.errors) == 1


def test_check_and_show_name_the_classes_and_the_bad_line(write):
    dataset = pr.TextList(write(pr.sample_data("reviews").read_text("utf-8") + "没有标签\n"))
    report = str(pr.check(dataset))
    assert "好评" in report and "line 1202" in report
    [table] = dataset.subset(slice(3)).show().axes[0].tables
    assert dataset.classes[dataset[0][1][0]] in [cell.get_text().get_text() for cell in table.get_celld().values()]


def test_a_file_of_labelled_sentences_is_told_from_other_tables(write):
    rows = [line.split("\t") for line in pr.sample_data("reviews").read_text("utf-8").splitlines()[1:]]
    for head, form in ("", "{1}\t{2}"), ("", "{2}\t{1}"), ("qid\tlabel\ttext_a\n", "{0}\t{1}\t{2}"):
        path = write(head + "".join(form.format(number, *row) + "\n" for number, row in enumerate(rows)))
        assert open_text_list(path).classes == ["好评", "差评"]
    for text in "1\t2\n1\t3\n" * 9, "ann\t1\nbob\t0\n" * 9, "a sentence alone\n" * 9, "", "1,a long sentence\n" * 9:
        assert open_text_list(write(text)) is None
