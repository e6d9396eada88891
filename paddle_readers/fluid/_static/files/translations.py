"""The operation that stands for each op of Paddle 1.8, and where its arguments come from."""

from __future__ import annotations

import re

from paddle_readers.fluid._static.files.adjustments import ADJUSTMENTS
from paddle_readers.fluid._static.files.old_ops import Call, OldOp

# An entry is `ops[ > operation]: arguments[ -> outputs]`; by default the operation has the op's name and gives `Out`.
# `OldOp.arguments` explains the arguments, and adjustments.py does what they cannot say.
_TABLE = """
    abs acos asin atan ceil cos erf exp floor log logsigmoid mean reciprocal relu round rsqrt sigmoid sign sin: x=X
    softplus softsign sqrt square tanh tanh_shrink logical_not isfinite: x=X
    isinf > has_inf: x=X
    isnan > has_nan: x=X
    swish: x=X beta==1 ~slope
    softmax: input=X axis ~data_format
    brelu: x=X t_min t_max
    elu leaky_relu: x=X alpha
    gelu: x=X approximate
    hard_sigmoid: x=X slope offset
    hard_swish: x=X threshold scale offset
    mish relu6 soft_relu: x=X threshold
    selu: x=X scale alpha
    dropout: x=X dropout_prob is_test dropout_implementation
    elementwise_add elementwise_sub elementwise_mul elementwise_div elementwise_pow: x=X y=Y axis
    elementwise_max elementwise_min elementwise_mod elementwise_floordiv: x=X y=Y axis
    logical_and logical_or logical_xor bmm: x=X y=Y
    equal not_equal less_than less_equal greater_than greater_equal: x=X y=Y
    reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_all reduce_any: input=X keep_dim out_dtype==-1
    arg_max > argmax: x=X axis keepdims==0 flatten==0 dtype==-1,3
    arg_min > argmin: x=X axis keepdims==0 flatten==0 dtype==-1,3
    increment > scale: x=X bias=step
    sum: x=X*
    cumsum: x=X axis exclusive reverse
    scale: x=X scale=ScaleTensor|scale bias bias_after_scale
    pow: x=X factor=FactorTensor|factor
    clip: x=X min=Min|min max=Max|max
    clip_by_norm: x=X max_norm
    norm > l2_normalize: x=X axis epsilon
    cos_sim: X Y
    matmul: x=X y=Y transpose_x=transpose_X transpose_y=transpose_Y alpha
    mul: x=X y=Y x_num_col_dims y_num_col_dims
    argsort: input=X axis descending -> Out Indices
    top_k > topk: input=X k=K|k -> Out Indices
    where_index > where: condition=Condition
    assign: input=X
    fill_zeros_like > zeros_like: x=X
    fill_any_like > full_like: x=X value dtype==-1
    cast: x=X dtype=out_dtype:dtype
    fill_constant: shape=ShapeTensor|ShapeTensorList*|shape dtype:dtype
    fill_constant_batch_size_like: {batch_like}
    assign_value > assign:
    range: start=Start end=End step=Step
    linspace: start=Start stop=Stop num=Num
    eye: num_rows num_columns:unset dtype:dtype
    tril_triu: input=X diagonal
    one_hot: input=X depth=depth_tensor|depth allow_out_of_range dtype==5
    one_hot_v2: input=X depth=depth_tensor|depth allow_out_of_range dtype==5
    sequence_mask: x=X maxlen=MaxLenTensor|maxlen:unset dtype=out_dtype:dtype -> Y
    uniform_random: shape=ShapeTensor|ShapeTensorList*|shape dtype:dtype min max seed
    gaussian_random: shape=ShapeTensor|ShapeTensorList*|shape dtype:dtype mean std
    uniform_random_batch_size_like: {batch_like} min max
    gaussian_random_batch_size_like: {batch_like} mean std
    print > assign: input=In ~first_n ~message ~summarize ~print_phase ~is_forward
        ~print_tensor_name ~print_tensor_type ~print_tensor_shape ~print_tensor_lod
    diag: diagonal=Diagonal
    shape size: input=Input
    reshape reshape2 > reshape: x=X shape=ShapeTensor*|Shape|shape
    flatten flatten2 > flatten: x=X axis
    squeeze squeeze2 > squeeze: input=X axes
    unsqueeze unsqueeze2 > unsqueeze: input=X axes=AxesTensorList*|AxesTensor|axes
    transpose transpose2 > transpose: x=X perm=axis ~data_format
    split: input=X dim=AxisTensor|axis
    slice strided_slice: input=Input axes starts=StartsTensor|StartsTensorList*|starts
        ends=EndsTensor|EndsTensorList*|ends
    concat: input=X* axis=AxisTensor|axis
    stack: x=X* axis -> Y
    unstack: x=X axis num -> Y
    expand: x=X expand_times=ExpandTimes|expand_times_tensor*|expand_times
    expand_as: x=X target_tensor
    crop: x=X shape=Y|shape offsets=Offsets|offsets:unset
    reverse: x=X axis
    gather: input=X index=Index overwrite
    gather_nd: input=X index=Index
    gather_tree: ids=Ids parents=Parents
    scatter: input=X index=Ids updates=Updates overwrite
    pad: x=X paddings pad_value
    pad_constant_like: x=X y=Y pad_value
    pad2d: input=X paddings=Paddings|paddings mode pad_value data_format
    bilinear_interp nearest_interp > image_resize: input=X align_corners align_mode
        data_format=data_layout:layout ~out_d
    lrn: input=X n k alpha beta data_format:layout
    pixel_shuffle: x=X upscale_factor
    shuffle_channel: x=X group
    temporal_shift: x=X seg_num shift_ratio
    unfold: x=X kernel_sizes strides paddings dilations -> Y
    affine_grid: theta=Theta out_shape=OutputShape|output_shape -> Output
    grid_sampler: x=X grid=Grid -> Output
    yolo_box: x=X img_size=ImgSize anchors class_num conf_thresh downsample_ratio clip_bbox scale_x_y -> Boxes Scores
    cross_entropy cross_entropy2 > cross_entropy: input=X label=Label soft_label ignore_index -> Y
    softmax_with_cross_entropy: logits=Logits label=Label soft_label ignore_index axis -> Loss Softmax
    accuracy > accuracy_of_indices: indices=Indices label=Label ~Out -> Accuracy
    sigmoid_cross_entropy_with_logits: x=X label=Label ignore_index normalize
    log_loss: input=Predicted label=Labels epsilon -> Loss
    huber_loss: input=X label=Y delta
    smooth_l1_loss > smooth_l1: x=X y=Y inside_weight=InsideWeight outside_weight=OutsideWeight sigma
    kldiv_loss: x=X target=Target reduction -> Loss
    margin_rank_loss: label=Label left=X1 right=X2 margin
    rank_loss: label=Label left=Left right=Right
    label_smooth: label=X prior_dist=PriorDist epsilon
    mean_iou: input=Predictions label=Labels num_classes -> OutMeanIou OutWrong OutCorrect

    lookup_table lookup_table_v2 > embedding: input=Ids weight=W padding_idx?:unset
    conv2d depthwise_conv2d > conv2d: {convolution} -> Output
    conv2d_transpose depthwise_conv2d_transpose > conv2d_transpose: {convolution} output_size?:unset -> Output
    conv3d: {convolution} -> Output
    pool2d pool3d: input=X pool_size=ksize pool_type=pooling_type
    max_pool2d_with_index > adaptive_pool2d: {indexed_pooling} -> Out Mask
    max_pool3d_with_index > adaptive_pool3d: {indexed_pooling} -> Out Mask
    batch_norm: input=X scale=Scale bias=Bias mean=Mean variance=Variance is_test momentum epsilon
        data_layout:layout use_global_stats?:flag act? ~MomentumTensor -> Y
    layer_norm: input=X scale=Scale? bias=Bias? begin_norm_axis epsilon act? -> Y
    group_norm: input=X scale=Scale? bias=Bias? groups epsilon act? data_layout=="NCHW","AnyLayout" -> Y
    instance_norm: input=X scale=Scale? bias=Bias? epsilon -> Y
    affine_channel: x=X scale=Scale bias=Bias data_layout:layout
    bilinear_tensor_product: x=X y=Y weight=Weight bias=Bias? act?
    prelu: x=X alpha=Alpha mode data_format=="NCHW"

    sequence_pool: x=X pool_type=pooltype:lower pad_value
    sequence_softmax: x=X ~data_format
    sequence_conv: x=X weight=Filter padding_start=contextStart contextStride==1 paddingTrainable==0 ~contextLength
    row_conv: x=X weight=Filter
    sequence_enumerate: x=X win_size pad_value
    sequence_reverse: x=X -> Y
    sequence_slice: x=X offset=Offset length=Length
    sequence_reshape: x=X new_dim
    sequence_expand sequence_expand_as: x=X y=Y ref_level==-1,0
    sequence_concat: inputs=X*
    sequence_pad: x=X pad_value=PadValue maxlen=padded_length:unset -> Out Length
    sequence_unpad: x=X length=Length
    sequence_scatter: x=X index=Ids updates=Updates
    lod_reset: x=X y=Y|target_lod append==0
    im2sequence: x=X size=kernels stride=strides padding=paddings ~out_stride
    lstm > dynamic_lstm: x=Input weight=Weight bias=Bias h_0=H0 c_0=C0 is_reverse gate_activation cell_activation
        candidate_activation ~use_peepholes -> Hidden Cell
    gru > dynamic_gru: x=Input weight=Weight bias=Bias h_0=H0 is_reverse gate_activation
        candidate_activation=activation origin_mode -> Hidden
    gru_unit: x=Input hidden=HiddenPrev weight=Weight bias=Bias? act=activation:activation
        gate_act=gate_activation:activation origin_mode -> Hidden ResetHiddenPrev Gate
    lstm_unit: x=X cell=C_prev forget_bias -> H C
    linear_chain_crf: x=Emission transition=Transition label=Label length=Length -> LogLikelihood
    crf_decoding: x=Emission transition=Transition label=Label length=Length -> ViterbiPath
    chunk_eval: x=Inference label=Label length=SeqLength scheme=chunk_scheme type_count=num_chunk_types
        excluded=excluded_chunk_types -> Precision Recall F1-Score NumInferChunks NumLabelChunks NumCorrectChunks
    warpctc: x=Logits label=Label length=LogitsLength? label_length=LabelLength? blank norm_by_times -> Loss
    ctc_align: x=Input blank merge_repeated==1 ~padding_value -> Output
    edit_distance: x=Hyps label=Refs length=HypsLength? label_length=RefsLength? normalized -> Out SequenceNum
"""
_SHARED = {
    "batch_like": "input=Input shape dtype:dtype input_dim_idx output_dim_idx",
    "convolution": "input=Input weight=Filter bias=Bias? stride=strides dilation=dilations groups act? "
    "data_format?:layout",
    "indexed_pooling": "input=X pool_size=ksize require_index=adaptive adaptive==1 global_pooling==0 "
    "~strides ~paddings",
}

_ENTRY = re.compile(r"^    (\w[\w ]*?)(?: > (\w+))?:(.*?(?:\n {8}.*?)*)(?: -> (.*))?$", re.MULTILINE)
TRANSLATIONS = {
    op: (operation or op, arguments, outputs or "Out")
    for ops, operation, arguments, outputs in _ENTRY.findall(_TABLE.format_map(_SHARED))
    for op in ops.split()
}


def translate(op: OldOp) -> Call:
    """Give the call that computes what the op does, or refuse the op."""
    operation, arguments, outputs = TRANSLATIONS[op.type]
    call = Call(operation, op.arguments(arguments), op.outputs(outputs))
    if operation in ADJUSTMENTS:
        ADJUSTMENTS[operation](op, call)
    op.refuse_what_is_left()
    return call
