"""The decorators that compile the project's code, and the cache that keeps it."""

import ast
import contextlib
import functools
import gc
import hashlib
import importlib.util
import os
import pickle
import re
import secrets
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.typed_passes import NativeLowering
from numba.extending import overload

from solitaire_env.errors import InputError

# A digest of a module's source and of all that it imports, which is what its compiled code can depend on.

_OUR_PACKAGES = ("solitaire_env", "solitaire_agents", "solitaire_training")
_DEFINITION = re.compile(rb"\n(?:def |class |@)")


@functools.cache
def source_digest(module: str) -> str:
    """Call it while the module is being imported, so that it describes the code that runs and not a later edit."""
    reached = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached[name], imported = _read(name)
            waiting += imported
    return hashlib.sha256(repr(sorted(reached.items())).encode()).hexdigest()


@functools.cache
def _read(name: str) -> tuple[str, tuple[str, ...]]:
    """A module's own digest, and the modules that it imports."""
    module = sys.modules.get(name)
    package = name.partition(".")[0]
    version = None if package in _OUR_PACKAGES else getattr(sys.modules.get(package), "__version__", None)
    if version is not None:  # a library's version stands for its sources
        return str(version), ()
    path = getattr(module, "__file__", None)
    if package in sys.stdlib_module_names or path is None or not path.endswith(".py"):
        return "", ()
    source = Path(path).read_bytes()
    imported = _imports(_parse_past_imports(source), getattr(module, "__package__", None))
    return hashlib.sha256(source).hexdigest(), tuple(imported)


def _parse_past_imports(source: bytes) -> ast.Module:
    """Stop at the first definition after the last import. To parse the rest would slow every start by a sixth."""
    if definition := _DEFINITION.search(source, max(source.rfind(b"import"), 0)):
        with contextlib.suppress(SyntaxError):  # it was part of a string
            return ast.parse(source[: definition.start()])
    return ast.parse(source)


def _imports(node: ast.AST, package: str | None) -> Iterator[str]:
    """Compiled code sees only a module's globals, so imports inside functions do not count."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * child.level + (child.module or ""), package)
            names = [f"{origin}.{alias.name}" for alias in child.names]
            submodules = [name for name in names if name in sys.modules]
            yield from submodules
            if len(submodules) < len(child.names):
                yield origin
        elif not isinstance(child, ast.FunctionDef | ast.ClassDef | ast.expr):
            yield from _imports(child, package)


# Keep compiled code on disk. A file that is stale, damaged or unwritable costs a compilation and nothing else.

_CHECKSUM_BYTES = hashlib.sha256().digest_size

# By record type, the sources of kernels that an entry reaches through its arguments and not through an import.
implementation_digests: dict[str, str] = {}


class SourceCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache watches one source file, and trusts the machine code that it reads.

    Here each signature has one file, which starts with a checksum of the sources and of the rest of the file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = source_digest(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba's own cache would load the whole compiler, which takes half a second
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            content = b""
        checksum = content[:_CHECKSUM_BYTES]
        code = content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(signature, code):
            _announce_compiling()
            return None
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        code = serialize.dumps(self._impl.reduce(compiled))
        path = self._path(signature, compiled.codegen)
        draft = path.with_suffix(f".{secrets.token_hex(4)}.partial")
        try:
            draft.write_bytes(self._checksum(signature, code) + code)
            draft.replace(path)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        build = (str(signature), codegen.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK)
        name = f"{self._py_func.__module__}.{self._py_func.__qualname__}.{sys.implementation.cache_tag}"
        return Path(self._cache_path, f"{name}-{hashlib.sha256(repr(build).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, signature: Any, code: bytes) -> bytes:
        arguments = " ".join(map(str, signature))
        reached = sorted(digest for record, digest in implementation_digests.items() if record in arguments)
        return hashlib.sha256(repr((self._sources, reached, arguments)).encode() + code).digest()


@functools.cache
def _announce_compiling() -> None:
    if not os.environ.get("SOLITAIRE_QUIET"):
        print("solitaire-env: compiling for this machine. It takes some seconds, and only once.", file=sys.stderr)


# The decorators that compile the project's code.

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
    return cast(Function, _Kernel(function, options))


class _LinkedCode(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, which runs only as part of an entry. So it is neither optimised nor made into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _Linking(NativeLowering):  # type: ignore[misc]
    """Lower a kernel into `_LinkedCode`."""

    _name = "solitaire_linking"

    def run_pass(self, state: Any) -> bool:
        state.library = _LinkedCode(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        state.cr = state.cr._replace(cfunc=state.library)  # only a key, by which callers find the code
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


register_pass(mutates_CFG=True, analysis_only=False)(_Linking)


class _KernelCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(_Linking if step is NativeLowering else step, about) for step, about in pipeline.passes]
        pipeline.finalize()
        return [pipeline]


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Called from Python, as in a test, it is compiled once more, in the usual way."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        linked = options | {"nopython": True, "no_cpython_wrapper": True}
        super().__init__(function, targetoptions=linked, pipeline_class=_KernelCompiler)
        self._options = options

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._for_python(*args, **kwargs)

    @functools.cached_property
    def _for_python(self) -> Any:
        return numba.njit(**self._options)(self.py_func)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled

    def get_call_template(self, args: Any, kwargs: Any) -> Any:
        """Numba would compile a copy for each integer width and each literal argument."""
        widened_kwargs = {name: _widened(argument) for name, argument in dict(kwargs).items()}
        return super().get_call_template(tuple(map(_widened, args)), widened_kwargs)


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
    dispatcher._compiler.compile = _without_collecting()(dispatcher._compiler.compile)
    with contextlib.suppress(RuntimeError):  # Numba's error for no writable folder anywhere
        dispatcher._cache = SourceCache(function)
    return cast(Function, dispatcher)


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Compiling makes millions of objects that last, and the garbage collector would scan them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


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
