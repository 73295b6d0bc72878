"""`plugins` and `check`: the commands for those who write policies."""

from collections import Counter
from typing import Annotated

from typer import Argument, Exit, Option

from treealgo.cli.terminal import emit, note
from treealgo.errors import RegistryError
from treealgo.registry import registered
from treealgo.wording.aligning import aligned


def plugins() -> None:
    """List every policy that has a name, built in or installed.

    A plugin that does not load, and a name with two owners, draw a warning.

    Example:
      treealgo plugins | grep stopping
    """
    rows = [["name", "role", "distribution", "summary"]]
    faults = []
    found = registered()
    for each in found:
        try:
            summary = each.summary()
        except RegistryError as error:
            summary = "(does not load)"
            faults.append(str(error))
        rows.append([each.name, each.role, each.distribution, summary])
    for (role, name), count in Counter((each.role, each.name) for each in found).items():
        if count > 1:
            owners = [each.distribution for each in found if (each.role, each.name) == (role, name)]
            faults.append(f"The name {name!r} is claimed by {' and '.join(owners)}. Uninstall one.")
    emit(aligned(rows))
    for fault in faults:
        note(f"Warning: {fault}")


def check(
    name: Annotated[
        str, Argument(metavar="NAME", help="A policy or an algorithm, such as 'tsallis(q=2)'.")
    ],
    *,
    examples: Annotated[
        int | None, Option(min=1, metavar="N", help="How many tables to try each law on.")
    ] = None,
    skip: Annotated[
        list[str] | None,
        Option(metavar="LAW", help="A law that is not meant to hold; repeat it for more."),
    ] = None,
) -> None:
    """Test a policy against the laws that it should obey.

    A broken law is shown with a minimal table, and makes the exit status 1.

    Example:
      treealgo check 'tsallis(q=2)'
    """
    from treealgo.testing.checking import EXAMPLES, checks

    laws = checks(name, examples=examples or EXAMPLES, skip=skip or ())
    failures = []
    for law, attempt in laws.items():
        try:
            attempt()
        except AssertionError as failure:
            failures.append(str(failure))
            emit(f"BROKEN  {law}")
        else:
            emit(f"ok      {law}")
    verdict = f"breaks {len(failures)} of" if failures else "obeys all"
    emit("\n\n".join(["", *failures, f"{name} {verdict} {len(laws)} laws."]).removeprefix("\n"))
    if failures:
        raise Exit(1)
