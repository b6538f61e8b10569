"""Leave out of a compiled kernel the branches that its arguments' types rule out.

A subclass of a named tuple may promise that some fields always hold certain values, as in
`fixed_fields = {"drift": 0.0}`.
Reading such a field becomes a constant, and numba then drops the dead branches before it spends any time on them.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard


@register_pass(mutates_CFG=False, analysis_only=False)
class FoldFixedFields(FunctionPass):  # type: ignore[misc]
    _name = "fold_fixed_fields"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for block in code.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if _is_attribute(read := assignment.value) and (owner := _tuple_type(state, read.value)):
                    fixed = getattr(owner.instance_class, "fixed_fields", {})
                    if read.attr in fixed:
                        assignment.value = ir.Const(fixed[read.attr], read.loc)
        code._definitions = build_definitions(code.blocks)
        return True


def _is_attribute(value: Any) -> bool:
    return isinstance(value, ir.Expr) and value.op == "getattr"


def _tuple_type(state: Any, variable: Any) -> Any:
    """The variable's type, if it is a named tuple that is an argument or is held by one."""
    value, found = guard(get_definition, state.func_ir, variable), None
    if isinstance(value, ir.Arg):
        found = state.args[value.index]
    elif _is_attribute(value) and (owner := _tuple_type(state, value.value)) and value.attr in owner.fields:
        found = owner[owner.fields.index(value.attr)]
    return found if isinstance(found, types.BaseNamedTuple) else None
