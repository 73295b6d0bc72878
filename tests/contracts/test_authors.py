"""What the author of a policy can do with the contracts, and what they cannot do by mistake."""

import contextlib

import numpy as np
import pytest
from attrs import evolve, frozen

import treealgo as ta
from tests.engine.binned.cases import mixed_table
from treealgo import contracts, splitters
from treealgo.testing import brute_force

TABLE = mixed_table(80)
X = TABLE.drop(columns=["label", "amount", "weight"])


def writable(name, shown):
    """The arrays that a policy could write to, through all the public names of what it is shown."""
    if isinstance(shown, np.ndarray):
        return {name} if shown.flags.writeable else set()
    if not type(shown).__module__.startswith(("treealgo.contracts", "treealgo.engine")):
        return set()
    contract = next(each for each in type(shown).__mro__ if "engine" not in each.__module__)
    found = set()
    for member in (each for each in dir(contract) if not each.startswith("_")):
        with contextlib.suppress(ta.PolicyError):  # Some are known only at some points.
            found |= writable(f"{name}.{member}", getattr(shown, member))
    return found


def spying(policy, methods, asked, found):
    """A subclass of the policy, which notes what is writable in the arguments of some methods."""

    def spy(method):
        def call(self, *shown):
            asked.add(method)
            for each in shown:
                if not isinstance(each, contracts.Policy):
                    found.update(writable(method, each))
            return getattr(type(policy), method)(self, *shown)

        return call

    cls = type("Spy", (type(policy),), {"__slots__": (), **{each: spy(each) for each in methods}})
    return cls(**{field.alias: getattr(policy, field.name) for field in policy.__attrs_attrs__})


@pytest.mark.parametrize("max_bins", [None, 8])
def test_every_array_that_a_policy_is_shown_is_read_only(max_bins):
    parts = {
        "criterion": (ta.criteria.gain_ratio, ["score", "scale", "impurity"]),
        "numeric": (
            splitters.threshold(by_gain=True, max_bins=max_bins),
            ["groupings", "thresholds"],
        ),
        "selector": (ta.selection.lower_mean_first(), ["shortlist", "select", "mirrors"]),
        "leaf": (ta.leaf_models.laplace(), ["value", "loss", "outputs", "forbids"]),
        "missing": (ta.missing.surrogates(), ["route", "fallback", "admits"]),
        "stop": (ta.stopping.max_leaves(5), ["before", "forbids", "after", "budget"]),
    }
    asked, found = set(), set()
    spies = {part: spying(*given, asked, found) for part, given in parts.items()}
    ta.grow(X, TABLE["label"], ta.Algorithm(**spies))
    assert asked == {method for _, methods in parts.values() for method in methods}
    assert found == set()


def test_rows_are_read_only_too():
    asked, found = set(), set()
    statistic = spying(ta.criteria.moments, ["measure", "orders"], asked, found)

    @ta.criterion(statistic=statistic, raw=True)
    def any_split(splits):
        found.update(*(writable("raw", rows) for rows in splits.raw()))
        return np.ones(len(splits))

    @frozen
    class looks(contracts.Pruner):
        needs_rows = True

        def prune(self, tree, training):
            found.update(writable("y", training.sample.y), writable("w", training.sample.weights))
            for cells in training.sample.features:
                found.update(writable("x", cells.values), writable("mask", cells.mask))
            return tree

    @ta.leaf_model(raw=True)
    def lowest(nodes):
        found.update(*(writable("raw", rows) for rows in nodes.raw()))
        return [rows.y[0] for rows in nodes.raw()]

    algorithm = ta.cart(criterion=any_split, leaf=lowest, stop="max_depth(1)", prune=looks())
    ta.grow(X, TABLE["amount"], algorithm, weights=TABLE["weight"])
    assert (asked, found) == ({"measure", "orders"}, set())


@pytest.mark.parametrize(
    ("part", "splitter"),
    [
        ("numeric", splitters.threshold(min_gap=0.05, max_bins=9)),
        ("categorical", splitters.multiway()),
        ("categorical", splitters.one_vs_rest()),
        ("categorical", splitters.subsets()),
        ("categorical", splitters.subsets(exact_up_to=2)),
        ("ordered", splitters.subsets(sort=True)),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("criterion", "y"), [("gini", "label"), ("squared_error", "amount")])
def test_the_groupings_of_a_built_in_splitter_are_what_growth_tries(part, splitter, criterion, y):
    by_groupings = spying(splitter, ["groupings"], set(), set())
    algorithm = ta.cart(criterion=criterion, **{part: splitter})
    tree = ta.grow(X, TABLE[y], algorithm)
    assert ta.grow(X, TABLE[y], evolve(algorithm, **{part: by_groupings})) == tree


def test_a_splitter_places_its_own_thresholds():
    class geometric(splitters.threshold):
        def thresholds(self, cuts):
            return np.sqrt(cuts.below * cuts.above)

    table = {"x": [1.0, 2.0, 8.0, 9.0]}, list("aabb"), ta.cart(numeric=geometric())
    assert ta.grow(*table).root.test.value == brute_force(*table).root.test.value == 4


def test_a_threshold_that_does_not_part_its_values_is_refused():
    class too_high(splitters.threshold):
        def thresholds(self, cuts):
            return cuts.above

    with pytest.raises(ta.PolicyError, match=r"threshold 8 for a cut between 2 and 8 in 'x'"):
        ta.grow({"x": [1, 2, 8, 9]}, list("aabb"), ta.cart(numeric=too_high()))


def test_a_missing_value_policy_chooses_its_own_surrogates():
    class only_levels(contracts.Missing):
        max_surrogates = 1

        def admits(self, surrogates):
            return ~surrogates.has_order

    X = {"x": range(6), "same": range(6), "z": list("ppqqqq"), "w": list("ppqqqq")}
    table = X, list("aaabbb"), ta.cart(missing=only_levels())
    (surrogate,) = ta.grow(*table).root.surrogates
    assert (surrogate.test.feature, surrogate.agreement) == ("z", pytest.approx(5 / 6))
    assert ta.grow(*table) == brute_force(*table)


def test_a_pruner_regrows_on_a_sample_or_on_weights():
    regrown = []

    @frozen
    class halves(contracts.Pruner):
        needs_rows = True

        def prune(self, tree, training):
            is_first = np.arange(len(training.sample)) < 40
            regrown.append(training.regrow(training.sample.take(is_first)))
            regrown.extend(training.regrow_many(np.array([is_first, ~is_first], float)))
            return tree

    numbers = X[["fine"]]
    ta.grow(numbers, TABLE["label"], ta.cart(prune=halves()))
    first, second = (ta.grow(numbers[rows], TABLE["label"][rows]) for rows in np.s_[:40, 40:])
    assert regrown == [first, first, second]


def test_a_tree_that_lacks_a_level_predicts_the_whole_sample_rightly():
    predicted = []

    @frozen
    class without_the_first(contracts.Pruner):
        needs_rows = True

        def prune(self, tree, training):
            (regrown,) = training.regrow_many(np.array([[0.0, 1, 1]]))
            predicted.extend(ta.predict(regrown, training.sample))
            return tree

    ta.grow({"z": list("pqr")}, list("aab"), ta.cart(prune=without_the_first()))
    assert predicted[1:] == ["a", "b"]


@pytest.mark.parametrize("weights", [[[1.0, 1]], [[1, np.nan, 1]], [[1, -1, 1]], [[0, 0, 0]]])
def test_a_pruner_cannot_regrow_on_bad_weights(weights):
    @frozen
    class careless(contracts.Pruner):
        needs_rows = True

        def prune(self, tree, training):
            return next(training.regrow_many(np.array(weights)))

    with pytest.raises(ta.DataError, match="weights"):
        ta.grow({"x": [1, 2, 3]}, list("aab"), ta.cart(prune=careless()))


@pytest.mark.parametrize(("kind", "levels"), [("ordered", (1, 3)), ([3, 2, 1], (3, 2, 1))])
def test_a_fold_has_the_same_levels_in_grow_and_in_prune(kind, levels):
    seen = []

    @frozen
    class looks(contracts.Pruner):
        needs_rows = True

        def prune(self, tree, training):
            (fold,) = training.regrow_many([[1, 0, 1]])
            seen.append(fold.schema.features[0].levels)
            return tree

    X, y = {"x": [1, 2, 3]}, list("aab")
    ta.grow(X, y, ta.cart(prune=looks()), kinds={"x": kind})
    ta.prune(ta.grow(X, y, kinds={"x": kind}), looks(), X, y)
    assert seen == [levels, levels]
