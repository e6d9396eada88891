import shutil

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from tests.core.routes import assert_every_route_gives, loaded, samples, skipping


def listed(folder, *texts, encoding="utf-8", end="\n", gap="\t"):
    for number in range(len(texts)):
        PIL.Image.new("RGB", (25, 10), "white").save(folder / f"word {number}.png")
    lines = [f"word {number}.png{gap}{text}{end}" for number, text in enumerate(texts)]
    (folder / "train.txt").write_bytes("".join(lines).encode(encoding))
    return folder / "train.txt"


def seconds(dataset):
    return [sample[1] for sample in samples(dataset)]


@pytest.mark.parametrize(
    "saving",
    [{}, {"end": "\r\n\r\n"}, {"end": "\t\t\n"}, {"end": "\t25\t10\n"}, {"gap": " "}]
    + [{"encoding": name} for name in ("utf-8-sig", "utf-16", "gbk")],
)
def test_texts_stay_as_they_are(tmp_path, saving):
    texts = ["0012", "012", "12", " a  b ", '"quoted', "a, b;", "#1", "[1]", "see a.jpg now", " ", "中国的文字"]
    assert seconds(pr.OCRRecognition(listed(tmp_path, *texts, **saving))) == texts


@pytest.mark.parametrize(("size", "width"), [((32, 100), 80), ((5, 100), 13), ((32, 50), 50)])
@pytest.mark.parametrize("decoder", [None, pr.decoders.Image(mode="L")])
def test_a_picture_keeps_its_proportions_at_the_left_unless_it_is_too_wide(tmp_path, size, width, decoder):
    image, _ = pr.OCRRecognition(listed(tmp_path, "a"), size=size, decoder=decoder)[0]
    assert image.shape[1:] == size
    assert (image == (np.arange(size[1]) < width)).all()


def test_each_path_of_a_list_is_a_sample(tmp_path):
    file = listed(tmp_path, "", "", "")
    file.write_text('path\ttext\n["word 0.png", "word 1.png"]\tsame\n.\\word 2.png\tother\n')
    dataset = pr.OCRRecognition(file)
    assert seconds(dataset) == ["same", "same", "other"]
    assert dataset.paths == [str(tmp_path / f"word {number}.png") for number in range(3)]


@pytest.mark.parametrize(
    ("dictionary", "classes", "ids"),
    [
        ("a\nb\n", ["", "a", "b", " "], [2, 3, 1]),
        ("\ufeffa\r\n \r\nb", ["", "a", " ", "b"], [3, 2, 1]),
        ("a\n\nb\na\n<unk>\n\u3000\n", ["", "a", "", "b", "a", "<unk>", "\u3000", " "], [3, 7, 4]),
    ],
)
def test_ids_are_the_dictionarys_line_numbers(tmp_path, dictionary, classes, ids):
    (tmp_path / "dict.txt").write_bytes(dictionary.encode())
    dataset = pr.OCRRecognition(listed(tmp_path, "b a"), charset=tmp_path / "dict.txt")
    assert (dataset.classes, seconds(dataset), list(dataset.field_names)) == (classes, [ids], ["image", "ids"])


def test_the_lists_encoding_is_not_forced_on_the_dictionary(tmp_path):
    (tmp_path / "dict.txt").write_text("猫\n狗", "utf-8")
    dataset = pr.OCRRecognition(listed(tmp_path, "狗猫", encoding="gbk"), charset=tmp_path / "dict.txt", encoding="gbk")
    assert seconds(dataset) == [[2, 1]]


def test_batches_need_no_collate_fn(tmp_path):
    file = listed(tmp_path, "a", "bab", "ba")
    texts, ids = (pr.OCRRecognition(file, size=(2, 6), charset=charset) for charset in (None, ["a", "b"]))
    assert_every_route_gives(texts, samples(texts))
    for options in ({"num_workers": 0}, {"num_workers": 2, "worker_type": "process"}):
        assert [sample[1] for sample in loaded(ids, **options)] == [[1, 0, 0], [2, 1, 2], [2, 1, 0]]
    assert next(iter(pr.DataLoader(ids, batch_size=3, collate_fn=pr.pad_collate)))[-1].tolist() == [1, 3, 2]


@pytest.mark.parametrize(
    ("text", "reason"), [("a猫", r"has '猫' \(U\+732B\), which is not in"), ("", "no text"), ("a\ta", "a second tab")]
)
def test_a_bad_text_is_a_bad_sample_that_names_its_line(tmp_path, text, reason):
    dataset = pr.OCRRecognition(listed(tmp_path, "a", text), charset=["a"])
    with pytest.raises(pr.SampleError, match=rf"train\.txt line 2.*{reason}"):
        dataset[1]
    assert len(skipping(dataset)[0]) == 1


def test_everything_may_be_in_a_zip(tmp_path):
    (data := tmp_path / "data").mkdir()
    listed(data, "ba")
    (data / "dict.txt").write_text("a\nb")
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "data")
    assert seconds(pr.OCRRecognition(f"{archive}/data/train.txt", charset=f"{archive}/data/dict.txt")) == [[2, 1]]


def test_the_wrong_file_is_refused_with_what_is_wanted(tmp_path):
    file = listed(tmp_path, "a")
    with pytest.raises(pr.FormatError, match="one character on each line"):
        pr.OCRRecognition(file, charset=file)
    with pytest.raises(FileNotFoundError, match="list of characters"):
        pr.OCRRecognition(file, charset="0123456789")
    with pytest.raises(pr.DataError, match="single characters"):
        pr.OCRRecognition(file, charset=["ab"])
    with pytest.raises(pr.FormatError, match=r"Use pr\.OCRDetection"):
        pr.OCRRecognition(listed(tmp_path, '[{"transcription": "a", "points": []}]'))
    with pytest.raises(pr.FormatError, match="with a tab after the path"):
        pr.OCRRecognition(listed(tmp_path, "a", gap=","))
    with pytest.raises(pr.FormatError, match="it is empty"):
        pr.OCRRecognition(listed(tmp_path))


def test_check_names_unused_characters_but_not_the_blank(tmp_path):
    assert "of the class 'b'." in str(pr.check(pr.OCRRecognition(listed(tmp_path, "aa"), charset=["a", "b"])))
