"""Decision trees from composable parts: ID3, C4.5, CART and your own.

>>> tree = ta.grow({"x": [1, 2, 3, 4]}, ["a", "a", "b", "b"], ta.cart())
>>> ta.predict(tree, {"x": [0, 5]}).tolist()
['a', 'b']
"""

from treealgo import (
    contracts,
    criteria,
    edits,
    leaf_models,
    measures,
    missing,
    pruning,
    registry,
    selection,
    splitters,
    stopping,
)
from treealgo.analysis.cp_table import cp_table
from treealgo.analysis.diff import diff
from treealgo.analysis.explain import explain
from treealgo.analysis.importance import importances
from treealgo.analysis.rules import rules
from treealgo.contracts import Algorithm
from treealgo.criteria import criterion, impurity, statistic
from treealgo.engine.progress import Progress
from treealgo.errors import (
    ArgumentError,
    DataError,
    FormatError,
    MissingExtraError,
    PolicyError,
    RegistryError,
    TreeAlgoError,
    TreeAlgoWarning,
)
from treealgo.forest import grow_forest
from treealgo.formats.python import to_python
from treealgo.formats.saved import from_json, to_json
from treealgo.formats.sql import to_sql
from treealgo.growth import grow, grow_many
from treealgo.leaf_models import leaf_model
from treealgo.model.conditions import (
    Among,
    Between,
    Groups,
    Intervals,
    Known,
    Presence,
    Surrogate,
    Threshold,
)
from treealgo.model.forest import Forest
from treealgo.model.nodes import Fork, Leaf
from treealgo.model.tree import Tree, depth, fold, leaves, paths, walk
from treealgo.post_pruning import prune
from treealgo.prediction.predict import apply, predict, predict_proba
from treealgo.presets import c45, cart, id3, j48, rpart
from treealgo.render.graphs import to_dot, to_mermaid
from treealgo.render.html import to_html
from treealgo.render.svg import to_svg
from treealgo.render.text import to_text

__version__ = "0.2.0"

__all__ = [
    "Algorithm",
    "Among",
    "ArgumentError",
    "Between",
    "DataError",
    "Forest",
    "Fork",
    "FormatError",
    "Groups",
    "Intervals",
    "Known",
    "Leaf",
    "MissingExtraError",
    "PolicyError",
    "Presence",
    "Progress",
    "RegistryError",
    "Surrogate",
    "Threshold",
    "Tree",
    "TreeAlgoError",
    "TreeAlgoWarning",
    "apply",
    "c45",
    "cart",
    "contracts",
    "cp_table",
    "criteria",
    "criterion",
    "depth",
    "diff",
    "edits",
    "explain",
    "fold",
    "from_json",
    "grow",
    "grow_forest",
    "grow_many",
    "id3",
    "importances",
    "impurity",
    "j48",
    "leaf_model",
    "leaf_models",
    "leaves",
    "measures",
    "missing",
    "paths",
    "predict",
    "predict_proba",
    "prune",
    "pruning",
    "registry",
    "rpart",
    "rules",
    "selection",
    "splitters",
    "statistic",
    "stopping",
    "to_dot",
    "to_html",
    "to_json",
    "to_mermaid",
    "to_python",
    "to_sql",
    "to_svg",
    "to_text",
    "walk",
]
