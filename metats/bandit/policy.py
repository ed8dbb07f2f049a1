"""How an arm is chosen from a posterior: by a draw, by its mean, or optimistically."""

from typing import NamedTuple, Self

from metats.bandit import validate
from metats.bandit.state import State
from metats.support.errors import InputError, InputTypeError
from metats.support.spelling import resolve

POLICIES = ("thompson", "greedy", "ucb")  # the kernel knows each by its place here
DEFAULT_WIDTH = 2.0


class Policy(NamedTuple):
    name: str = "thompson"
    width: float = 0.0

    @classmethod
    def checked(cls, name: object, width: object) -> Self:
        if not isinstance(name, str):
            raise InputTypeError(f"policy must be one of {', '.join(POLICIES)}; got {name!r}")
        name = resolve(name, POLICIES, "policy")
        if name != "ucb":
            if width is not None:
                raise InputError(f"width belongs to the policy 'ucb', and not to {name!r}")
            return cls(name)
        number = validate.numbers(DEFAULT_WIDTH if width is None else width, "width")
        if number.ndim or number < 0:
            raise InputError(f"width must be one number that is not negative, got {width!r}")
        return cls(name, float(number))

    @property
    def keywords(self) -> State:
        """As a constructor takes it, and a file holds it. The default is left unsaid."""
        if self.name == "thompson":
            return {}
        return {"policy": self.name} | ({"width": self.width} if self.name == "ucb" else {})

    def check_prior(self, components: int) -> None:
        if self.name == "ucb" and components > 1:
            raise InputError(
                "the policy 'ucb' needs a Gaussian task prior, but this one is a mixture; "
                "use 'greedy' or 'thompson', or an agent that picks one candidate"
            )


def policy_in(state: State) -> State:
    return {key: state[key] for key in ("policy", "width") if key in state}
