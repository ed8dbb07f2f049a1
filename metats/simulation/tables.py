"""The tables of an experiment file: [model], [shift] and [agent.NAME]. See also arms.py."""

import re
import tomllib
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from metats.bandit import validate
from metats.bandit.mixture_model import MixtureModel
from metats.bandit.policy import POLICIES, Policy
from metats.simulation.order import Order
from metats.support.errors import InputError
from metats.support.spelling import plain, resolve

_GROUPED = re.compile(r"\s*\+?[1-9]\d{0,2}\.\d{3}\s*")


class Grouped(float):
    """A number typed like 1.000, which much of the world reads as a thousand."""


def read_toml(text: str) -> dict[str, Any]:
    def number(typed: str) -> float:
        return Grouped(typed) if _GROUPED.fullmatch(typed) else float(typed)

    try:
        return tomllib.loads(text, parse_float=number)
    except tomllib.TOMLDecodeError as error:
        # Quoting the line shows a cause that cannot be seen, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        raise InputError(f"{error}: {line!r:.80}" if line else str(error)) from None


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise InputError("must be a number")
    return value


def _unambiguous(value: object) -> object:
    if isinstance(value, str) and _GROUPED.fullmatch(value):
        value = Grouped(value)
    if isinstance(value, Grouped):
        raise InputError(
            f"{value:.3f} is ambiguous; write a whole number, such as {1000 * value:.0f}"
        )
    return _not_boolean(value)


def _listed(value: object) -> object:
    """Arrays become lists, so that an experiment built in Python can be written out."""
    if isinstance(value, str):
        return "random" if plain(value) == "random" else _number_or_word(value)
    try:
        return None if value is None else validate.numbers(_not_boolean(value), "it").tolist()
    except TypeError:
        raise InputError("it must hold real numbers, without quotes") from None


def listed_in_order(value: object, info: ValidationInfo) -> object:
    listed = _listed(value)
    if isinstance(info.context, Order):
        info.context.require(str(info.field_name), value, listed)
    return listed


def _number_or_word(text: str) -> float:
    try:
        return validate.numbers(float(text), "it").tolist()
    except ValueError:
        raise InputError(f"must be numeric, or 'random' where allowed; got {text!r}") from None


def _has_variance(df: float) -> float:
    if df <= 2:
        raise InputError(f"must be above 2, or the noise has no finite variance; got {df:g}")
    return df


Whole = Annotated[int, BeforeValidator(_unambiguous)]
Count = Annotated[Whole, Field(ge=1)]
Real = Annotated[float, BeforeValidator(_not_boolean), Field(ge=-1e30, le=1e30)]
Positive = Annotated[Real, Field(gt=0)]
# A number, nested lists of them, "random" or None; each table checks which, and the shape.
Numbers = Annotated[Any, BeforeValidator(listed_in_order)]


def check_vector(value: ArrayLike | None, dim: int, name: str) -> None:
    if value is not None and (value == "random" or np.shape(value) not in ((), (dim,))):
        got = repr(value) if value == "random" else f"shape {np.shape(value)}"
        raise InputError(f"{name} must be a number or {dim} numbers, got {got}")


def check_covariance(value: object, dim: int, name: str) -> None:
    if value not in (None, "random"):
        validate.covariance_root(value, dim, name)


class Table(BaseModel):
    """A table whose keys, and whose words, are matched without case or punctuation."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    words: ClassVar[dict[str, Iterable[str]]] = {}

    @model_validator(mode="before")
    @classmethod
    def _spell(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        spelled: dict[str, object] = {}
        for typed, value in data.items():
            key = cls._key(str(typed))
            if key in spelled:
                raise InputError(f"{key} is given twice")
            is_word = key in cls.words and isinstance(value, str)
            spelled[key] = resolve(value, cls.words[key], key) if is_word else value
        return spelled

    @classmethod
    def _key(cls, typed: str) -> str:
        # A line added at the end of a file lands in its last table.
        if (
            typed in ("seed", "runs", "tasks", "rounds", "agents")
            and typed not in cls.model_fields
        ):
            raise InputError(f"{typed} belongs at the top of the file, before any [table]")
        return resolve(typed, cls.model_fields, "key")

    def _fit_kind(self, kind: str, needed: Iterable[str], optional: Iterable[str]) -> None:
        for key in needed:
            if getattr(self, key) is None:
                raise InputError(f"kind {kind!r} needs {key}")
        if unused := self.model_fields_set - {"kind", *needed, *optional}:
            raise InputError(f"kind {kind!r} does not use {', '.join(sorted(unused))}")


class ModelTable(Table):
    """The world's true model, which agents assume unless told otherwise."""

    words = {"kind": ("gaussian", "mixture")}

    kind: str = "gaussian"
    dim: Annotated[Count, Field(le=1000)]
    noise_sd: Positive
    noise_df: Annotated[Real, AfterValidator(_has_variance)] | None = None
    meta_mean: Numbers = 0.0
    meta_cov: Numbers = None
    task_cov: Numbers = None
    meta_cov_scale: Positive = 1.0
    task_cov_scale: Positive = 1.0
    true_mean: Numbers = None
    components: Annotated[Count, Field(le=10_000)] | None = None
    weights: Numbers = None
    means: Numbers = "random"
    covs: Numbers = "random"

    @model_validator(mode="after")
    def _check(self) -> Self:
        shared = ["dim", "noise_sd", "noise_df", "task_cov_scale"]
        if self.kind == "mixture":
            self._fit_kind(self.kind, ["components"], [*shared, "weights", "means", "covs"])
            self._check_mixture(self.components or 0)
            return self
        optional = [*shared, "meta_mean", "meta_cov_scale", "true_mean"]
        self._fit_kind(self.kind, ["meta_cov", "task_cov"], optional)
        for key in ("meta_mean", "true_mean"):
            check_vector(getattr(self, key), self.dim, key)
        for key in ("meta_cov", "task_cov"):
            check_covariance(getattr(self, key), self.dim, key)
        return self

    def _check_mixture(self, count: int) -> None:
        if self.weights is not None and np.shape(self.weights) != (count,):
            raise InputError(f"weights must be {count} numbers, one for each component")
        if self.means != "random" and np.shape(self.means) != (count, self.dim):
            raise InputError(f"means must be {count} rows of {self.dim} numbers")
        width = 1 if self.covs == "random" else self.dim
        covs = np.ones(count) if self.covs == "random" else self.covs
        MixtureModel(self.weights or np.ones(count), np.zeros((count, width)), covs, 1.0)


class ShiftTable(Table):
    """μ* moves by `norm` in a random direction: once, `after` a task, or `every` few tasks."""

    after: Annotated[Whole, Field(ge=0)] | None = None
    every: Count | None = None
    norm: Annotated[Real, Field(ge=0)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.after is None and self.every is None:
            raise InputError("give after, for one move, or every, for many")
        if self.after is not None and self.every is not None:
            raise InputError("give after or every, not both")
        return self

    def is_due(self, finished: int) -> bool:
        """Whether μ* moves once this many tasks are finished."""
        if self.every is None:
            return finished == self.after
        return finished > 0 and finished % self.every == 0


class AgentTable(Table):
    """An agent's rule, and where its assumptions depart from the truth."""

    words = {"weight_update": ("bayes", "printed"), "policy": POLICIES}

    rule: str | None = None
    policy: str = "thompson"
    width: Annotated[Real, Field(ge=0)] | None = None
    forced_rounds: Annotated[Whole, Field(ge=0)] = 0
    restart_at_shift: bool = False
    prior_offset: Numbers = None
    weight_update: str = "bayes"
    noise_sd: Positive | None = None
    meta_mean: Numbers = None
    meta_cov: Numbers = None
    task_cov: Numbers = None
    meta_cov_scale: Positive = 1.0
    task_cov_scale: Positive = 1.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        Policy.checked(self.policy, self.width)
        return self
