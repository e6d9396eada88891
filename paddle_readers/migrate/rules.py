"""The rules of the rewriter, as data. The names of fluid itself are in `fluid_names`."""

OLD_FLUID = "paddle.fluid"
NEW_FLUID = "paddle_readers.fluid"

# What these stand for where nothing binds them: after `from utils import *`, or a cell that does not parse.
CUSTOMARY_NAMES = {"fluid": NEW_FLUID, "paddle": "paddle", "np": "numpy", "Image": "PIL.Image"}

# The name under which a module is imported when a rewrite needs it.
IMPORT_ALIASES = {"paddle_readers": "pr", "numpy": "np"}

# Below, a name that starts with `fluid.` is one of Paddle's fluid or of ours.
_DECORATORS = ("buffered", "cache", "chain", "compose", "firstn", "map_readers", "shuffle", "xmap_readers")

# Names that are replaced wherever they stand.
RENAMES = {
    "paddle.batch": "paddle_readers.batch",
    "paddle.batch.batch": "paddle_readers.batch",
    "fluid.io.batch": "paddle_readers.batch",
    "fluid.transpiler.memory_optimize": "paddle_readers.fluid.memory_optimize",
    **{
        f"{module}.{name}": f"paddle_readers.reader.{name}"
        for module in ("paddle.reader", "paddle.reader.decorator", "fluid.io")
        for name in (*_DECORATORS, "multiprocess_reader")
    },
    **{f"numpy.{name}": f"builtins.{name}" for name in ("bool", "complex", "float", "int", "object", "str")},
    "numpy.long": "builtins.int",
    "numpy.unicode": "builtins.str",
    "numpy.unicode_": "numpy.str_",
    "numpy.string_": "numpy.bytes_",
    "numpy.float_": "numpy.float64",
    "numpy.complex_": "numpy.complex128",
    "numpy.bool8": "numpy.bool_",
    "numpy.int0": "numpy.intp",
    **dict.fromkeys(("numpy.NaN", "numpy.NAN"), "numpy.nan"),
    **dict.fromkeys(("numpy.Inf", "numpy.Infinity", "numpy.infty", "numpy.PINF"), "numpy.inf"),
    "numpy.alltrue": "numpy.all",
    "numpy.sometrue": "numpy.any",
    "numpy.product": "numpy.prod",
    "numpy.cumproduct": "numpy.cumprod",
    "numpy.round_": "numpy.round",
    "numpy.row_stack": "numpy.vstack",
    "numpy.mat": "numpy.asmatrix",
    "PIL.Image.ANTIALIAS": "PIL.Image.LANCZOS",
    "PIL.Image.CUBIC": "PIL.Image.BICUBIC",
    "PIL.Image.LINEAR": "PIL.Image.BILINEAR",
    "time.clock": "time.perf_counter",
    **{
        f"collections.{name}": f"collections.abc.{name}"
        for name in ("Callable", "Iterable", "Iterator", "Mapping", "MutableMapping", "MutableSequence", "Sequence")
    },
}

# Functions whose first argument must be a sequence, not a generator.
NEED_A_SEQUENCE = {
    f"numpy.{name}"
    for name in ("array", "asarray", "column_stack", "concatenate", "dstack", "hstack", "reshape", "stack", "vstack")
}

# Functions whose one argument numpy no longer converts from an array of one element.
NEED_A_NUMBER = {
    "builtins.float",
    "builtins.int",
    *(f"math.{name}" for name in ("ceil", "exp", "fabs", "floor", "isfinite", "isinf", "isnan", "log", "sqrt")),
}

# Functions that give an array of one element for such arrays, or for a list of them.
KEEP_THE_AXIS = {
    *(f"numpy.{name}" for name in ("abs", "around", "clip", "exp", "log", "round", "sqrt", "square")),
    *(f"builtins.{name}" for name in ("abs", "list", "max", "min", "sorted", "sum")),
}

# Functions that make a plain array of their first argument, and the reductions that do when they are given an axis.
MAKE_AN_ARRAY = {f"numpy.{name}" for name in ("array", "asarray", "concatenate", "reshape", "stack", "vstack")}
ARRAY_REDUCTIONS = ("argmax", "argmin", "max", "mean", "min", "sum")

# Functions whose last argument is the shape of their result, and those whose result often has one element and an axis.
TAKE_A_SHAPE = {
    *(f"numpy.{name}" for name in ("ones", "reshape", "zeros")),
    *(f"numpy.random.{name}" for name in ("rand", "randn", "random")),
}
GIVE_AN_AXIS = {"numpy.argwhere", "numpy.expand_dims"}

NEXT_ITEM = ("builtins.next", "six.next")

# Modules whose functions make no tensors.
PLAIN_MODULES = ("builtins.", "math.", "numpy.", "random.", "time.")

# Methods that apply their first argument, a `%` format, to the others.
LOGGING_METHODS = ("debug", "info", "warning")

TO_VARIABLE = {"fluid.dygraph.to_variable", "fluid.dygraph.base.to_variable"}

DYGRAPH_GUARDS = {"fluid.dygraph.guard", "fluid.dygraph.base.guard"}

# The last parts of names that show a static graph to be fluid's.
GRAPH_NAMES = {
    *("Executor", "ParallelExecutor", "Program", "program_guard", "data", "py_reader", "load_inference_model"),
    *("fc", "conv2d", "conv2d_transpose", "conv3d", "batch_norm", "embedding", "dynamic_gru", "dynamic_lstm"),
    *("img_conv_group", "sequence_conv_pool", "simple_img_conv_pool"),
}

# The last parts of the names after which the layer knows the mode, and the layers that must not come before them.
BEGIN_A_GRAPH = {"data", "py_reader", "program_guard", "guard"}
RANDOM_LAYERS = {"fluid.layers.gaussian_random", "fluid.layers.uniform_random"}

# Names of Paddle 2.0 that were other spellings of fluid's.
STATIC_COUNTERPARTS = {
    **{
        f"paddle.static.{name.rpartition('.')[2]}": name
        for name in """BuildStrategy CompiledProgram ExecutionStrategy Executor ParallelExecutor Program Variable
            backward.append_backward cpu_places cuda_places data default_main_program default_startup_program
            global_scope gradients layers.Print layers.accuracy layers.auc layers.create_global_var
            layers.create_parameter layers.py_func load load_program_state name_scope program_guard save scope_guard
            set_program_state""".split()  # noqa: SIM905
    },
    **{
        f"paddle.static.nn.{name}": f"layers.{name}"
        for name in ("batch_norm", "conv2d", "conv2d_transpose", "conv3d", "group_norm", "layer_norm")
    },
    "paddle.static.nn.embedding": "embedding",
    **{f"paddle.utils.unique_name.{name}": f"unique_name.{name}" for name in ("generate", "guard", "switch")},
}

# The starts of the names that build or train a graph of today's Paddle.
BUILD_ANOTHER_GRAPH = ("paddle.static.", "paddle.optimizer.", "paddle.nn.", "paddle.distributed.fleet.")

# Loaders that get their reader later, with the order of their parameters.
GENERATOR_LOADERS = {
    f"fluid.{module}.{name}": ("feed_list", "capacity", "use_double_buffer", "iterable", "return_list")
    for module in ("io", "reader")
    for name in ("DataLoader.from_generator", "PyReader")
}

LOADERS = {"paddle_readers.DataLoader", *GENERATOR_LOADERS}

# The methods that give such a loader its reader, and what that reader yields.
READER_SETTERS = {
    f"{verb}_{kind}_generator": kind for verb in ("set", "decorate") for kind in ("sample", "sample_list", "batch")
}

# Decorators that pass the samples of their first argument on as they are.
TRANSPARENT_DECORATORS = {f"paddle_readers.reader.{name}" for name in ("buffered", "cache", "firstn", "shuffle")}

# The starts of the names of functions that return a reader.
READER_MAKERS = ("paddle.dataset.", "paddle_readers.batch", "paddle_readers.reader.")

# Paddle's own readers whose samples are an array and a label.
PAIR_READERS = ("paddle.dataset.mnist.", "paddle.dataset.cifar.", "paddle.dataset.uci_housing.")

# Casts that the loader does as numpy's `astype` would.
LOADER_DTYPES = {"float32": "float32", "float64": "float64", "float": "float64", "int64": "int64", "int": "int64"}

# Operations that give one number, and those that do unless they are given an axis.
SCALAR_OPERATIONS = {"fluid.layers.mean", "fluid.layers.accuracy", "fluid.layers.mse_loss", "paddle.metric.accuracy"}
REDUCTIONS = {
    f"{prefix}{name}"
    for prefix in ("fluid.layers.reduce_", "paddle.")
    for name in ("max", "mean", "min", "prod", "sum")
}

# The starts of the names that may read or write compressed files, or show a script that trains; and the packages that
# load zlib when they are imported.
NEED_ZLIB = (
    "paddle.dataset.",
    "gzip.",
    "tarfile.",
    "zipfile.",
    "PIL.",
    "matplotlib.",
    "fluid.Executor",
    *DYGRAPH_GUARDS,
)
LOAD_ZLIB = {"zlib", "gzip", "shutil", "tarfile", "zipfile", "PIL", "matplotlib", "numpy", "paddle_readers"}

# Modules of Paddle that are gone, with what to do.
GONE = {
    "paddle.v2": "this is the API before fluid; rewrite the model as a paddle.nn.Layer",
    "paddle.trainer": "this is the API before fluid; rewrite the model as a paddle.nn.Layer",
    "paddle.trainer_config_helpers": "this is the API before fluid; rewrite the model as a paddle.nn.Layer",
    "paddle.compat": "use str, bytes and their encode and decode",
    "paddle.imperative": "use paddle.to_tensor and paddle.nn",
    "paddle.incubate.hapi": "use paddle.Model",
    "paddle.utils.plot": "use matplotlib",
    "paddle.dataset.mq2007": "download the data and write a reader of it",
    "paddle.dataset.sentiment": "use paddle.text.Imdb",
}

# What replaces each of Paddle's downloading readers. `{mode}` and `{classes}` are taken from a name such as `test10`.
DATASETS = {
    "mnist": "pr.MNIST(path, {mode}), whose pixels are in [0, 1], not [-1, 1]",
    "cifar": "paddle.vision.datasets.Cifar{classes}({mode})",
    "flowers": "paddle.vision.datasets.Flowers({mode})",
    "voc2012": "paddle.vision.datasets.VOC2012",
    "conll05": "paddle.text.Conll05st",
    "imdb": "paddle.text.Imdb({mode})",
    "imikolov": "paddle.text.Imikolov({mode})",
    "movielens": "paddle.text.Movielens({mode})",
    "uci_housing": "paddle.text.UCIHousing({mode})",
    "wmt14": "paddle.text.WMT14({mode})",
    "wmt16": "paddle.text.WMT16({mode})",
    "image": "pr.decoders.Image and pr.transforms",
    "common": "paddle.utils.download",
}

# The `mode` of each part of such a dataset.
DATASET_MODES = {"train": "train", "test": "test", "valid": "valid", "validation": "val", "gen": "gen"}

# How many of each optimizer's arguments come before `parameter_list`.
BEFORE_PARAMETER_LIST = {"SGD": 1, "Momentum": 2, "Adagrad": 2, "Adadelta": 3, "Adam": 4, "Adamax": 4, "RMSProp": 5}

# Layers that took a name first until Paddle 1.6, and have other parameters since.
ONCE_NAMED_LAYERS = {"BatchNorm", "Conv2D", "Conv2DTranspose", "Embedding", "GRUUnit", "LayerNorm", "Pool2D"}
