from permbn.classifiers.estimator import OBJECTIVES
from permbn.classifiers.structure.trees import STRUCTURES
from permbn.runner.config import options
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.terms import MEANINGS


def test_every_built_in_method_is_explained():
    classifiers = map(str.upper, (*STRUCTURES, *OBJECTIVES))
    assert set(MEANINGS) == {*options("test", None), *options("learner", None), *classifiers}


def test_a_key_lists_each_built_in_label_once(tmp_path):
    report = Report(tmp_path, "Title")
    report.key(["PXB", "mine", "AG", "PXB"])
    report.write()
    first, second = (tmp_path / "report.md").read_text("utf-8").splitlines()[2:]
    assert first.startswith("- **PXB**: Pearson's") and second.startswith("- **AG**: the likel")
