"""An experiment: what a TOML file says, checked and frozen."""

import itertools
import math
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import tomli_w
from pydantic import (
    Field,
    PrivateAttr,
    ValidationError,
    WrapValidator,
    field_validator,
    model_validator,
)

from metats.bandit.built_in import BUILT_IN
from metats.simulation import limits, paths
from metats.simulation.arms import KINDS, Arms, ArmsTable
from metats.simulation.names import agent_name, agent_names
from metats.simulation.order import Order
from metats.simulation.tables import (
    AgentTable,
    Count,
    Grouped,
    ModelTable,
    ShiftTable,
    Table,
    Whole,
    check_covariance,
    check_vector,
    read_toml,
)
from metats.simulation.vectors import Rows
from metats.support.errors import InputError
from metats.support.files import expanded

RUN_LIMIT = 10_000_000
DEFAULT_AGENTS = tuple(row.name for row in BUILT_IN.values() if row.is_default)


def _as_typed(value: object, convert: Callable[[object], object]) -> object:
    """Only the swept field can tell whether 1.000 is ambiguous."""
    return value if isinstance(value, Grouped) else convert(value)


_Swept = Annotated[int | float, WrapValidator(_as_typed)]


class Experiment(Table):
    """A simulation study: its sizes, its true model, its arms and its agents.

    Make one with `from_toml` or `from_dict`. It is frozen, so `replace` gives a changed copy.

    Attributes
    ----------
    runs : int
        The number of independent runs.
    tasks : int
        The paper's m.
    rounds : int
        The paper's n.
    seed : int
        The key of every random stream.
    agents : tuple of str
        Who plays.
    model : object
        That table of the file, as are `arms`, `shift`, `agent` and `sweep`.
        :doc:`manual-experiments` lists their keys.

    Examples
    --------
    >>> import metats as mt
    >>> model = {"dim": 2, "noise_sd": 0.5, "meta_cov": 1, "task_cov": 0.1}
    >>> sizes = {"runs": 8, "tasks": 3, "rounds": 20}
    >>> mt.Experiment.from_dict(sizes | {"model": model, "arms": {"count": 4}}).agents
    ('OracleTS', 'TS', 'MetaTS', 'MetaTSLB', 'AdaTS')
    """

    format: Literal[1] = 1
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    runs: Annotated[Count, Field(le=RUN_LIMIT)]
    tasks: Annotated[Count, Field(le=1_000_000)]
    rounds: Annotated[Count, Field(le=10_000_000)]
    runs_per_prior: Annotated[Count, Field(lt=2**63)] = 1
    one_instance: bool = False
    agents: Annotated[tuple[str, ...], Field(min_length=1, max_length=100)] = DEFAULT_AGENTS
    model: ModelTable
    arms: ArmsTable
    shift: ShiftTable | None = None
    agent: dict[str, AgentTable] = Field(default_factory=dict)
    sweep: dict[str, tuple[_Swept, ...]] = Field(default_factory=dict)
    _order: Order = PrivateAttr(default_factory=Order)

    @classmethod
    def from_dict(cls, data: Mapping[str, object]) -> Self:
        """Make the experiment that a file with these tables would describe.

        Parameters
        ----------
        data : dict
            The keys and tables of an experiment file. Arrays may stand for lists.

        Returns
        -------
        Experiment

        Raises
        ------
        ValueError
            If a key is unknown or missing, or a value is wrong. The message names the field.

        Examples
        --------
        >>> import metats as mt
        >>> mt.Experiment.from_dict({"runs": 8, "tasks": 3})
        Traceback (most recent call last):
        metats.support.errors.InputError: rounds: this key is required
        """
        return cls._checked(dict(data) if isinstance(data, Mapping) else data, Order())

    @classmethod
    def _checked(cls, data: object, order: Order) -> Self:
        try:
            experiment = cls.model_validate(data, context=order)
        except ValidationError as error:
            raise InputError(paths.explain(error)) from None
        except RecursionError:
            raise InputError("its tables or lists are nested too deeply") from None
        experiment._order = order  # noqa: SLF001
        if experiment.sweep:
            experiment.points()  # every point of a sweep must be valid before any is run
        return experiment

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str]) -> Self:
        """Read an experiment file.

        Parameters
        ----------
        path : str or path
            A TOML file in UTF-8.

        Returns
        -------
        Experiment

        Raises
        ------
        ValueError
            If the file has a mistake. The message names the file, and the line or the field.

        Examples
        --------
        In a clone of the project:

        >>> import metats as mt
        >>> mt.Experiment.from_toml("paper/experiments/figure-2a.toml").rounds
        200
        """
        try:
            text = expanded(path).read_text(encoding="utf-8-sig")
            if "\0" in text:  # as in UTF-16 without its mark
                raise UnicodeError
            return cls.from_text(text)
        except UnicodeError:
            raise InputError(f"{os.fspath(path)} is not UTF-8 text; save it as UTF-8") from None
        except ValueError as error:
            raise InputError(f"{os.fspath(path)}: {error}") from None
        except OSError:
            if isinstance(path, str) and "\n" in path and "=" in path:  # as a witness has
                raise InputError(
                    "from_toml takes a file's path; for its text, use "
                    "from_dict(tomllib.loads(text))"
                ) from None
            raise
        except RecursionError:
            raise InputError(f"{os.fspath(path)}: its lists are nested too deeply") from None

    @classmethod
    def from_text(cls, toml: str) -> Self:
        """:meta private: The reverse of `to_toml`."""
        return cls.from_dict(read_toml(toml))

    def to_toml(self) -> str:
        """Write the experiment out.

        Returns
        -------
        str
            The text of a file that `from_toml` reads as this experiment.

        Examples
        --------
        >>> import metats as mt
        >>> text = mt.Experiment.from_toml("paper/experiments/figure-2a.toml").to_toml()
        >>> text.splitlines()[:3]
        ['format = 1', 'seed = 0', 'runs = 100']
        """
        data: dict[str, Any] = {"format": self.format} | self._data()
        if not isinstance(self.arms.vectors, Rows):
            return tomli_w.dumps(data)
        pool = data["arms"].pop("vectors").to_toml()
        return tomli_w.dumps(data).replace("\n[arms]\n", f"\n[arms]\nvectors = {pool}\n")

    def replace(self, changes: Mapping[str, object] | None = None, **top: object) -> Self:
        """Make a copy with some fields changed.

        Parameters
        ----------
        changes : dict, optional
            New values by path, such as "model.dim" or "agent.AdaTS.noise_sd". A swept field
            that is set leaves the sweep.
        **top
            New values of top-level keys, or whole tables.

        Returns
        -------
        Experiment

        Raises
        ------
        ValueError
            If a path is unknown, if labelled values are not in the order of those that the
            experiment was given, or if the result is not a valid experiment.

        Examples
        --------
        >>> import metats as mt
        >>> paper = mt.Experiment.from_toml("paper/experiments/figure-2a.toml")
        >>> smaller = paper.replace({"model.dim": 3}, runs=10)
        >>> smaller.model.dim, smaller.runs
        (3, 10)
        """
        typed = {**(changes or {}), **top}
        new = {self.path(path): value for path, value in typed.items()}
        data = self._data()
        if "sweep" in data:  # it would override a new value
            data["sweep"] = {x: values for x, values in data["sweep"].items() if x not in new}
        if "agents" in new and "agent" not in new:  # a dropped agent takes its table along
            staying = agent_names(new["agents"])
            data["agent"] = {x: t for x, t in data.get("agent", {}).items() if x in staying}
        order = self._order.binding(
            (path.rpartition(".")[2], value)
            for path, value in paths.flattened(data)
            if not any(paths.is_within(path, outer) for outer in ["sweep", *new])
        )
        # Whole tables go first, so that none undoes a change to one of its fields.
        for path in sorted(new, key=lambda path: "." in path):
            paths.assign(data, path, new[path])
        return self._checked(data, order)

    @classmethod
    def path(cls, typed: str) -> str:
        """:meta private: The proper spelling of a field's path."""
        return paths.spelled(typed, cls.model_fields)

    def _data(self) -> dict[str, Any]:
        data = self.model_dump(
            mode="json", exclude={"arms": {"vectors"}}, exclude_unset=True, exclude_none=True
        )
        if self.arms.vectors is not None:  # not copied, so that a sweep's points share a pool
            data["arms"]["vectors"] = self.arms.vectors
        return data

    def points(self) -> list[Self]:
        """:meta private: One experiment for each point of the sweep, in row-major order."""
        if not self.sweep:
            return [self]
        points = []
        unswept = self.replace(sweep={})  # or each point would copy the whole sweep
        for values in itertools.product(*self.sweep.values()):
            point = dict(zip(self.sweep, values, strict=True))
            try:
                points.append(unswept.replace(point))
            except ValueError as error:
                raise InputError(f"sweep at {point}: {error}") from None
        limits.check_result(len(points), len(self.agents), points)
        return points

    def options(self, name: str) -> AgentTable:
        """:meta private: An agent's table, which may be empty."""
        return self.agent.get(name, AgentTable())

    def arm_source(self) -> Arms:
        """:meta private: What draws and sizes this experiment's arms."""
        return KINDS[self.arms.kind](self.arms, self.model.dim, self.rounds)

    @classmethod
    def _key(cls, typed: str) -> str:
        for name, table in paths.TABLES.items():
            if typed in table.model_fields:
                raise InputError(f"{typed} belongs under [{name}]")
        return super()._key(typed)

    @field_validator("agents", mode="before")
    @classmethod
    def _agent_names(cls, names: object) -> list[str]:
        return agent_names(names)

    @field_validator("agent")
    @classmethod
    def _agent_tables(cls, tables: dict[str, AgentTable]) -> dict[str, AgentTable]:
        spelled = {agent_name(name): table for name, table in tables.items()}
        if len(spelled) < len(tables):
            raise InputError("one agent has two tables")
        return spelled

    @field_validator("sweep", mode="before")
    @classmethod
    def _sweep_paths(cls, sweep: object) -> dict[str, list[float]]:
        if not isinstance(sweep, dict):
            raise InputError("must be a table from fields to lists of numbers")
        axes = {}
        for path, given in paths.flattened(sweep):
            values = np.asarray(given, dtype=object)
            numeric = all(isinstance(v, int | float | np.number) for v in values.flat)
            if values.ndim != 1 or not numeric or not 0 < len(set(values)) == len(values):
                raise InputError(f"{path} must be a list of distinct numbers")
            if "/" in path or not path.isprintable() or len(path.encode()) > 200:
                raise InputError(
                    f"{path!r} names a dimension of the result, so it must be short and "
                    "printable, with no /"
                )
            proper = cls.path(path)
            if paths.is_within(proper, "sweep"):
                raise InputError("a sweep cannot sweep itself")
            if proper in axes:
                raise InputError(f"{proper} is given twice")
            axes[proper] = values.tolist()
        if (points := math.prod(map(len, axes.values()))) > limits.SWEEP_POINTS:
            raise InputError(f"has {points:,} points; the limit is {limits.SWEEP_POINTS:,}")
        return axes

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.arm_source().check()
        for key in ("after", "every"):
            if self.shift and (getattr(self.shift, key) or 0) >= self.tasks:
                raise InputError(f"shift.{key} must be below tasks ({self.tasks})")
        if self.shift and self.model.kind == "mixture":
            raise InputError("shift needs model.kind 'gaussian'")
        for name, options in self.agent.items():
            if name not in self.agents:
                raise InputError(f"agent.{name} is not in agents: {', '.join(self.agents)}")
            self._check_agent(name, options)
        limits.check_run(self)
        limits.check_result(1, len(self.agents), [self])
        return self

    def _check_agent(self, name: str, options: AgentTable) -> None:
        place = f"agent.{name}"
        on_meta = {"meta_mean", "meta_cov", "meta_cov_scale"}
        row = BUILT_IN.get(agent_name(options.rule or name))
        if row and row.knows_truth and on_meta & options.model_fields_set:
            raise InputError(
                f"{place}: {row.name} is told the true mean, so it has no meta-prior"
            )
        for key in ("prior_offset", "meta_mean"):
            check_vector(getattr(options, key), self.model.dim, f"{place}.{key}")
        for key in ("meta_cov", "task_cov"):
            if getattr(options, key) == "random":
                raise InputError(f"{place}.{key} must be numeric; leave it out for the truth")
            check_covariance(getattr(options, key), self.model.dim, f"{place}.{key}")
        gaussian_only = on_meta | {"task_cov"}
        foreign = gaussian_only if self.model.kind == "mixture" else {"weight_update"}
        if unused := sorted(foreign & options.model_fields_set):
            raise InputError(f"{place}.{unused[0]} has no meaning in a {self.model.kind} model")
        if options.forced_rounds and self.arm_source().is_staged:
            raise InputError(f"{place}.forced_rounds cannot be used with sequential arms")
        if options.policy == "ucb" and self.arm_source().is_staged:
            raise InputError(f"{place}: the policy 'ucb' cannot search sequential arms")
        if options.restart_at_shift and not self.shift:
            raise InputError(f"{place}.restart_at_shift needs a [shift] table")
