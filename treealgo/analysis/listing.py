"""The base of the results that are sequences."""

from collections.abc import Sequence
from typing import TypeVar, overload

from attrs import frozen

T = TypeVar("T")


@frozen(repr=False)
class Listing(Sequence[T]):
    """A frozen sequence, which a subclass gives its own way to print."""

    _items: tuple[T, ...]

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        return self._items[index]

    def __len__(self) -> int:
        return len(self._items)
