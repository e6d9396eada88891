"""A name with a terminal's escape or with dollars is shown as it is written."""

import sys

import PIL.Image
import pytest

import paddle_readers as pr
from paddle_readers.cli import main
from paddle_readers.errors import warn

NAME, SHOWN = "\x1b[2J\x9b$5-$10", r"\x1b[2J\x9b$5-$10"
if sys.platform == "win32":  # No file's name may hold the first kind of escape there.
    NAME, SHOWN = "$5-$10\x9b2J", r"$5-$10\x9b2J"


def is_text(output):
    return SHOWN in output and not {"\x1b", "\x9b"} & set(output)


@pytest.fixture
def root(tmp_path):
    for label in NAME, "$x^1^2$":
        (folder := tmp_path / NAME / label).mkdir(parents=True)
        PIL.Image.new("RGB", (8, 8), len(label)).save(folder / f"{NAME}.png")
    return tmp_path / NAME


def test_in_a_report_and_in_errors(root):
    (root / NAME / "bad.png").write_bytes(b"no picture")
    dataset = pr.ImageFolder(root, size=8)
    report = pr.check(dataset)
    assert all(map(is_text, (str(report), report._repr_html_(), str(report.problems[0]))))
    assert NAME in report.problems[0].path
    (root / NAME / f"{NAME}.png").unlink()
    for row in range(2):
        with pytest.raises(pr.SampleError) as caught:
            dataset[row]
        assert is_text(str(caught.value)) and is_text(str(caught.value.__cause__))
    assert is_text(str(pr.DataError(NAME)))
    with pytest.warns(UserWarning) as warned:
        warn(NAME)
    assert is_text(str(warned[0].message))
    paragraphs = dataset._repr_html_().split("<p")[1:]
    assert is_text(paragraphs[-1]) and all("mathjax_ignore" in paragraph for paragraph in paragraphs)


def test_in_a_figure(root):
    figure = pr.ImageFolder(root, size=8).show()
    figure.canvas.draw()  # As a formula, the second name could not be drawn.
    texts = [text for axes in figure.axes for text in (axes.title, *axes.texts)]
    assert [text.get_text() for text in texts[:2]] == [f"label: {SHOWN}", f"{SHOWN}.png"]
    assert not any(text.get_parse_math() for text in texts)


@pytest.mark.parametrize(
    "arguments", ["check {}", "check {}/gone.csv", "show {} --out {}.png", "migrate {}", "cache --dir {}"]
)
def test_in_what_the_commands_print(root, capsys, arguments):
    (root / "a.py").write_text("import paddle.fluid as fluid\nfluid.layers.no_such_layer()\n")
    main([word.replace("{}", str(root)) for word in arguments.split()])
    assert is_text("".join(capsys.readouterr()))
