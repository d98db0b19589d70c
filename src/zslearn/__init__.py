"""Recognise classes that have a description but no examples.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that
`import zslearn` loads neither torch nor scikit-learn.
"""

import lazy_loader

__version__ = "0.3.1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
