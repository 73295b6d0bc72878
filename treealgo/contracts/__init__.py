"""`Algorithm`, the base class of each of its parts, and what those parts are shown."""

from treealgo.contracts.algorithm import Algorithm
from treealgo.contracts.criterion import Criterion, Impurity
from treealgo.contracts.cuts import Cuts
from treealgo.contracts.leaf_model import LeafModel
from treealgo.contracts.missing import Branches, Missing, Surrogates
from treealgo.contracts.nodes import Nodes
from treealgo.contracts.path_state import PathState
from treealgo.contracts.policy import Policy, frozen_value, number
from treealgo.contracts.pruner import Pruner, Training
from treealgo.contracts.raw import RawRows
from treealgo.contracts.selector import Features, Offers, Selector
from treealgo.contracts.splits import Splits
from treealgo.contracts.splitter import Histogram, Ranges, Splitter
from treealgo.contracts.statistic import Rows, Statistic, Terms
from treealgo.contracts.stop import Stop

__all__ = [
    "Algorithm",
    "Branches",
    "Criterion",
    "Cuts",
    "Features",
    "Histogram",
    "Impurity",
    "LeafModel",
    "Missing",
    "Nodes",
    "Offers",
    "PathState",
    "Policy",
    "Pruner",
    "Ranges",
    "RawRows",
    "Rows",
    "Selector",
    "Splits",
    "Splitter",
    "Statistic",
    "Stop",
    "Surrogates",
    "Terms",
    "Training",
    "frozen_value",
    "number",
]
