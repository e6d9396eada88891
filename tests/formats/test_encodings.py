import pytest

import paddle_readers as pr
from paddle_readers.formats.text.encodings import announced_encoding

SIMPLIFIED = ["姓名,年龄", "张三,18\n李四,20", "苹果.jpg 0", "男\n女", "北京\n上海\n深圳", "这部电影很好看,1", "鸢尾花"]
TRADITIONAL = ["姓名,年齡", "張三,18\n李四,20", "蘋果.jpg 0", "台北\n高雄", "這部電影很好看,1"]
WESTERN = ["Müller", "Größe;Höhe", "São Paulo", "Zoë\nRenée", "Málaga,España", "Ångström", "crème brûlée", "20 °C"]
CASES = [
    *[(text, "gbk") for text in SIMPLIFIED + TRADITIONAL],
    *[(text, "big5") for text in TRADITIONAL],
    *[(text, "cp1252") for text in WESTERN],
    ("名前,年齢\n田中,20", "shift_jis"),
    ("이름,나이\n김철수,20", "euc-kr"),
    ("имя,возраст\nИван,20", "cp1251"),
    *[("猫,1\ndog,2\n", encoding) for encoding in ("utf-16-le", "utf-16-be", "utf-32-le")],
]


@pytest.mark.parametrize(("text", "encoding"), CASES)
@pytest.mark.parametrize("copies", [1, 50])
def test_short_texts_are_read_as_written_with_one_warning(text, encoding, copies):
    data = (f"{text}\n" * copies).encode(encoding)
    with pytest.warns(UserWarning) as caught:
        assert data.decode(announced_encoding(data, "a.csv")) == f"{text}\n" * copies
    assert len(caught) == 1


def test_the_warning_has_the_guess_a_sample_and_the_cure():
    with pytest.warns(UserWarning, match=r"a.csv .* read as gb18030.*'姓名 城市'.*encoding='gb18030'"):
        announced_encoding(b"1,2\n" * 100_000 + "姓名,城市\n".encode("gbk"), "a.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("around", ["", "plain,1\n" * 50_000], ids=["alone", "in ASCII"])
@pytest.mark.parametrize(
    "text",
    ["", "é", "a😀", "BMW,宝马", "%PDF-é", '<meta charset="gbk">中', "# coding: cp1252\né", "\x1b[0m~{ab~}"],
)
def test_utf8_is_never_taken_for_anything_else(text, around):
    assert announced_encoding((around + text + around).encode(), "a.csv") == "utf-8"


@pytest.mark.filterwarnings("error")
def test_damage_after_the_first_words_leaves_utf8_what_it_is():
    words = "".join(f"{chr(0x4E00 + number)}市,1\n" for number in range(400)).encode()
    assert announced_encoding(words + b"\xe5\x8c,2\n", "a.csv") == "utf-8"


def test_damage_among_the_first_words_is_flagged_with_the_cure():
    with pytest.warns(UserWarning, match="'utf-8' for a damaged file"):
        announced_encoding("José\nZoë\n".encode() + b"M\xfcller\n", "a.csv")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_needs_no_warning(encoding):
    assert announced_encoding("猫".encode(encoding), "a.csv") == encoding


SENTENCE = "今天天气很好我们一起去公园散步"


@pytest.mark.parametrize("text", ['{"t": "%s"}\n', '[{"t": "%s"}]'])
def test_a_guess_is_announced_once_whatever_the_filters_are(tmp_path, text):
    (path := tmp_path / "a.json").write_bytes((text % SENTENCE).encode("gbk"))
    with pytest.warns(UserWarning, match="a guess") as caught:
        assert list(pr.JSONLines(path, num_epochs=3)) == [{"t": SENTENCE}] * 3
    assert len(caught) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_is_saved_anew_after_the_warning_is_read_as_it_now_is(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes(SENTENCE.encode("gbk"))
    lines = pr.TextLineDataset(path)
    with pytest.warns(UserWarning, match="save it as UTF-8"):
        assert list(lines) == [(SENTENCE,)]
    path.write_bytes(SENTENCE.encode(encoding))
    assert list(lines) == [(SENTENCE,)]


@pytest.mark.parametrize("before", range(33_777, 33_781))
def test_a_json_array_stays_utf8_if_its_sample_ends_inside_a_character(tmp_path, before):
    text = "a" * before + SENTENCE
    (path := tmp_path / "a.json").write_bytes(f'[{{"t":"{text}"}}]'.encode())
    assert list(pr.JSONLines(path)) == [{"t": text}]
