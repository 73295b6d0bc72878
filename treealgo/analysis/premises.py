"""The condition that selects a node's rows, for a reader to take away and apply.

Unlike a printed rule, it has the missing values and unseen levels that come to the node in the
condition itself. Surrogates and rows that go down every branch fit no such condition, so it leaves
those rows out, and caveats say so.
"""

from collections.abc import Sequence

import numpy as np

from treealgo.analysis.clauses import Clause, Share
from treealgo.analysis.offers import Replay
from treealgo.contracts import Missing
from treealgo.contracts.asking import overrides
from treealgo.contracts.pruner import reserves_rows
from treealgo.model.conditions import Known
from treealgo.model.nodes import AnyNode
from treealgo.model.schema import code_of
from treealgo.model.tree import Tree
from treealgo.wording.conditions import condition_text
from treealgo.wording.values import count_text, levels_text, name_text, percent_text


def premise_text(clause: Clause) -> str:
    """What passes a clause whole, as in `x > 3`, `(x <= 3 or missing)` or `x is missing`."""
    name = name_text(clause.feature)
    cases = ["missing"] if clause.missing == 1 else []
    if clause.unseen == 1 and not isinstance(clause.condition, Known):
        cases.append("unseen")
    if clause.condition is not None:
        cases.insert(0, condition_text(clause.condition))
    elif cases:
        cases[0] = f"{name} is {cases[0]}"
    else:
        return f"{name} in {{}}"
    return cases[0] if len(cases) == 1 else f"({' or '.join(cases)})"


def caveats(
    tree: Tree, number: int, node: AnyNode, clauses: Sequence[Clause], replay: Replay | None
) -> list[str]:
    """A sentence for each way in which the premises may select other rows than a node counts."""
    cases = [case for clause in clauses for case in _cases_left_out(clause)]
    in_part = [f"{text} ({percent_text(share)})" for text, share in cases if share is not None]
    by_surrogates = [text for text, share in cases if share is None]

    sentences = []
    if in_part:
        sentences.append(f"Part of a row also comes here if {', or if '.join(in_part)}.")
    if by_surrogates:
        sentences.append(
            f"Surrogates may also send a row here if {', or if '.join(by_surrogates)}."
        )
    if cases:
        sentences.append("No plain rule can say that, so this one leaves such rows out.")
    if cases and replay and not replay.is_honest and node.rows:
        left_out = _rows_left_out(replay, number, clauses)
        some = f"{node.rows - left_out} of the {count_text(node.rows, 'row')}"
        sentences.append(f"It selects {some if left_out else 'all the rows'} counted here.")
    return sentences + _on_rows_not_counted(tree, replay)


def _on_rows_not_counted(tree: Tree, replay: Replay | None) -> list[str]:
    """Sentences on the rows of the training table that the tree's counts leave out."""
    algorithm = replay.algorithm if replay else tree.algorithm
    causes = []
    if algorithm and any(map(reserves_rows, algorithm.prune)):
        causes.append("The counts leave out part of the table, since some rows were held out.")
    if replay and replay.ignored:
        rows = count_text(replay.ignored, "row")
        causes.append(f"The counts leave out {rows} that training ignored for missing values.")
    if not replay and algorithm and overrides(algorithm.missing, Missing, "ignores"):
        causes.append("The counts leave out any rows that training ignored for missing values.")
    return [*causes, "The rule may select those too."] if causes else []


def _cases_left_out(clause: Clause) -> list[tuple[str, Share]]:
    """The values that pass a clause only in part, or by surrogates, each with its share."""
    kinds: dict[Share, list[str]] = {}
    for kind, share in (("missing", clause.missing), ("unseen", clause.unseen)):
        if share not in (0, 1):
            kinds.setdefault(share, []).append(kind)
    for share in dict.fromkeys(share for _, share in clause.absent):
        levels = levels_text(level for level, own in clause.absent if own == share)
        kinds.setdefault(share, []).append(f"in {{{levels}}}")
    name = name_text(clause.feature)
    return [(f"{name} is {' or '.join(texts)}", share) for share, texts in kinds.items()]


def _rows_left_out(replay: Replay, number: int, clauses: Sequence[Clause]) -> int:
    """How many of the training rows at a node are among the `_cases_left_out`."""
    rows, _ = replay.ends.at(number)
    features = {cells.column.name: cells for cells in replay.sample.features}
    is_left_out = np.zeros(len(rows), bool)
    for clause in clauses:
        cells = features[clause.feature].take(rows)
        is_missing = cells.gaps()
        if clause.missing != 1:
            is_left_out |= is_missing
        if clause.absent:
            codes = np.array([code_of(cells.column, level) for level, _ in clause.absent])
            is_left_out |= ~is_missing & np.isin(cells.values, codes)
    return int(is_left_out.sum())
