"""The machine code of `arrays.stretch` and `arrays.prefetch`. Importing this teaches it to numba."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import for_range_slice, get_item_pointer, pack_array
from numba.extending import lower_builtin, type_callable

from truthcast._runtime.arrays import prefetch, stretch
from truthcast._runtime.state import PER_CACHE_LINE


@type_callable(stretch)  # type: ignore[untyped-decorator]
def _type_of_stretch(context: Any) -> Any:
    return lambda values, first, last: values


@lower_builtin(stretch, types.Array, types.Integer, types.Integer)  # type: ignore[untyped-decorator]
def _stretch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    view = context.make_array(signature.args[0])(context, builder, arguments[0])
    first, last = (context.cast(builder, arguments[at], signature.args[at], types.intp) for at in (1, 2))
    is_empty = builder.icmp_signed("==", view.nitems, view.nitems.type(0))
    view.nitems = builder.select(is_empty, view.nitems, builder.sub(last, first))
    view.data = get_item_pointer(context, builder, signature.args[0], view, [first])
    view.shape = pack_array(builder, [view.nitems])
    return view._getvalue()


@type_callable(prefetch)  # type: ignore[untyped-decorator]
def _type_of_prefetch(context: Any) -> Any:
    return lambda values, first, last: types.void


@lower_builtin(prefetch, types.Array, types.intp, types.intp)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    values, first, last = arguments
    start = context.make_array(signature.args[0])(context, builder, values).data
    with for_range_slice(builder, first, last, first.type(PER_CACHE_LINE)) as (place, _):
        for_reading, into_every_cache, as_data = map(ir.IntType(32), (0, 3, 1))
        operands = [builder.gep(start, [place]), for_reading, into_every_cache, as_data]
        declared = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=declared), operands)
    return context.get_dummy_value()
