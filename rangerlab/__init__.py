"""Play, search and measure the card game Ranger.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that
``import rangerlab`` does not wait for numba or pandas.
"""

import time

import lazy_loader

__version__ = "1.0.0"
_IMPORTED_AT = time.time()  # sources edited after this are never cached; see compiled.jit

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
