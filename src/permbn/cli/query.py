"""``permbn query``: the distribution of one node of a network."""

from collections.abc import Collection, Sequence

import click

from permbn.errors import InputError
from permbn.writing.text import aligned, terminal


@click.command("query", short_help="Ask a network for exact probabilities.")
@click.argument("source", metavar="NETWORK")
@click.argument("target")
@click.option("--given", multiple=True, metavar="A=x", help="An observed value. Repeat it.")
@click.option("--do", multiple=True, metavar="B=y", help="A value set by intervention. Repeat it.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    source: str, target: str, given: tuple[str, ...], do: tuple[str, ...], as_json: bool
) -> None:
    """Print the probability of each level of TARGET.

    NETWORK is the network.json of permbn learn --output, a BIF file, or a name such as asia. A
    node that was cut into groups takes a number: --given age=42.
    """
    # Imported here so that --help is quick.
    from permbn.cli.analysis import to_json
    from permbn.networks.network import Network

    network = Network.load(source)
    seen, forced = _values("--given", given, network.names), _values("--do", do, network.names)
    answer = network.query(target, given=seen, do=forced)
    # A number is shown as the group that it fell in.
    for values in (seen, forced):
        for name, value in values.items():
            values[name] = network.schema[name].levels[network.schema[name].code(value)]
    if as_json:
        record = {"target": target, "given": seen, "do": forced, "probabilities": answer.to_dict()}
        click.echo(to_json(record))
        return
    conditions = [f"do({name} = {level})" for name, level in forced.items()]
    conditions += [f"{name} = {level}" for name, level in seen.items()]
    click.echo(terminal(f"P({target}{' | ' * bool(conditions)}{', '.join(conditions)})"))
    click.echo(aligned([[level, f"{probability:#.4g}"] for level, probability in answer.items()]))
    if forced:
        click.echo("--do reads the arrows as causes, which assumes no hidden common cause.")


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
