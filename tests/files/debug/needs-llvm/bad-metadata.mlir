// RUN: not laneflow compile %s --target sm_80 2>&1 | FileCheck %s --implicit-check-not=DIBasicType
// LLVM's parser would print this mistake itself, and go on with no debug information.

// CHECK: bad-metadata.mlir:9:1: error: LLVM cannot compile this: invalid tag
#file = #llvm.di_file<"a.c" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#wrong = #llvm.di_basic_type<tag = DW_TAG_member, name = "int">
#f = #llvm.di_subprogram<compileUnit = #unit, name = "f", file = #file, subprogramFlags = Definition, type = <types = #wrong>>
llvm.func @f() attributes {gpu.kernel} {
  llvm.return
} loc(fused<#f>["a.c":1:1])
