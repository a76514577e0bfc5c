"""``permbn test``: one test of conditional independence."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from permbn.cli.options import analysis_options, reading_options
from permbn.errors import InputError
from permbn.reading.options import ReadOptions
from permbn.writing.text import aligned, terminal

if TYPE_CHECKING:
    from permbn.independence.base import CIResult


@click.command("test", short_help="Test whether two columns are independent given others.")
@click.argument("files", nargs=-1, required=True, type=Path, metavar="FILE...")
@click.argument("x")
@click.argument("y")
@click.option("--given", multiple=True, metavar="A,B", help="The columns to condition on.")
@analysis_options
@reading_options()
def command(
    files: tuple[Path, ...],
    x: str,
    y: str,
    given: tuple[str, ...],
    labels: tuple[str, ...],
    as_json: bool,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Test whether columns X and Y of FILE are independent. Several files are combined."""
    # Imported here so that --help is quick.
    from permbn.cli.analysis import load, to_json
    from permbn.cli.with_tests import with_tests
    from permbn.data.dataset import schema_of
    from permbn.independence.query import ci_test
    from permbn.reading.columns import resolve_names

    if files[0].exists() and (stray := next((f for f in files[1:] if not f.exists()), None)):
        raise InputError(
            f"There is no file {str(stray)!r}. If it is a column, write the command as: "
            "permbn test FILE X Y --given A,B"
        )
    # Only these columns are read, so a fault in another does no harm.
    frames = load(files, replace(reading, columns=(x, y, *given)))
    names = [*dict.fromkeys(name for frame in frames for name in frame)]
    pair, given = resolve_names([x, y], names), resolve_names(given, names)
    data, used, tests = with_tests(frames, labels)
    if len(pair) != 2:
        raise InputError("X and Y must be one column each.")
    x, y = pair
    result = ci_test(data, x, y, given=given, test=tests, **settings)
    if as_json:
        click.echo(to_json(result))
        return
    condition = f" given {', '.join(given)}" if given else ""
    decision = "independent" if result.independent else "dependent"
    verdict = "undecidable" if result.undecidable else decision
    click.echo(terminal(f"{x} and {y}{condition}: {verdict} at alpha = {settings['alpha']:g}"))
    click.echo(aligned([*_figures(result, used).items()], texts=2))
    if result.undecidable:
        click.echo(
            "The test could not have shown dependence: there are too few rows, or one of the two "
            "columns hardly varies once the given ones are fixed."
        )
    elif result.independent:
        click.echo("This is a lack of evidence for dependence, which with few rows proves little.")
    click.echo("\n".join(map(terminal, ["", *schema_of(data).summary()])))


def _figures(result: "CIResult", labels: list[str]) -> dict[str, str]:
    figures = {"test": ", ".join(labels), "rows used": f"{result.n:,}"}
    scale = None if result.scale == 1 else result.scale
    numbers = {"statistic": result.statistic, "scale": scale, "df": result.df}
    figures |= {name: f"{value:.6g}" for name, value in numbers.items() if value is not None}
    if result.permutations:
        figures["permutations"] = f"{result.permutations:,}"
    if result.p_value == 0 and result.log_p is not None and math.isfinite(result.log_p):
        figures["p-value"] = f"about 1e{result.log_p / math.log(10):.0f}"
    elif result.p_value is not None:
        figures["p-value"] = f"{result.p_value:.4g}"
    return figures
