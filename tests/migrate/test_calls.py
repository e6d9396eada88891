import numpy as np
import pytest

HEADER = "import numpy as np\nimport paddle\nimport paddle_readers as pr\nimport paddle_readers.fluid as fluid\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("paddle.batch(paddle.fluid.io.shuffle(r, 5e4), 2)", "pr.batch(pr.reader.shuffle(r, 5e4), 2)"),
        ("paddle.reader.decorator.xmap_readers(f, r, 2, 8)", "pr.reader.xmap_readers(f, r, 2, 8)"),
        ("fluid.io.batch(\n    r,  # 数据\n    2)", "pr.batch(\n    r,  # 数据\n    2)"),
        ("标签 = '猫', np.int(np.float('1')), np.bool, np.NaN", "标签 = '猫', int(float('1')), bool, np.nan"),
        ("fluid.transpiler.memory_optimize(main)", "pr.fluid.memory_optimize(main)"),
        ("x.astype(np.int32), np.integer, x.int", "x.astype(np.int32), np.integer, x.int"),
        ("f'{np.int(x)} and {np.int(x):>4}'", "f'{int(x)} and {int(x):>4}'"),
        ("import PIL.Image as I\nI.ANTIALIAS", "import PIL.Image as I\nI.LANCZOS"),
        ("import PIL\nPIL.Image.ANTIALIAS", "import PIL\nPIL.Image.LANCZOS"),
        ("np.reshape((x[0] for x in data), [-1, 2])", "np.reshape([x[0] for x in data], [-1, 2])"),
        ("np.stack(x for x in data)", "np.stack([x for x in data])"),
        ("np.fromiter((x for x in data), int)", "np.fromiter((x for x in data), int)"),
    ],
)
def test_old_names_and_calls_get_their_new_form(rewrite, old, new):
    assert rewrite(HEADER + old) == HEADER + new


def test_a_builtin_that_the_program_hides_is_still_reached(rewrite, execute):
    source = "import numpy as np\nobject = 'cat'\narray = np.array([1], dtype=np.object)"
    assert execute(rewrite(source))["array"].dtype == np.dtype("O")


def test_a_name_in_an_f_string_of_many_lines_is_rewritten_or_reported_but_never_garbled(migrated):
    migration = migrated('import paddle\nprint(f"""a\n  b {paddle.fluid.CPUPlace()}\n  c""")\n')
    rewritten = '"""a\n  b {pr.fluid.CPUPlace()}\n  c"""' in migration.after.decode()
    untouched = '"""a\n  b {paddle.fluid.CPUPlace()}\n  c"""' in migration.after.decode()
    assert rewritten if migration.complete else untouched


@pytest.mark.parametrize(
    "source",
    [
        "fluid.dygraph.to_variable(np.ones(2))",
        "x = np.ones(2).astype('float32') / 255\nx = fluid.dygraph.base.to_variable(x[:1])",
        "for i, data in enumerate(train_loader()):\n    x, y = data\n    fluid.dygraph.to_variable(y)",
        "def load(): return np.ones(2), 'name'\nx, _ = load()\nfluid.dygraph.to_variable(x)",
        "def pairs(n): yield np.ones(n), n\nfor x, _ in pairs(2): fluid.dygraph.to_variable(x)",
        "x = model(y)\nx = x.numpy()\nfluid.dygraph.to_variable(x)",
        "from paddle.fluid.dygraph import to_variable as tv\ntv(np.ones(2))",
    ],
)
def test_to_variable_of_data_becomes_to_tensor(rewrite, source):
    text = rewrite(HEADER + source)
    assert "paddle.to_tensor(" in text
    assert "to_variable(" not in text


@pytest.mark.parametrize(
    "source",
    [
        "def forward(self, x): return fluid.dygraph.to_variable(x)",
        "fluid.dygraph.to_variable(model(np.ones(2)))",
        "x = np.ones(2)\nif a: x = model(x)\nfluid.dygraph.to_variable(x)",
        "state = np.ones(2)\nfor i in range(2):\n    state = cell(fluid.dygraph.to_variable(state))",
        "x = np.ones(2)\nx += weight\nfluid.dygraph.to_variable(x)",
        "x = np.ones(2)\ndef step():\n    global x\n    x = model(x)\nstep()\nfluid.dygraph.to_variable(x)",
        "a, b = np.ones(2), model(x)\nfluid.dygraph.to_variable(a * b)",
        "for p in model.parameters(): fluid.dygraph.to_variable(p)",
        "fluid.dygraph.to_variable(np.ones(2), name='x')",
    ],
)
def test_to_variable_stays_where_to_tensor_might_cut_a_gradient_or_refuse_an_argument(rewrite, source):
    assert rewrite(HEADER + source) == HEADER + source


def test_to_variable_goes_where_a_loader_has_made_the_tensor(rewrite):
    loop = "loader = fluid.io.DataLoader.from_generator(capacity=5)\nfor x, y in loader():\n"
    body = "    x = fluid.dygraph.to_variable(x)\n    label = fluid.dygraph.to_variable(y)\n"
    assert rewrite(HEADER + loop + body) == HEADER + loop + "    label = y\n"


def test_to_variable_stays_for_the_outputs_of_a_generator_network(rewrite):
    source = "import paddle_readers.fluid as fluid\nfor x in generator_outputs: fluid.dygraph.to_variable(x)\n"
    assert rewrite(source) == source
