"""The decorators that compile the project's code."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload

from solitaire_env.engine.lowlevel.cache import SourceCache, implementation_digests
from solitaire_env.engine.lowlevel.sources import source_digest
from solitaire_env.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they can do without reference counting, which would double their cost.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile a function that other compiled code calls."""
    return _callable_from_kernels(function, _OPTIONS)


def rare_kernel(function: Function) -> Function:
    """As `kernel`, for large code that seldom runs. It is not copied into each caller, which saves compiling."""
    return _callable_from_kernels(function, _OPTIONS | {"forceinline": False})


def _callable_from_kernels(function: Function, options: dict[str, Any]) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(**options)(function)
    find_template = dispatcher.get_call_template

    def find_widened_template(args: Any, kwargs: Any) -> Any:
        # Numba would compile a copy for each integer width and each literal argument.
        widened_kwargs = {name: _widened(argument) for name, argument in dict(kwargs).items()}
        return find_template(tuple(map(_widened, args)), widened_kwargs)

    dispatcher.get_call_template = find_widened_template
    return cast(Function, dispatcher)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _cached(function, releases_gil=True)


def atomic_entry(function: Function) -> Function:
    """As `entry`, for brief work. It keeps the GIL, so no other thread sees it half done."""
    return _cached(function, releases_gil=False)


def _cached(function: Function, releases_gil: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_interpret)
    dispatcher = numba.njit(nogil=releases_gil, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # Numba's error for no writable folder anywhere
        dispatcher._cache = SourceCache(function)
    return cast(Function, dispatcher)


def _refuse_to_interpret(*args: Any) -> None:
    raise InputError("solitaire-env uses machine instructions, so it cannot run under NUMBA_DISABLE_JIT. Unset that.")


def implement(generic: Callable[..., Any], record: Any, implementation: Callable[..., Any]) -> None:
    """In compiled code, send calls of `generic` whose first argument has this dtype to a kernel."""
    record_type = numba.from_dtype(record)
    implementation_digests[str(record_type)] = source_digest(implementation.__module__)

    def choose(*args: Any) -> Any:
        return (lambda *args: implementation(*args)) if args[0] == record_type else None

    overload(generic, jit_options=_OPTIONS, strict=False)(choose)


def _widened(argument: Any) -> Any:
    argument = numba.types.unliteral(argument)
    narrow = isinstance(argument, numba.types.Integer) and argument.bitwidth < 64
    return numba.int64 if narrow else argument
