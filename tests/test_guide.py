"""The guide's files and commands, which tests/test_docs.py leaves alone, and the plugins' pages."""

import ast
import doctest
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs/plugins.md").read_text("utf-8")
PLUGINS = sorted(path.parent for path in ROOT.glob("plugins/*/pyproject.toml"))
PUBLIC = "contracts criteria measures missing pruning selection splitters stopping testing"
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(text, language=r"\w+"):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


@pytest.fixture
def run(tmp_path):
    """Run a command in a temporary folder. pip installs there too, and uses no network."""
    site = str(tmp_path / "site")
    environment = os.environ | {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "PYTHONPATH": site,
    }
    offline = ["--target", site, "--no-index", "--no-deps", "--no-build-isolation"]

    def run(*words):
        words = [*words, *offline] if words[0] == "pip" else words
        done = subprocess.run(
            words, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
        return done.stdout

    return run


def test_the_guide_leads_to_a_tested_and_installed_plugin(run, tmp_path):
    shutil.copy(ROOT / "docs/examples/penguins.csv", tmp_path)
    for block in blocks(GUIDE):
        if named := re.match(r"# (my-trees/\S+)\n", block):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(block, "utf-8")
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(GUIDE, "sh")), re.M)
    assert {command.split()[0] for command, _ in steps} == {"pip", "pytest", "treealgo", "python"}
    for command, expected in steps:
        output = run(*shlex.split(command))
        wanted = expected.strip() or "..."
        assert doctest.OutputChecker().check_output(wanted, output.strip(), FLAGS), output


def test_the_plugins_install_and_the_examples_in_their_readmes_run(run):
    run("pip", "install", *PLUGINS)
    listed = run("treealgo", "plugins")
    assert "does not load" not in listed
    assert len(PLUGINS) == 6 and all(f"treealgo-{plugin.name}" in listed for plugin in PLUGINS)
    pages = "".join((plugin / "README.md").read_text("utf-8") for plugin in PLUGINS)
    run("python", "-c", "".join(blocks(pages, "python")))


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda plugin: plugin.name)
def test_a_plugin_imports_only_public_names(plugin):
    public = {f"treealgo.{name}" for name in PUBLIC.split()}
    for file in plugin.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.ImportFrom(str(module), names) if module.split(".")[0] == "treealgo":
                    assert module in public, file
                    exported = importlib.import_module(module).__all__
                    assert {each.name for each in names} <= set(exported), file
                case ast.Import(names):
                    assert not any(each.name.startswith("treealgo.") for each in names), file
