"""Which encoding a text is in.

General detectors misread short Chinese files, so this one knows only the encodings that users have, and prices each
reading in bits: the fewer surprising characters, the cheaper.
"""

from __future__ import annotations

import codecs
import re
import warnings
from collections.abc import Callable
from functools import cache

from paddle_readers.errors import DataError, StrPath

_MARKS = (  # UTF-32 first: its little-endian mark starts with that of UTF-16.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_FREQUENT_HANZI = frozenset(
    "的一是不了在人有我他她这這个個们們中来來上大为為和国國地到以说說时時要就出会會可也你对對生能而子那得于於着著下自之年"
    "过過发發后後作里裡用道行所然家种種事成方多经經么麼去法学學如都同现現当當没沒动動面起看定天分还還进進好小部其些主样樣"
    "理心本前开開但因只从從想实實日者意无無力它与與长長把机機十民第公此已工使情明性知全三又关關点點正业業外将將两兩高间間"
    "由问問很最重物手应應向头頭文体體美相见見被利什二等产產或新己制身果加西月话話合回特代内內信表化老给給世位次度门門任常"
    "先海通教儿兒原东東声聲提立及比员員解水名真论論处處走义義各入几幾口认認条條平系气氣题題活更别別打女变變四总總何电電数"
    "數安少报報才结結反受目太量再感建做接必场場件计計管期市直资資山金指许許统統区區保至形社便空展马馬科司五基书書非白界达"
    "達光放强強像难難且思王完设設式色路记記南品住告类類求据據程北边邊张張该該交万萬取格望觉覺术術确確传傳师師观觀清今院识"
    "識带帶导導运運飞飛风風步改收根林计车車服快办辦元士证證近失转轉准準布始存未远遠台臺单單影具字爱愛流备備连連调調深商算"
    "质質集百需价價花华華城石级級整府离離况況请請技约約示病息究线線火精满滿支视視消器容照九增研写寫称稱八功包片史查轻輕易"
    "早除农農找装裝广廣显顯李标標图圖六念引历歷首医醫局费費号號周较較注语語考青选選列武红紅推河古构構房半节節土案黑维維陈"
    "陳律足态態七兴興验驗责責星章音志足低男香州京港湾灣省县縣姓龄齡码碼编編签籤值序额額率温溫均刘劉杨楊黄黃赵趙吴吳孙孫绿"
    "綠蓝藍猫貓狗鸟鳥鱼魚牛羊猪豬鸡雞苹蘋蕉梨桃瓜橙草树樹米茶差坏壞否负負评評训訓练練测測试試售销銷"
)
_USUAL_LATIN = frozenset("àáâãäåæçèéêëìíîïñòóôõöøùúûüßœšž°£€µ²³±×§©®«»¿¡ºª‘’“”–—…\xa0")
_FOREIGN_RUN = re.compile(r"[A-Za-z]?[^\x00-\x7f]+[@-~]?")  # In GBK and Big5, @ to ~ can be second bytes.
_MOST_RUNS = 2000
_BROKEN_BITS = 40
_CHINESE = ("gb18030", "cp950")
_DOUBT_BITS = 10  # A reading that costs less than this much more than the best one fits too.
_CHINESE_DOUBT_BITS = 30  # A few rare characters may well be someone's name.


def checked_encoding(encoding: str) -> str:
    """Return a user's encoding as it was given, if Python knows it."""
    try:
        "a".encode(encoding)
    except (LookupError, TypeError):
        raise DataError(f"encoding={encoding!r} is unknown. Use a name such as 'utf-8', 'gbk' or 'big5'.") from None
    return encoding


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a byte order mark shows, or the zero bytes of UTF-16 without one."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) <= 4 * min(even, odd) or max(even, odd) < len(start) // 50:
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    text = codecs.getincrementaldecoder(encoding)("replace").decode(start)
    is_text = not re.search("[\0-\x08\ufffd]", text) and ("\n" in text or "\r" in text or text.isascii())
    return encoding if is_text else None


def guess_encoding(data: bytes, path: StrPath, prefer: Callable[[str], float] | None = None) -> str:
    """Return UTF-8 if the bytes are that, else the likeliest encoding, with a warning if another fits too.

    ``prefer`` scores the text of each reading, and goes before likelihood.

    >>> guess_encoding("姓名,年龄".encode("gbk"), "a.csv"), guess_encoding("姓名,年齡".encode("big5"), "a.csv")
    ('gb18030', 'cp950')
    """
    if data.isascii():
        return "utf-8"
    readings = {name: data.decode(name, "replace") for name in ("utf-8", "gb18030", "cp950", _western(data))}
    if prefer is not None:
        scores = {name: prefer(text) for name, text in readings.items()}
        readings = {name: text for name, text in readings.items() if scores[name] == max(scores.values())}
    if "utf-8" in readings and (len(readings) == 1 or _is_meant_as_utf8(data)):
        return "utf-8"
    readings.pop("utf-8", None)
    costs = {name: _cost(text, name) for name, text in readings.items()}
    best, *others = sorted(costs, key=costs.__getitem__)
    margins = {name: _CHINESE_DOUBT_BITS if {name, best} == set(_CHINESE) else _DOUBT_BITS for name in others}
    if rivals := [n for n in others if costs[n] - costs[best] < margins[n] and "\ufffd" not in readings[n]]:
        shown = [f"{name} ({_runs(readings[name])[0][:20]!r})" for name in (best, *rivals)]
        warnings.warn(
            f"{path} is read as {shown[0]}, but could also be {' or '.join(shown[1:])}. Pass encoding= to settle it.",
            stacklevel=2,
        )
    return best


def _western(data: bytes) -> str:
    """Windows puts the euro and curly quotes where Latin-1 has control codes."""
    return "cp1252" if re.search(rb"[\x80-\x9f]", data) else "latin-1"


def _is_meant_as_utf8(data: bytes) -> bool:
    """Tell UTF-8, even with a few damaged bytes, which are then reported instead of garbling the whole file."""
    text = data.decode("utf-8", "ignore")
    damaged = len(data) - len(text.encode())
    return len(text) - len(text.encode("ascii", "ignore")) >= 4 * damaged


def _runs(text: str) -> list[str]:
    return list(dict.fromkeys(_FOREIGN_RUN.findall(text)))  # A repeated word is no further evidence.


def _cost(text: str, encoding: str) -> float:
    runs = _runs(text)
    price = _chinese_cost if encoding in _CHINESE else _western_cost
    priced = runs[:_MOST_RUNS]
    return sum(price(run, encoding) for run in priced) * len(runs) / max(len(priced), 1) + 2 * (encoding == "cp950")


def _chinese_cost(run: str, encoding: str) -> int:
    # A Latin letter right beside a Chinese character suggests an accent within a word.
    return sum(3 * char.isalpha() if char.isascii() else _hanzi_cost(char, encoding) for char in run)


@cache
def _hanzi_cost(char: str, encoding: str) -> int:
    if char == "\ufffd":
        return _BROKEN_BITS
    if char in _FREQUENT_HANZI or char in "，。、：；！？（）《》“”\u3000":
        return 9
    if encoding == "cp950":  # Both standards keep their everyday characters in one range.
        return 16 if b"\xa4\x40" <= char.encode(encoding) <= b"\xc6\x7e" else 22
    code = char.encode("gb2312", "ignore")
    if b"\xb0\xa1" <= code <= b"\xd7\xf9" or code[:1] in (b"\xa1", b"\xa3"):
        return 14
    is_traditional = b"\xa4\x40" <= char.encode("big5", "ignore") <= b"\xc6\x7e"
    return 19 if code or is_traditional else 26


def _western_cost(run: str, encoding: str) -> int:
    cost = 0
    for before, char in zip(" " + run, run, strict=False):
        if char.isascii():
            continue
        cost += _BROKEN_BITS if char == "\ufffd" else 6 if char in _USUAL_LATIN else 8 if _is_capital(char) else 15
        cost += (not before.isascii()) * (4 if (before + char).isalpha() else 8) + 5 * (
            before.islower() and char.isupper()
        )
    if run[-1].isascii():  # It is half of a character in the other readings.
        cost += 3 if run[-1].isalpha() else 8
    return cost


def _is_capital(char: str) -> bool:
    return char.lower() in _USUAL_LATIN
