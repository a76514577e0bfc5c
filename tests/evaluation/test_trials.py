import pytest

from permbn import Network, sample
from permbn.evaluation.mixed_networks import MixedNetwork
from permbn.evaluation.trials import draw_trial


def test_columns_are_renamed_and_shuffled_along_with_the_truth():
    network = Network.load("sachs")
    trial = draw_trial(network, 50, 0, held_out_rows=50)
    names = list(trial.truth.names)
    restored = trial.data.to_frame()[names].set_axis(network.names, axis=1)
    assert restored.astype(str).equals(sample(network, 50, seed=0).astype(str))
    assert names != list(trial.data.names) and not set(names) & set(network.names)
    assert names != list(draw_trial(network, 50, 1).truth.names)
    assert (trial.held_out.codes != trial.data.codes).any()


@pytest.mark.parametrize("source", [Network.load("sachs"), MixedNetwork(form="skewed")])
def test_a_share_of_the_cells_is_blanked(source):
    whole, blanked = (draw_trial(source, 1000, 0, share).data for share in (0, 0.15))
    assert whole.codes.min() == 0 and whole.kinds == blanked.kinds
    assert (blanked.codes < 0).mean() == pytest.approx(0.15, abs=0.015)
