"""The table of fluid names: which ones `paddle_readers.fluid` has, and what to use in place of the others.

Every name here is dotted and relative to `paddle.fluid`; the empty name is `paddle.fluid` itself.
"""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

# The names of each module, where Paddle 1.8.5 had them. `*other` stands for all the names of another module.
_TABLE = {
    "": """*data_feeder *dygraph.checkpoint *dygraph.layers *dygraph.nn *input *param_attr CPUPlace
        *lod_tensor LoDTensor Tensor memory_optimize release_memory
        CUDAPinnedPlace CUDAPlace disable_dygraph disable_imperative enable_dygraph enable_imperative
        load load_program_state save set_program_state
        *compiler *executor *parallel_executor Program Scope Variable cpu_places cuda_places data default_main_program
        default_startup_program gradients in_dygraph_mode is_compiled_with_cuda name_scope program_guard
        require_version""",
    "average": "WeightedAverage",
    "backward": "append_backward gradients",
    "clip": "GradientClipByGlobalNorm GradientClipByNorm GradientClipByValue set_gradient_clip",
    "compiler": "BuildStrategy CompiledProgram ExecutionStrategy",
    "contrib": "*contrib.reader memory_usage",
    "contrib.reader": "*contrib.reader.distributed_reader",
    "contrib.reader.distributed_reader": "distributed_batch_reader",
    "core": """CPUPlace CUDAPinnedPlace CUDAPlace EOFException VarBase VarDesc get_cuda_device_count
        LoDTensor
        is_compiled_with_cuda Scope""",
    "data_feeder": "DataFeeder",
    "dataloader": "BatchSampler Dataset",
    "dygraph": """*dygraph.base *dygraph.checkpoint *dygraph.container *dygraph.layers *dygraph.learning_rate_scheduler
        *dygraph.nn DataParallel ParallelEnv prepare_context""",
    "dygraph.base": """disable_dygraph disable_imperative enable_dygraph enable_imperative enabled grad guard no_grad
        to_variable""",
    "dygraph.checkpoint": "load_dygraph save_dygraph",
    "dygraph.container": "LayerList ParameterList Sequential",
    "dygraph.layers": "Layer",
    "dygraph.learning_rate_scheduler": """CosineDecay ExponentialDecay InverseTimeDecay LambdaDecay LearningRateDecay
        LinearLrWarmup MultiStepDecay NaturalExpDecay NoamDecay PiecewiseDecay PolynomialDecay ReduceLROnPlateau
        StepDecay""",
    "dygraph.nn": """BCELoss BatchNorm Conv2D Conv2DTranspose Conv3D Conv3DTranspose Dropout Embedding GRUUnit GroupNorm
        InstanceNorm L1Loss LayerNorm Linear MSELoss NLLLoss PRelu Pool2D SpectralNorm""",
    "dygraph.parallel": "DataParallel Env ParallelEnv prepare_context",
    "executor": "Executor global_scope scope_guard",
    "framework": """Variable cpu_places cuda_places default_main_program default_startup_program in_dygraph_mode
        is_compiled_with_cuda name_scope require_version Block Parameter Program program_guard""",
    "initializer": """Bilinear BilinearInitializer Constant ConstantInitializer MSRA MSRAInitializer Normal
        NormalInitializer NumpyArrayInitializer TruncatedNormal TruncatedNormalInitializer Uniform UniformInitializer
        Xavier XavierInitializer""",
    "input": "embedding one_hot",
    "install_check": "run_check",
    "io": """*dataloader *reader ComposeNotAligned batch buffered cache chain compose firstn map_readers
        multiprocess_reader shuffle xmap_readers
        get_program_parameter get_program_persistable_vars is_parameter is_persistable load load_inference_model
        load_params load_persistables load_program_state load_vars save save_inference_model save_params
        save_persistables save_vars set_program_state""",
    "layer_helper": "LayerHelper",
    "layers": """*layers.control_flow *layers.detection *layers.learning_rate_scheduler *layers.loss *layers.metric_op
        dynamic_gru dynamic_lstm gru_unit lstm_unit
        *layers.io *layers.nn *layers.ops *layers.sequence_lod *layers.tensor""",
    "layers.control_flow": "Print equal greater_equal greater_than increment less_equal less_than not_equal",
    "layers.detection": "yolo_box yolov3_loss",
    "layers.io": "create_py_reader_by_data data double_buffer py_reader read_file",
    "layers.learning_rate_scheduler": """cosine_decay exponential_decay inverse_time_decay linear_lr_warmup
        natural_exp_decay noam_decay piecewise_decay polynomial_decay""",
    "layers.loss": """cross_entropy huber_loss kldiv_loss margin_rank_loss mse_loss sigmoid_cross_entropy_with_logits
        softmax_with_cross_entropy square_error_cost edit_distance rank_loss warpctc""",
    "layers.metric_op": "accuracy auc",
    "layers.nn": """adaptive_pool2d adaptive_pool3d affine_grid bmm brelu clamp clip clip_by_norm cos_sim dice_loss
        chunk_eval crf_decoding ctc_greedy_decoder im2sequence linear_chain_crf lod_reset row_conv
        affine_channel bilinear_tensor_product conv3d crop gaussian_random_batch_size_like group_norm pool3d prelu
        uniform_random_batch_size_like
        dropout elementwise_add elementwise_div elementwise_floordiv elementwise_max elementwise_min elementwise_mod
        elementwise_mul elementwise_pow elementwise_sub elu expand expand_as flatten gather gather_nd gather_tree
        gaussian_random grid_sampler hard_sigmoid hard_swish image_resize instance_norm interpolate l2_normalize
        label_smooth leaky_relu log log_loss log_softmax logical_and logical_not logical_or logical_xor lrn matmul mean
        mean_iou mish mul one_hot pad pad2d pad_constant_like pixel_shuffle pool2d pow reduce_all reduce_any reduce_max
        reduce_mean reduce_min reduce_prod reduce_sum relu relu6 reshape resize_bilinear resize_nearest scale scatter
        selu shape shuffle_channel sign size slice smooth_l1 soft_relu softmax split squeeze stack strided_slice sum
        swish temporal_shift topk transpose unfold uniform_random unsqueeze unstack where
        autoincreased_step_counter batch_norm conv2d conv2d_transpose embedding fc layer_norm""",
    "layers.ops": """abs acos asin atan ceil cos cumsum erf exp floor gelu logsigmoid reciprocal round rsqrt sigmoid sin
        softplus softsign sqrt square tanh tanh_shrink""",
    "layers.sequence_lod": """sequence_concat sequence_conv sequence_enumerate sequence_expand sequence_expand_as
        sequence_first_step sequence_last_step sequence_mask sequence_pad sequence_pool sequence_reshape
        sequence_reverse sequence_scatter sequence_slice sequence_softmax sequence_unpad""",
    "layers.tensor": """arange argmax argmin argsort assign cast concat create_global_var create_parameter create_tensor
        diag eye fill_constant fill_constant_batch_size_like has_inf has_nan isfinite linspace ones ones_like range
        reverse sums tril triu zeros zeros_like""",
    "lod_tensor": "create_lod_tensor create_random_int_lodtensor",
    "nets": "glu img_conv_group scaled_dot_product_attention simple_img_conv_pool sequence_conv_pool",
    "metrics": "Accuracy Auc ChunkEvaluator EditDistance Precision Recall",
    "optimizer": """Adadelta AdadeltaOptimizer Adagrad AdagradOptimizer Adam AdamOptimizer Adamax AdamaxOptimizer
        ExponentialMovingAverage Momentum MomentumOptimizer RMSProp RMSPropOptimizer SGD SGDOptimizer""",
    "parallel_executor": "BuildStrategy ExecutionStrategy ParallelExecutor",
    "param_attr": "ParamAttr",
    "profiler": "cuda_profiler profiler reset_profiler start_profiler stop_profiler",
    "reader": "DataLoader PyReader",
    "regularizer": "L1Decay L1DecayRegularizer L2Decay L2DecayRegularizer",
    "unique_name": "generate guard switch",
}

# The modules that `from paddle.fluid import *` binds as well.
_EXPORTED_MODULES = "clip contrib dygraph initializer io layers optimizer profiler regularizer unique_name"

# Members that a name of the table lacks. These, and the old names below, are shell patterns.
_MISSING_MEMBERS = """*DataLoader.from_dataset *DataFeeder.feed_parallel *LayerHelper.append_*op *LayerHelper.create_*
    *LayerHelper.*input* *Executor.*_from_dataset
    framework.Block.*_op
    core.VarDesc.VarType.*_* core.VarDesc.VarType.RAW core.VarDesc.VarType.READER"""

# The parts of static graphs that are left out, by what to do instead.
_LEFT_OUT = {
    "loops and branches inside a static graph are not supported; use layers.dynamic_lstm or dynamic_gru for a "
    "recurrent model, or write the model in dygraph mode with Python's own if and for": """layers.While
        layers.Switch layers.IfElse layers.*RNN layers.array_* layers.create_array layers.tensor_array_to_tensor
        layers.case layers.cond layers.switch_case layers.while_loop layers.lod_rank_table layers.rnn
        layers.RNNCell""",
    "beam search is not supported in a static graph; write the decoder in dygraph mode with "
    "paddle.nn.BeamSearchDecoder": "layers.beam_search*",
    "the layers of SSD and R-CNN detectors are not supported; train such a model with PaddleDetection": """
        layers.multi_box_head layers.ssd_loss layers.detection_output layers.rpn_target_assign layers.anchor_generator
        layers.generate_*_labels layers.retinanet_* metrics.DetectionMAP""",
    "the Dataset API is not supported; read the files in a reader, and feed it with "
    "fluid.io.DataLoader.from_generator": """*Dataset *DatasetFactory *from_dataset dataset
        incubate.data_generator""",
    "a static graph trains in one process, without parameter servers or fleet; run the program's local branch": """
        DistributeTranspiler* transpiler.Distribute* transpiler.distribute_transpiler incubate
        layers.collective optimizer.DGC*""",
    "a static graph takes no operators of your own; compose the functions of fluid.layers": """framework.Operator
        framework.Block.*_op layer_helper.* layers.py_func""",
    "a static graph trains in float32; remove this call": "contrib.mixed_precision contrib.slim",
}

# Today's modules, and the last parts of the old names that each has under the same spelling.
_MOVED = {
    "paddle": """addmm allclose cross diag_embed dist dot flip full full_like get_flags index_sample index_select
        is_empty kron log1p logsumexp meshgrid multiplex nonzero randint randn randperm rank roll scatter_nd
        scatter_nd_add set_flags shard_index stanh t trace unique""",
    "paddle.nn": "BeamSearchDecoder GRUCell LSTMCell dynamic_decode",
    "paddle.nn.functional": "maxout npair_loss sigmoid_focal_loss softshrink thresholded_relu",
    "paddle.distribution": "Categorical",
    "paddle.vision.ops": """box_coder distribute_fpn_proposals generate_proposals matrix_nms prior_box psroi_pool
        roi_align roi_pool""",
}

# The counterparts that are spelled differently, by the last part of the old name.
_RENAMED = {
    "BackwardStrategy": "loss.backward() with no argument",
    "BilinearTensorProduct": "paddle.nn.Bilinear",
    "FC": "fluid.dygraph.Linear(input_dim, output_dim) on a flattened input",
    "Lamb*": "paddle.optimizer.Lamb",
    "ParamBase": "paddle.Tensor",
    "ProgramTranslator": "paddle.jit.enable_to_static",
    "TracedLayer": "paddle.jit.save",
    "crop_tensor": "paddle.crop",
    "declarative": "paddle.jit.to_static",
    "deformable_conv": "paddle.vision.ops.deform_conv2d",
    "dygraph_grad_clip": "the optimizer's grad_clip= with a class of fluid.clip",
    "dygraph_to_static*": "paddle.jit.to_static",
    "hard_shrink": "paddle.nn.functional.hardshrink",
    "hsigmoid": "paddle.nn.HSigmoidLoss",
    "jit": "paddle.jit",
    "load_persistables": "paddle.load",
    "lstm": "paddle.nn.LSTM",
    "multiclass_nms": "paddle.vision.ops.nms",
    "resize_trilinear": "paddle.nn.functional.interpolate",
    "save_persistables": "paddle.save",
}

COUNTERPARTS = {name: f"{module}.{name}" for module, moved in _MOVED.items() for name in moved.split()}
COUNTERPARTS.update(_RENAMED)


def _expand(module: str) -> frozenset[str]:
    entries = _TABLE[module].split()
    return frozenset().union(*(_expand(entry[1:]) if entry.startswith("*") else {entry} for entry in entries))


MODULES = {module: _expand(module) for module in _TABLE}


def is_supported(name: str) -> bool:
    """Tell whether `paddle_readers.fluid` has this module or name.

    >>> is_supported("dygraph.nn.Linear"), is_supported("layers"), is_supported("layers.While")
    (True, True, False)
    """
    if name in MODULES:
        return True
    places = (prefix.rpartition(".") for prefix in _prefixes(name))
    is_listed = any(attribute in MODULES.get(module, ()) for module, _, attribute in places)
    return is_listed and not _matches(name, _MISSING_MEMBERS)


def exported(module: str) -> frozenset[str]:
    """Give the names that `from module import *` binds; none for a module that the layer lacks.

    >>> sorted(exported("dygraph.checkpoint"))
    ['load_dygraph', 'save_dygraph']
    """
    return MODULES.get(module, frozenset()).union(() if module else _EXPORTED_MODULES.split())


def is_static(name: str) -> bool:
    """Tell whether this name belongs to a part of static graphs that is left out.

    >>> is_static("layers.While"), is_static("layers.fc")
    (True, False)
    """
    return not is_supported(name) and _left_out(name) is not None


def _left_out(name: str) -> str | None:
    in_layers = re.sub(r"^layers\.(nn|tensor|control_flow|detection|rnn|sequence_lod)\.", "layers.", name)
    return next((cure for cure, patterns in _LEFT_OUT.items() if _matches(in_layers, patterns)), None)


def advice(name: str) -> str:
    """Say what to use in place of a name that the layer lacks, as a clause without a full stop.

    >>> advice("layers.roll")
    'use paddle.roll, which works only in dygraph mode'
    """
    found = (
        new
        for prefix in _prefixes(name)[::-1]
        for old, new in COUNTERPARTS.items()
        if fnmatchcase(f".{prefix}", f"*.{old}")
    )
    cure, counterpart = _left_out(name), next(found, None)
    if cure:
        return cure
    if counterpart:
        limit = ", which works only in dygraph mode" if name.startswith("layers.") else ""
        return f"use {counterpart}{limit}"
    return "it has no counterpart here; look for one in the API mapping table of the Paddle documentation"


def explain(name: str) -> str:
    """Give the message of the error for a name that the layer lacks.

    >>> explain("layers.flip")
    'fluid.layers.flip is not in paddle_readers.fluid: use paddle.flip, which works only in dygraph mode.'
    """
    return f"fluid.{name} is not in paddle_readers.fluid: {advice(name)}."


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatchcase(prefix, pattern) for prefix in _prefixes(name) for pattern in patterns.split())


def _prefixes(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
