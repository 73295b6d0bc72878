"""A program that follows the manual keeps working, apart from the breaks in the changelog.

`public_api.txt` has a line for each name, member and command-line option that the manual shows. Run
this file to record additions. To record a break, give its upgrade step in the changelog and delete
its line.
"""

import importlib
import inspect
import re
from pathlib import Path

import attrs
import pytest
import typer

import treealgo as ta
from treealgo.cli.app import app

RECORD = Path(__file__).with_name("public_api.txt")
ROOT = Path(__file__).parents[1]
MANUAL = [
    page
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if page.name not in ("architecture.md", "changelog.md")
]
EXTRAS = ("dask", "plot", "sklearn", "study", "testing")
# Only the library makes these, so their members are public and their constructors are not.
HANDED = {
    *("Branches", "Cuts", "Histogram", "Nodes", "Offers", "RawRows", "Rows", "Splits"),
    *(
        "Features",
        "Ranges",
        "Surrogates",
        "Training",
        "Progress",
        "Registration",
        "Study",
        "Subtree",
    ),
}


def sections(page):
    """For each heading of a page, the words in the code spans and examples below it."""
    found = [set()]
    for piece in re.findall(r"```.*?```|`[^`]+`|^#", page.read_text("utf-8"), re.S | re.M):
        if piece == "#":
            found.append(set())
        found[-1].update(re.findall(r"\w+", piece))
    return found


SECTIONS = [words for page in MANUAL for words in sections(page)]


def is_shown(name):
    """Whether one section of the manual has both a member and its owner.

    The member alone would not do, since words such as `rows` and `take` have many owners.
    """
    path = re.sub(r"\(.*?\)|\[.*?\]", "", name).split(".")
    wanted = set(path[-2:] if path[0] == "treealgo" else path)
    return any(wanted <= words for words in SECTIONS)


def shown_to_policies():
    """Values that policies are shown, and whose classes have no public name."""
    found = {}

    @ta.stopping.before
    def look(nodes):
        found["nodes.root"] = nodes.root
        return nodes.pure

    class looks(ta.contracts.Pruner):
        needs_rows = True

        def prune(self, tree, training):
            found["sample"] = training.sample
            found["sample.features[0]"] = training.sample.features[0]
            return tree

    ta.grow({"x": [1, 2]}, ["a", "b"], ta.cart(stop=look, prune=looks()))
    return found


def results():
    """Values that callers are handed, and whose classes they need not import."""
    X, y = {"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"]
    tree = ta.grow(X, y)
    rules, why, how = ta.rules(tree), ta.explain(tree, X, y), ta.explain(tree, row={"x": 1})
    changes = ta.diff(tree, ta.edits.cut(tree, []))
    return {
        "tree.schema": tree.schema,
        "tree.schema.target": tree.schema.target,
        "tree.schema.output": tree.schema.output,
        "rules()": rules,
        "rules()[0]": rules[0],
        "rules()[0].clauses[0]": rules[0].clauses[0],
        "explain()": why,
        "explain().offers[0]": why.offers[0],
        "explain(row)": how,
        "explain(row).steps[0]": how.steps[0],
        "diff()[0]": changes[0],
    }


def exported(module=ta):
    for name in module.__all__:
        value = getattr(module, name)
        yield f"{module.__name__}.{name}", value
        if inspect.ismodule(value):
            yield from exported(value)


def everything_exported():
    extras = [importlib.import_module(f"treealgo.{name}") for name in EXTRAS]
    return [each for module in (ta, *extras) for each in exported(module)]


def parameters(function):
    """Such as ['X', 'y', "algorithm='cart'", '*', 'weights=None']."""
    signature = inspect.signature(function)
    shown = []
    for each in signature.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in shown):
            shown.append("*")
        text = str(each.replace(annotation=each.empty))
        shown.append(text.split("=")[0] + "=..." if re.search(r"=<|\(.*,|, ", text) else text)
    return [word for word in shown if word != "self"]


def members(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("treealgo")]
    # What a built-in policy inherits is recorded once, under the contract.
    if issubclass(cls, ta.contracts.Policy):
        ours = [cls] if name.startswith("treealgo.contracts") and cls is not ta.Algorithm else []
    fields = [each.name for each in attrs.fields(cls)] if attrs.has(cls) else []
    for member in {*fields, *(each for base in ours for each in vars(base))}:
        if not member.startswith(("_", "set_")):
            value = getattr(cls, member, None)
            yield f"{name}.{member}", parameters(value) if inspect.isroutine(value) else None


def surface():
    """Each public name, with its parameters if it takes any."""
    found = {}
    owners = {name: type(value) for name, value in (results() | shown_to_policies()).items()}
    for name, value in everything_exported():
        makes = inspect.isclass(value) and not issubclass(value, Exception)
        called = inspect.isroutine(value) or (makes and value.__name__ not in HANDED)
        found[name] = parameters(value) if called else None
        if makes:
            owners[name] = value
    for owner, cls in owners.items():
        found |= {name: takes for name, takes in members(owner, cls) if is_shown(name)}
    for name, command in typer.main.get_command(app).commands.items():
        options = [word for each in command.params for word in each.opts if word.startswith("-")]
        found |= dict.fromkeys(f"$ treealgo {name} {option}".strip() for option in ["", *options])
    return found


def recorded():
    lines = (line.partition(": ") for line in RECORD.read_text("utf-8").splitlines())
    return {name: rest[1:-1].split(", ") if rest[1:-1] else [] if rest else None
            for name, _, rest in lines}  # fmt: skip


def accepts(new, old):
    """Whether every call that suited the old parameters means the same to the new."""
    if old is None or new is None:
        return old is None
    by_position = [word for word in old[: [*old, "*"].index("*")] if not word.startswith("**")]
    added = set(new) - set(old)
    return (
        new[: len(by_position)] == by_position
        and set(old) <= set(new)
        and all("=" in word or word.startswith("*") for word in added)
    )


def breaks():
    now = surface()
    return [
        name for name, old in recorded().items() if name not in now or not accepts(now[name], old)
    ]


def test_no_recorded_name_or_argument_has_gone_or_changed():
    assert breaks() == []


def test_every_addition_is_recorded():
    assert surface() == recorded(), "Run: python tests/test_public_api.py"


def test_the_reference_lists_every_name():
    words = set().union(*sections(ROOT / "docs" / "api.md"))
    laws = "treealgo.testing.laws."  # They have a table of their own.
    names = [name for name, _ in everything_exported() if not name.startswith(laws)]
    assert [name for name in names if name.split(".")[-1] not in words] == []


def test_the_manual_teaches_every_member_of_the_contracts():
    classes = {name: value for name, value in exported(ta.contracts) if inspect.isclass(value)}
    classes["nodes.root"] = type(shown_to_policies()["nodes.root"])
    names = [name for owner, cls in classes.items() for name, _ in members(owner, cls)]
    assert "treealgo.contracts.Splitter.thresholds" in names
    assert [name for name in names if not is_shown(name)] == []


@pytest.mark.parametrize(
    ("new", "works"),
    [
        ("a b=1 * c=2", True),
        ("a b=1 d=0 * e=0 c=2", True),
        ("a * b=1 c=2", False),
        ("b=1 a * c=2", False),
        ("a b=3 * c=2", False),
        ("a b=1 * d=2", False),
        ("a b=1 * c=2 d", False),
    ],
)
def test_only_optional_arguments_may_be_added(new, works):
    assert accepts(new.split(), ["a", "b=1", "*", "c=2"]) is works


if __name__ == "__main__":
    if broken := breaks():
        raise SystemExit(f"These would break programs, so put them back: {', '.join(broken)}")
    lines = [
        name if words is None else f"{name}: ({', '.join(words)})"
        for name, words in sorted(surface().items())
    ]
    RECORD.write_text("\n".join(lines) + "\n", "utf-8")
