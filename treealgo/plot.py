"""Matplotlib plots of importances and of the pruning path. Needs the `plot` extra."""

from collections.abc import Sequence

from treealgo.analysis import importance
from treealgo.analysis.cp_table import cp_table
from treealgo.contracts import Algorithm
from treealgo.errors import ArgumentError, needs_extra
from treealgo.model.forest import Forest
from treealgo.model.tree import Tree
from treealgo.pruning import Subtree
from treealgo.pruning.validated import smallest_within
from treealgo.render.cards import FAINT, PALETTE
from treealgo.render.typeset import wrap
from treealgo.wording.values import leaves_text, name_text, percent_text

with needs_extra("plot"):
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.font_manager import fontManager
    from matplotlib.ticker import MaxNLocator, PercentFormatter

__all__ = ["importances", "pruning_path"]

# Matplotlib's own font has no Chinese, so it falls back on whichever of these are installed.
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Hiragino Sans GB"),
    *("Microsoft YaHei", "SimHei", "WenQuanYi Zen Hei"),
)


def importances(
    tree: Tree | Forest,
    *,
    top: int = 20,
    ax: Axes | None = None,
    algorithm: Algorithm | str | None = None,
) -> Axes:
    """Draw a bar for each of the features that matter most, and return the axes.

    - `tree`, `algorithm`: as for `treealgo.importances`.
    - `top`: the most features to show.
    - `ax`: the axes to draw on. By default, those of a new figure.

    >>> from matplotlib.figure import Figure
    >>> from treealgo import plot
    >>> tree = ta.grow({"a": [0, 0], "b": [1, 2]}, ["no", "yes"])
    >>> ax = plot.importances(tree, ax=Figure().subplots())
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['b', 'a']
    """
    if not isinstance(top, int) or top < 1:
        raise ArgumentError(f"top is {top!r:.80}. Give a whole number of at least 1.")
    shares = dict(list(importance.importances(tree, algorithm=algorithm).items())[:top])
    ax = ax or _new_axes(height=1 + 0.3 * max(len(shares), 3))
    bars = ax.barh(range(len(shares)), list(shares.values()), height=0.7, color=PALETTE[0])
    ax.bar_label(bars, [percent_text(share) for share in shares.values()], padding=3, color=FAINT)
    installed = set(fontManager.get_font_names())
    fonts = [*matplotlib.rcParams["font.family"], *(f for f in _CJK_FONTS if f in installed)]
    labels = [wrap(name_text(name), size=1, width=20, max_lines=1)[0] for name in shares]
    ax.set_yticks(range(len(shares)), labels, parse_math=False, fontfamily=fonts)
    ax.set_xlim(0, 1.15 * (max(shares.values(), default=0) or 1))
    ax.set_ylim(max(len(shares), 1) - 0.4, -0.6)
    ax.set_xlabel("importance")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)
    return ax


def pruning_path(path: Tree | Sequence[Subtree], *, ax: Axes | None = None) -> Axes:
    """Plot the error of each nested subtree against its size, and return the axes.

    Cross-validated errors get bars of one standard error, and the smallest subtree within one of
    the best is ringed: the 1-SE rule of Breiman et al. (1984).

    - `path`: a tree, or what `cp_table` or `cost_complexity_path` gave.
    - `ax`: the axes to draw on. By default, those of a new figure.

    >>> from matplotlib.figure import Figure
    >>> from treealgo import plot
    >>> ax = plot.pruning_path(ta.grow({"x": [1, 2]}, ["no", "yes"]), ax=Figure().subplots())
    >>> ax.lines[0].get_xydata().tolist()
    [[1.0, 1.0], [2.0, 0.0]]
    """
    steps = cp_table(path) if isinstance(path, Tree) else path
    if not (isinstance(steps, Sequence) and steps and all(isinstance(s, Subtree) for s in steps)):
        raise ArgumentError(f"path is {path!r:.80}. Give a tree, or what `cp_table` returned.")
    steps = sorted(steps, key=lambda step: step.leaves)
    ax = ax or _new_axes(height=4)
    sizes = [step.leaves for step in steps]
    errors = [step.rel_error for step in steps]
    ax.plot(sizes, errors, "o-", color=PALETTE[0], markersize=4, label="training")
    if validated := [step for step in steps if step.xerror is not None]:
        _draw_validation(ax, validated)
    ax.set(xlabel="leaves", ylabel="error, relative to the root's")
    if min(errors) >= 0:  # A leaf model's own loss may be negative, as a log-likelihood may.
        ax.set_ylim(0, None)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)
    return ax


def _draw_validation(ax: Axes, steps: list[Subtree]) -> None:
    sizes = [step.leaves for step in steps]
    errors = [step.xerror or 0 for step in steps]
    standard_errors = [step.xstd or 0 for step in steps]
    best = steps.index(smallest_within(0, steps))
    limit = errors[best] + standard_errors[best]
    chosen = steps.index(smallest_within(1, steps))
    ax.plot(sizes, errors, "s-", color=PALETTE[1], markersize=4, label="cross-validated")
    ax.errorbar(sizes, errors, standard_errors, fmt="none", color=PALETTE[1], linewidth=0.8)
    ax.axhline(limit, color=FAINT, linestyle=":", linewidth=1, label="best + 1 standard error")
    label = f"smallest within it: {leaves_text(sizes[chosen])}"
    ax.plot(sizes[chosen], errors[chosen], "o", color=FAINT, markersize=12, mfc="none", label=label)


def _new_axes(height: float) -> Axes:
    from matplotlib import pyplot  # It picks a back end, which a caller's own axes do not need.

    _, ax = pyplot.subplots(figsize=(6.4, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
