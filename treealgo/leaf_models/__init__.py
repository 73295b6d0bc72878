"""Leaf models: what a node predicts, and what a wrong prediction costs."""

from treealgo.leaf_models.averages import laplace, m_estimate, majority, mean, shrinkage
from treealgo.leaf_models.constraints import monotonic
from treealgo.leaf_models.custom import leaf_model
from treealgo.leaf_models.quantiles import median, quantile

__all__ = [
    "laplace",
    "leaf_model",
    "m_estimate",
    "majority",
    "mean",
    "median",
    "monotonic",
    "quantile",
    "shrinkage",
]
