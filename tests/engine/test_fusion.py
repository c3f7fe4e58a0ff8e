import pytest

from cave_git.engine.resolution.fusion import fuse
from cave_git.errors import CaveError
from tests.stores import holding


def fused(*values):
    with holding(*(f"db HAS lag: {value}" for value in values)) as store:
        return fuse(store.rows())


@pytest.mark.parametrize(
    ("values", "mean", "sigma", "unit"),
    [
        (["100 +/- 20", "130 +/- 10 @ 50%"], 120, 0.03**-0.5, None),
        (["10 kg +/- 3 kg (1σ)", "35 kg +/- 12 kg (3σ)"], 19, 2.4, "kg"),
        (["1s +/- 600ms", "0.1min +/- 0.8s"], 2.8, 0.24, "s"),
        (["2K USD +/- 600 USD", "7000 USD +/- 0.8K USD"], 3800, 240, "USD"),
        (["5 +/- 2", "6", "high +/- 1", "7 +/- 1 @ 0%", "1 -> 9 +/- 1"], 5, 1, None),
        ([f"1 +/- 0.{'0' * 200}2", "9 +/- 1"], 1, 1e-201, None),
    ],
)
def test_estimates_weigh_by_precision_and_confidence(values, mean, sigma, unit):
    assert fused(*values)[:3] == (pytest.approx(mean), pytest.approx(sigma, abs=0), unit)


def test_without_an_estimate_there_is_no_result():
    with holding("db HAS lag: 5", "db HAS NOT lag: 6 +/- 1") as store:
        assert fuse(store.rows()) is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1 kg +/- 1 kg", "9 g +/- 1 g"], "9 g is not in kg"),
        (["1s +/- 1s", "2s +/- 1"], "1 is not in s"),
        (["1 +/- 1", "2s +/- 1s"], "2s has a unit"),
    ],
)
def test_other_units_are_not_converted(values, message):
    with pytest.raises(CaveError, match=message):
        fused(*values)
