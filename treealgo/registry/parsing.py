"""From text such as `cart(stop=max_depth(3))` to the policy that it describes."""

import ast
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from attrs import frozen

from treealgo.errors import ArgumentError, PolicyError, RegistryError, TreeAlgoError, suggest
from treealgo.registry.discovery import ROLES, load, names


def parse(text: str, role: str, known: Mapping[str, Any]) -> Any:
    """What a text such as `max_depth(3) | min_leaf_size(5)` describes. It is never run as code.

    Names are looked up in `known`, then in `role`, and inside a call in the other roles too.
    """
    if text.isidentifier() or text in names(role):
        return known.get(text) or load(text, (role,))
    try:
        return _Reader(role, known).read(ast.parse(text.strip(), mode="eval").body, (role,))
    except (SyntaxError, UnicodeError, RecursionError, MemoryError) as error:
        raise RegistryError(
            f"Cannot read {text!r:.200}. Write a name, or a call such as max_depth(3), and join "
            f"stopping rules with | or &. {suggest(text, names(role))}"
        ) from error


def call(maker: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a policy's class or factory. The error for a wrong argument lists the right ones."""
    name = getattr(maker, "__name__", None) or repr(maker)
    if not callable(maker):
        raise ArgumentError(f"{name} takes no arguments. Give its name alone, without brackets.")
    try:
        return maker(*args, **kwargs)
    except TreeAlgoError:
        raise
    except (TypeError, ValueError) as error:
        takes = ", ".join(inspect.signature(maker).parameters)
        problem = str(error).replace(f"{name}.__init__()", f"{name}()")
        message = f"Cannot make {name}: {problem}. It takes: {takes or 'nothing'}."
        if takes and inspect.isroutine(maker) and not (args or kwargs):
            message += (
                " If it is a formula and not a maker of policies, put it under a decorator such "
                "as `ta.impurity`, `ta.criterion` or `ta.stopping.before`."
            )
        raise ArgumentError(message) from error
    except Exception as error:
        raise PolicyError(f"{name} raised {type(error).__name__}: {error}") from error


@frozen
class _Reader:
    role: str
    known: Mapping[str, Any]

    def read(self, node: ast.expr, roles: tuple[str, ...]) -> Any:
        everywhere = (self.role, *(role for role in ROLES if role != self.role))
        match node:
            case ast.Name("inf"):
                return float("inf")
            case ast.UnaryOp(ast.USub(), ast.Name("inf")):
                return -float("inf")
            case ast.Name(name):
                return self.known.get(name) or load(name, roles)
            case ast.Call(ast.Name(name), [ast.Name(inner)], []) if self._wraps(name, inner):
                return load(inner, everywhere)
            case ast.Call(ast.Name() as maker, args, keywords):
                named = {str(each.arg): self.read(each.value, everywhere) for each in keywords}
                values = [self.read(arg, everywhere) for arg in args]
                return call(self.read(maker, roles), *values, **named)
            case ast.BinOp(left, ast.BitOr() | ast.BitAnd() as operator, right):
                first = self._read_stop(left)
                second = self._read_stop(right)
                return first | second if isinstance(operator, ast.BitOr) else first & second
            case ast.Tuple(items) | ast.List(items):
                return tuple(self.read(item, roles) for item in items)
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError) as error:
            raise SyntaxError from error

    def _read_stop(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.Name | ast.Call | ast.BinOp):
            raise SyntaxError
        value = self.read(node, ("stopping",))
        made = call(value) if inspect.isclass(value) or inspect.isroutine(value) else value
        if getattr(made, "role", None) != "stopping":
            raise RegistryError(f"{made!r:.80} is not a stopping rule. Only those join by | and &.")
        return made

    def _wraps(self, outer: str, inner: str) -> bool:
        """Whether this is how a policy made from a function prints, as `impurity(mine)` does."""
        if outer in self.known or any(outer in names(role) for role in ROLES):
            return False
        roles = [role for role in ROLES if inner in names(role)]
        return any(repr(load(inner, (role,))) == f"{outer}({inner})" for role in roles)
