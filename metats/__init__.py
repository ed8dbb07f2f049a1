"""Meta-Thompson sampling for linear bandits, and an audit of the Meta-TSLB paper."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so the command line starts without NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
