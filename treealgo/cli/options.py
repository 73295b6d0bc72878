"""The arguments and options that commands share, so that each means one thing everywhere."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from typer import Argument, BadParameter, Option

from treealgo.cli.notation import Notation

_TABLE = "CSV, TSV or ARFF (also gzipped), xlsx, or Parquet (also a folder). - is standard input."

File: TypeAlias = Annotated[Path, Argument(metavar="FILE", help=_TABLE)]
Files: TypeAlias = Annotated[list[Path], Argument(metavar="FILE...", help=_TABLE)]
OptionalFile: TypeAlias = Annotated[Path | None, Argument(metavar="[FILE]", help=_TABLE)]
TreeFile: TypeAlias = Annotated[
    Path, Argument(metavar="TREE", help="A file from --save or to_json. - is standard input.")
]

Target: TypeAlias = Annotated[
    list[str], Option(metavar="COLUMN", help="What to predict. Repeat it for several targets.")
]
OtherTarget: TypeAlias = Annotated[
    list[str] | None,
    Option(
        "--target",
        metavar="COLUMN",
        help="The true values, if their column has another name than in training. "
        "Repeat it for each target.",
    ),
]
Weights: TypeAlias = Annotated[str | None, Option(metavar="COLUMN", help="The weight of each row.")]
Ignore: TypeAlias = Annotated[
    list[str] | None,
    Option(metavar="COLUMNS", help="Leave these out, such as id,name."),
]
Categorical: TypeAlias = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMNS",
        help="Read these as levels, even if they hold numbers.",
    ),
]

FormatName: TypeAlias = Literal[
    "text", "rules", "importances", "json", "sql", "python", "svg", "html", "dot", "mermaid"
]
Format: TypeAlias = Annotated[
    FormatName | None,
    Option("--format", help="How to write the tree. By default, text or as --output ends."),
]
Dialect: TypeAlias = Annotated[
    Literal["sqlite", "duckdb", "postgres"] | None, Option(help="For sql. By default, sqlite.")
]
SqlOutput: TypeAlias = Annotated[
    Literal["prediction", "probability", "node"] | None,
    Option(help="For sql: what it gives for a row. By default, the prediction."),
]
Label: TypeAlias = Annotated[
    str | None,
    Option(
        metavar="NAME", help="For sql: the class of a probability, a target or a vector's entry."
    ),
]
Output: TypeAlias = Annotated[
    Path | None, Option(metavar="PATH", help="Write the result here, not to standard output.")
]
Save: TypeAlias = Annotated[
    Path | None, Option(metavar="TREE", help="Also save the tree, as JSON, for other commands.")
]
Seed: TypeAlias = Annotated[
    int, Option(min=0, max=2**32 - 1, metavar="N", help="Seed of the folds, and of a forest.")
]
Features: TypeAlias = Annotated[
    str | None,
    Option(
        metavar="N",
        help="How many features each node of a forest draws: a count, a share such as 0.3, "
        "log2 or all. By default, sqrt.",
    ),
]


def _notation(
    *,
    encoding: Annotated[
        str, Option(metavar="NAME", help="Such as gbk, utf-16 or cp1252.")
    ] = "utf-8",
    separator: Annotated[
        str | None,
        Option(metavar="CHARACTER", help="Between cells. By default, tab or one of , ; |"),
    ] = None,
    header: Annotated[
        int | None,
        Option(metavar="LINE", help="The line of the names. With 0, columns are 1, 2, 3...", min=0),
    ] = None,
    footer: Annotated[
        int | None, Option(metavar="N", help="Leave out the last N rows, such as totals.", min=0)
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    missing: Annotated[
        list[str] | None,
        Option(metavar="MARK", help="Marks a missing value, as NA and ? do. Repeat it."),
    ] = None,
    not_missing: Annotated[
        list[str] | None,
        Option(metavar="MARK", help="A mark such as NA that is a real value here, not missing."),
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None,
        Option(metavar="MARK", help="The decimal mark, . or , where 1,234 leaves it in doubt."),
    ] = None,
    unit: Annotated[
        list[str] | None,
        Option(metavar="MARK", help="What stands beside numbers, such as $, % or kg. Repeat it."),
    ] = None,
    date_format: Annotated[
        str | None,
        Option(metavar="FORMAT", help="For dates that are rare or in doubt, such as %d/%m/%Y."),
    ] = None,
    first_year: Annotated[
        int | None,
        Option(metavar="YEAR", help="The earliest that two digits stand for.", min=1000, max=9900),
    ] = None,
) -> Notation:
    separator = "\t" if separator in ("tab", "\\t") else separator
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise BadParameter("Give one character, or the word tab.", param_hint="--separator")
    return Notation(
        encoding=encoding,
        separator=separator,
        header=header,
        footer=footer,
        sheet=sheet,
        missing=tuple(mark.strip() for mark in missing or ()),
        not_missing=tuple(not_missing or ()),
        decimal=decimal,
        units=tuple(unit or ()),
        date_format=date_format,
        first_year=first_year,
    )


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading, which reach it as one argument, `notation`."""
    shared = inspect.signature(_notation).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "notation"]

    @wraps(command)
    def run(**given: Any) -> None:
        notation = _notation(**{name: given.pop(name) for name in shared})
        command(notation=notation, **given)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in (*own, *shared.values())}
    return run
