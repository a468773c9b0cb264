// Passes are named by flags, with one dash or two, or nested in a pipeline.
// RUN: laneflow opt %s -cse --canonicalize | FileCheck %s --check-prefix=BOTH
// RUN: laneflow opt %s -pass-pipeline='builtin.module(gpu.module(any(cse)), func.func(canonicalize{  max-iterations=10 max-num-rewrites=-1 top-down=true}))' | FileCheck %s --check-prefix=NESTED
// RUN: laneflow opt %s -inline='default-pipeline={cse,canonicalize{top-down=true max-iterations=2}} max-iterations=4' | FileCheck %s --check-prefix=BOTH
// RUN: laneflow opt %s -inline='op-pipelines=gpu.func(cse)' | FileCheck %s --check-prefix=NESTED

// RUN: laneflow opt %s --canonicalise 2> %t; test $? = 2 && FileCheck %s --check-prefix=FLAG < %t
// RUN: laneflow opt %s -p 'builtin.module(canonicalise)' 2> %t; test $? = 2 && FileCheck %s --check-prefix=NAME < %t
// RUN: laneflow opt %s -mlir-print-ir-after=canonicalise 2> %t; test $? = 2 && FileCheck %s --check-prefix=NAME < %t
// RUN: laneflow opt %s -canonicalize=depth=2 2> %t; test $? = 2 && FileCheck %s --check-prefix=OPTION < %t
// FLAG: '--canonicalize'
// NAME: there is no pass `canonicalise`; the nearest is `canonicalize`
// OPTION: `canonicalize` has no option `depth`, only max-iterations,

// RUN: laneflow opt %s -cse -sccp -cse -mlir-print-ir-before=sccp -mlir-print-ir-after=cse,sccp -o /dev/null 2>&1 | grep Dump | diff - <(printf '// -----// IR Dump %%s //----- //\n' 'After cse' 'Before sccp' 'After sccp' 'After cse')
// RUN: laneflow opt %s -cse -cse -mlir-print-ir-after-all -mlir-print-ir-after-change -o /dev/null 2>&1 | grep -c Dump | grep -x 1
// RUN: laneflow opt %s -cse -mlir-print-ir-before-all -mlir-print-ir-after-all=false -o /dev/null 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: not laneflow opt %s -cse -convert-lane-code-to-llvm -mlir-print-ir-after-failure 2>&1 | FileCheck %s --check-prefix=FAILED
// BEFORE: IR Dump Before cse
// BEFORE-COUNT-2: arith.muli
// BEFORE-NOT: IR Dump
// FAILED: IR Dump Before convert-lane-code-to-llvm Failed
// FAILED: error: this module names no known chip

// BOTH-NOT: arith.{{addi|muli}}
// NESTED: func.func @host
// NESTED-NEXT: return %arg0
// NESTED: %[[SQUARE:.*]] = arith.muli
// NESTED-NEXT: arith.subi %[[SQUARE]], %[[SQUARE]]
func.func @host(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  return %same : i32
}

gpu.module @device {
  gpu.func @helper(%x: i32) -> i32 {
    %a = arith.muli %x, %x : i32
    %b = arith.muli %x, %x : i32
    %none = arith.subi %a, %b : i32
    gpu.return %none : i32
  }
}
