"""Keeping a subclass from inheriting a shortcut that was written for other code.

A shortcut lets growth skip a policy's general method: a compiled scan stands for `score`, say. A
subclass that inherited it would have its own method ignored.
"""

import inspect


def withdraw(cls: type, base: type, shortcut: str) -> None:
    """Give a class the default of `base`, unless it defines the shortcut or has it as a field."""
    inherited, default = getattr(cls, shortcut), getattr(base, shortcut)
    is_own = shortcut in vars(cls) or inspect.ismemberdescriptor(inherited)
    if not is_own and inherited is not default:
        setattr(cls, shortcut, default)


def is_outdated(cls: type, shortcut: str, *methods: str) -> bool:
    """Whether a class has other `methods` than those that its shortcut was written for."""
    author = next(each for each in cls.__mro__ if shortcut in vars(each))
    known = [method for method in methods if hasattr(author, method)]
    return any(getattr(cls, method) is not getattr(author, method) for method in known)
