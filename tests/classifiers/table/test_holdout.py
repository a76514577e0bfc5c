import numpy as np
from sklearn.metrics import confusion_matrix

from permbn.classifiers.table.holdout import Predictions


def test_the_confusion_table_has_the_true_class_first_and_every_class():
    rng = np.random.default_rng(0)
    logs, truth = np.log(rng.dirichlet([1] * 4, 50)), rng.integers(3, size=50)
    expected = confusion_matrix(truth, logs.argmax(axis=1), labels=range(4))
    np.testing.assert_array_equal(Predictions(logs, truth).confusion, expected)
