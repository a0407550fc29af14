import numpy as np
import pytest

from sktextsem._core.parameters import (
    check_flag,
    check_integer,
    check_number,
    check_option,
    draw_seed,
)


def test_numpy_scalars_and_named_values_pass():
    check_integer("n", np.uint8(1))
    check_integer("n", 0, 0)
    check_integer("n", None, also=[None])
    check_number("x", np.float32(1), positive=True, high=1)
    check_number("x", 0)
    check_number("x", "auto", also=["auto"])
    check_option("kind", np.str_("a"), ["a", None])
    check_flag("flag", np.True_)
    with pytest.raises(ValueError, match="flag must be True or False; got 1"):
        check_flag("flag", 1)


@pytest.mark.parametrize("value", [0, 1.0, True, "1", None, np.array([1, 2])])
def test_an_integer_is_required(value):
    with pytest.raises(ValueError, match="n must be an integer of at least 1 or 'a';"):
        check_integer("n", value, also=["a"])


@pytest.mark.parametrize("value", [0, -1, 2, np.nan, np.inf, True, "1", 1j, [1]])
def test_a_number_in_range_is_required(value):
    with pytest.raises(TypeError, match="x must be a positive number of at most 1;"):
        check_number("x", value, positive=True, high=1)


@pytest.mark.parametrize("value", ["A", ["a"], np.array(["a", "b"]), 0])
def test_a_refused_option_lists_the_choices(value):
    with pytest.raises(ValueError, match="kind must be 'a', 'b' or None; got"):
        check_option("kind", value, ["a", "b", None])


def test_a_number_gives_one_seed_and_a_stream_many():
    stream = np.random.RandomState(3)
    assert draw_seed(3) == draw_seed(3) == draw_seed(stream) != draw_seed(stream)
