"""An exported module's `predict`, `predict_proba` and `apply`, as source text."""

from treealgo.model.schema import Schema
from treealgo.rounding import VOTE_TOLERANCE

_OPENING = '''\
"""A decision tree, with the functions `predict`, `predict_proba` and `apply`.

Each takes a row: a dict that has a value, or None, for each of FEATURES.
"""

import collections.abc
import datetime
import decimal
import numbers
import re
'''

_PREDICT = '''\
def predict(row):
    """The tree's prediction."""
    return PREDICTIONS[apply(row)]
'''

_PREDICT_SPREAD = '''\
def predict(row):
    """The tree's prediction."""
    ends, is_spread = _ends(row)
    return _blend(ends) if is_spread else PREDICTIONS[ends[0][0]]
'''

_PROBABILITIES = '''\
def predict_proba(row):
    """The probability of each class, as a dict."""
    shares = PROBABILITIES[apply(row)]
    return {label: shares.get(k, 0.0) for k, label in enumerate(CLASSES)}
'''

_PROBABILITIES_SPREAD = '''\
def predict_proba(row):
    """The probability of each class, as a dict."""
    ends, _ = _ends(row)
    return dict(zip(CLASSES, _mean(ends, PROBABILITIES)))
'''

_NO_PROBABILITIES = """\
def predict_proba(row):
    raise ValueError("This tree predicts numbers, so it has no class probabilities. Use predict.")
"""

_APPLY = '''\
def apply(row):
    """The number of the node where the row ends."""
    row = {name: _read(name, row[name]) for name in FEATURES}
    node = 0
    while node in FORKS and (child := FORKS[node](row)) != node:
        node = child
    return node
'''

_APPLY_SPREAD = '''\
def apply(row):
    """The number of the node where the row ends. A spread row follows the heaviest branch."""
    row = {name: _read(name, row[name]) for name in FEATURES}
    node = 0
    while node in FORKS and (child := FORKS[node](row)) != node:
        node = HEAVIEST[node] if isinstance(child, dict) else child
    return node
'''

_ENDS = '''\
def _ends(row):
    """Each node where a part of the row ends, with that part, and whether the row was spread."""
    row = {name: _read(name, row[name]) for name in FEATURES}
    ends, pending, is_spread = [], [(0, 1.0)], False
    while pending:
        node, part = pending.pop()
        target = FORKS[node](row) if node in FORKS else node
        if isinstance(target, dict):
            pending += [(child, part * share) for child, share in target.items()]
            is_spread = True
        elif target == node:
            ends.append((node, part))
        else:
            pending.append((target, part))
    return ends, is_spread
'''

_MEAN = '''\
def _mean(ends, table):
    """For each class, the mean of its figure in a table over the nodes where a row ends."""
    totals = [0.0] * len(CLASSES)
    for node, part in ends:
        for k, figure in table[node].items():
            totals[k] += part * figure
    return totals
'''

_BLEND_NUMBERS = """\
def _blend(ends):
    total = 0.0
    for node, part in ends:
        total += part * PREDICTIONS[node]
    return total
"""

_BLEND_VECTORS = """\
def _blend(ends):
    totals = [0.0] * len(OUTPUTS)
    for node, part in ends:
        totals = [total + part * value for total, value in zip(totals, PREDICTIONS[node])]
    return tuple(totals)
"""

_BLEND_CLASSES = f"""\
def _blend(ends):
    votes = _mean(ends, VOTES)
    enough = max(votes) - {VOTE_TOLERANCE}
    return next(label for label, vote in zip(CLASSES, votes) if vote >= enough)
"""

_BLEND_TARGETS = f"""\
def _blend(ends):
    means = _mean(ends, VOTES)
    labels = []
    for name in OUTPUTS:
        votes = [(label, vote) for (target, label), vote in zip(CLASSES, means) if target == name]
        enough = max(vote for _, vote in votes) - {VOTE_TOLERANCE}
        labels.append(next(label for label, vote in votes if vote >= enough))
    return tuple(labels)
"""


def sources(schema: Schema, spreads: bool) -> list[str]:
    """The head of the module. A tree that `spreads` rows over branches needs the longer forms."""
    is_class = schema.output.kind == "class"
    if not spreads:
        return [_OPENING, _PREDICT, _PROBABILITIES if is_class else _NO_PROBABILITIES, _APPLY]
    if not is_class:
        blend = _BLEND_VECTORS if schema.output.kind == "vector" else _BLEND_NUMBERS
        return [_OPENING, _PREDICT_SPREAD, _NO_PROBABILITIES, _APPLY_SPREAD, _ENDS, blend]
    blend = _BLEND_TARGETS if len(schema.targets) > 1 else _BLEND_CLASSES
    return [_OPENING, _PREDICT_SPREAD, _PROBABILITIES_SPREAD, _APPLY_SPREAD, _ENDS, _MEAN, blend]
