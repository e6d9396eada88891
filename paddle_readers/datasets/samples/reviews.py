"""A small list of Chinese reviews. The phrases are model-written and model-labelled, and joined at random."""

from __future__ import annotations

from pathlib import Path

import numpy as np

_COUNT = 1200
_OPENINGS = ("", "", "说实话，", "第二次买了，", "朋友推荐的，", "给家里人买的，", "用了一个星期才来评价，")
_ASPECTS = {  # What is said in blame, and in praise.
    "物流": (("太慢了", "拖了十天", "一点也不快"), ("很快", "第二天就到了", "比预想的快")),
    "包装": (("破了", "很简陋", "被压得变了形"), ("很严实", "完好", "干净又漂亮")),
    "做工": (("粗糙", "很差", "到处是毛边"), ("精细", "很好", "挑不出毛病")),
    "客服": (("爱答不理", "态度不好", "半天不回话"), ("很耐心", "回复及时", "态度特别好")),
    "价格": (("偏贵", "不划算", "刚买完就降了"), ("实惠", "很划算", "比店里便宜")),
    "颜色": (("发暗", "很难看", "和图片差得远"), ("很正", "好看", "和图片一样")),
}
_ENDINGS = (("。", "。", "，不会再买了。", "，只好退货。"), ("。", "。", "，还会再来。", "，值得推荐。"))
_CLASSES = ("差评", "好评")


def draw(folder: Path) -> None:
    """Write ``reviews.tsv`` into an empty folder; the same on every call."""
    rng = np.random.default_rng(0)
    lines: dict[str, None] = {"label\ttext_a\n": None}
    while len(lines) <= _COUNT:
        label = int(rng.integers(2))
        aspects = rng.permutation(list(_ASPECTS))[: rng.integers(1, 6)]
        remarks = "，".join(aspect + rng.choice(_ASPECTS[aspect][label]) for aspect in aspects)
        lines[f"{_CLASSES[label]}\t{rng.choice(_OPENINGS)}{remarks}{rng.choice(_ENDINGS[label])}\n"] = None
    (folder / "reviews.tsv").write_bytes("".join(lines).encode())
