// LLVM numbers metadata in the order of use, so equal graphs are equal text.
// RUN: mlir-translate --mlir-to-llvmir %s | grep '^![0-9]\|#dbg_' | sed 's/%%[a-z0-9]*//' > %t
// RUN: laneflow translate --mlir-to-llvmir %s | grep '^![0-9]\|#dbg_' | sed 's/%%[a-z0-9]*//' | diff - %t
// RUN: mlir-translate --mlir-to-llvmir %S/../attributes.mlir | grep '^![0-9]\|#dbg_' | sed 's/%%[a-z0-9]*//' > %t
// RUN: laneflow translate --mlir-to-llvmir %S/../attributes.mlir \
// RUN:   | grep '^![0-9]\|#dbg_' | sed 's/%%[a-z0-9]*//' | diff - %t

#file = #llvm.di_file<"m.f90" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_Fortran95, file = #file, producer = "é", isOptimized = true, emissionKind = Full, splitDebugFilename = "m.dwo">
#module = #llvm.di_module<file = #file, scope = #unit, name = "m", configMacros = "-D", includePath = "/", apinotes = "n", line = 1, isDecl = true>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "integer", sizeInBits = 32, encoding = DW_ATE_signed>
#self = #llvm.di_subprogram<recId = distinct[1]<>, isRecSelf = true>
#used = #llvm.di_imported_entity<tag = DW_TAG_imported_module, scope = #self, entity = #module, file = #file, line = 3>
#f = #llvm.di_subprogram<recId = distinct[1]<>, id = distinct[2]<>, compileUnit = #unit, scope = #file, name = "f", file = #file, subprogramFlags = "Definition|Pure", type = <>, retainedNodes = #used>
#length = #llvm.di_local_variable<scope = #f, name = "length", arg = 1, alignInBits = 32, type = #int, flags = Artificial>
#text = #llvm.di_string_type<tag = DW_TAG_string_type, name = "text", sizeInBits = 32, stringLength = #length, stringLocationExp = <[DW_OP_push_object_address, DW_OP_deref]>>
#any_rank = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #text, rank = <[DW_OP_push_object_address, DW_OP_plus_uconst(20)]>, elements = #llvm.di_generic_subrange<count = #length, lowerBound = #llvm.di_expression<[DW_OP_push_object_address]>, stride = #length>>
#common = #llvm.di_common_block<scope = #f, name = "shared", file = #file, line = 4>
#global = #llvm.di_global_variable<scope = #common, name = "g", file = #file, line = 4, type = #int, isLocalToUnit = true>
#callee = #llvm.di_subprogram<id = distinct[3]<>, compileUnit = #unit, scope = #module, name = "callee", file = #file, subprogramFlags = Definition, type = <>>
#declared = #llvm.di_subprogram<scope = #file, name = "outside", file = #file, type = <types = #int>>

llvm.mlir.global @g(0 : i32) {dbg_exprs = [#llvm.di_global_variable_expression<var = #global>]} : i32
llvm.func @outside() -> i32 loc(fused<#declared>["m.f90":1:1])
llvm.func @f(%p: !llvm.ptr) {
  llvm.intr.dbg.declare #llvm.di_local_variable<scope = #f, name = "a", type = #any_rank> = %p : !llvm.ptr loc("m.f90":5:1)
  %x = llvm.call @outside() : () -> i32 loc(callsite(fused<#callee>["m.f90":20:2] at "m.f90":6:1))
  llvm.store %x, %p : i32, !llvm.ptr loc(callsite("unscoped.f90":1:1 at "m.f90":7:1))
  llvm.return loc(unknown)
} loc(fused<#f>["m.f90":2:1])
