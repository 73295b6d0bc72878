"""The prediction for a row that is spread over branches: a weighted sum, with each node in it once.

value(fork) = Σ value(child) × (1 if the row goes there, its share if it is spread, else 0)
"""

from attrs import frozen

from treealgo.arrays import Floats
from treealgo.formats.sql.dialects import Dialect
from treealgo.formats.sql.routes import Router
from treealgo.model.arrays import route_code
from treealgo.model.nodes import Fork, Route
from treealgo.model.targets import class_slices
from treealgo.model.tree import Tree, child_numbers, derived, walk
from treealgo.prediction.answers import answers, branch_shares
from treealgo.rounding import VOTE_TOLERANCE

# An engine's parser can hold only so many states open. These many are open:
_PLAIN_STATES = 10  # around the sum for a number or for two classes;
_WINNER_STATES = 20  # around each sum for more classes;
_LET_STATES = 6  # around a fork's terms, where its route has a name;
_CASE_STATES = 6  # inside a CASE.

# A fork of more branches works out its route once and names it. A longer sum is bracketed in parts.
_FEW = 8


@frozen
class _Term:
    """Some SQL, and the most parser states that are open anywhere inside it."""

    text: str
    states: int


def weighted_sum(tree: Tree, values: Floats, router: Router) -> str:
    """The mean of the `values` of the nodes where a row ends, weighted by its part in each."""
    return _Adder(tree, router).total(values, _PLAIN_STATES)


def weighted_vote(tree: Tree, position: int, router: Router) -> str:
    """The class that such a mean of probabilities comes to, for the target at this position."""
    dialect = router.dialect
    schema = tree.schema
    values = derived(tree, answers)
    adder = _Adder(tree, router)
    votes = schema.costs.votes(values[:, class_slices(schema.targets)[position]]).T
    labels = [dialect.literal(label) for label in schema.targets[position].levels]
    if len(labels) == 2:
        lead = adder.total(votes[1] - votes[0], _PLAIN_STATES)
        return f"CASE WHEN {lead} > {VOTE_TOLERANCE} THEN {labels[1]} ELSE {labels[0]} END"
    totals = [adder.total(each, _WINNER_STATES) for each in votes]
    return dialect.winner(labels, totals, router.free_name)


class _Adder:
    def __init__(self, tree: Tree, router: Router) -> None:
        self._router = router
        self._children = derived(tree, child_numbers)
        self._forks = {n: node for n, node in enumerate(walk(tree)) if isinstance(node, Fork)}
        self._predicates = {
            number: self._route_predicates(fork) for number, fork in self._forks.items()
        }

    def total(self, values: Floats, states_around: int) -> str:
        """The sum, given a value for each node. Subtrees that would add only zeros are left out."""
        dialect = self._router.dialect
        plain = values.tolist()
        # Going backwards, `sums` holds the subtrees whose parents are still to come.
        sums: dict[int, _Term] = {}
        for number in reversed(self._forks):
            if terms := self._terms(number, plain, sums):
                sums[number] = self._bracketed(self._forks[number], terms)
                if states_around + sums[number].states > dialect.nesting:
                    raise dialect.too_deep()
        return sums[0].text if sums else dialect.number(0.0)

    def _route_predicates(self, fork: Fork) -> dict[Route, str]:
        router = self._router
        if len(fork.children) <= _FEW:
            return router.predicates(fork)
        return {route: f"{router.free_name} = {route_code(route)}" for route in router.routes(fork)}

    def _terms(self, number: int, values: list[float], sums: dict[int, _Term]) -> list[_Term]:
        """One term for each fork below, and one for all the rows that end here or in a leaf."""
        dialect = self._router.dialect
        when = self._predicates[number]
        children = self._children[number]
        shares = branch_shares(self._forks[number].children)
        terms = []
        ends: dict[Route, float] = {"stay": values[number], "spread": 0.0}
        for branch, (child, share) in enumerate(zip(children, shares, strict=True)):
            if child in sums:
                below = sums.pop(child)
                part = _case(dialect, when, {branch: 1.0, "spread": share})
                terms.append(_Term(f"{below.text}\n* {part}", below.states))
            elif child not in self._forks:
                ends[branch] = values[child]
                ends["spread"] += share * values[child]
        if here := _case(dialect, when, ends):
            terms.append(_Term(here, _CASE_STATES))
        return terms

    def _bracketed(self, fork: Fork, terms: list[_Term]) -> _Term:
        terms.sort(key=lambda term: -term.states)
        while len(terms) > _FEW:
            terms = [_sum(terms[start : start + _FEW]) for start in range(0, len(terms), _FEW)]
        whole = _sum(terms)
        if len(fork.children) <= _FEW:
            return whole
        router = self._router
        text = router.dialect.let(router.free_name, router.route_taken(fork), whole.text)
        return _Term(text, max(whole.states, 2 * _CASE_STATES) + _LET_STATES)


def _sum(terms: list[_Term]) -> _Term:
    """The first term is the cheapest place to nest: only a bracket is open before it."""
    states = max(term.states + (3 if position else 1) for position, term in enumerate(terms))
    return _Term("(" + "\n+ ".join(term.text for term in terms) + ")", states)


def _case(dialect: Dialect, when: dict[Route, str], values: dict[Route, float]) -> str:
    """The value for the route that a row takes, or no text at all if that is always zero."""
    arms = [
        f"WHEN {when[route]} THEN {dialect.number(value)}"
        for route, value in values.items()
        if value and route in when
    ]
    return f"CASE {' '.join(arms)} ELSE 0 END" if arms else ""
