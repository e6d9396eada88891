"""The table of fluid names: which ones `paddle_readers.fluid` has, and what to use in place of the others.

Every name here is dotted and relative to `paddle.fluid`; the empty name is `paddle.fluid` itself.
"""

from fnmatch import fnmatchcase

# The names of each module, where Paddle 1.8.5 had them. `*other` stands for all the names of another module.
_TABLE = {
    "": """*param_attr *data_feeder CPUPlace CUDAPlace CUDAPinnedPlace Variable cpu_places cuda_places
        default_main_program default_startup_program disable_dygraph enable_dygraph in_dygraph_mode
        is_compiled_with_cuda load_dygraph name_scope one_hot require_version save_dygraph""",
    "clip": "GradientClipByGlobalNorm GradientClipByNorm GradientClipByValue",
    "contrib": "*contrib.reader",
    "contrib.reader": "distributed_batch_reader",
    "core": "CPUPlace CUDAPlace CUDAPinnedPlace EOFException VarBase VarDesc get_cuda_device_count is_compiled_with_cuda",
    "data_feeder": "DataFeeder",
    "dygraph": """*dygraph.base *dygraph.checkpoint *dygraph.container *dygraph.layers *dygraph.learning_rate_scheduler
        *dygraph.nn DataParallel ParallelEnv prepare_context""",
    "dygraph.base": "disable_dygraph enable_dygraph enabled grad guard no_grad to_variable",
    "dygraph.checkpoint": "load_dygraph save_dygraph",
    "dygraph.container": "LayerList ParameterList Sequential",
    "dygraph.layers": "Layer",
    "dygraph.learning_rate_scheduler": """CosineDecay ExponentialDecay InverseTimeDecay LearningRateDecay LinearLrWarmup
        NaturalExpDecay NoamDecay PiecewiseDecay PolynomialDecay""",
    "dygraph.nn": """BatchNorm Conv2D Conv2DTranspose Conv3D Conv3DTranspose Dropout Embedding GRUUnit GroupNorm
        InstanceNorm LayerNorm Linear PRelu Pool2D SpectralNorm""",
    "dygraph.parallel": "DataParallel Env ParallelEnv prepare_context",
    "framework": """Variable cpu_places cuda_places default_main_program default_startup_program in_dygraph_mode
        is_compiled_with_cuda name_scope require_version""",
    "initializer": """Constant ConstantInitializer MSRA MSRAInitializer Normal NormalInitializer NumpyArrayInitializer
        TruncatedNormal TruncatedNormalInitializer Uniform UniformInitializer Xavier XavierInitializer""",
    "io": "*reader batch buffered cache chain compose firstn map_readers shuffle xmap_readers",
    "layers": """*layers.control_flow *layers.learning_rate_scheduler *layers.loss *layers.metric_op *layers.nn
        *layers.ops *layers.tensor""",
    "layers.control_flow": "equal greater_equal greater_than less_equal less_than not_equal",
    "layers.learning_rate_scheduler": """cosine_decay exponential_decay inverse_time_decay linear_lr_warmup
        natural_exp_decay noam_decay piecewise_decay polynomial_decay""",
    "layers.loss": """cross_entropy huber_loss kldiv_loss mse_loss sigmoid_cross_entropy_with_logits
        softmax_with_cross_entropy square_error_cost""",
    "layers.metric_op": "accuracy",
    "layers.nn": """adaptive_pool2d clip cos_sim dropout elementwise_add elementwise_div elementwise_floordiv
        elementwise_max elementwise_min elementwise_mod elementwise_mul elementwise_pow elementwise_sub elu expand
        flatten gather gather_nd gaussian_random hard_sigmoid hard_swish image_resize interpolate l2_normalize
        label_smooth leaky_relu log log_loss logical_and logical_not logical_or logical_xor matmul mean mul one_hot pad
        pad2d pixel_shuffle pool2d pow reduce_all reduce_any reduce_max reduce_mean reduce_min reduce_prod reduce_sum
        relu relu6 reshape resize_bilinear resize_nearest scale selu shape sign slice smooth_l1 softmax split squeeze
        stack sum swish topk transpose uniform_random unsqueeze unstack where""",
    "layers.ops": """abs acos asin atan ceil cos cumsum erf exp floor gelu logsigmoid reciprocal round rsqrt sigmoid sin
        softplus softsign sqrt square tanh""",
    "layers.tensor": """argmax argmin argsort assign cast concat create_parameter create_tensor eye fill_constant
        fill_constant_batch_size_like linspace ones ones_like range reverse sums zeros zeros_like""",
    "optimizer": """Adadelta AdadeltaOptimizer Adagrad AdagradOptimizer Adam AdamOptimizer Adamax AdamaxOptimizer Momentum
        MomentumOptimizer RMSProp RMSPropOptimizer SGD SGDOptimizer""",
    "param_attr": "ParamAttr",
    "reader": "DataLoader PyReader",
    "regularizer": "L1Decay L1DecayRegularizer L2Decay L2DecayRegularizer",
}

# Names that exist only to build or run a static graph, as shell patterns.
_STATIC = """Executor ParallelExecutor CompiledProgram Program BuildStrategy ExecutionStrategy Scope LoDTensor*
    program_guard scope_guard global_scope data embedding gradients memory_optimize release_memory save load
    create_lod_tensor create_random_int_lodtensor DistributeTranspiler* DatasetFactory
    backward compiler executor parallel_executor transpiler nets layer_helper evaluator dataset incubate
    framework.Program framework.program_guard io.save* io.load* io.set_program_state
    layers.data layers.fc layers.conv* layers.*_norm layers.embedding layers.dynamic_* layers.sequence_* layers.lod_*
    layers.py_reader layers.read_file layers.double_buffer layers.While layers.Switch layers.IfElse layers.*RNN
    layers.array_* layers.create_array layers.create_global_var"""

_STATIC_ADVICE = "static-graph model code is out of scope; rewrite the model as a paddle.nn.Layer, or use paddle.static"

# Today's counterparts of the names that the layer lacks.
_COUNTERPARTS = {
    "Executor": "paddle.static.Executor",
    "layers.fc": "paddle.nn.Linear",
}


def _expand(module: str) -> frozenset[str]:
    entries = _TABLE[module].split()
    return frozenset().union(*(_expand(entry[1:]) if entry.startswith("*") else {entry} for entry in entries))


MODULES = {module: _expand(module) for module in _TABLE}


def is_supported(name: str) -> bool:
    """Tell whether `paddle_readers.fluid` has this module or name.

    >>> is_supported("dygraph.nn.Linear"), is_supported("layers"), is_supported("layers.fc")
    (True, True, False)
    """
    return any(name == module for module in MODULES) or any(
        attribute in MODULES.get(module, ()) for module, _, attribute in (p.rpartition(".") for p in _prefixes(name))
    )


def exported(module: str) -> frozenset[str]:
    """Give the names that `from module import *` binds; none for a module that the layer lacks.

    >>> sorted(exported("dygraph.checkpoint"))
    ['load_dygraph', 'save_dygraph']
    """
    return MODULES.get(module, frozenset())


def is_static(name: str) -> bool:
    """Tell whether this name belongs to static-graph model code.

    >>> is_static("layers.fc"), is_static("layers.relu")
    (True, False)
    """
    patterns = _STATIC.split()
    return not is_supported(name) and any(fnmatchcase(p, pattern) for p in _prefixes(name) for pattern in patterns)


def advice(name: str) -> str:
    """Say what to use in place of a name that the layer lacks, as a clause without a full stop.

    >>> advice("layers.no_such_op")
    'it has no counterpart here; look for one in the API mapping table of the Paddle documentation'
    """
    counterpart = next((_COUNTERPARTS[p] for p in reversed(_prefixes(name)) if p in _COUNTERPARTS), None)
    if is_static(name):
        return _STATIC_ADVICE + (f" (its counterpart is {counterpart})" if counterpart else "")
    if counterpart:
        return f"use {counterpart}"
    return "it has no counterpart here; look for one in the API mapping table of the Paddle documentation"


def _prefixes(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
