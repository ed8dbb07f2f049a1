"""Find what the chapters declare, and make one declaration without running its chapter.

A declaration is a call such as `Fact("split", ...)` in a plain top-level statement. It is made
by running just the earlier statements that bind the names which it uses.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from metats.support.errors import InputError

KINDS = ("Claim", "Fact", "Result")
CHAPTERS = "[0-9]*-*.py"


def _bound_names(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(x.asname or x.name).partition(".")[0] for x in statement.names}
    return _names(statement, ast.Store) - _local_names(statement)


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, use)}


def _local_names(node: ast.AST) -> set[str]:
    """Arguments, a function's own variables, and those of comprehensions."""
    found = _names(node, ast.Store) if isinstance(node, ast.FunctionDef) else set()
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            found.add(part.arg)
        elif isinstance(part, ast.comprehension):
            found |= _names(part.target, ast.Store)
    return found


def _used_names(node: ast.AST) -> set[str]:
    used = _names(node, ast.Load) - _local_names(node)
    return used | _bound_names(node) if isinstance(node, ast.AugAssign) else used


class _Source:
    """A chapter's statements. Each is run at most once, with the names that it needs."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.statements = ast.parse(path.read_text(encoding="utf-8"), path.name).body
        self._bound = [_bound_names(x) for x in self.statements]
        self._namespaces: dict[int, dict[str, Any]] = {}

    def _binders(self, node: ast.AST, place: int) -> dict[str, int]:
        """For each name that the node uses, the last statement before `place` to bind it."""
        used = _used_names(node)
        return {name: i for i in range(place) for name in sorted(self._bound[i] & used)}

    def needed(self, node: ast.AST, place: int) -> set[int]:
        direct = set(self._binders(node, place).values())
        return direct.union(*(self.needed(self.statements[i], i) for i in direct))

    def namespace_for(self, node: ast.AST, place: int) -> dict[str, Any]:
        return {name: self._after(i)[name] for name, i in self._binders(node, place).items()}

    def _after(self, place: int) -> dict[str, Any]:
        if place not in self._namespaces:
            statement = self.statements[place]
            namespace = self.namespace_for(statement, place)
            exec(compile(ast.Module([statement], []), self.path, "exec"), namespace)
            self._namespaces[place] = namespace
        return self._namespaces[place]


class Declaration(NamedTuple):
    kind: str
    name: str
    source: _Source
    place: int  # the index of its statement
    call: ast.Call

    @property
    def chapter(self) -> Path:
        return self.source.path

    def make(self) -> Any:
        namespace = self.source.namespace_for(self.call, self.place)
        return eval(compile(ast.Expression(self.call), self.chapter, "eval"), namespace)

    def code(self) -> str:
        """All the code on which it depends, without comments or layout."""
        needed = sorted(self.source.needed(self.call, self.place))
        return "\n".join(
            map(ast.unparse, [*(self.source.statements[i] for i in needed), self.call])
        )


def _kind(call: ast.Call) -> str | None:
    called = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    if called not in KINDS or not call.args or not isinstance(call.args[0], ast.Constant):
        return None
    keywords = {x.arg for x in call.keywords}
    if called == "Claim":
        # With no sentence it only looks a claim up, and an example is no part of the book.
        has_sentence = len(call.args) > 1 or "says" in keywords
        return called if has_sentence and "example" not in keywords else None
    return called


def _declarations_in(path: Path) -> Iterator[Declaration]:
    try:
        source = _Source(path)
    except SyntaxError as error:
        raise InputError(f"notebooks/{path.name}, line {error.lineno}: {error.msg}") from None
    for place, statement in enumerate(source.statements):
        if isinstance(statement, ast.Assign | ast.Expr):
            for call in (x for x in ast.walk(statement) if isinstance(x, ast.Call)):
                if kind := _kind(call):
                    yield Declaration(kind, ast.literal_eval(call.args[0]), source, place, call)


@cache
def declarations(notebooks: Path) -> tuple[Declaration, ...]:
    """Those of every chapter in the folder, in reading order, as they were when first read."""
    return tuple(read_declarations(notebooks))


def read_declarations(notebooks: Path) -> Iterator[Declaration]:
    for path in sorted(notebooks.glob(CHAPTERS)):
        yield from _declarations_in(path)
