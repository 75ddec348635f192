import pkgutil
from importlib import import_module

from numba.core.dispatcher import Dispatcher

import siting


def test_kernels_call_only_kernels_of_their_own_file():
    """numba's cache would go stale when the other file changed."""
    names = [info.name for info in pkgutil.walk_packages(siting.__path__, "siting.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    kernels = [k.py_func for m in modules for k in vars(m).values() if isinstance(k, Dispatcher)]
    assert kernels
    foreign = [
        f"{caller.__module__}.{caller.__name__} calls {name}"
        for caller in kernels
        for name in caller.__code__.co_names
        if isinstance(called := caller.__globals__.get(name), Dispatcher)
        and called.py_func.__module__ != caller.__module__
    ]
    assert not foreign
