import gzip

import numpy as np
import pytest

from permbn.errors import InputError
from permbn.networks.files.finding import network_path
from permbn.networks.network import Network

BIF = """network tiny {
}
variable rain {
  type discrete [ 3 ] { None, light, heavy };
}
variable wet {
  type discrete [ 2 ] { no, yes };
}
probability ( rain ) {
  table 0.3333, 0.3333, 0.3333;
}
probability ( wet | rain ) {
  (None) 0.9, 0.1;
  (light) 0.4, 0.6;
  (heavy) 0.4, 0.6;
}
"""


def load(tmp_path, text):
    path = tmp_path / "réseau (1).bif"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Network.load(path)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["child", "insurance"])
def test_shipped_networks_read_as_pgmpy_reads_them(name):
    from bif_peer import BIFReader

    peer = BIFReader(string=gzip.decompress(network_path(name).read_bytes()).decode())
    network = Network.load(name)
    assert list(network.names) == peer.variable_names
    for node, (own, table) in enumerate(zip(network.names, network.tables, strict=True)):
        assert list(network.levels[node]) == peer.variable_states[own]
        assert [network.names[at] for at in network.parents[node]] == peer.variable_parents[own]
        columns = table.reshape(-1, table.shape[-1]).T
        np.testing.assert_allclose(columns, peer.variable_cpds[own], atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        BIF,
        BIF.strip(),
        BIF.replace("(None)", "table 0.5 0.5 0.5 0.5 0.5 0.5; (None)"),
        BIF.replace("(None)", "(light) 0.1, 0.9; (None)"),
        BIF.replace("table", "table 1, 0, 0; table"),
        BIF.replace("(light) 0.4, 0.6;", "default 0.5, 0.5; default 0.4, 0.6;"),
        BIF.replace("type", r'property "a 5\" nail; {b} \\"; type'),
        BIF.replace("\n", " "),
        "\ufeff" + BIF.replace("\n", " \r\n"),
        "// a variable\n" + BIF.replace("table", "/* probability } */ table"),
        BIF.replace("type", 'property "a; {b}"; type'),
        BIF.replace("type", "property source = https://example.org/a ;\n type"),
        BIF.replace("(light)", "default 0.5, 0.5; property at = file:///a;\n(light)"),
        BIF.replace("wet | rain", '"wet" "rain"').replace("no, yes", '"no" "yes"'),
        BIF.replace("(light) 0.4, 0.6;", "").replace("(heavy)", "default"),
        BIF[: BIF.index("(None)")] + "table 0.9 0.4 0.4 0.1 0.6 0.6; }",
    ],
)
def test_ways_of_writing_one_network(tmp_path, text):
    network = load(tmp_path, text)
    assert (network.name, network.edges) == ("réseau (1)", (("rain", "wet"),))
    assert network.levels[0] == ("None", "light", "heavy")
    np.testing.assert_allclose(network.tables[0], 1 / 3, rtol=1e-12)
    np.testing.assert_allclose(network.tables[1].T, [[0.9, 0.4, 0.4], [0.1, 0.6, 0.6]])


def test_awkward_names_are_kept(tmp_path):
    text = BIF.replace("rain", "my var").replace("wet", "My var").replace("light", '"(0, 1]"')
    network = load(tmp_path, text)
    assert network.edges == (("my var", "My var"),)
    assert network.levels[0] == ("None", "(0, 1]", "heavy")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no variables"),
        (b"\xff\xfe", "UTF-8"),
        ("a,b\n1,2\n", "line 1"),
        (BIF[:-10], "line 12"),
        (BIF.replace("0.9, 0.1", "0.9, 0.6"), "'wet' sums to 1.5"),
        (BIF.replace("0.9, 0.1", "1.1, -0.1"), "'wet' needs 2 probabilities"),
        (BIF.replace("0.9, 0.1", "0,9 0,1"), "'wet' needs 2 probabilities"),
        (BIF.replace("(light) 0.4, 0.6;", ""), "'wet' lacks a row"),
        (BIF.replace("(light)", "(heavy)"), "'wet' lacks a row"),
        (BIF.replace("(light)", "(drizzle)"), "drizzle"),
        (BIF.replace("[ 2 ]", "[ 3 ]"), "'wet' must list 3"),
        (BIF.replace("| rain", "| snow"), "'snow' is used but never declared"),
        (BIF.replace("variable wet", "variable rain"), "declared twice"),
        (BIF[: BIF.index("probability ( wet")], "'wet' has no probability block"),
        (BIF.replace("( rain )", "( rain | wet )").replace("table", "default"), "cycle"),
    ],
)
def test_a_broken_file_gets_one_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load(tmp_path, text)
    assert "réseau (1).bif" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_an_edited_file_is_read_again(tmp_path):
    assert load(tmp_path, BIF).names == ("rain", "wet")
    assert load(tmp_path, BIF.replace("wet", "damp")).names == ("rain", "damp")


def test_a_name_may_hold_an_escaped_quote(tmp_path):
    network = load(tmp_path, BIF.replace("light", r'"1\", or so"').replace("wet", r'"\"wet\""'))
    assert network.names == ("rain", '"wet"')
    assert network.levels[0] == ("None", '1", or so', "heavy")
