"""Static programs that Paddle 1.8.5 saved (see record.py), and that this package builds too; keep them Python 3.7.

A model has one output for each line of its text, an expression over `INPUTS` in which `L` is `fluid.layers`.
"""

import re
import zlib

import numpy as np


def noise(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype("float32")


LENGTHS = [2, 1, 3]
DENSE = {
    "x": noise(2, 3, seed=1),
    "y": noise(2, 3, seed=2),
    "big": noise(2, 3, seed=3) * 30,
    "pos": noise(2, 3, seed=4) + 1.5,
    "probs": np.array([[0.2, 0.3, 0.5], [0.7, 0.2, 0.1]], "float32"),
    "column": noise(2, 1, seed=5),
    "cube": noise(2, 3, 2, seed=6),
    "image": noise(2, 4, 5, 4, seed=7),
    "video": noise(2, 2, 2, 3, 3, seed=8),
    "label": np.array([[2], [0]], "int64"),
    "ids": np.array([[3, 0], [1, 3]], "int64"),
    "counts": np.array([7, 2, 9], "int32"),
    "sizes": np.array([[64, 48], [32, 32]], "int32"),
}
SEQUENCES = {
    "words": np.array([[3], [0], [1], [4], [2], [3]], "int64"),
    "steps": noise(6, 12, seed=9),
    "scores": noise(6, 1, seed=10),
}
INPUTS = {**DENSE, **SEQUENCES, "state": noise(3, 3, seed=11)}

UNARY = """abs acos asin atan ceil cos elu erf exp floor gelu hard_sigmoid hard_swish leaky_relu log_softmax logsigmoid
    mean mish relu selu sigmoid sign sin softmax softplus softsign square swish tanh tanh_shrink shape zeros_like
    ones_like argmax argmin cumsum flatten assign size tril"""
MODELS = {
    "numbers": "\n".join(f"L.{name}(x)" for name in UNARY.split())
    + """
        L.log(pos), L.sqrt(pos), L.rsqrt(pos), L.reciprocal(pos), L.round(big)
        L.relu6(big, 5.0), L.brelu(big, 1.0, 9.0), L.hard_swish(big, 5.0, 4.0, 2.0), L.soft_relu(big, 9.0)
        L.leaky_relu(x, 0.2), L.elu(x, 0.5), L.gelu(x, True), L.selu(x, 1.5, 0.5), L.hard_sigmoid(x, 0.9, 0.3)
        L.swish(x, 2.0)
        L.softmax(cube, axis=1)
        L.dropout(x, 0.3), L.dropout(x, 0.3, dropout_implementation="upscale_in_train")
        L.elementwise_add(x, y, act="relu"), L.elementwise_mul(cube, x, axis=0), L.elementwise_sub(x, column)
        L.elementwise_div(x, pos), L.elementwise_pow(pos, x), L.elementwise_max(x, y), L.elementwise_min(x, y)
        counts / (counts - 1), counts % (counts - 1), counts // (counts - 1)
        x * 2 + 1, 1 - x, x / 255.0, 2 / pos, pos**2, -x
        L.equal(x, x), L.not_equal(x, y), x < y, x <= y, x > y, x >= 0
        L.logical_and(x > 0, x > y), L.logical_or(x > 0, x > y), L.logical_xor(x > 0, x > y), L.logical_not(x > 0)
        [L.cast(check(x), "int32") for check in (L.has_inf, L.has_nan, L.isfinite)]
        L.reduce_sum(x), L.reduce_sum(cube, [0, -1], True), L.reduce_mean(cube, 1), L.reduce_mean(x, keep_dim=True)
        L.reduce_max(x, 1), L.reduce_min(x, 0), L.reduce_prod(pos, 1), L.reduce_all(x > 0, 1), L.reduce_any(x > 0)
        L.sums([x, y, x]), L.cumsum(x, 1, True, True), L.pow(pos, 1.5), L.increment(L.mean(x), 2.0, False)
        L.scale(x, 2.0, 1.0, False, "tanh"), L.scale(x, L.mean(y))
        L.clip(x, -0.3, 0.3), L.clamp(x, min=0.0), L.clip_by_norm(x, 0.5), L.l2_normalize(cube, -1), L.cos_sim(x, y)
        L.matmul(x, y, transpose_y=True, alpha=0.5), L.matmul(x, y, True), L.bmm(cube, L.transpose(cube, [0, 2, 1]))
        L.clip(x, 0.0, float("inf")), L.argmax(x, 1), L.argsort(x, 0, True), L.topk(x, 2), L.where(x > 0)
        L.relu(L.assign(L.scale(x, 3.0), L.tanh(y)))
        L.cross_entropy(probs, label), L.cross_entropy(probs, label, ignore_index=0), L.cross_entropy(probs, pos, True)
        L.softmax_with_cross_entropy(x, label, return_softmax=True), L.softmax_with_cross_entropy(x, probs, True)
        L.sigmoid_cross_entropy_with_logits(big, probs, normalize=True), L.square_error_cost(x, y), L.mse_loss(x, y)
        L.log_loss(L.sigmoid(column), L.abs(column)), L.huber_loss(column, -column, 0.6), L.kldiv_loss(x, probs)
        L.smooth_l1(x, y), L.smooth_l1(x, y, pos, probs, 2.0), L.margin_rank_loss(L.sign(column), column, -column)
        L.label_smooth(probs, epsilon=0.2), L.accuracy(probs, label), L.accuracy(x, label, 2)
        L.rank_loss(L.abs(column), column, -column), L.dice_loss(probs, label), L.Print(x, message="x")
        L.mean_iou(ids, ids * ids % 4, 4)
        x * L.create_parameter([3], "float32")
    """,
    "shapes": """
        L.reshape(cube, [0, -1]), L.reshape(x, L.shape(L.transpose(x, [1, 0]))), L.reshape(cube, [L.shape(x)[0], 6])
        L.flatten(cube, 2), L.transpose(cube, [2, 0, 1]), L.squeeze(column, [1]), L.unsqueeze(x, [0, 2])
        L.concat([x, column], axis=1), L.stack([x, y], 1), L.unstack(cube, 2)
        L.split(x, 3), L.split(cube, [1, -1], dim=1)
        L.expand(column, [2, 3]), L.expand(column, [1, L.shape(x)[1]]), L.expand_as(column, x)
        L.slice(cube, [1, 2], [1, 0], [100, -1]), L.strided_slice(image, [3], [0], [4], [2]), L.reverse(x, 1)
        cube[:, 1], cube[0, 1:], cube[:, -1, 0], counts[1], cube[:, 0:3:2]
        L.gather(counts, label), L.gather_nd(x, ids % 2), L.scatter(x, L.reshape(label, [-1]) // 2, y)
        L.pad(x, [1, 0, 0, 2], 0.5), L.pad_constant_like(x, column, 1.5), L.triu(x, 1), L.diag(counts)
        L.cast(big, "int64"), L.cast(label, "float32"), x.astype("float64")
        L.assign(np.arange(6, dtype="int32").reshape(2, 3)), L.assign(noise(2))
        L.fill_constant([2, 1], "int64", 2**40 + 1), L.fill_constant(L.shape(x), "float32", 0.5), L.ones([2], "bool")
        L.fill_constant_batch_size_like(x, [4, -1], "float32", 2.0, 0, 1)
        L.range(1, 7, 2, "int32"), L.linspace(0, 1, 3, "float32"), L.eye(2, 3), L.eye(2)
        L.one_hot(label, 3), fluid.one_hot(label, 3), L.one_hot(label, 2, True)
        L.sequence_mask(counts), L.sequence_mask(counts, 5, "float32")
        [L.shape(draw(x, [-1, 5])) for draw in (L.uniform_random_batch_size_like, L.gaussian_random_batch_size_like)]
        L.crop(cube, [2, 2, 1], [0, 1, 1]), L.crop(x, column), L.gather_tree(L.stack([ids] * 2), L.stack([ids % 2] * 2))
        L.create_global_var([2], 3, "int64", persistable=True)
        L.shape(L.uniform_random([2, 3])), L.round(L.gaussian_random([2], 7.0, 0.01))
    """,
    "networks": """
        L.fc(x, 2, act="softmax"), L.fc(cube, 2, 2, bias_attr=False), L.fc([x, cube], 2)
        L.fc(x, 3, param_attr="block/shared"), L.fc(y, 3, param_attr="block/shared")
        L.embedding(label, [4, 2]), L.embedding(label, [4, 2], padding_idx=0), fluid.embedding(ids, [4, 2], True)
        L.conv2d(image, 2, 3, act="relu"), L.conv2d(image, 2, [3, 1], 2, [1, 0], groups=2, bias_attr=False)
        L.conv2d(image, 1, 2, dilation=2), L.conv2d(image, 1, 2, 2, "SAME"), L.conv2d(image, 1, 2, 1, [1, 0, 0, 2])
        L.conv2d(image, 4, 3, groups=4, use_cudnn=False), L.conv2d(image, 2, 3, data_format="NHWC")
        L.conv2d(image, 1, 2, 2, "SAME", dilation=2), L.conv2d(image, 1, 3, 1, "VALID")
        L.conv2d_transpose(image, 1, None, 3, 1, 2), L.conv2d_transpose(image, 2, [11, 9], 2, stride=2, groups=2)
        L.conv2d_transpose(image, 1, None, 3, "SAME", 2), L.conv2d_transpose(image, 4, None, 2, groups=4)
        L.bilinear_tensor_product(x, y, 2)
        L.batch_norm(image, "relu", epsilon=0.001), L.batch_norm(x), L.batch_norm(image, data_layout="NHWC")
        L.layer_norm(cube), L.layer_norm(cube, shift=False, begin_norm_axis=2, epsilon=0.001)
        L.instance_norm(image)
        L.pool2d(image, 2), L.pool2d(image, 2, "avg", 2, 1), L.pool2d(image, 2, "avg", 2, 1, exclusive=False)
        L.pool2d(image, 2, "avg", 2, ceil_mode=True), L.pool2d(image, 2, "max", 2, "SAME")
        L.pool2d(image, 2, data_format="NHWC"), L.pool2d(image, 2, "max", 1, [1, 0, 0, 1])
        L.pool2d(image, global_pooling=True), L.adaptive_pool2d(image, 2), L.adaptive_pool2d(image, [1, 3], "avg")
        fluid.nets.simple_img_conv_pool(image, 2, 2, 2, 2, act="relu")
        L.resize_bilinear(image, [2, 3]), L.resize_bilinear(image, scale=0.5, align_corners=False, align_mode=0)
        L.resize_nearest(image, [3, 3]), L.resize_nearest(image, L.shape(x), align_corners=False)
        L.resize_bilinear(image, [L.shape(x)[1], 2])
        L.pad2d(image[:1, :1], [1, 0, 0, 2], pad_value=2.0), L.pad2d(image[:1, :1], [0, 1, 2, 0], "reflect")
        L.pixel_shuffle(image, 2), L.lrn(image, 3, 2.0, 0.5), L.shuffle_channel(image, 2), L.temporal_shift(image, 2)
        L.unfold(image, [4, 3]), L.grid_sampler(image, L.affine_grid(L.transpose(cube, [0, 2, 1]), [2, 1, 5, 4]))
        L.yolo_box(L.conv2d(image, 7, 4, [2, 1]), sizes, [10, 13], 2, 0.01, 32)
        L.prelu(x, "all"), L.prelu(image, "channel"), L.prelu(cube, "element")
        L.group_norm(image, 2), L.affine_channel(image, *[L.create_parameter([4], "float32") for _ in "ab"])
        L.conv3d(video, 2, 2), L.pool3d(video, 2, "avg"), L.adaptive_pool3d(video, [1, 3, 1])
    """,
    "sequences": """
        L.fc(L.embedding(words, [5, 4]), 2, act="tanh")
        [L.sequence_pool(steps, kind) for kind in ("sum", "average", "sqrt", "max", "first", "last")]
        L.sequence_conv(steps, 2), L.sequence_conv(steps, 2, 4, padding_start=-1, act="tanh")
        fluid.nets.sequence_conv_pool(L.embedding(words, [5, 4]), 2, 3, act="tanh", pool_type="sqrt")
        L.sequence_softmax(scores), L.sequence_reverse(scores), L.sequence_concat([scores, -scores])
        L.sequence_expand(state, scores), L.sequence_expand_as(state, scores), L.sequence_reshape(steps, 6)
        L.sequence_pad(scores, L.zeros([1], "float32")), L.sequence_pad(scores, L.ones([1], "float32"), 4)
        L.sequence_unpad(*L.sequence_pad(scores, L.zeros([1], "float32")))
        L.lod_reset(scores, target_lod=[0, 4, 6]), L.lod_reset(L.reshape(cube, [6, 2]), scores)
        L.dynamic_lstm(steps, 12), L.dynamic_lstm(steps, 12, use_peepholes=False, is_reverse=True)
        L.dynamic_lstm(steps, 12, state, -state, candidate_activation="relu", cell_activation="sigmoid")
        L.dynamic_gru(steps, 4), L.dynamic_gru(steps, 4, is_reverse=True, candidate_activation="relu", origin_mode=True)
        L.dynamic_gru(L.fc(steps, 9), 3, h_0=state)
        L.gru_unit(L.fc(state, 9), state, 9)[0], L.lstm_unit(state, -state, state, 0.5)
        L.linear_chain_crf(L.fc(steps, 5), words, "crfw"), L.crf_decoding(L.fc(steps, 5), fluid.ParamAttr("crfw"))
        L.sequence_enumerate(words, 2), L.sequence_scatter(state, words % 3, scores)
        L.sequence_slice(scores, L.zeros([3, 1], "int64"), L.ones([3, 1], "int64"))
        L.ctc_greedy_decoder(steps, 0), L.warpctc(L.sequence_reshape(steps, 6), L.cast(words, "int32"), 5)
        L.edit_distance(words, L.sequence_reverse(words)), L.chunk_eval(words, L.sequence_reverse(words), "IOB", 2)
        L.im2sequence(image, [5, 2], 2), L.row_conv(steps, 1)
    """,
}


def lines(model):
    return [line.strip() for line in MODELS[model].splitlines() if line.strip()]


def flat(value):
    return [leaf for item in value for leaf in flat(item)] if isinstance(value, (list, tuple)) else [value]


def build(fluid, expressions):
    """Give a program, the names of its inputs, and the outputs of each expression."""
    program = fluid.Program()
    names = [name for name in INPUTS if re.search(rf"\b{name}\b", " ".join(expressions))]
    with fluid.program_guard(program, fluid.Program()), fluid.unique_name.guard():
        known = {"fluid": fluid, "L": fluid.layers, "np": np, "noise": noise}
        for name in names:
            array = INPUTS[name]
            known[name] = fluid.data(name, [-1, *array.shape[1:]], array.dtype.name, int(name in SEQUENCES))
        outputs = {line: [as_target(fluid, item) for item in flat(eval(line, known))] for line in expressions}
        fill(fluid, program)
    return program, names, outputs


def save(fluid, model, folder):
    """Save a model for inference, and give the outputs of each of its expressions."""
    program, names, outputs = build(fluid, lines(model))
    targets, executor = flat(list(outputs.values())), fluid.Executor(fluid.CPUPlace())
    fluid.io.save_inference_model(str(folder), names, targets, executor, program, params_filename="params")
    return outputs


def as_target(fluid, variable):
    """1.8.5 multiplies each output of an inference model by 1, which it cannot do to booleans."""
    return variable.astype("int32") if variable.dtype == fluid.core.VarDesc.VarType.BOOL else variable


def fill(fluid, program):
    """Start the parameters from values that depend only on their names. A moving variance must be positive."""
    fluid.Executor(fluid.CPUPlace()).run(fluid.default_startup_program())
    for parameter in program.global_block().all_parameters():
        value = noise(*parameter.shape, seed=zlib.crc32(parameter.name.encode()))
        value = abs(value) if parameter.name.startswith("batch_norm") else value
        fluid.global_scope().find_var(parameter.name).get_tensor().set(value, fluid.CPUPlace())


def run(fluid, program, names, targets):
    """Give each target's values and the lengths of its sequences."""
    feed = {name: INPUTS[name] for name in names}
    feed.update(
        {name: fluid.create_lod_tensor(feed[name], [LENGTHS], fluid.CPUPlace()) for name in SEQUENCES if name in feed}
    )
    results = fluid.Executor(fluid.CPUPlace()).run(program, feed, targets, return_numpy=False)
    return [(np.array(result), result.recursive_sequence_lengths()) for result in results]


OPTIMIZERS = {
    "Adam": lambda fluid: fluid.optimizer.Adam(0.1),
    "Momentum": lambda fluid: fluid.optimizer.Momentum(fluid.layers.exponential_decay(0.1, 2, 0.5), 0.9),
    "Adagrad": lambda fluid: fluid.optimizer.Adagrad(0.1),
    "Adamax": lambda fluid: fluid.optimizer.Adamax(0.1),
    "RMSProp": lambda fluid: fluid.optimizer.RMSProp(0.01, momentum=0.5),
}


class Classifier:
    """A small model in training, whose startup program has been run."""

    def __init__(self, fluid, optimizer="Adam", width=4):
        self.program, self.executor = fluid.Program(), fluid.Executor(fluid.CPUPlace())
        with fluid.program_guard(self.program, fluid.Program()), fluid.unique_name.guard():
            points, label = fluid.layers.data("points", [3]), fluid.layers.data("label", [1], dtype="int64")
            self.hidden = fluid.layers.batch_norm(fluid.layers.fc(points, width, bias_attr=False), "tanh")
            self.scores = fluid.layers.fc(self.hidden, 3, act="softmax")
            self.loss = fluid.layers.mean(fluid.layers.cross_entropy(self.scores, label))
            self.test_program = self.program.clone(for_test=True)
            OPTIMIZERS[optimizer](fluid).minimize(self.loss)
            fill(fluid, self.program)
        self.feed = {"points": noise(6, 3), "label": SEQUENCES["words"] % 3}

    def train(self, steps=3):
        return [float(self.executor.run(self.program, self.feed, [self.loss])[0][0]) for _ in range(steps)]

    def predict(self):
        return self.executor.run(self.test_program, self.feed, [self.scores])[0].tolist()
