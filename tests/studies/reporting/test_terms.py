import pytest

from permbn.runner.config import options
from permbn.studies.reporting.document import Report


def key(folder, group, labels):
    (report := Report(folder, "Title")).key(group, labels)
    report.write()
    return (folder / "report.md").read_text("utf-8").splitlines()[2:]


@pytest.mark.parametrize("group", ["test", "learner"])
def test_every_built_in_method_is_explained_in_a_sentence(group, tmp_path):
    lines = key(tmp_path, group, labels := options(group, None))
    assert [line[-1] for line in lines] == ["."] * len(labels)


def test_a_key_lists_each_built_in_label_once(tmp_path):
    first, second = key(tmp_path, "test", ["PXB", "mine", "AG", "PXB"])
    assert first.startswith("- **PXB**: Pearson's") and second.startswith("- **AG**: The likel")
