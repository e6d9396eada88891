import warnings

import pytest

from paddle_readers.formats.encodings import guess_encoding

SIMPLIFIED = ["姓名,年龄", "张三,18\n李四,20", "苹果.jpg 0", "男\n女", "北京\n上海\n深圳", "这部电影很好看,1", "鸢尾花"]
TRADITIONAL = ["姓名,年齡", "張三,18\n李四,20", "蘋果.jpg 0", "台北\n高雄", "這部電影很好看,1", "許功蓋"]
WESTERN = ["José,1", "Müller", "Größe;Höhe", "São Paulo", "Zoë\nRenée", "Málaga,España", "Ångström", "crème brûlée"]
CASES = [
    *[(text, "gbk") for text in SIMPLIFIED + TRADITIONAL],
    *[(text, "big5") for text in TRADITIONAL],
    *[(text, "latin-1") for text in [*WESTERN, "20 °C", "5 µg", "£5"]],
    ("5 € for “Noël”", "cp1252"),
    ("𠮷田,姓名", "gb18030"),
]


@pytest.mark.filterwarnings("ignore:.*could also be")
@pytest.mark.parametrize(("text", "encoding"), CASES)
def test_short_texts_are_read_as_written(text, encoding):
    data = text.encode(encoding)
    assert data.decode(guess_encoding(data, "a.csv")) == text


def test_a_doubtful_reading_warns_and_shows_its_rival():
    with pytest.warns(UserWarning, match=r"a.csv is read as gb18030 \('狗'\).*cp950.*encoding="):
        guess_encoding("狗".encode("gbk"), "a.csv")


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_a_clear_reading_does_not_warn(encoding):
    data = "姓名,城市\n王小明,北京\n李大同,上海\n".encode(encoding)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert data.decode(guess_encoding(data, "a.csv")).startswith("姓名")


@pytest.mark.parametrize(("encoding", "found"), [("utf-8", "utf-8"), ("gbk", "gb18030")])
def test_one_damaged_byte_does_not_change_the_encoding(encoding, found):
    assert guess_encoding("姓名,城市\n张三,北京\n李四,上海\n".encode(encoding) + b"\xff\n", "a.csv") == found
