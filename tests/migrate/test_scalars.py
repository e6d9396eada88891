import pytest

HEADER = "import math\nimport numpy as np\nimport paddle\nimport paddle_readers.fluid as fluid\n"


@pytest.mark.filterwarnings("error:Conversion of an array")  # What numpy 2.4 refuses, earlier ones warn of.
@pytest.mark.parametrize("shape", [[], [1]])
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("loss.numpy()[0]", 2.5),
        ("loss.numpy() [ 0 ].round()", 2.0),
        ("float(loss.numpy())", 2.5),
        ("float(loss)", 2.5),
        ("np.float(t.numpy())", 2.5),
        ("int(t.numpy()[0])", 2),
        ("math.exp(t.numpy() - 2.5)", 1.0),
        ("'%d%% of %s: %.2f' % (t.numpy(), 'all', t.numpy()[0])", "2% of all: 2.50"),
        ("'%.1f' % (total / 2)", "2.5"),
        ("f'{t.numpy()[0]:.2f}'", "2.50"),
        ("paddle.mean(t).numpy()[0]", 2.5),
        ("t.sum().numpy()[0]", 2.5),
        ("fluid.layers.mean(t).numpy()[0]", 2.5),
        ("float(fluid.layers.mean(t) * 2)", 5.0),
        ("'%.1f %.1f' % (loss, loss / 2)", "2.5 1.2"),
        ("(lambda avg_loss: '%.1f' % avg_loss)(t.numpy())", "2.5"),
        ("'%.1f %.1f' % (history[-1], sum(history) / len(history))", "2.5 2.5"),
        ("'%.1f' % np.exp(t.numpy() - 2.5)", "1.0"),
        ("[item.numpy()[0] for item in t.reshape([1])]", [2.5]),
    ],
)
def test_a_number_comes_out_of_a_scalar_with_or_without_an_axis(rewrite, execute, shape, code, expected):
    # The decorator hides what the model returns, as a model in another file would.
    setup = f"from copy import copy\n@copy\ndef model(): return paddle.full({shape}, 2.5)\nt = loss = model()\n"
    setup += "total = 0\nfor _ in range(2): total += t.numpy()\n"
    setup += "history = []\nhistory.append(t.numpy())\n"
    assert execute(rewrite(f"{HEADER}{setup}result = {code}"))["result"] == expected


@pytest.mark.filterwarnings("error:Conversion of an array")
@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("loss.numpy()[0].tolist()", [1.0]),
        ("float(loss.numpy()[0])", 1.0),
        ("int(loss.numpy()[1])", 2),
        ("[int(row) for row in loss.numpy()]", [1, 2]),
        ("loss[:, 0][1].numpy()[0]", 2.0),
    ],
)
def test_indexing_a_larger_tensor_keeps_its_meaning(rewrite, execute, code, expected):
    source = f"{HEADER}loss = paddle.to_tensor([[1.0], [2.0]])\nresult = {code}"
    assert execute(rewrite(source))["result"] == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("m = fluid.layers.mean(x)\nm.numpy()[0]", "m = fluid.layers.mean(x)\nm.item()"),
        ("float(acc.numpy())", "float(acc.item())"),
        ("log.info('%s %.2f', a.numpy(), b.numpy())", "log.info('%s %.2f', a.numpy(), b.item())"),
        ("losses = [1.0]\navg_loss = np.mean(losses)\n'%f %f' % (avg_loss, sum(losses))", None),
        ("import tensorflow\nfloat(acc.numpy())", "import tensorflow\nfloat(acc.numpy().item())"),
        ("image.numpy()[0], loss.numpy()[0][1], loss.numpy()[1]", None),
        ("'%s' % loss.numpy(), float(text), int(line.split()[0])", None),
    ],
)
def test_the_plainest_form_is_chosen_and_arrays_are_left_alone(rewrite, old, new):
    assert rewrite(HEADER + old) == HEADER + (new or old)


SAMPLES = (
    "def pairs():\n    for row in np.full((2, 3), 2.5): yield row[:-1], row[-1:]\nbatches = paddle.batch(pairs, 2)\n"
)


@pytest.mark.filterwarnings("error:Conversion of an array")
@pytest.mark.parametrize(
    "code",
    [
        "for x, row in pairs(): result = '%.1f' % row",
        "for data in batches(): result = '%.1f' % data[0][1]",
        "labels = np.array([s[1] for s in next(batches())]).astype('float32')\n"
        "for i, row in enumerate(labels): result = ('%d: %.1f' % (i, row))[3:]",
        "def show(x, y): return '%.1f' % y\nfor sample in next(batches()): result = show(0, y=sample[1])",
        "def show(rows): return '%.1f' % rows[0]\nresult = show([y for _, y in pairs()])",
        "FORMAT = '%.1f'\nresult = FORMAT % next(pairs())[1]",
        "result = str(float(np.array([[2.5], [3]])[0]))",
        "result = str(float(np.full(4, 2.5).reshape(-1, 1)[2]))",
        "result = str(math.fabs(np.full(4, 2.5)[:, None].mean(axis=0)))",
        "total = np.zeros(1)\ntotal += 2.5\nresult = '%.1f' % total",
    ],
)
def test_a_number_comes_out_of_a_label_or_a_row_of_one_element(rewrite, execute, code):
    assert execute(rewrite(HEADER + SAMPLES + code))["result"] == "2.5"


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        ("float(np.array(cost))", True),
        ("'%f' % np.mean([cost, cost], axis=0)", True),
        ("float(cost), '%f %f' % (cost[0], np.mean(np.array(cost)))", False),
        ("import csv\nreader = csv.reader(f)\nfor row in reader: float(row[0])", False),
        ("for i, data in enumerate(reader()): '%d %d' % (i, len(data))", False),
        ("box = np.zeros(4)\nint(box[0]), int(text[:1])", False),
    ],
)
def test_numbers_and_fetches_convert_as_they_are_but_a_plain_copy_of_a_fetch_does_not(rewrite, code, changes):
    source = f"{HEADER}cost, = exe.run(feed=feed, fetch_list=[loss])\n{code}"
    assert (rewrite(source) != source) == changes
