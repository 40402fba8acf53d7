"""How often is a compound active in a drug screen, and why?"""

import lazy_loader

__version__ = "0.2.0"

# The public names are in __init__.pyi. Each loads on first use, so that --help and workers start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
