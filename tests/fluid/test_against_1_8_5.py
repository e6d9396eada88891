"""The layer against what real Paddle 1.8.5 gave for the same programs."""

import re
from operator import attrgetter

import paddle
import pytest

from paddle_readers import fluid, fluid_names
from tests.fluid import cases

ALL_NAMES = sorted(f"{path}.{name}".lstrip(".") for path, exported in fluid_names.MODULES.items() for name in exported)


def close(recording):
    """Let the floats of a recording match within float32's rounding; all else must be equal."""
    if isinstance(recording, dict):
        return {key: close(value) for key, value in recording.items()}
    if isinstance(recording, list):
        return [close(value) for value in recording]
    return pytest.approx(recording, rel=1e-4, abs=2e-6) if isinstance(recording, float) else recording


@pytest.mark.parametrize("case", cases.CASES)
def test_values_shapes_dtypes_and_gradients_are_those_of_1_8_5(case, recorded):
    assert cases.outcome(fluid, case) == close(recorded("outcomes")[case])


@pytest.mark.parametrize("case", cases.RANDOM_CASES)
def test_random_values_have_the_distribution_of_1_8_5(case, recorded):
    expected = recorded("statistics")[case]
    mean, deviation, *quantiles = cases.statistics(fluid, case)
    assert [mean, *quantiles] == pytest.approx([expected[0], *expected[2:]], abs=0.1 * expected[1] + 1e-6)
    assert deviation == pytest.approx(expected[1], rel=0.02)


@pytest.mark.parametrize(("inputs", "samples"), cases.FEEDS)
def test_feeds_are_those_of_1_8_5(inputs, samples, recorded, static_mode):
    feeder = fluid.DataFeeder([paddle.static.data(*declaration) for declaration in inputs], fluid.CPUPlace())
    assert cases.plain(feeder.feed(samples)) == recorded("feeds")[inputs[0][0]]


@pytest.mark.parametrize("stem", cases.CHECKPOINTS)
def test_training_resumes_from_a_checkpoint_as_on_1_8_5(stem, recordings, recorded):
    assert cases.resume(fluid, recordings / stem) == close(recorded("resumed")[stem])


def test_a_new_checkpoint_resumes_like_the_one_that_1_8_5_wrote(tmp_path, recorded):
    cases.train_and_save(fluid, tmp_path / "model")
    assert cases.resume(fluid, tmp_path / "model") == close(recorded("resumed")["written_by_1.8.5"])


def test_every_name_of_the_table_is_where_1_8_5_had_it(recorded):
    # The first is only in its GPU build; the second only in dygraph.learning_rate_scheduler.
    assert set(ALL_NAMES) - set(recorded("interfaces")) == {"core.get_cuda_device_count", "dygraph.LearningRateDecay"}


# These pass their arguments on, spell a default differently, or differ in an argument that programs hardly use.
OTHER_SIGNATURE = re.compile(
    r"\b(layers(\.io)?\.data|Block|Parameter)$|"
    r"\b(Layer|Variable|grad|Conv.DTranspose|Uniform\w*|DataLoader|BatchSampler|compose|pad2d|Precision|Recall)$"
)


def test_arguments_have_the_names_order_and_defaults_of_1_8_5(recorded):
    def differs(name, old):
        new = cases.interface(attrgetter(name)(fluid))
        return new is None or [new[: len(old)], all("=" in extra for extra in new[len(old) :])] != [old, True]

    known = {name: old for name, old in recorded("interfaces").items() if old is not None}
    assert {name for name, old in known.items() if differs(name, old) and not OTHER_SIGNATURE.search(name)} == set()
