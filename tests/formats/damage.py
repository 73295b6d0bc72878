"""Damaged documents for `from_json`. As a script, it tries many with time and memory capped.

python -m tests.formats.damage FIRST_SEED LAST_SEED
"""

import copy
import json
import sys
import warnings
from random import Random

import numpy as np

import treealgo as ta
from tests.handmade import random_case
from treealgo.compiling import compiled

JUNK = [
    *(None, True, False, -1, 0, 1, 2, 3, 2**31, 2**63, 2**64, -(2**63), 10**400),
    *(0.5, -0.0, 1e300, 1.7e308, 5e-324, "", "stay", "spread", "\ud800", "\0", "<", ">="),
    *("numeric", "ordered", "boolean", "date", "datetime", "duration", "groups", "presence"),
    *([], [[]], [0], [0, 0], [None], {}, {"": ""}, {"float": 1}, {"float": []}),
    *({"float": text} for text in ("nan", "inf", "-inf", "1")),
    *({"integer": text} for text in ("1", "9" * 5000, "-9223372036854775809", "")),
    *({"date": text} for text in ("2020-01-01", "0000-00-00")),
    *({"datetime": text} for text in ("2020-01-01", "0001-01-01T00:00+14:00", "2020-01-01T00:00Z")),
    *({"duration": text} for text in ("0", "-9223372036854775808", "9" * 30)),
]

_TABLE = {"x": [1, 2, None, 4, 5, 6], "z": [6, 5, 4, 3, 1, 2], "c": list("ppqqrr")}
_LABELS, _NUMBERS = list("aabbab"), [1.0, 2.0, 4.0, 8.0, 3.0, 9.0]
# What `random_case` does not make: the target and the algorithm of other kinds of tree.
KINDS = {
    "probabilities": (_LABELS, "cart(leaf=laplace, missing=fractional)"),
    "vector": (_NUMBERS, "cart(criterion=squared_error, leaf=quantile((0.1, 0.9)))"),
    "several classes": ({"v": _LABELS, "w": list("xyzxyy")}, "cart(missing=surrogates)"),
    "several numbers": ({"v": _NUMBERS, "w": _NUMBERS[::-1]}, "cart(criterion=squared_error)"),
}


def grown(kind):
    return ta.to_json(ta.grow(_TABLE, *KINDS[kind]))


def damaged(seed, text=None):
    """The saved `text`, or else that of a random tree, with a few random faults."""
    random = Random(seed)
    text = text or ta.to_json(random_case(random.randrange(10_000), rows=0).tree)
    if random.random() < 0.2:
        data, at = text.encode(), random.randrange(len(text))
        return (
            data[:at] + random.randbytes(random.randint(0, 2)) + data[at + random.randint(0, 9) :]
        )
    document = json.loads(text)
    for _ in range(random.choice([1, 1, 1, 2, 5])):
        _damage(random, document)
    return json.dumps(document)


def _damage(random, document):
    places = [(document, key) for key in document]
    for holder, key in places:
        if isinstance(inner := holder[key], dict | list):
            places += [
                (inner, k) for k in (inner if isinstance(inner, dict) else range(len(inner)))
            ]
    holder, key = random.choice(places)
    match random.randrange(5):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, list):
            holder.insert(random.randrange(len(holder)), copy.deepcopy(holder[key]))
        case 1 | 2:
            holder[key] = copy.deepcopy(random.choice([h[k] for h, k in places if k == key]))
        case _:
            holder[key] = copy.deepcopy(random.choice(JUNK))


def check(text):
    """The document is refused with a FormatError, or else is a tree or forest that works."""
    try:
        tree = ta.from_json(text)
    except ta.FormatError:
        return False
    assert ta.from_json(ta.to_json(tree)) == tree
    with warnings.catch_warnings(action="error"), compiled(False):
        warnings.simplefilter("ignore", ta.TreeAlgoWarning)  # These rows are mostly gaps.
        rows = {each.name: [None, *(each.levels or [None])[:1]] for each in tree.schema.features}
        for row in [{name: cells[:1] for name, cells in rows.items()}, rows] if rows else []:
            assert len(ta.predict(tree, row)) == len(ta.apply(tree, row))
            if tree.schema.output.kind == "class":
                totals = ta.predict_proba(tree, row).sum(1)
                np.testing.assert_allclose(totals, len(tree.schema.targets), rtol=1e-5)
    for each in tree.trees if isinstance(tree, ta.Forest) else [tree]:
        assert str(each)
        compile(ta.to_python(each), "tree", "exec")
    return True


def oversized():
    """Long documents that would take quadratic time, or deep recursion, if read carelessly."""
    size = 20_000
    yield "[" * 10**6
    yield '{"format":' * 10**5
    yield '{"format": "treealgo", "version": ' + "9" * 10**6 + "}"
    document = json.loads(ta.to_json(random_case(0, rows=0).tree))
    fork = {"test": None, "children": None}
    ring = [fork | {"children": [(n + 1) % size]} for n in range(size)]
    yield json.dumps(document | {"nodes": ring})
    diamonds = [fork | {"children": [n + 1, n + 1]} for n in range(size)]
    yield json.dumps(document | {"nodes": [*diamonds, {}]})
    levels = {"name": "y", "kind": "categorical", "levels": list(range(10 * size)), "utc": False}
    yield json.dumps(document | {"target": levels, "nodes": [{"prediction": -1}]})


if __name__ == "__main__":
    import resource

    first, last = map(int, sys.argv[1:])
    with open("/proc/self/statm") as status:
        memory = int(status.read().split()[0]) * resource.getpagesize() + 2**29
    seconds = 60 + (last - first) // 20
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    assert not any(map(check, oversized()))
    accepted = 0
    for seed in range(first, last):
        try:
            accepted += check(damaged(seed))
        except Exception as error:
            error.add_note(f"The seed was {seed}.")
            raise
    print(f"{accepted} accepted, {last - first - accepted} refused")
