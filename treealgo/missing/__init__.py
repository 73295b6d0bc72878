"""Ways to treat missing values. Each works with any criterion and any shape of split."""

from treealgo.missing.routes import better_side, fractional, own_branch
from treealgo.missing.stand_ins import surrogates

__all__ = ["better_side", "fractional", "own_branch", "surrogates"]
