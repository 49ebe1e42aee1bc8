"""Kernels that are quick to compile, and calls between them that numba does not follow.

numba compiles a kernel again for each type of argument, and optimises everything that it calls once
more inside it. So the engine calls a criterion's kernels by address, as C would, and is compiled
once for all kinds of tree. Each of a criterion's kernels is compiled when a fit first needs it.
"""

from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic

from statmine._core.compiled import NO_ALLOCATION, NO_WRAPPER, Function, kernel


def by_address(function: Function) -> Function:
    """A kernel that only kernels may call, as a rule through a `Slot`. It allocates nothing."""
    return kernel(**NO_ALLOCATION, **NO_WRAPPER)(function)


def allocating_by_address(function: Function) -> Function:
    """As `by_address`, for a kernel that makes arrays of its own."""
    return kernel(_nrt=True, **NO_WRAPPER)(function)


class Slot:
    """A signature that several kernels share.

    Inside a kernel, ``slot.call(first, ...)`` calls the one whose address is in the field `name` of
    the named tuple `first`.
    """

    def __init__(self, name: str, signature: Any) -> None:
        self._signature = signature
        self.call: Any = _indirect_call(name, signature)

    def address_of(self, compiled: Any) -> int:
        """Compile a kernel with this signature, or load it from the cache. None has address 0."""
        if compiled is None:
            return 0
        if self._signature.args not in compiled.overloads:
            compiled.compile(self._signature)
        result = compiled.overloads[self._signature.args]
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _indirect_call(field: str, signature: Any) -> Any:
    returned, arguments = signature.return_type, signature.args

    def generate(context: Any, builder: Any, _: Any, packed: Any) -> Any:
        values, convention = cgutils.unpack_tuple(builder, packed[0]), context.call_conv
        address = builder.extract_value(values[0], arguments[0].fields.index(field))
        pointer = convention.get_function_type(returned, arguments).as_pointer()
        status, result = convention.call_function(
            builder, builder.inttoptr(address, pointer), returned, arguments, values
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    def call(context: Any, *given: Any) -> Any:
        return returned(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(call)
