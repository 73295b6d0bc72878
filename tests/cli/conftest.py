import io
import shutil
import sys
import warnings
from pathlib import Path

import pytest
from attrs import frozen

import treealgo as ta
from treealgo.cli import main
from treealgo.cli.notation import Notation
from treealgo.cli.reading.frames import read_training
from treealgo.data.cells import decode, read_cells

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@frozen
class Run:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Assert that there was no result, and one message that holds these words."""
        messages = sum(line.startswith("Error:") for line in self.err.splitlines())
        assert (self.status != 0, self.out, messages) == (True, "", 1), self.err
        message = self.err.partition("Error:")[2]
        assert [word for word in words if word not in message] == [], message


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test works in its own folder, beside copies of the example tables."""
    for name in ("penguins.csv", "loan.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(capsys, monkeypatch):
    """Run a command in this process. The first argument is split at spaces."""

    def run(command, *more, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([*command.split(), *more])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def write(folder):
    def write(content, name="t.csv"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def grown(run):
    """The tree that `treealgo grow` gives for these arguments."""

    def grown(arguments, *more, **stdin):
        result = run(f"grow --format json {arguments}", *more, **stdin)
        assert result.status == 0, result.err
        return ta.from_json(result.out)

    return grown


@pytest.fixture
def columns():
    """The values that the library finds in a file's columns, when `y` is the target."""

    def values(name, array):
        cells = read_cells(name, array)
        known = iter(decode(cells.column, cells.values[~cells.gaps()]))
        return [None if gap else next(known) for gap in cells.gaps()]

    def columns(name, **notation):
        with warnings.catch_warnings(action="ignore", category=ta.TreeAlgoWarning):
            frame = read_training(Path(name), Notation(**notation), "y", regression=False)
        return {name: values(name, array) for name, array in frame.X.items()}

    return columns


@pytest.fixture
def penguins():
    return (EXAMPLES / "penguins.csv").read_text("utf-8")


@pytest.fixture
def clean(grown):
    return grown("penguins.csv --target species")
