"""What a reader is told when a step of the paper fails."""

from dataclasses import dataclass

from metats.support.errors import InputError

HARMS = ("fatal", "gap", "slip")  # the worst first


@dataclass(frozen=True, kw_only=True)
class Fault:
    """The words of the box that appears if a printed step fails, and only then.

    Parameters
    ----------
    title : str
        What is true, such as "The floor is seven times too low".
    harm : {"fatal", "gap", "slip"}
        Whether the statement is false because of it; the argument lacks something that no
        small change supplies; or a small change mends it.
    where : str
        Its place in the paper, such as "Appendix E, Eq. 8".
    printed : str
        What the paper says there, as Markdown.
    why : str, optional
        Why that fails, as Markdown. The check's own numbers follow it.
    right : str
        What is right, as Markdown.

    Raises
    ------
    ValueError
        If the harm is none of the three.

    Examples
    --------
    >>> Fault(title="A root is lost", harm="slip", where="Eq. 4", printed="1", right="2").harm
    'slip'
    """

    title: str
    harm: str
    where: str
    printed: str
    why: str = ""
    right: str

    def __post_init__(self) -> None:
        if self.harm not in HARMS:
            raise InputError(f"harm must be one of {', '.join(HARMS)}; got {self.harm!r}")
