"""``permbn query``: the distribution of one node of a network."""

from collections.abc import Collection, Sequence

import click

from permbn.cli.rows import SEED
from permbn.errors import InputError
from permbn.writing.text import aligned, terminal


@click.command("query", short_help="Ask a network about one of its columns.")
@click.argument("source", metavar="NETWORK")
@click.argument("target")
@click.option("--given", multiple=True, metavar="A=x", help="An observed value. Repeat it.")
@click.option("--do", multiple=True, metavar="B=y", help="A value set by intervention. Repeat it.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@SEED
def command(
    source: str, target: str, given: tuple[str, ...], do: tuple[str, ...], as_json: bool, seed: int
) -> None:
    """Print the probability of each level of TARGET, or a number's mean, spread and quantiles.

    NETWORK is the network.json of permbn learn --output, a BIF file, or a name such as asia. A
    number is given as it is, also to a node that was cut into groups: --given age=42.
    """
    # Imported here so that --help is quick.
    from permbn.cli.analysis import to_json
    from permbn.networks.network import Network

    network = Network.load(source)
    seen, forced = _values("--given", given, network.names), _values("--do", do, network.names)
    answer = network.query(target, given=seen, do=forced, seed=seed)
    # A number that was cut is shown as the group that it fell in.
    for values in (seen, forced):
        for name, value in values.items():
            column = network.schema[name]
            values[name] = column.levels[column.code(value)] if column.levels else value
    labelled = bool(network.schema[target].levels)
    if as_json:
        figures = {"probabilities" if labelled else "summary": answer.to_dict(), **answer.attrs}
        click.echo(to_json({"target": target, "given": seen, "do": forced, **figures}))
        return
    conditions = [f"do({name} = {level})" for name, level in forced.items()]
    conditions += [f"{name} = {level}" for name, level in seen.items()]
    question = f"{target}{' | ' * bool(conditions)}{', '.join(conditions)}"
    click.echo(terminal(f"P({question})" if labelled else question))
    form = "#.4g" if labelled else ".6g"
    click.echo(aligned([[key, format(figure, form)] for key, figure in answer.items()]))
    if answer.attrs:
        subject = "a probability is at most" if labelled else "the mean is"
        error = float(f"{answer.attrs['error']:.2g}")
        click.echo(f"Sampled: the standard error of {subject} {error:g}.")
    if forced:
        click.echo("--do reads the arrows as causes, which assumes no hidden common cause.")
        click.echo("It takes this one graph as certain. For an interval, use permbn effect.")


def _values(flag: str, entries: Sequence[str], names: Collection[str]) -> dict[str, str]:
    """Each NAME=VALUE. Either side may hold an equals sign."""
    values = {}
    for entry in entries:
        splits = [(entry[:at], entry[at + 1 :]) for at, mark in enumerate(entry) if mark == "="]
        if not splits:
            raise InputError(f"{flag} takes NAME=VALUE, not {entry!r}.")
        name, value = next((pair for pair in splits if pair[0].strip() in names), splits[0])
        if name.strip() in values:
            raise InputError(f"{flag} names {name.strip()!r} twice.")
        values[name.strip()] = value.strip()
    return values
