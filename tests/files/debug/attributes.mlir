// RUN: mlir-opt %s --mlir-print-debuginfo --mlir-print-local-scope -o %t
// RUN: laneflow opt %s --mlir-print-debuginfo | mlir-opt --mlir-print-debuginfo --mlir-print-local-scope | diff - %t
// RUN: laneflow opt %t --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | mlir-opt --mlir-print-debuginfo --mlir-print-local-scope | diff - %t
// RUN: laneflow opt %s | FileCheck %s
// New ids keep clear of those that are there.
// RUN: laneflow opt %s --ensure-debug-info-scope-on-llvm-func --mlir-print-debuginfo | FileCheck %s --check-prefix=NEW

// CHECK: #di_file = #llvm.di_file<"list.c" in "/src">
// CHECK: module {
// CHECK: llvm.intr.dbg.value #di_local_variable #llvm.di_expression<[DW_OP_deref, DW_OP_LLVM_fragment(0, 32)]> =
// NEW: di_subprogram<id = distinct[4]<>, {{.*}} name = "plain"
#file = #llvm.di_file<"list.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C99, file = #file, isOptimized = false, emissionKind = Full, nameTableKind = None>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#self = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#pointer = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #self, sizeInBits = 64, dwarfAddressSpace = 1>
#next = #llvm.di_derived_type<tag = DW_TAG_member, name = "next", baseType = #pointer, sizeInBits = 64>
#array = #llvm.di_composite_type<tag = DW_TAG_array_type, baseType = #int, sizeInBits = 128, elements = #llvm.di_subrange<count = 4 : i64>>
#items = #llvm.di_derived_type<tag = DW_TAG_member, name = "items", baseType = #array, sizeInBits = 128, offsetInBits = 64>
#list = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "list", file = #file, flags = "Public|NonTrivial", sizeInBits = 192, elements = #next, #items>
#space = #llvm.di_namespace<name = "space", exportSymbols = false>
#walk = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #space, name = "walk", file = #file, line = 7, subprogramFlags = Definition, type = <types = #llvm.di_null_type, #list>, annotations = #llvm.di_annotation<name = "key", value = "text">>
#block = #llvm.di_lexical_block<scope = #walk, file = #file, line = 8, column = 3>
#head = #llvm.di_local_variable<scope = #block, name = "head", file = #file, line = 8, type = #list>
#count = #llvm.di_global_variable<scope = #unit, name = "count", file = #file, line = 2, type = #int, isDefined = true>
module {
  llvm.mlir.global @count(0 : i32) {addr_space = 1 : i32, dbg_exprs = [#llvm.di_global_variable_expression<var = #count, expr = <>>]} : i32 loc("list.c":2:1)
  llvm.func @walk(%p: !llvm.ptr<1> loc("list.c":7:9)) attributes {gpu.kernel} {
    llvm.intr.dbg.value #head #llvm.di_expression<[DW_OP_deref, DW_OP_LLVM_fragment(0, 32)]> = %p : !llvm.ptr<1> loc(fused<#block>["list.c":8:3])
    llvm.intr.dbg.label #llvm.di_label<scope = #walk, name = "done", file = #file, line = 9> loc("list.c":9:1)
    llvm.return loc("list.c":10:1)
  } loc(fused<#walk>["list.c":7:1])
  llvm.func @plain() {
    llvm.return loc("list.c":12:1)
  } loc("list.c":11:1)
} loc("list.c":1:1)
