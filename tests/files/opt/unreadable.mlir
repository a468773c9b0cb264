// RUN: not laneflow opt %s -allow-unregistered-dialect 2>&1 | FileCheck %s
// RUN: echo 'module {}' | mlir-opt --emit-bytecode | not laneflow opt 2>&1 | FileCheck %s --check-prefix=BYTECODE

// BYTECODE: error: this is MLIR bytecode
// BYTECODE: mlir-opt FILE -o OUT.mlir
func.func @f() {
  // CHECK: unreadable.mlir:[[#@LINE+2]]:8: error: `tensor.empty` is of the unknown dialect `tensor`
  // CHECK: --mlir-print-op-generic
  %t = tensor.empty() : tensor<4xf32>
  return
}
