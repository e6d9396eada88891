"""What a VOC file says."""

import math
import pickle

import numpy as np
import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.formats.annotations.voc import VocAnnotations
from tests.datasets.annotated.trees import boxes_in, fault_of, names_in, tree

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:No ccache found", "ignore:.*which is a guess")


def tags(parent, **values):
    return f"<{parent}>{''.join(f'<{tag}>{value}</{tag}>' for tag, value in values.items())}</{parent}>"


def box(xmin=10, ymin=5, xmax=40, ymax=25):
    return tags("bndbox", xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax)


def thing(name="cat", inner=None):
    return f"<object><name>{name}</name>{box() if inner is None else inner}</object>"


def xml(*parts):
    return "<annotation>\n" + "\n".join(parts) + "\n</annotation>\n"


def one(root, content, **options):
    """A dataset of this file and a sound one."""
    return pr.VOC(tree(root, {"a.jpg": None, "a.xml": content, "b.jpg": None, "b.xml": xml()}), **options)


def test_corners_are_taken_as_written_and_follow_the_size(tmp_path):
    dataset = one(tmp_path, xml(thing("dog", box(1, " 2.5 ", "\n3e1", 50)), thing(" cat\n")))
    assert dataset.field_names == ("image", "boxes", "labels")
    assert boxes_in(dataset) == [[1, 2.5, 30, 50], [10, 5, 40, 25]]
    assert names_in(dataset) == {"a": ["dog", "cat"], "b": []}
    assert boxes_in(pr.VOC(tmp_path, (100, 50)))[1] == [5, 10, 20, 50]


@pytest.mark.parametrize(
    "content",
    [
        xml("<size/><filename/>", thing(inner=f"<difficult/><pose/>{box()}")),
        xml(tags("size", width="", height="None"), thing()),
        xml(tags("size", width=0, height=0), thing()),
        xml(tags("size", width="1e99", height="inf"), thing()),
        xml(tags("size", width="100.0", height="50.0"), "<filename>b.jpg</filename>", thing()),
        xml(thing(inner=f"<part><name>hand</name>{box(1, 1, 9, 9)}</part>{box()}")),
        xml("<object/>", thing(), f"<object><name/>{box('', '', '', '')}</object>"),
        xml(thing(), thing("dog", f"<deleted>1</deleted>{box()}")),
        pytest.param(xml("<a/>" * 70_000, thing()), id="large"),
        xml(f"<objects>{thing()}</objects>"),
        xml(thing()).replace("<annotation", '<annotation xmlns="urn:voc"').replace("object", "Object"),
        '\n <?xml version="1.0"?><!DOCTYPE annotation><!-- hello -->' + xml(thing("<![CDATA[cat]]>")),
    ],
)
def test_what_tools_write_differently_means_the_same(tmp_path, content):
    dataset = one(tmp_path, content)
    assert (dataset.classes, boxes_in(dataset)) == (["cat"], [[10, 5, 40, 25]])


def test_difficult_objects_are_kept_unless_asked(tmp_path):
    marks = {"a": "1", "b": "0", "c": "True", "d": "Unspecified"}
    content = xml(*(thing(name, f"<difficult>{mark}</difficult>{box()}") for name, mark in marks.items()))
    assert names_in(one(tmp_path, content))["a"] == ["a", "b", "c", "d"]
    easy = pr.VOC(tmp_path, keep_difficult=False)
    assert (names_in(easy)["a"], easy.classes) == (["b", "d"], ["a", "b", "c", "d"])


def test_a_wrong_size_is_told_and_moves_nothing(tmp_path):
    dataset = one(tmp_path, xml(tags("size", width=200, height=100), thing()))
    with pytest.warns(UserWarning, match="a.xml records a size of 200×100 for a picture of 100×50"):
        assert boxes_in(dataset) == [[10, 5, 40, 25]]


@pytest.mark.parametrize(("width", "height", "expected"), [(50, 100, [10, 5, 40, 25]), (100, 50, [25, 10, 45, 40])])
def test_the_recorded_size_says_whether_a_photo_was_labelled_upright(tmp_path, width, height, expected):
    dataset = one(tmp_path, xml(tags("size", width=width, height=height), thing()))
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (100, 50)).save(tmp_path / "a.jpg", exif=exif)
    assert boxes_in(dataset) == [expected]


TRIANGLE = [[10, 5], [40, 5], [20, 25]]


@pytest.mark.parametrize(
    ("inner", "outline"),
    [
        (tags("robndbox", cx=25, cy=15, w=20, h=30, angle=math.pi / 2), [[40, 5], [40, 25], [10, 25], [10, 5]]),
        (tags("robndbox", x_a=10, y_a=5, x_b=40, y_b=5, x_c=20, y_c=25), TRIANGLE),
        (tags("polygon", x1=10, y1=5, x2=40, y2=5, x3=20, y3=25), TRIANGLE),
        (box() + tags("polygon", x1=10, y1=5, x2=40, y2=5, x3=20, y3=25), TRIANGLE),
        (tags("bndbox", x0=10, y0=5, x1=40, y1=5, x2=20, y2=25), TRIANGLE),
        (f"<polygon>{''.join(tags('pt', x=x, y=y) for x, y in TRIANGLE)}</polygon>", TRIANGLE),
    ],
)
def test_a_rotated_box_or_polygon_gives_the_box_around_it_and_its_outline(tmp_path, inner, outline):
    assert boxes_in(one(tmp_path, xml(thing(inner=inner), thing()))) == [[10, 5, 40, 25]] * 2
    annotations = VocAnnotations(tmp_path)
    [found], plain = annotations.outlines(0)
    np.testing.assert_allclose(found, outline, atol=1e-5)
    assert (plain, annotations.outlines(1)) == ([], None)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (thing(""), "no <name>"),
        (thing(inner=""), "no <bndbox>"),
        (thing(inner=f"<part>{box()}</part>"), "no <bndbox>"),
        (thing(inner=box() + box()), "2 <bndbox> tags"),
        (thing(inner=box(ymax="")), "<ymax> of its <bndbox> is missing or empty"),
        (thing(inner=tags("bndbox", x=1, y=2, w=30, h=30)), "<xmin> of its <bndbox> is missing"),
        (thing(inner=box("12,5")), "'12,5', which is not a number"),
        (thing(inner=box("nan")), "'nan', which is not a number"),
        (thing(inner=box(50)), "inverted"),
        (thing(inner=box(0.1, 0.2, 0.5, 1)), "all between 0 and 1"),
        (thing(inner=tags("robndbox", cx=25, cy=15, w=20, h=30, angle=45)), "must be in radians"),
        (thing(inner=tags("polygon", x1=10, y1=5, x2=40)), "<y2> of its <polygon> is missing"),
    ],
)
def test_a_bad_object_is_a_bad_sample_that_names_it(tmp_path, bad, message):
    dataset = one(tmp_path, xml("<object/>", thing("dog"), bad))
    assert f"{tmp_path / 'a.xml'}: object 3: " in (fault := fault_of(dataset))
    assert message in fault
    assert "dog" in dataset.classes
    assert boxes_in(dataset, 1) == []


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
BAD_FILES = {
    "it is empty": "",
    "not text": bytes(100),
    "line 4: this is not well-formed XML": "\n" + xml(thing(), "<path>R&D</path>"),
    "unclosed token": xml(thing())[:-10],
    "not Pascal VOC": "<annotations><image><box xtl='1'/></image></annotations>",
    "has no <object>": xml(f"<item>{box()}</item>"),
    "declares entities": f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]>' + xml(thing("&e9;")),
    "never expanded": ('<!DOCTYPE a [<!ENTITY e SYSTEM "b.xml">]>' + xml(thing("&e;"))).encode("utf-16"),
    "or attributes": '<!DOCTYPE a [<!ATTLIST object pose CDATA "left">]>' + xml(thing()),
    "deeper than the limit of 32": xml("<a>" * 32 + "</a>" * 32),
    "nested deeper": "<a>" * 1_000_000,
    "line 2: this is not well-formed XML (undefined entity)": xml(thing("&e;"), " " * 300_000),
    "larger than the limit": xml(" " * (16 << 20)),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_a_bad_sample(tmp_path, message):
    dataset = one(tmp_path, BAD_FILES[message])
    assert str(tmp_path / "a.xml") in (fault := fault_of(dataset))
    assert message in fault
    assert boxes_in(dataset, 1) == []


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        *((None, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk")),
        *((declared, "gbk") for declared in ("GBK", "gb2312", "utf-8", "ANSI", "hex")),
        *(("GBK", "utf-8"), ("Big5", "big5"), ("Shift_JIS", "shift_jis")),
    ],
)
def test_names_are_read_in_any_encoding_whatever_is_declared(tmp_path, declared, encoding):
    head = f'<?xml version="1.0" encoding="{declared}"?>\r\n' * bool(declared)
    assert one(tmp_path, (head + xml(thing("安全帽"), thing("人"))).encode(encoding)).classes == ["人", "安全帽"]


def test_files_too_short_to_show_their_encoding_are_read_alike(tmp_path):
    files = {"a": ("猫", "gbk"), "b": ("狗", "gbk"), "c": ("猫", "utf-8")}
    for stem, (name, encoding) in files.items():
        tree(tmp_path, {f"{stem}.jpg": None, f"{stem}.xml": xml(thing(name)).encode(encoding)})
    with pytest.warns(UserWarning, match="is read as gb18030"):
        assert names_in(pr.VOC(tmp_path)) == {"a": ["猫"], "b": ["狗"], "c": ["猫"]}


def test_the_given_encoding_settles_a_doubt(tmp_path):
    content = xml(thing("猫")).encode("gbk")
    assert "'è' is not one of the classes" in fault_of(one(tmp_path, content, classes=["狗", "猫"]))
    assert pr.VOC(tmp_path, encoding="gbk").classes == ["猫"]
    assert "is garbled" in fault_of(pr.VOC(tmp_path, encoding="ascii"))


def test_classes_that_differ_only_in_case_are_told(tmp_path):
    with pytest.warns(UserWarning, match="'Cat' and 'cat' are two classes"):
        one(tmp_path, xml(thing("cat"), thing("Cat")))


def test_a_loader_pads_batches_and_skips_bad_files(tmp_path):
    tree(tmp_path, {"c.jpg": None, "c.xml": "<annotation>"})
    dataset = pickle.loads(pickle.dumps(one(tmp_path, xml(thing("dog"), thing("cat")), size=(8, 8))))
    with pytest.warns(UserWarning, match="Skipped sample 2"):
        [(_, boxes, labels)] = pr.DataLoader(dataset, batch_size=3, on_error="skip")
    assert (list(boxes.shape), labels.tolist()) == ([2, 2, 4], [[1, 0], [-1, -1]])
