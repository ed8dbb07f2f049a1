"""An experiment: what a TOML file says, checked and frozen."""

import itertools
import math
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import tomli_w
from pydantic import Field, ValidationError, field_validator, model_validator

from metats.simulation import limits
from metats.simulation.tables import (
    AgentTable,
    ArmsTable,
    Count,
    ModelTable,
    ShiftTable,
    Table,
    Whole,
    check_covariance,
    check_vector,
)
from metats.spelling import plain, resolve

DEFAULT_AGENTS = ("OracleTS", "TS", "MetaTS", "MetaTSLB", "AdaTS")
BUILT_IN = DEFAULT_AGENTS
_SPELLINGS = {plain(name): name for name in BUILT_IN} | {
    "marginalts": "TS",
    "oracle": "OracleTS",
}
_TABLES: dict[str, type[Table]] = {"model": ModelTable, "arms": ArmsTable, "shift": ShiftTable}


def agent_name(typed: str) -> str:
    return _SPELLINGS.get(plain(typed), typed.strip())


def _explain(error: ValidationError) -> str:
    """Pydantic's first complaint, as one line that starts with the field."""
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] == "missing":
        message = "this key is required"
    elif first["type"] != "value_error":
        message = f"{message[0].lower()}{message[1:]}, got {first['input']!r:.60}"
    place = ".".join(str(part) for part in first["loc"])
    return f"{place}: {message}" if place else message


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads the bare key a.b as a table in a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_table = isinstance(value, dict)
        flat |= _flattened(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat


def _field_path(typed: str) -> str:
    head, _, rest = typed.partition(".")
    if plain(head) == "agent" and rest:
        name, _, key = rest.rpartition(".")
        return f"agent.{agent_name(name)}.{resolve(key, AgentTable.model_fields, 'key')}"
    paths = [f"{name}.{key}" for name, table in _TABLES.items() for key in table.model_fields]
    return resolve(typed, [*Experiment.model_fields, *paths], "field")


class Experiment(Table):
    """A simulation study: its sizes, its true model, its arms and its agents.

    Make one with `from_toml` or `from_dict`. The keys are listed in the manual's page on
    experiment files.
    """

    format: Literal[1] = 1
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    runs: Annotated[Count, Field(le=10_000_000)]
    tasks: Annotated[Count, Field(le=1_000_000)]
    rounds: Annotated[Count, Field(le=10_000_000)]
    runs_per_prior: Count = 1
    one_instance: bool = False
    agents: Annotated[tuple[str, ...], Field(min_length=1, max_length=100)] = DEFAULT_AGENTS
    model: ModelTable
    arms: ArmsTable
    shift: ShiftTable | None = None
    agent: dict[str, AgentTable] = Field(default_factory=dict)
    sweep: dict[str, tuple[int | float, ...]] = Field(default_factory=dict)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The experiment that a file with these tables would describe."""
        try:
            experiment = cls.model_validate(data)
        except ValidationError as error:
            raise ValueError(_explain(error)) from None
        if experiment.sweep:
            experiment._points()  # every point of a sweep must be valid before any is run
        return experiment

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str]) -> Self:
        """Read an experiment file. A mistake raises a ValueError that names its field."""
        try:
            return cls.from_dict(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    def to_toml(self) -> str:
        """The text of a file that gives this experiment."""
        return tomli_w.dumps({"format": self.format} | self._data())

    def replace(self, changes: dict[str, Any] | None = None, **top: Any) -> Self:
        """A copy with fields changed: `replace({"model.dim": 3}, runs=10)`."""
        data = self._data()
        for path, value in ((changes or {}) | top).items():
            head, _, rest = _field_path(path).partition(".")
            *tables, key = filter(None, [head, *rest.rpartition(".")[::2]])
            target = data
            for table in tables:
                target = target.setdefault(table, {})
            target[key] = value
        if (
            "agents" in top and "agent" not in top
        ):  # an agent that is dropped takes its table along
            kept = set(map(agent_name, top["agents"]))
            data["agent"] = {k: t for k, t in data.get("agent", {}).items() if k in kept}
        return self.from_dict(data)

    def _data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    def _points(self) -> list[Self]:
        """One experiment for each point of the sweep, in row-major order."""
        if not self.sweep:
            return [self]
        points = []
        for values in itertools.product(*self.sweep.values()):
            point = dict(zip(self.sweep, values, strict=True))
            try:
                points.append(self.replace(point, sweep={}))
            except ValueError as error:
                raise ValueError(f"sweep at {point}: {error}") from None
        limits.check_result(len(points), len(self.agents), points)
        return points

    def _options(self, name: str) -> AgentTable:
        return self.agent.get(name, AgentTable())

    @classmethod
    def _key(cls, typed: str) -> str:
        for name, table in _TABLES.items():
            if typed in table.model_fields:
                raise ValueError(f"{typed} belongs under [{name}]")
        return super()._key(typed)

    @field_validator("agents", mode="before")
    @classmethod
    def _agent_names(cls, names: Any) -> Any:
        names = names.split(",") if isinstance(names, str) else names
        if not isinstance(names, list | tuple) or not all(isinstance(n, str) for n in names):
            raise ValueError("must be a list of names")
        spelled = [agent_name(name) for name in names]
        if repeated := [name for name in spelled if spelled.count(name) > 1]:
            raise ValueError(f"{repeated[0]} is listed twice")
        if clash := [
            x + end for x in spelled for end in ("_low", "_high") if x + end in spelled
        ]:
            raise ValueError(f"rename {clash[0]}: summary.csv would use that for an interval")
        return spelled

    @field_validator("agent")
    @classmethod
    def _agent_tables(cls, tables: dict[str, AgentTable]) -> dict[str, AgentTable]:
        spelled = {agent_name(name): table for name, table in tables.items()}
        if len(spelled) < len(tables):
            raise ValueError("one agent has two tables")
        return spelled

    @field_validator("sweep", mode="before")
    @classmethod
    def _sweep_paths(cls, sweep: Any) -> Any:
        if not isinstance(sweep, dict):
            raise ValueError("must be a table from fields to lists of numbers")
        axes = {}
        for path, given in _flattened(sweep).items():
            values = np.asarray(given, dtype=object)
            numeric = all(isinstance(v, int | float | np.number) for v in values.flat)
            if values.ndim != 1 or not numeric or not 0 < len(set(values)) == len(values):
                raise ValueError(f"{path} must be a list of distinct numbers")
            if "/" in path:
                raise ValueError(
                    f"{path} names a dimension of the result, so it cannot hold a /"
                )
            axes[_field_path(path)] = values.tolist()
        if (points := math.prod(map(len, axes.values()))) > limits.SWEEP_POINTS:
            raise ValueError(f"has {points:,} points; the limit is {limits.SWEEP_POINTS:,}")
        return axes

    @model_validator(mode="after")
    def _check(self) -> Self:
        dim, arms = self.model.dim, self.arms
        if arms.kind == "fixed" and (width := np.shape(arms.vectors)[-1]) != dim:
            raise ValueError(f"arms.vectors have width {width}, but model.dim is {dim}")
        if arms.kind == "polytope" and not 2 <= dim <= 8:
            raise ValueError(f"model.dim must be from 2 to 8 for a polytope, got {dim}")
        if self.shift and self.shift.after >= self.tasks:
            raise ValueError(f"shift.after must be below tasks ({self.tasks})")
        if self.shift and self.model.kind == "mixture":
            raise ValueError("shift needs model.kind 'gaussian'")
        for name, options in self.agent.items():
            if name not in self.agents:
                raise ValueError(f"agent.{name} is not in agents: {', '.join(self.agents)}")
            self._check_agent(name, options)
        limits.check_run(self)
        limits.check_result(1, len(self.agents), [self])
        return self

    def _check_agent(self, name: str, options: AgentTable) -> None:
        place, on_meta = f"agent.{name}", {"meta_mean", "meta_cov", "meta_cov_scale"}
        if (
            agent_name(options.rule or name) == "OracleTS"
            and on_meta & options.model_fields_set
        ):
            raise ValueError(
                f"{place}: OracleTS is told the true mean, so it has no meta-prior"
            )
        for key in ("prior_offset", "meta_mean"):
            check_vector(getattr(options, key), self.model.dim, f"{place}.{key}")
        for key in ("meta_cov", "task_cov"):
            if getattr(options, key) == "random":
                raise ValueError(f"{place}.{key} must be numeric; leave it out for the truth")
            check_covariance(getattr(options, key), self.model.dim, f"{place}.{key}")
        gaussian_only = on_meta | {"task_cov"}
        foreign = gaussian_only if self.model.kind == "mixture" else {"weight_update"}
        if unused := sorted(foreign & options.model_fields_set):
            raise ValueError(f"{place}.{unused[0]} has no meaning in a {self.model.kind} model")
        if options.forced_rounds and self.arms.kind == "sequential":
            raise ValueError(f"{place}.forced_rounds cannot be used with sequential arms")
        if options.restart_at_shift and not self.shift:
            raise ValueError(f"{place}.restart_at_shift needs a [shift] table")
