"""The lists of the two API pages, made from each public module's `__all__`."""

import inspect
from collections import defaultdict
from collections.abc import Mapping
from importlib import import_module

# The section that lists what a module defines. The longest prefix of the module's name wins.
_LIBRARY_SECTIONS = {
    "metats.bandit.fitting": "models",
    "metats.bandit.gaussian": "models",
    "metats.bandit.mixture_model": "models",
    "metats.bandit": "agents",
    "metats.simulation": "experiments",
    "": "bounds",
}
_NOTEBOOK_SECTIONS = {
    "metats.notebook.page": "page",
    "metats.notebook.book": "page",
    "metats.notebook.formulas": "symbols",
    "metats.support.prose": "page",
    "metats.checks": "checks",
    "metats.bounds.as_checks": "checks",
    "metats.notation": "symbols",
    "metats.notebook.notation": "symbols",
    "sympy": "symbols",
    "metats.bounds": "experiments",
    "metats.simulation": "experiments",
    "metats.theorems.numerical": "experiments",
    "metats.support.estimates": "estimates",
    "": "proofs",
}

# These inherit much from pydantic and from tuple that is no part of the interface.
_ONLY_MEMBERS = {
    "metats.Experiment": "from_toml, from_dict, replace, to_toml",
    "metats.notebook.Estimate": "low, high",
}


def _class_directive(path: str, kind: type) -> str:
    # An experiment is read from a file or a dict, so its constructor's arguments are hidden.
    arguments = "()" if path == "metats.Experiment" else ""
    heading = f".. autoclass:: {path}{arguments}"
    if path in _ONLY_MEMBERS:
        return f"{heading}\n   :members: {_ONLY_MEMBERS[path]}"
    if issubclass(kind, import_module("metats").Agent):  # their methods are listed once
        return f"{heading}\n   :members:"
    # What a class inherits from SymPy or from tuple is no part of our interface.
    foreign = [x.__name__ for x in kind.__mro__ if not x.__module__.startswith("metats")]
    return f"{heading}\n   :members:\n   :inherited-members: {', '.join(foreign)}"


def _directive(path: str, member: object) -> str:
    if inspect.isclass(member):
        return _class_directive(path, member)
    if callable(member):
        return f".. autofunction:: {path}"
    return f".. py:data:: {path}"


def _section_of(member: object, sections: Mapping[str, str]) -> str:
    home = getattr(member, "__module__", "")
    prefix = max((x for x in sections if home.startswith(x)), key=len)
    return sections[prefix]


def _lists(module_name: str, sections: Mapping[str, str]) -> dict[str, str]:
    """The directives of a module's public names, by section. A submodule has its own list."""
    module = import_module(module_name)
    directives = defaultdict(list)
    for name in module.__all__:
        member = getattr(module, name)
        if not inspect.ismodule(member):
            section = _section_of(member, sections)
            directives[section].append(_directive(f"{module_name}.{name}", member))
    return {section: "\n\n".join(found) for section, found in directives.items()}


def values() -> dict[str, str]:
    """What the API pages may quote."""
    library = _lists("metats", _LIBRARY_SECTIONS)
    notebook = _lists("metats.notebook", _NOTEBOOK_SECTIONS)
    notebook |= _lists("metats.notebook.statements", {"": "statements"})
    notebook |= _lists("metats.notebook.notation", {"": "notation"})
    notebook |= _lists("metats.plots", {"": "plots"})
    return {
        f"{page}:{section}": f"```{{eval-rst}}\n{text}\n```"
        for page, sections in {"api": library, "notebook-api": notebook}.items()
        for section, text in sections.items()
    }
