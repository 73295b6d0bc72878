"""scikit-learn estimators that grow our trees and forests, and conversions in both directions."""

from treealgo.errors import needs_extra

with needs_extra("sklearn"):
    from treealgo.sklearn.conversion import from_sklearn
    from treealgo.sklearn.estimators import TreeClassifier, TreeRegressor
    from treealgo.sklearn.export import to_sklearn
    from treealgo.sklearn.forests import ForestClassifier, ForestRegressor

__all__ = [
    "ForestClassifier",
    "ForestRegressor",
    "TreeClassifier",
    "TreeRegressor",
    "from_sklearn",
    "to_sklearn",
]
