"""The commands, in the order that help lists them."""

import inspect
from typing import Annotated

import typer

from treealgo import __version__
from treealgo.cli import growing, plugins, studies, using

_COMMANDS = (
    growing.grow,
    using.predict,
    using.evaluate,
    using.show,
    using.explain,
    growing.prune,
    studies.compare,
    plugins.plugins,
    plugins.check,
)

app = typer.Typer(
    help="Grow decision trees and forests from tables, read them, and put them to work.",
    epilog="Example: treealgo grow penguins.csv --target species",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for _command in _COMMANDS:
    _text, _, _example = (inspect.getdoc(_command) or "").partition("Example:")
    # \b keeps the lines of a paragraph as they are.
    app.command(help=_text, epilog=f"\b\nExample:{_example}")(_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"treealgo {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass
