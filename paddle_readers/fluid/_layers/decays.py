"""The learning-rate functions, which in dygraph mode make the classes of `fluid.dygraph`."""

from collections.abc import Sequence

from paddle_readers.fluid._dygraph import decays

cosine_decay = decays.CosineDecay
exponential_decay = decays.ExponentialDecay
inverse_time_decay = decays.InverseTimeDecay
linear_lr_warmup = decays.LinearLrWarmup
natural_exp_decay = decays.NaturalExpDecay
polynomial_decay = decays.PolynomialDecay


def noam_decay(d_model: float, warmup_steps: float, learning_rate: float = 1.0) -> decays.NoamDecay:
    return decays.NoamDecay(d_model, warmup_steps, learning_rate=learning_rate)


def piecewise_decay(boundaries: Sequence[int], values: Sequence[float]) -> decays.PiecewiseDecay:
    if len(values) != len(boundaries) + 1:
        raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}.")
    return decays.PiecewiseDecay(boundaries, values, 0)
