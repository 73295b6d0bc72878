"""The kinds of thing that a tree predicts, and how each is put into words.

Whatever shows a prediction asks `output_of(tree)`. Having classes does not tell the kind, since a
tree with class counts may predict a number, such as the effect of a treatment.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from treealgo.arrays import Floats
from treealgo.model.nodes import AnyNode
from treealgo.model.schema import Column, Output, Value, plain_output
from treealgo.model.targets import class_slices
from treealgo.model.tree import Tree, derived
from treealgo.prediction.answers import answers
from treealgo.rounding import TIE
from treealgo.wording.values import line_text, name_text, number_text, percent_text, value_text
from treealgo.wording.weighting import is_weighted

# A vector of more entries than this is a curve, and only a few of them are shown.
_SHORT_VECTOR = 8
_SHOWN_OF_CURVE = 5
# A leaf model's name that is longer than this loses its arguments.
_SHORT_NAME = 20


@frozen
class Predicted(ABC):
    """What a tree predicts for its `targets`. `model` is empty for the majority and the mean."""

    targets: tuple[Column, ...]
    model: str

    @property
    def subject(self) -> str:
        """For example, `species`, `height, width` or `median of price`."""
        return ", ".join(name_text(target.name) for target in self.targets)

    @abstractmethod
    def parts(self, prediction: Any) -> list[str]:
        """A label or a number alone, or else each of several with its name."""

    def text(self, prediction: Any) -> str:
        return ", ".join(self.parts(prediction))

    def brief_text(self, prediction: Any) -> str:
        """As `text`, for a place where a chart shows the rest."""
        return self.text(prediction)

    def statement(self, prediction: Any) -> str:
        """For example, `species = Adelie`. Several values carry their own names."""
        text = self.text(prediction)
        return text if isinstance(prediction, tuple) else f"{self.subject} = {text}"

    @abstractmethod
    def estimate_text(self, node: AnyNode) -> str:
        """What the leaf model made of a node, unless the class counts tell that already."""

    @abstractmethod
    def agree(self, one: Any, other: Any) -> bool:
        """Whether two predictions are the same, up to rounding."""

    def places(self, prediction: Any) -> list[int]:
        """Where each predicted label stands in the tree's classes."""
        return []

    def probabilities(self, answer: Floats) -> tuple[float, ...]:
        """The class probabilities in a row of `answers`."""
        return ()

    def headings(self) -> list[str]:
        """The columns that a table needs for a prediction, beside any class counts."""
        return []

    def cells(self, prediction: Any) -> list[str]:
        """What goes under the `headings`. They are blank for `None`."""
        return []


@frozen
class Labels(Predicted):
    """A label for each target."""

    def parts(self, prediction: Any) -> list[str]:
        return [class_text(self.targets, *pair) for pair in self._by_target(prediction)]

    def estimate_text(self, node: AnyNode) -> str:
        if node.probabilities is None:
            return ""
        probabilities = by_class_text(self.targets, node.probabilities, percent_text)
        return f"{self.model or 'the leaf model'} gives {probabilities}"

    def agree(self, one: Any, other: Any) -> bool:
        return bool(one == other)

    def places(self, prediction: Any) -> list[int]:
        pairs = zip(class_slices(self.targets), self._by_target(prediction), strict=True)
        return [own.start + target.levels.index(label) for own, (target, label) in pairs]

    def probabilities(self, answer: Floats) -> tuple[float, ...]:
        return tuple(answer.tolist())

    def _by_target(self, prediction: Any) -> list[tuple[Column, Value]]:
        return list(zip(self.targets, _as_tuple(prediction), strict=True))


@frozen
class Entry:
    """One of the numbers that are shown, with the least and the greatest value that it takes.

    `place` is its position in the vector. `before` and `after` go round its value, to name it.
    """

    place: int
    low: float
    high: float
    heading: str
    before: str = ""
    after: str = ""

    def value_text(self, value: float) -> str:
        """With enough digits to show how the nodes differ, whatever their offset."""
        if self.low == self.high:
            return number_text(value)
        size = max(abs(self.low), abs(self.high))
        shared_digits = math.ceil(math.log10(size / (self.high - self.low)))
        return number_text(value, min(17, max(4, 3 + shared_digits)))

    def share(self, value: float) -> float:
        """How far a value is on the way from the least to the greatest."""
        return (value - self.low) / (self.high - self.low) if self.high > self.low else 1.0


@frozen
class Numbers(Predicted):
    """A number or a vector. `qualifier` is "weighted " for a weighted mean or median."""

    entries: tuple[Entry, ...]
    qualifier: str = ""

    @classmethod
    def of(cls, targets: tuple[Column, ...], output: Output, values: Floats, **more: str) -> Self:
        """The wording that suits some `values`, of shape (nodes, entries)."""
        return cls(targets, output.model, cls._entries(targets, output, values), **more)

    @property
    def subject(self) -> str:
        return f"{self.model} of {super().subject}" if self.model else super().subject

    def parts(self, prediction: Any) -> list[str]:
        pairs = zip(self.entries, self.cells(prediction), strict=True)
        return [f"{entry.before}{cell}{entry.after}" for entry, cell in pairs]

    def statement(self, prediction: Any) -> str:
        if self.model and isinstance(prediction, tuple):
            return f"{self.subject}: {self.text(prediction)}"
        return super().statement(prediction)

    def estimate_text(self, node: AnyNode) -> str:
        return f"{self.qualifier}{self.model or 'mean'} {self.text(node.prediction)}"

    def agree(self, one: Any, other: Any) -> bool:
        pairs = zip(_as_tuple(one), _as_tuple(other), strict=True)
        return all(math.isclose(a, b, rel_tol=TIE) for a, b in pairs)

    def headings(self) -> list[str]:
        return [entry.heading for entry in self.entries]

    def cells(self, prediction: Any) -> list[str]:
        if prediction is None:
            return [""] * len(self.entries)
        values = _as_tuple(prediction)
        return [entry.value_text(values[entry.place]) for entry in self.entries]

    @staticmethod
    def _entries(targets: tuple[Column, ...], output: Output, values: Floats) -> tuple[Entry, ...]:
        name = output.model or "mean"
        ranges = zip(values.min(0).tolist(), values.max(0).tolist(), strict=True)
        if output.kind == "number":
            return (Entry(0, *next(ranges), name),)
        if output != plain_output(targets):
            return tuple(_named_entry(output, place, *ends) for place, ends in enumerate(ranges))
        names = [name_text(target.name) for target in targets]
        return tuple(
            Entry(place, *ends, f"{name} of {names[place]}", before=f"{names[place]} = ")
            for place, ends in enumerate(ranges)
        )


@frozen
class Curve(Numbers):
    """A long vector. A few evenly spaced entries stand for it, and all share one range.

    `telling` is the position among them of the one in which the nodes differ most.
    """

    telling: int = 0

    @classmethod
    def of(cls, targets: tuple[Column, ...], output: Output, values: Floats, **more: str) -> Self:
        curve = super().of(targets, output, values, **more)
        spreads = values[:, [entry.place for entry in curve.entries]].std(0)
        return evolve(curve, telling=int(spreads.argmax()))

    def brief_text(self, prediction: Any) -> str:
        return self.parts(prediction)[self.telling]

    def text(self, prediction: Any) -> str:
        return " … ".join(self.parts(prediction))

    @staticmethod
    def _entries(targets: tuple[Column, ...], output: Output, values: Floats) -> tuple[Entry, ...]:
        places = np.linspace(0, len(output.names) - 1, _SHOWN_OF_CURVE).round().astype(int)
        ends = float(values.min()), float(values.max())
        return tuple(_named_entry(output, place, *ends) for place in places.tolist())


def output_of(tree: Tree) -> Predicted:
    return derived(tree, _output_of)


def predicts_means(tree: Tree) -> bool:
    output = output_of(tree)
    return isinstance(output, Numbers) and not output.model


def class_texts(targets: Sequence[Column]) -> list[str]:
    """A name for each of a tree's classes."""
    return [class_text(targets, target, label) for target in targets for label in target.levels]


def class_text(targets: Sequence[Column], target: Column, label: Value) -> str:
    """A label, after its target's name if there are several."""
    text = value_text(label)
    return text if len(targets) == 1 else f"{name_text(target.name)} = {text}"


def by_class_text(
    targets: Sequence[Column], figures: Sequence[float], text: Callable[[float], str]
) -> str:
    """The figures that are not zero, as in `no 6, yes 9` or `a [no 6, yes 9], b [red 15]`."""
    texts = []
    for target, own in zip(targets, class_slices(targets), strict=True):
        pairs = zip(target.levels, figures[own], strict=True)
        listed = ", ".join(f"{_before_figure(label)} {text(each)}" for label, each in pairs if each)
        texts.append(listed if len(targets) == 1 else f"{name_text(target.name)} [{listed}]")
    return ", ".join(texts)


def _before_figure(label: object) -> str:
    """A label that is a number would run into its count, as in `0 5917, 1 83`."""
    text = value_text(label)
    return f"class {text}:" if text[-1].isdigit() and not isinstance(label, str) else text


def _output_of(tree: Tree) -> Predicted:
    targets = tree.schema.targets
    output = tree.schema.output
    if output.kind == "class":
        return Labels(targets, _short_name(output.model))
    model = _short_name(output.model)
    if output.kind == "vector":  # The entries' names stand for any arguments, as of `quantile`.
        model = model.partition("(")[0] or model
    is_curve = len(output.names) > _SHORT_VECTOR and output != plain_output(targets)
    qualifier = "weighted " if model in ("", "median") and is_weighted(tree) else ""
    output = Output(output.kind, output.names, model)
    kind = Curve if is_curve else Numbers
    return kind.of(targets, output, derived(tree, answers), qualifier=qualifier)


def _short_name(model: str) -> str:
    return line_text(model if len(model) <= _SHORT_NAME else model.partition("(")[0] or model)


def _named_entry(output: Output, place: int, low: float, high: float) -> Entry:
    """It reads `slope = 0.5` if its name is text, and `0.5 at 30` if that is a time or the like."""
    name = output.names[place]
    text = number_text(name, 6) if isinstance(name, float) else value_text(name)
    if isinstance(name, str):
        return Entry(place, low, high, text, before=f"{text} = ")
    return Entry(place, low, high, f"at {text}", after=f" at {text}")


def _as_tuple(prediction: Any) -> tuple[Any, ...]:
    return prediction if isinstance(prediction, tuple) else (prediction,)
