"""Formulas over a table's columns, or the channels of a series or an image. They can only calculate."""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from simpleeval import SimpleEval

from asymmetry.engine.core.errors import suggestion
from asymmetry.engine.core.lazy import torch

if TYPE_CHECKING:
    from torch import Tensor

LONGEST_FORMULA = 1000
DEEPEST_NESTING = 60
CONSTANTS = {"pi": math.pi}


def _numeric(compare: Callable[[Any, Any], Any]) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda left, right: compare(left, right).float()


def _each(method: str) -> Callable[[Tensor], Tensor]:
    return lambda values: getattr(values, method)()


def _over_example(method: str) -> Callable[[Tensor], Tensor]:
    return lambda values: getattr(values, method)(dim=1, keepdim=True)


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: _numeric(operator.lt),
    ast.LtE: _numeric(operator.le),
    ast.Gt: _numeric(operator.gt),
    ast.GtE: _numeric(operator.ge),
    ast.Eq: _numeric(operator.eq),
    ast.NotEq: _numeric(operator.ne),
}

# Every value is an N x K tensor: K is 1 for a column or a number, and the length of a channel.
FUNCTIONS: dict[str, tuple[int, Callable[..., Tensor]]] = {
    **{
        name: (1, _each(name)) for name in ("abs", "sqrt", "exp", "log", "sin", "cos", "tan", "sign", "floor")
    },
    "minimum": (2, lambda left, right: left.minimum(right)),
    "maximum": (2, lambda left, right: left.maximum(right)),
    "atan2": (2, lambda y, x: y.atan2(x)),
    "where": (3, lambda condition, then, otherwise: then.where(condition != 0, otherwise)),
    "mean": (1, _over_example("mean")),
    "sum": (1, _over_example("sum")),
    "min": (1, _over_example("amin")),
    "max": (1, _over_example("amax")),
    "std": (1, lambda values: values.std(dim=1, keepdim=True, correction=0)),
    "argmax": (1, lambda values: values.argmax(dim=1, keepdim=True).float()),
    "argmin": (1, lambda values: values.argmin(dim=1, keepdim=True).float()),
    "diff": (1, lambda values: values.diff(dim=1)),
}


class Expression:
    """A checked formula. Raises ValueError, with a message for the user, where the text is not one."""

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_FORMULA:
            raise ValueError(f"The formula is longer than {LONGEST_FORMULA} characters. Shorten it.")
        self._quoted: dict[str, str] = {}
        self.names: set[str] = set()
        self.categories: set[str] = set()
        try:
            self._tree = ast.parse(re.sub(r"`([^`]+)`", self._stand_in, text).strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = getattr(error, "msg", error)
            raise ValueError(
                f"The formula cannot be read ({reason}). Write it like mass * speed ** 2, "
                "with `backticks` round a name that has spaces."
            ) from None
        self._check(self._tree, DEEPEST_NESTING)

    def evaluate(self, values: Mapping[str, Tensor], codes: Mapping[str, float], device: Any) -> Tensor:
        """`values` has a tensor for each of `names`, and `codes` a number for each of `categories`."""

        def constant(node: ast.Constant) -> Tensor:
            number = codes[node.value] if isinstance(node.value, str) else node.value
            return torch.full((1, 1), float(number), device=device)  # type: ignore[arg-type]

        def element(node: ast.Subscript) -> Tensor:
            index = ast.literal_eval(node.slice)
            channel: Tensor = evaluator.eval("", node.value)
            if not -channel.shape[1] <= index < channel.shape[1]:
                raise ValueError(f"[{index}] is past the end: there are {channel.shape[1]} values, from [0].")
            return channel[:, index, None]

        evaluator = SimpleEval(
            operators=OPERATORS,
            functions={name: function for name, (_, function) in FUNCTIONS.items()},
            names=lambda node: values[self._quoted.get(node.id, node.id)],
            allowed_attrs={},
        )
        evaluator.nodes.update(
            {ast.Constant: constant, ast.Subscript: element, ast.Compare: _comparer(evaluator)}
        )
        result: Tensor = evaluator.eval("", self._tree)
        return result

    def _stand_in(self, match: re.Match[str]) -> str:
        identifier = f"_quoted_{len(self._quoted)}"
        self._quoted[identifier] = match[1]
        return f" {identifier} "

    def _check(self, node: ast.expr, depth: int) -> None:
        if depth == 0:
            raise ValueError("The formula is nested too deeply. Simplify it.")
        for part in self._parts(node):
            self._check(part, depth - 1)

    def _parts(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.Constant(value=str(category)):
                self.categories.add(category)
                return []
            case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e38:
                return []
            case ast.Name(id=name):
                self.names.add(self._quoted.get(name, name))
                return []
            case ast.BinOp(op=ast.BitXor()):
                raise ValueError("Write ** for a power, not ^.")
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return [left, right]
            case ast.UnaryOp(prefix, operand) if type(prefix) in OPERATORS:
                return [operand]
            case ast.Compare(left, [relation], [right]) if type(relation) in OPERATORS:
                return [left, right]
            case ast.Subscript(channel, ast.Constant(int()) | ast.UnaryOp(ast.USub(), ast.Constant(int()))):
                return [channel]
            case ast.Call(ast.Name(id=name), arguments, []):
                if name not in FUNCTIONS:
                    raise ValueError(f'There is no function "{name}". {suggestion(name, FUNCTIONS)}')
                if len(arguments) != FUNCTIONS[name][0]:
                    hint = (
                        f" For the {name}imum of two, use {name}imum(a, b)." if name in ("min", "max") else ""
                    )
                    raise ValueError(f"{name}() takes {FUNCTIONS[name][0]} value(s).{hint}")
                return arguments
        raise ValueError(
            f'"{ast.unparse(node)[:60]}" is not allowed. A formula has names, numbers, + - * / % **, '
            "single comparisons, name[3] and functions."
        )


def _comparer(evaluator: Any) -> Callable[[ast.Compare], Any]:
    # simpleeval's own comparison asks for the truth of its result, which a tensor does not have.
    return lambda node: OPERATORS[type(node.ops[0])](
        evaluator.eval("", node.left), evaluator.eval("", node.comparators[0])
    )
