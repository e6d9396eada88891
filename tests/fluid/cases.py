"""Small fluid programs that run on Paddle 1.8.5 (see record.py) and on this package alike; keep them Python 3.7.

A case is an expression over the names of `INPUTS` and the functions below. `L`, `D`, `O` and `I` are `fluid.layers`,
`dygraph`, `optimizer` and `initializer`. Its outcome is its values, and the gradients of the inputs and parameters.
An input is detached where 1.8.5's gradient is wrong or missing; docs/fluid.md lists those places.
"""

import inspect
import os
import random
from unittest import mock

import numpy as np


def noise(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)


INPUTS = {
    "x": noise(2, 3, seed=1),
    "y": noise(2, 3, seed=2),
    "big": noise(2, 3, seed=3) * 30,
    "pos": noise(2, 3, seed=4) + 1.5,
    "v": noise(3, seed=5),
    "pair": noise(2, seed=6),
    "column": noise(2, 1, seed=7),
    "cube": noise(2, 3, 2, seed=8),
    "image": noise(1, 2, 3, 4, seed=9),
    "images": noise(2, 4, 2, 2, seed=10),
    "video": noise(1, 1, 2, 3, 3, seed=11),
    "head": noise(1, 7, 2, 2, seed=12),
    "probs": softmax(noise(2, 3, seed=13)),
    "cube_probs": softmax(noise(2, 2, 3, seed=14)),
    "halves": np.array([-1.5, -0.5, 0.5, 1.5, 2.5], "float32"),
    "label": np.array([[2], [0]], "int64"),
    "ids": np.array([[3, 0], [1, 3]], "int64"),
    "counts": np.array([7, 2, 9], "int32"),
    "divisors": np.array([2, 2, 4], "int32"),
    "mask": np.array([[True, False, True], [True, True, True]]),
}

UNARY = """abs acos asin atan ceil cos elu erf exp floor gelu hard_sigmoid hard_swish leaky_relu log_softmax logsigmoid
    mean relu selu sigmoid sign sin softmax softplus softsign square swish tanh tanh_shrink shape zeros_like ones_like
    has_inf has_nan isfinite argmax argmin argsort cumsum flatten unstack assign"""
SCHEDULES = """
    D.PiecewiseDecay([2, 4], [0.3, 0.2, 0.1], 1)
    D.NaturalExpDecay(0.1, 2, 0.5)
    D.ExponentialDecay(0.1, 2, 0.5, True)
    D.InverseTimeDecay(0.1, 2, 0.5, begin=1, step=2)
    D.PolynomialDecay(0.01, 4, 0.001)
    D.PolynomialDecay(0.1, 2, power=2.0, cycle=True)
    D.CosineDecay(0.1, 2, 4)
    D.NoamDecay(16, 3)
    D.LinearLrWarmup(0.1, 3, 0.01, 0.1)
    D.StepDecay(0.1, 2)
    D.MultiStepDecay(0.1, [1, 3], 0.5)
    D.LambdaDecay(0.1, lambda epoch: 0.5**epoch)
    L.piecewise_decay([2, 4], [0.3, 0.2, 0.1])
    L.natural_exp_decay(0.1, 2, 0.5, True)
    L.exponential_decay(0.1, 2, 0.5)
    L.inverse_time_decay(0.1, 2, 0.5, True)
    L.polynomial_decay(0.1, 4)
    L.cosine_decay(0.1, 1, 6)
    L.noam_decay(16, 3, 2.0)
    L.linear_lr_warmup(L.exponential_decay(0.1, 2, 0.5), 3, 0.0, 0.1)
"""
EXPRESSIONS = """
    L.log(pos), L.sqrt(pos), L.rsqrt(pos), L.reciprocal(pos)
    L.round(halves)
    L.relu6(big), L.brelu(big), L.brelu(big, 1.0, 9.0), L.hard_swish(big), L.soft_relu(big)
    L.hard_swish(big.detach(), 5.0, 4.0, 2.0), L.soft_relu(big.detach(), 9.0)
    L.leaky_relu(x, 0.2), L.elu(x, 0.5), L.swish(x, 2.0), L.gelu(x, True), L.selu(x, 1.5, 0.5)
    L.softmax(cube, axis=1), L.log_softmax(cube, 1)
    L.elementwise_add(x, y, act="relu")
    L.elementwise_add(cube, v, axis=1)
    L.elementwise_mul(cube, x, axis=0)
    L.elementwise_mul(x, column), L.elementwise_mul(cube, column, axis=0)
    L.elementwise_sub(x, pair, 0), L.elementwise_sub(v, x), L.elementwise_sub(pair, x, 0)
    L.elementwise_div(x, pos), L.elementwise_pow(pos, x), L.elementwise_max(x, y), L.elementwise_min(x, v)
    L.elementwise_div(counts, divisors), L.elementwise_div(counts, -divisors)
    L.elementwise_mod(counts, divisors), L.elementwise_floordiv(counts, divisors)
    L.equal(x, x), L.not_equal(x, y), L.less_than(x, y), L.less_equal(x, v), L.greater_than(x, y), L.greater_equal(x, x)
    L.logical_and(mask, x > y), L.logical_or(mask, x > y), L.logical_xor(mask, x > y), L.logical_not(mask)
    L.reduce_sum(x), L.reduce_sum(cube, 1), L.reduce_sum(cube, [0, -1], True), L.reduce_sum(v, 0), L.reduce_sum(counts)
    L.reduce_mean(x), L.reduce_mean(x.detach(), keep_dim=True), L.reduce_mean(cube, dim=[1, 2])
    L.reduce_max(x), L.reduce_max(x, 1), L.reduce_min(x, 0, True), L.reduce_prod(pos, 1)
    L.reduce_all(mask), L.reduce_all(mask, 1), L.reduce_any(mask, 0)
    L.sum([x, y, x]), L.sum(x), L.sums([x, y])
    L.cumsum(x, 0), L.cumsum(x, exclusive=True), L.cumsum(x, 1, True, True), L.cumsum(counts)
    L.scale(x, 5), L.scale(x, 2.0, 1.0, False, "tanh"), L.pow(pos, 1.5), L.clip(x, -0.3, 0.3)
    L.increment(L.zeros([1], "int64"), 2), L.increment(L.ones([1], "float32"), in_place=False)
    L.clip_by_norm(x.detach(), 0.5), L.clip_by_norm(x.detach(), 50.0)
    L.l2_normalize(x, 1), L.l2_normalize(cube, -1)
    L.cos_sim(x, y), L.cos_sim(x, y[:1])
    L.matmul(x, y, transpose_y=True, alpha=0.5), L.matmul(x, cube), L.matmul(x, y, True)
    L.matmul(v, v), L.matmul(x, v)
    L.bmm(cube, cube_probs), L.mul(cube, L.reshape(y, [6, 1])), L.mul(cube, x, 2)
    L.argmax(x, 1), L.argmax(v), L.argmin(x, -1), L.argsort(x, 0, True), L.topk(x.detach(), 2)
    L.size(x), L.where(mask)
    L.mish(x), L.clamp(x, min=0.0), L.clamp(x, -0.3, 0.3), L.tril(x), L.triu(x, 1), L.arange(0, 3)
    L.pad_constant_like(x, column, 1.5), L.mean_iou(T([0, 1, 1, 3, 0]), T([0, 1, 0, 0, 0]), 4)
    L.adaptive_pool3d(video, 1, "avg"), L.adaptive_pool3d(video, [1, 3, 1]), L.unfold(image, [2, 3])
    L.pool3d(video, 2), L.pool3d(video, [1, 2, 2], "avg", 2, [0, 1, 1]), L.pool3d(video, global_pooling=True)
    L.affine_channel(cube, v, v * 2, act="relu"), L.affine_channel(x, v, v), L.affine_channel(cube, pair, pair, "NHWC")
    L.crop(x, [1, 2], [1, 0]), L.crop(x, column.detach()), L.crop(cube, [-1, 2, 1], [0, 1, 1])
    L.rank_loss(L.round(L.abs(column.detach())), column, column * 3)
    L.shuffle_channel(images, 2), L.temporal_shift(images, 2), L.affine_grid(L.unsqueeze(x, 0), [1, 1, 2, 3])
    L.reshape(cube, [0, -1]), L.reshape(x, (3, 2), act="relu"), L.reshape(x, [3, np.int64(2)])
    L.flatten(cube, 0), L.flatten(cube, 2), L.transpose(cube, [2, 0, 1])
    L.squeeze(column, [1]), L.squeeze(image, []), L.unsqueeze(x, [0, 2]), L.unsqueeze(x, 1)
    L.concat([x, y]), L.concat(input=[x, column], axis=1), L.concat([L.mean(x), v[0]]), L.stack([x, y], 1)
    L.split(x, 3), L.split(cube, [1, -1], dim=1)
    L.expand(column, [2, 3]), L.expand_as(column, x)
    L.slice(cube, [1, 2], [1, 0], [100, -1]), L.strided_slice(image, [3], [0], [4], [2]), L.reverse(x, 1)
    L.gather(v, label), L.gather(x, T([1, 1, 0]), False), L.gather_nd(x, T([[0, 2], [1, 1]]))
    L.scatter(x.detach(), T([1]), y[:1].detach())
    L.gather_tree(T([[[2, 3]], [[4, 5]], [[6, 7]]]), T([[[0, 0]], [[1, 0]], [[1, 1]]]))
    L.pad(x, [1, 0, 0, 2], 0.5), L.pad(image, [0, 0, 0, 0, 1, 0, 0, 1])
    L.pad2d(image, [1, 0, 0, 2]), L.pad2d(image, [0, 1, 2, 0], "reflect"), L.pad2d(image, [1, 0, 0, 1], "edge")
    L.cast(x, "int64"), L.cast(label, "float32"), L.cast(mask, np.float32), L.cast(x, fluid.core.VarDesc.VarType.FP64)
    L.assign(np.arange(3, dtype="int32")), L.assign(x, L.create_tensor("float32"))
    L.fill_constant([2, 1], "int64", 3), L.fill_constant(L.shape(x), x.dtype, 0.5), L.zeros([2], "int32")
    L.fill_constant_batch_size_like(x, [-1, 4], "float32", 2.0), L.create_global_var([1], 0.5, "float32")
    L.range(1, 7, 2, "int32"), L.linspace(0, 1, 3, "float32"), L.eye(2, 3), L.eye(2, batch_shape=[2]), L.diag(counts)
    L.one_hot(label, 3), fluid.one_hot(label, 3), L.one_hot(label, 2, True)
    L.sequence_mask(divisors), L.sequence_mask(divisors, 5, "float32")
    L.create_parameter([2], "float32", default_initializer=I.Constant(2.0))
    L.create_parameter([2], "float32", is_bias=True)
    L.cross_entropy(probs, label)
    L.cross_entropy(probs, T([2, 0]))
    L.cross_entropy(probs, label, ignore_index=0)
    L.cross_entropy(cube_probs, T([[[2], [1]], [[0], [0]]]))
    L.cross_entropy(probs, pos.detach(), soft_label=True)
    L.cross_entropy(L.softmax(big * 9), label)
    L.softmax_with_cross_entropy(x, label)
    L.softmax_with_cross_entropy(x.detach(), label, ignore_index=2)
    L.softmax_with_cross_entropy(x.detach(), label, return_softmax=True)
    L.softmax_with_cross_entropy(x, probs.detach(), True)
    L.softmax_with_cross_entropy(cube, T([[[2, 1]], [[0, 0]]]), axis=1)
    L.sigmoid_cross_entropy_with_logits(big, probs.detach())
    L.sigmoid_cross_entropy_with_logits(v, T([1, -1, 0], "float32"), ignore_index=-1, normalize=True)
    L.square_error_cost(x, y), L.mse_loss(x, y)
    L.square_error_cost(column, pair.detach())
    L.log_loss(L.sigmoid(column), T([[1], [0]], "float32")), L.huber_loss(column, T([[1], [0.5]], "float32"), 0.6)
    L.smooth_l1(x, y), L.smooth_l1(x, y, pos.detach(), probs.detach(), 2.0)
    L.kldiv_loss(x, probs.detach()), L.kldiv_loss(x, probs.detach(), "batchmean")
    L.kldiv_loss(x, probs.detach(), "none")
    L.margin_rank_loss(T([[1], [-1]], "float32"), column, x[:, :1], 0.5)
    L.dice_loss(probs, label), L.label_smooth(probs, epsilon=0.2)
    L.accuracy(probs, label), L.accuracy(x, label), L.accuracy(x, label, 2)
    L.pool2d(image, 2), L.pool2d(image, 2, "avg", 2, 1), L.pool2d(image, 2, "avg", 2, 1, exclusive=False)
    L.pool2d(image, 2, pool_stride=2, pool_padding="SAME"), L.pool2d(image, 2, data_format="NHWC")
    L.pool2d(image, global_pooling=True), L.adaptive_pool2d(image, 2), L.adaptive_pool2d(image, [1, 3], "avg")
    L.resize_bilinear(image, [4, 3]), L.resize_bilinear(image, scale=1.5, align_corners=False)
    L.image_resize(image, [2, 5], align_corners=False, align_mode=0), L.interpolate(image, [2, 3])
    L.resize_nearest(image, scale=2), L.resize_nearest(image, [5, 3], align_corners=False)
    L.resize_nearest(image, actual_shape=T([2, 7], "int32"), scale=2)
    L.instance_norm(image)[:, :, 0], L.instance_norm(image, 1e-4)[:, :, 0]
    L.pixel_shuffle(images, 2), L.lrn(images, 3, 2.0, 0.5)
    L.grid_sampler(images, L.reshape(images[:, :2], [2, 2, 2, 2]))
    L.yolo_box(head.detach(), T([[64, 48]], "int32"), [10, 13], 2, 0.01, 32)
    L.yolov3_loss(head, T([[[0.3, 0.6, 0.2, 0.3]]], "float32"), T([[1]], "int32"), [10, 13], [0], 2, 0.7, 32)
    fluid.layer_helper.LayerHelper("block", act="relu").append_activation(x)
    at_inference(lambda: L.dropout(x, 0.3))
    at_inference(lambda: L.dropout(x, 0.3, dropout_implementation="upscale_in_train"))
    D.no_grad(lambda: L.dropout(x, 0.3))()
    evaluated(D.Dropout(0.3), x)
    share_and_peak(L.dropout(L.ones([200, 200], "float32"), 0.3))
    share_and_peak(D.Dropout(0.2, dropout_implementation="upscale_in_train")(L.ones([200, 200], "float32")))
    D.grad(L.square(x), x)
    run(D.Linear(3, 2), x)
    run(D.Linear(2, 3, act="softmax", bias_attr=False), cube)
    run(D.Linear(3, 2, act="leaky_relu"), v)
    run(D.Conv2D(2, 3, 2, act="relu"), image)
    run(D.Conv2D(2, 2, [3, 1], 2, [1, 0], groups=2, bias_attr=False), image)
    run(D.Conv2D(2, 1, 2, dilation=2, act="sigmoid"), image)
    run(D.Conv3D(1, 2, 2, act="tanh"), video)
    run(D.Conv2DTranspose(2, 1, 3, None, 1, 2), image)
    run(D.Conv2DTranspose(2, 2, 2, output_size=[7, 9], stride=2, groups=2, act="tanh"), image)
    run(D.Conv3DTranspose(1, 1, 2, 1, 2), video), run(D.Conv3DTranspose(1, 1, 1, bias_attr=fluid.ParamAttr()), video)
    run(D.Pool2D(2), image)
    run(D.Pool2D(2, "avg", 2, ceil_mode=True), image), run(D.Pool2D(3, "max", 2, 1), image)
    run(D.Pool2D(7, "avg", global_pooling=True), image), run(D.Pool2D(global_pooling=True), image)
    run(D.Embedding([4, 2]), ids)
    run(D.Embedding([4, 2], padding_idx=-1), L.unsqueeze(ids, 2))
    run(D.BatchNorm(4, act="relu", momentum=0.8), images)
    run(D.BatchNorm(3, is_test=True), cube)
    run(D.BatchNorm(2), L.reshape(image, [12, 2]))
    run(D.BatchNorm(4, data_layout="NHWC"), image)
    run(D.BatchNorm(4, param_attr=fluid.ParamAttr(), use_global_stats=True), images)
    evaluated(D.BatchNorm(4), images)
    run(D.LayerNorm(3), x), run(D.LayerNorm([3, 2], shift=False, act="tanh"), cube)
    run(D.GroupNorm(4, 2), images.detach())
    run(D.GroupNorm(4, 2, param_attr=fluid.ParamAttr(), bias_attr=fluid.ParamAttr(), act="relu"), images)
    run(D.InstanceNorm(2), image)
    run(D.SpectralNorm([2, 3], power_iters=2), x.detach())[0]
    run(D.PRelu("all"), x), run(D.PRelu("channel", 2), image), run(D.PRelu("element", input_shape=[2, 3, 2]), cube)
    run(D.GRUUnit(9), L.concat([x, y, pos], 1), probs)[0][0]
    run(D.GRUUnit(9, origin_mode=True), L.concat([x, y, pos], 1).detach(), probs.detach())[0][0]
    run(D.Sequential(D.Linear(3, 2, act="tanh"), D.Linear(2, 1)), x)
    run(D.Sequential(("first", D.Linear(3, 2)), ("second", D.Linear(2, 1))), x)
    run(D.parallel.DataParallel(D.Linear(3, 2), D.parallel.prepare_context()), x)
    D.MSELoss()(x, y), D.L1Loss("sum")(x, y), D.BCELoss()(probs, L.cast(mask, "float32"))
    D.NLLLoss(None, "sum")(x, T([2, 0])), D.NLLLoss(reduction="none")(x, T([2, 0]))
    names(D.LayerList([D.Conv2D(1, 1, 1), D.BatchNorm(1), D.Conv2DTranspose(1, 1, 1), D.Embedding([2, 2])]))
    names(D.LayerList([D.LayerNorm(2), D.PRelu("all"), D.GRUUnit(3), D.InstanceNorm(2), D.Linear(1, 1, "named")]))
    names(D.ParameterList([D.Layer("scope").create_parameter([1])]))
    train(O.SGD, 0.1), train(O.SGDOptimizer, 0.1, clear=False)
    train(O.SGD, 0.1, regularization=fluid.regularizer.L2Decay(0.1))
    train(O.SGD, 0.1, regularization=fluid.regularizer.L1Decay(regularization_coeff=0.1))
    train(O.SGD, 0.1, attr=fluid.ParamAttr(learning_rate=0.5, regularizer=fluid.regularizer.L2Decay(0.5)))
    train(O.SGD, 0.1, attr=fluid.ParamAttr(trainable=False))
    train(O.SGD, 0.1, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.1), regularization=fluid.regularizer.L2Decay(0.1))
    train(O.SGD, 0.1, grad_clip=fluid.clip.GradientClipByGlobalNorm(0.1, need_clip=lambda p: ".w_" in p.name))
    train(O.SGD, 0.1, grad_clip=fluid.clip.GradientClipByNorm(0.1))
    train(O.SGD, 0.1, grad_clip=fluid.clip.GradientClipByValue(0.1, -0.05))
    train(O.Momentum, 0.1, 0.9)
    train(O.MomentumOptimizer, 0.1, 0.9, use_nesterov=True, regularization=fluid.regularizer.L2Decay(0.1))
    train(O.Momentum, 0.1, 0.9, regularization=fluid.regularizer.L1Decay(0.1), attr=fluid.regularizer.L2Decay(0.5))
    train(O.Adam), train(O.AdamOptimizer, 0.1, 0.8, 0.9, 0.01, regularization=fluid.regularizer.L2Decay(0.1))
    train(O.Adam, 0.1, loss_scale=1e-6)
    train(O.Adagrad, 0.1), train(O.AdagradOptimizer, 0.1, 0.01, initial_accumulator_value=0.5)
    train(O.Adamax, 0.1)
    train(O.Adadelta, 0.1, 0.01)[1]
    train(O.RMSProp, 0.01), train(O.RMSPropOptimizer, 0.01, 0.9, 0.01, 0.5, True)
    train_embedding(O.SGD), train_embedding(O.Adam, is_sparse=False), train_embedding(O.Adagrad)
    plateau(D.ReduceLROnPlateau(0.1, patience=1, decay_rate=0.5, cooldown=1), [3, 2, 2, 2, 2, 2, 2, 1])
    gradients_of_two_backward_calls()
    gradients_of_a_gradient_penalty(x)
    metric(fluid.metrics.Accuracy(), (0.5, 10), (1.0, 30))
    metric(fluid.metrics.Auc("auc"), (np.array([[0.2, 0.8], [0.6, 0.4], [0.3, 0.7]]), np.array([[1], [1], [0]])))
    metric(fluid.metrics.Precision(), (np.array([[0.9], [0.8], [0.1]]), np.array([[1], [0], [1]])))
    metric(fluid.metrics.Recall(), (np.array([[0.9], [0.2], [0.1]]), np.array([[1], [1], [1]])))
    list(io.batch(count(7), 3)()), list(io.batch(count(7), 2.9, True)())
    list(io.shuffle(count(10), 5e4)()), list(io.shuffle(count(10), buf_size=4)())
    list(io.batch(io.shuffle(count(7), 3), batch_size=2)())
    list(io.chain(count(2), io.firstn(count(9), 3))()), list(io.cache(io.buffered(count(3), 2))())
    list(io.compose(count(2), lambda: [(5, 6), (7, 8)])()), list(io.map_readers(pow, count(3), count(4))())
    list(io.xmap_readers(lambda n: n * n, count(6), 2, 3, order=True)())
    dealt(rank=0, ranks=1), dealt(rank=0, ranks=3), dealt(rank=2, ranks=3)
    list(loader().set_sample_generator(samples, 2))
    list(loader().set_sample_generator(samples, 2, drop_last=False, places=fluid.CPUPlace())())
    list(loader().set_sample_list_generator(io.batch(samples, 3), [fluid.CPUPlace()]))
    list(loader().set_batch_generator(lambda: [(noise(2, 2), [1, 2]), [noise(1, 2), [3]]]))
    list(io.DataLoader(dataset(), places=fluid.CPUPlace(), return_list=True, batch_size=2))
    py_reader("decorate_sample_generator", samples, 2)
    py_reader("decorate_sample_list_generator", io.batch(samples, 3))
    py_reader("decorate_batch_generator", lambda: [(noise(2, 2), [1, 2])])
    D.to_variable(np.arange(3.0)), D.to_variable(np.array([1], "uint8")), D.to_variable(x)
"""
# Random tensors, which are compared by their statistics.
RANDOM = """
    D.Linear(300, 100).weight
    D.Linear(300, 100).bias
    D.Conv2D(64, 128, 3, groups=2).weight
    D.Conv3D(32, 32, 3).weight
    D.Conv2DTranspose(32, 96, 3).weight
    D.Embedding([600, 50]).weight
    D.GRUUnit(300).weight
    D.PRelu("all").weight
    D.BatchNorm(2).weight
    D.BatchNorm(2)._variance
    initial(I.Constant(value=3))
    initial(I.Uniform(low=1, high=2))
    initial(I.Normal(loc=1, scale=0.1))
    initial(I.TruncatedNormal(loc=1, scale=0.1))
    initial(I.Xavier())
    initial(I.Xavier(False, 10, 20))
    initial(I.MSRA())
    initial(I.MSRA(uniform=False), [100, 40, 3, 3])
    initial(I.MSRA(fan_in=10))
    initial(I.Bilinear(), [2, 2, 4, 4])
    initial(I.NumpyArrayInitializer(np.eye(3)), [3, 3])
    L.uniform_random([200, 200], min=2, max=3)
    L.uniform_random_batch_size_like(L.ones([200], "int64"), [-1, 200], min=2, max=3)
    L.gaussian_random_batch_size_like(L.ones([200], "int64"), [200, -1], 0, 1, 3.0, 2.0)
    L.gaussian_random([200, 200], 1.0, 2.0)
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


CASES = [f"L.{name}(x)" for name in UNARY.split()] + lines(EXPRESSIONS) + [f"rates({s})" for s in lines(SCHEDULES)]
RANDOM_CASES = lines(RANDOM)
CHECKPOINTS = ["written_by_1.8.5", "written_by_this_package"]
# The name, shape and dtype of each input of a static program, and a batch for it.
FEEDS = [
    ([("image", [-1, 1, 2, 2], "float32"), ("label", [-1, 1], "int64")], [([1, 2, 3, 4], 7), ([5, 6, 7, 8], 9)]),
    ([("same_rank", [-1, 2, 1], "float64"), ("flat", [-1], "int32")], [[[[1, 2]], [3]], [[[4, 5]], [6]]]),
    ([("any_size", [-1, 1, -1, -1], "float32")], [([[[1.5, 2.5]]],)]),
]


class Programs:
    """The functions that cases call, on one implementation of fluid."""

    def __init__(self, fluid):
        self.fluid, self.L, self.D, self.O, self.I = (
            fluid,
            fluid.layers,
            fluid.dygraph,
            fluid.optimizer,
            fluid.initializer,
        )
        self.io, self.np, self.noise = fluid.io, np, noise
        self.trained = []

    def T(self, values, dtype="int64"):
        return self.D.to_variable(np.array(values, dtype))

    def fill(self, layer):
        for seed, (name, parameter) in enumerate(sorted(layer.state_dict().items())):
            parameter.set_value(noise(*parameter.shape, seed=seed) + np.float32(2 * name.endswith("_variance")))
        return layer

    def run(self, layer, *inputs):
        result = self.fill(layer)(*inputs)
        self.trained.extend(p for p in layer.parameters() if p.trainable and not p.stop_gradient)
        return result, {name: p.numpy() for name, p in layer.state_dict().items() if name in ("_mean", "_variance")}

    def evaluated(self, layer, x):
        self.fill(layer).eval()
        return layer(x).numpy()

    def at_inference(self, function):
        self.D.Layer().eval()
        return function().numpy()

    def share_and_peak(self, x):
        return round(float((x.numpy() != 0).mean()), 1), x.numpy().max()

    def names(self, layer):
        return [f"{key} {p.name} {list(p.shape)}" for key, p in layer.state_dict().items()]

    def initial(self, initializer, shape=(300, 100)):
        return self.D.Layer().create_parameter(list(shape), self.fluid.ParamAttr(initializer=initializer))

    def step(self, model, optimizer, seed, loss_scale=1.0):
        loss = self.L.mean(self.L.square(model(self.T(noise(4, 3, seed=seed), "float32")) - 1)) * loss_scale
        loss.backward()
        optimizer.minimize(loss)

    def train(self, kind, *args, attr=None, clear=True, loss_scale=1.0, **kwargs):
        model = self.fill(self.D.Linear(3, 2, attr))
        optimizer = kind(*args, parameter_list=model.parameters(), **kwargs)
        for seed in range(3):
            self.step(model, optimizer, seed, loss_scale)
            if clear:
                (model if seed else optimizer).clear_gradients()
        return [p.numpy() for p in model.parameters()], sorted(optimizer.state_dict())

    def train_embedding(self, kind, is_sparse=True):
        table = self.fill(self.D.Embedding([4, 2], is_sparse))
        optimizer = kind(0.1, parameter_list=table.parameters())
        for ids in ([0, 1, 1], [2], [0]):
            loss = self.L.mean(self.L.square(table(self.T(ids))))
            loss.backward()
            optimizer.minimize(loss)
            table.clear_gradients()
        return table.weight.numpy()

    def rates(self, schedule):
        model = self.fill(self.D.Linear(3, 2))
        optimizer = self.O.SGD(schedule, model.parameters())
        seen = [optimizer.current_step_lr()]
        for seed in range(6):
            self.step(model, optimizer, seed)
            seen.append(optimizer.current_step_lr())
            if hasattr(schedule, "epoch"):
                schedule.epoch()
        return [float(rate) for rate in seen], model.bias.numpy(), sorted(schedule.state_dict())

    def plateau(self, schedule, losses):
        seen = []
        for loss in losses:
            schedule.step(self.T([loss], "float32"))
            seen.append(schedule().numpy())
        return seen, sorted(schedule.state_dict())

    def gradients_of_two_backward_calls(self):
        model = self.fill(self.D.Linear(3, 2))
        for seed in range(2):
            x = self.T(noise(2, 3, seed=seed), "float32")
            self.L.mean(model(x) * model(x)).backward()
        return gradient_of(model.weight)

    def gradients_of_a_gradient_penalty(self, x):
        model = self.fill(self.D.Conv2D(1, 2, 1))
        score = self.L.square(model(self.L.reshape(x, [1, 1, 2, 3])))
        [slope] = self.D.grad(score, x, create_graph=True)
        self.L.reduce_mean(self.L.square(slope)).backward()
        return gradient_of(model.weight)

    def metric(self, metric, *updates):
        for update in updates:
            metric.update(*update)
        return float(metric.eval())

    def count(self, n):
        return lambda: range(n)

    def samples(self):
        return [(noise(2, seed=n), n, [n / 2, 1.0], np.int32(n)) for n in range(5)]

    def dataset(self):
        members = {"__len__": lambda _: 3, "__getitem__": lambda _, n: (noise(2, seed=n), np.array([n], "int64"))}
        return type("Samples", (self.io.Dataset,), members)()

    def loader(self):
        return self.io.DataLoader.from_generator(capacity=2, return_list=True)

    def py_reader(self, method, *args):
        reader = self.io.PyReader(capacity=2, return_list=True)
        getattr(reader, method)(*args, places=self.fluid.CPUPlace())
        return list(reader())

    def dealt(self, rank, ranks):
        with mock.patch.dict(os.environ, PADDLE_TRAINER_ID=str(rank), PADDLE_TRAINERS_NUM=str(ranks)):
            return list(self.fluid.contrib.reader.distributed_batch_reader(self.io.batch(self.count(15), 2))())

    def course_model(self):
        """Build a model with each kind of state, and its optimizer."""
        model = self.fill(
            self.D.Sequential(self.D.Linear(3, 4, bias_attr=False), self.D.BatchNorm(4), self.D.Linear(4, 2))
        )
        return model, self.O.Adam(self.D.PolynomialDecay(0.1, 5, 0.01), parameter_list=model.parameters())


def leaves(value):
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def plain(value):
    """Give a value as JSON holds it; a tensor or an array becomes its dtype, shape and elements."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if value is None or isinstance(value, (str, int, float)):
        return value
    array = value.numpy() if hasattr(value, "numpy") else np.asarray(value)
    elements = [float(f"{n:.7g}") if isinstance(n, float) else n for n in array.ravel().tolist()]
    return {"type": f"{array.dtype}{list(array.shape)}", "elements": elements}


def evaluate(programs, case, inputs):
    return eval(case, {**{name: getattr(programs, name) for name in dir(programs) if name[0] != "_"}, **inputs})


def outcome(fluid, case):
    """Run a case, and give its values and the gradients of a weighted sum of them."""
    programs = Programs(fluid)
    random.seed(0)
    with fluid.dygraph.guard(fluid.CPUPlace()):
        inputs = {name: fluid.dygraph.to_variable(array.copy()) for name, array in INPUTS.items()}
        floats = {name: inputs[name] for name, array in INPUTS.items() if array.dtype == "float32"}
        for tensor in floats.values():
            tensor.stop_gradient = False
        result = evaluate(programs, case, inputs)
        values = plain(result)
        outputs = [t for t in leaves(result) if hasattr(t, "backward") and t.numpy().dtype == "float32"]
        terms = [t * programs.T(noise(*t.shape, seed=99), "float32") for t in outputs if not t.stop_gradient]
        if terms:
            fluid.layers.sums([fluid.layers.reduce_sum(term) for term in terms]).backward()
        sources = {**floats, **{f"parameter {n}": p for n, p in enumerate(programs.trained)}}
        gradients = {name: gradient_of(tensor) for name, tensor in sources.items()}
        return {"values": values, "gradients": plain({k: g for k, g in gradients.items() if np.any(g)})}


def gradient_of(tensor):
    if not hasattr(tensor, "grad"):
        return tensor.gradient()
    return None if tensor.grad is None else tensor.grad.numpy()


def statistics(fluid, case):
    """Give the mean, the deviation, and two quantiles that tell a normal distribution from a cut or uniform one."""
    with fluid.dygraph.guard(fluid.CPUPlace()):
        fluid.default_main_program().random_seed = 1
        values = evaluate(Programs(fluid), case, {}).numpy()
    return [float(n) for n in (values.mean(), values.std(), *np.quantile(values, [0.01, 0.99]))]


def train_and_save(fluid, path):
    programs = Programs(fluid)
    with fluid.dygraph.guard(fluid.CPUPlace()):
        model, optimizer = programs.course_model()
        for seed in range(2):
            programs.step(model, optimizer, seed)
        fluid.save_dygraph(model.state_dict(), path)
        fluid.save_dygraph(optimizer.state_dict(), path)


def resume(fluid, path):
    """Train on from a checkpoint, and give the parameters."""
    programs = Programs(fluid)
    with fluid.dygraph.guard(fluid.CPUPlace()):
        model, optimizer = programs.course_model()
        model_state, optimizer_state = fluid.load_dygraph(path)
        model.set_dict(model_state)
        optimizer.set_dict(optimizer_state)
        for seed in range(2, 4):
            programs.step(model, optimizer, seed)
        return plain(dict(model.state_dict()))


def interface(value):
    """Give the arguments of a function or class as `name` or `name=default`, or None if they cannot be known."""
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    return [stars.get(p.kind, "") + p.name + ("" if p.default is p.empty else f"={p.default}") for p in parameters]
