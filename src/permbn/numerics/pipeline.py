"""numba's compiler, less the work that kernels do not need. That halves the time to compile.

A kernel means the same as under ``numba.njit``. One that allocates nothing has no lifetimes to
track, and its loops and indexing take a tenth of the instructions that numba would give to LLVM.
"""

import operator
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import cgutils, ir, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import PassManager, register_pass
from numba.core.lowering import Lower
from numba.core.registry import CPUDispatcher

# The places of an array's address and shape in numba's record of it.
_DATA, _SHAPE = 4, 5


def address(
    context: Any, builder: Any, array: Any, kind: Any, index: Any, wraps: bool = False
) -> Any:
    """That of a cell of a contiguous array. If it ``wraps``, -1 is an axis's last place."""
    offset = None
    for axis, own in enumerate(kind if isinstance(kind, types.BaseTuple) else [kind]):
        place = index if own is kind else builder.extract_value(index, axis)
        place = context.cast(builder, place, own, types.intp)
        size = builder.extract_value(array, [_SHAPE, axis])
        if wraps and own.signed:
            below = cgutils.is_neg_int(builder, place)
            place = builder.select(below, builder.add(place, size), place)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, place, size, axis)
        offset = builder.add(builder.mul(offset, size), place) if axis else place
    return builder.gep(builder.extract_value(array, _DATA), [offset], inbounds=True)


class _Lower(Lower):  # type: ignore[misc]
    def pre_block(self, block: Any) -> None:
        pass

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            if isinstance(statement, ir.Assign):
                name = statement.target.name
                self.storevar(self.lower_assign(self.typeof(name), statement), name)
            else:
                self.lower_inst(statement)

    def storevar(self, value: Any, name: str) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        if operation is operator.pow:  # The one that has a better form for a constant.
            return super().lower_binop(result, expression, operation)
        signature = self.fndesc.calltypes[expression]
        values = [*map(self._cast_var, (expression.lhs, expression.rhs), signature.args)]
        value = self.context.get_function(operation, signature)(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, form: Any) -> Any:
        if not (cell := self._cell(array, index)):
            return super().lower_getitem(result, expression, array, index, form)
        value = self.context.unpack_value(self.builder, form.return_type, cell)
        return self.context.cast(self.builder, value, form.return_type, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, form: Any) -> Any:
        if not (cell := self._cell(array, index)):
            return super().lower_setitem(array, index, value, form)
        kind = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, kind, self._cast_var(value, kind), cell)

    def _cell(self, array: Any, index: Any) -> Any:
        """The address, if this is one number of a contiguous array."""
        own, kind = self.typeof(array.name), self.typeof(index.name)
        axes = kind if isinstance(kind, types.BaseTuple) else [kind]
        if not (isinstance(own, types.Array) and own.layout == "C" and len(axes) == own.ndim):
            return None
        whole = all(isinstance(axis, types.Integer) for axis in axes)
        if isinstance(own.dtype, types.Record) or not whole:
            return None
        values = self.loadvar(array.name), kind, self.loadvar(index.name)
        return address(self.context, self.builder, *values, wraps=True)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        builder, step = self.builder, expression.op
        if step == "getiter" and isinstance(result, types.RangeIteratorType):
            span = self._cast_var(expression.value, self.fndesc.calltypes[expression].args[0])
            start, stop, stride = cgutils.unpack_tuple(builder, span, 3)
            counter = cgutils.alloca_once_value(builder, start)
            return self.context.make_tuple(builder, result, [counter, stop, stride, counter])
        if step == "iternext" and isinstance(
            self.typeof(expression.value.name), types.RangeIteratorType
        ):
            iterator = self.loadvar(expression.value.name)
            counter, stop, stride = cgutils.unpack_tuple(builder, iterator, 3)
            now = builder.load(counter)
            builder.store(builder.add(now, stride, flags=["nsw"]), counter)
            within = (builder.icmp_signed(side, now, stop) for side in "><")
            goes_on = builder.select(cgutils.is_neg_int(builder, stride), *within)
            return self.context.make_tuple(builder, result, [now, goes_on])
        if step in ("pair_first", "pair_second"):
            pair = self.loadvar(expression.value.name)
            return builder.extract_value(pair, int(step == "pair_second"))
        return super().lower_expr(result, expression)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name, lowering_class = "permbn_lowering", _Lower


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Optimises a kernel once, with its callees. numba would optimise each at every level."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        # LLVM may then drop a callee's unused arguments. An "internal" one would keep its name, by
        # which the loader would give it to another kernel that passes them all.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = "private"
        passes, builder = self._codegen._module_pass_manager(opt=2)
        passes.run(self._final_module, builder)

    def serialize_using_object_code(self) -> Any:
        """numba would store all the LLVM code too, and parse it at each start for these names."""
        own = [x for x in self._final_module.functions if x.linkage == llvm.Linkage.external]
        names = (f'define void @"{x.name}"() {{ret void}}' for x in own if not x.is_declaration)
        stubs = llvm.parse_assembly("\n".join(names)).as_bitcode()
        return self.name, "object", (self._get_compiled_object(), stubs)


class _CalleeLibrary(_Library):
    """Code that is only linked into its callers."""

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Keeps a copy for the callers.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits nothing for these.


class KernelCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        state = self.state
        if state.flags.no_cpython_wrapper or not state.flags.nrt:
            kind = _CalleeLibrary if state.flags.no_cpython_wrapper else _Library
            state.library = kind(state.targetctx.codegen(), "kernel")
            state.library.enable_object_caching()

    def define_pipelines(self) -> Any:
        if self.state.flags.nrt:
            return super().define_pipelines()
        passes = PassManager("kernel")
        for own in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.InlineInlinables,
            untyped_passes.RewriteSemanticConstants,
            untyped_passes.DeadBranchPrune,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(own)
        passes.finalize()
        return [passes]


class Entry(CPUDispatcher):  # type: ignore[misc]
    def _compilation_chain_init_hook(self) -> None:
        """Stored code needs no search for numba's extensions, and the compiler makes its own."""


class Callee(CPUDispatcher):  # type: ignore[misc]
    """Takes any integer but a uint64 as an int64, or each constant would compile another copy."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        plain = map(types.unliteral, arguments)
        narrow = types.integer_domain - {types.uint64}
        wide = tuple(types.int64 if own in narrow else own for own in plain)
        return super().get_call_template(wide, keywords)
