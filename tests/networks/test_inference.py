import numpy as np
import pytest
from enumeration import all_pairs, forward_sample, joint, margin, random_network, rebuilt, star

from permbn.errors import InputError
from permbn.networks import elimination
from permbn.networks.network import Network


@pytest.mark.parametrize("route", [{}, {"quick_cells": lambda _: 6}, {"TINY": np.inf}])
def test_queries_equal_enumeration_by_every_route(route, monkeypatch):
    for name, value in route.items():
        monkeypatch.setattr(elimination, name, value)
    random, impossible = np.random.default_rng(0), 0
    for seed in range(80):
        network = random_network(seed, zeros=seed % 2)
        nodes = random.permutation(7)[: random.integers(6)]
        values = [(network.names[at], random.choice(network.levels[at])) for at in nodes]
        do, given, target = dict(values[: seed % 3]), dict(values[seed % 3 :]), seed % 7
        weights = margin(joint(network, given, do), [target])
        if weights.any():
            answer = network.query(network.names[target], given=given, do=do)
            assert tuple(answer.index) == network.levels[target]
            assert answer.to_numpy() == pytest.approx(weights / weights.sum(), abs=1e-12)
        else:
            impossible += 1
            with pytest.raises(InputError, match="impossible"):
                network.query(network.names[target], given=given, do=do)
    assert impossible > 5


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["hailfinder"])
def test_queries_equal_pgmpys(name):
    from pgmpy.inference import VariableElimination

    network, random = Network.load(name), np.random.default_rng(0)
    theirs = VariableElimination(network.to_pgmpy())
    for count, row in enumerate(forward_sample(network, 20, 0).to_dict("records")):
        target, *seen = random.choice(network.names, count + 1, replace=False).tolist()
        given = {node: row[node] for node in seen}
        expected = theirs.query([target], given, show_progress=False).values
        assert network.query(target, given=given).to_numpy() == pytest.approx(expected, abs=1e-9)


def test_a_thousand_observations_do_not_underflow():
    # Either half alone leaves one level of the hub 1e-477 times as likely as the other.
    given = {f"c{child}": "ab"[child >= 500] for child in range(1000)}
    assert star(1001).query("hub", given=given).tolist() == pytest.approx([0.3, 0.7])
    assert star(1001).query("c1000", given=given)["a"] == pytest.approx(0.3 * 0.9 + 0.7 * 0.1)


def test_a_chain_may_have_more_variables_than_einsum_has_letters():
    step = np.array([[0.99, 0.01], [0.02, 0.98]])
    parents = ((), *((node,) for node in range(199)))
    chain = Network(
        tuple(map(str, range(200))), (("0", "1"),) * 200, parents, (step[0], *[step] * 199)
    )
    for one in (1, 1.0, "1", "1.0", np.int8(1), True):
        expected = np.linalg.matrix_power(step, 199)[1]
        assert chain.query(199, given={0: one}).to_numpy() == pytest.approx(expected)


def test_only_what_can_matter_counts_towards_the_limit_of_memory():
    network = all_pairs(16)
    children = dict.fromkeys(network.names[16:], "a")
    with pytest.raises(InputError, match="too large"):
        network.query("r0", given=children)
    assert network.query("r0")["a"] == pytest.approx(0.25)
    assert network.query("r0", do=children)["a"] == pytest.approx(0.25)
    # The costly evidence has no link to this node.
    names, levels, parents, tables = network.names, network.levels, network.parents, network.tables
    apart = Network([*names, "z"], [*levels, "ab"], [*parents, ()], [*tables, [0.3, 0.7]])
    assert apart.query("z", given=children)["a"] == pytest.approx(0.3)


def test_a_bucket_may_hold_many_tables():
    network = all_pairs(8)
    logs = np.zeros((4,) * 8)
    for (a, b), table in zip(network.parents[8:], network.tables[8:], strict=True):
        logs += np.log(table[..., 0]).reshape([4 if at in (a, b) else 1 for at in range(8)])
    weights = np.exp(logs).reshape(4, -1).sum(axis=1)
    answer = network.query("r0", given=dict.fromkeys(network.names[8:], "a"))
    assert answer.to_numpy() == pytest.approx(weights / weights.sum())


def test_weighted_min_fill_keeps_the_buckets_of_a_band_small():
    scopes = [[at for at in (node - 4, node - 1, node) if at >= 0] for node in range(30)]
    order, spans = elimination.elimination_order(scopes, [20] * 30)
    assert sorted(order) == list(range(30))
    assert max(spans) == 20**5


@pytest.mark.parametrize(
    ("target", "arguments", "message"),
    [
        ("lungs", {}, "Unknown node 'lungs'. Did you mean 'lung'"),
        ("lung", {"do": {"Smoke": "no"}}, "Did you mean 'smoke'"),
        ("lung", {"given": {"xray": "yess"}}, "xray: Unknown level 'yess'. Did you mean 'yes'"),
        ("lung", {"given": {"xray": None}}, "Unknown level"),
        ("lung", {"given": ["xray"]}, "given must map"),
        ("lung", {"given": {"tub": "no"}, "do": {"tub": "no"}}, "both given and set"),
        ("smoke", {"given": {"either": "no", "lung": "yes"}}, "either=no, lung=yes probability"),
    ],
)
def test_a_mistake_is_named(target, arguments, message):
    with pytest.raises(InputError, match=message):
        Network.load("asia").query(target, **arguments)


@pytest.mark.filterwarnings("error")
def test_an_intervention_is_refused_if_it_rests_on_a_chosen_direction():
    network = rebuilt(Network.load("asia"), chosen=(("smoke", "lung"),))
    network.query("dysp", given={"smoke": "no"}, do={"bronc": "no"})
    network.query("asia", do={"smoke": "no"})
    network.query("bronc", do={"smoke": "no", "lung": "no"})
    for target, given, forced in [
        ("dysp", {}, "smoke"),
        ("bronc", {}, "lung"),
        ("tub", {"either": "yes"}, "smoke"),
    ]:
        with pytest.raises(InputError, match="direction of smoke -- lung"):
            network.query(target, given=given, do={forced: "no"})
