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

    A broken law is shown with a minimal table, and makes the exit status 1. A law that does not
    apply is shown as skipped, with the reason.

    Example:
      treealgo check 'tsallis(q=2)'
    """
    from treealgo.testing.checking import EXAMPLES, checks
    from treealgo.testing.laws.law import PASSED, SKIPPED

    laws = checks(name, examples=examples or EXAMPLES, skip=skip or ())
    failures = []
    passes = 0
    for law, attempt in laws.items():
        try:
            outcome = attempt()
        except AssertionError as failure:
            failures.append(str(failure))
            emit(f"BROKEN  {law}")
            continue
        if outcome == PASSED:
            passes += 1
            emit(f"ok      {law}")
        else:
            emit(f"skipped {law}: {outcome.removeprefix(SKIPPED)}")
    for law in skip or ():
        emit(f"skipped {law}: --skip names it.")
    verdict = f"breaks {len(failures)} of" if failures else "obeys all"
    summary = f"{name} {verdict} {passes + len(failures)} applicable laws."
    emit("\n\n".join(["", *failures, summary]).removeprefix("\n"))
    if failures:
        raise Exit(1)
