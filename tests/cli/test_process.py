"""Files, streams, signals and locales."""

import os
import signal
import subprocess
import sys

import pytest

import treealgo as ta

GROW = "grow loan.csv --target 类别"
posix = pytest.mark.skipif(os.name != "posix", reason="Needs signals, modes and terminals.")


def start(command, before="", **options):
    script = f"{before}\nimport runpy; runpy.run_module('treealgo', run_name='__main__')"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", script, *command.split()], **pipes | options)


def test_output_goes_to_a_file_and_leaves_nothing_else(run, folder):
    result = run(f"{GROW} --output tree.txt")
    assert (result.out, (folder / "tree.txt").read_text("utf-8")) == ("", run(GROW).out)
    assert sorted(os.listdir()) == ["loan.csv", "penguins.csv", "tree.txt"]


def test_the_ending_of_the_output_chooses_the_format_unless_one_is_named(run, folder):
    run(f"{GROW} --output tree.json")
    run("show tree.json --output tree.SVG")
    run("show tree.json --output rules.sql --format rules")
    assert "<svg" in (folder / "tree.SVG").read_text("utf-8")
    assert (folder / "rules.sql").read_text("utf-8").startswith("IF ")


def test_a_tree_can_be_piped_between_commands(run):
    saved = run(f"{GROW} --save -").out
    assert run("show -", stdin=saved.encode()).out == run(GROW).out


@posix
def test_an_input_is_never_overwritten(run, folder):
    before = (folder / "loan.csv").read_bytes()
    os.symlink("loan.csv", "link.json")
    run(f"{GROW} --save ./loan.csv").refused("already uses")
    run(f"{GROW} --save link.json").refused("already uses")
    run(f"{GROW} --save a.json --output a.json").refused("already uses")
    run(f"{GROW} --save a.json")
    run("predict a.json loan.csv --output a.json").refused("already uses")
    assert (folder / "loan.csv").read_bytes() == before


def test_a_place_that_cannot_be_written_is_refused_before_the_work(run):
    for place, word in [(".", "folder"), ("absent/t.json", "absent"), ("t.xlsx", "text")]:
        result = run(f"{GROW} --save {place}")
        result.refused(word)
        assert "Read" not in result.err


def test_a_failed_write_keeps_the_old_file(run, write, folder, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    run(f"{GROW} --save {write('old', 't.json')}").refused("t.json", "No space")
    assert (folder / "t.json").read_text() == "old"
    assert len(os.listdir()) == 3


@posix
def test_a_replaced_file_keeps_its_mode_and_its_links(run, write, folder):
    os.chmod(write("old", "t.json"), 0o600)
    os.symlink("t.json", "link.json")
    run(f"{GROW} --save link.json")
    assert ta.from_json((folder / "t.json").read_bytes()).classes == ("否", "是")
    assert os.stat("t.json").st_mode & 0o777 == 0o600


def test_a_small_csv_file_needs_no_heavy_import_and_output_is_utf_8_in_any_locale(run):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    heavy = "'numba sklearn scipy openpyxl hypothesis'.split()"
    barred = f"import sys; sys.modules.update(dict.fromkeys({heavy}))"
    out, err = start(GROW, barred, env=os.environ | ascii_only).communicate()
    assert (out.decode().splitlines(), b"\x1b" in err) == (run(GROW).out.splitlines(), False), err


def test_the_version_is_the_packages(run):
    assert run("--version").out == f"treealgo {ta.__version__}\n"


def test_without_the_extra_it_says_what_to_install():
    process = start(GROW, "import sys; sys.modules['typer'] = None")
    _, err = process.communicate()
    assert (process.returncode, len(err.splitlines())) == (1, 1)
    assert b"[cli]" in err


@posix
def test_a_closed_pipe_is_quiet(run):
    run(f"{GROW} --save t.json")
    reader, writer = os.pipe()
    os.close(reader)
    _, err = start("show t.json", stdout=writer).communicate()
    os.close(writer)
    assert err == b""


@posix
def test_ctrl_c_is_quiet():
    os.mkfifo("slow.csv")
    handled = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    process = start("grow slow.csv --target y", handled)
    with open("slow.csv", "w"):  # This returns once the command is reading.
        process.send_signal(signal.SIGINT)
    assert (*process.communicate(), process.returncode) == (b"", b"", 130)


@posix
def test_a_terminal_gets_a_progress_bar_on_standard_error(run):
    ours, theirs = os.openpty()
    process = start(GROW, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    out, _ = process.communicate()
    os.set_blocking(ours, False)
    shown = b"".join(iter(lambda: _available(ours), b""))
    os.close(ours), os.close(theirs)
    assert b"Growing" in shown and b"100%" in shown
    assert out.decode() == run(GROW).out


def _available(descriptor):
    try:
        return os.read(descriptor, 4096)
    except BlockingIOError:
        return b""
