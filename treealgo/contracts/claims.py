"""Keeping a subclass from inheriting a claim that was made about other code.

A class that says it is `concave` says so of its own formula. A subclass with another formula
goes back to the default, unless it makes the claim again.
"""

import inspect


def reset_if_outdated(cls: type, base: type, claim: str, *, about: tuple[str, ...]) -> None:
    """Give `cls` the `claim` of `base`, if it has changed a method that the claim was `about`."""
    author = next(each for each in cls.__mro__ if claim in vars(each))
    is_field = inspect.ismemberdescriptor(getattr(cls, claim))
    if author is base or is_field:
        return
    methods = [method for method in about if hasattr(author, method)]
    if any(getattr(cls, method) is not getattr(author, method) for method in methods):
        setattr(cls, claim, getattr(base, claim))
