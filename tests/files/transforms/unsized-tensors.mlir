// RUN: laneflow opt %s --int-range-optimizations | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --sccp | mlir-opt | FileCheck %s
// RUN: laneflow opt %s --canonicalize | mlir-opt | FileCheck %s

// No constant has a size that is not known.
// CHECK-LABEL: func @unsized(
// CHECK-NOT: arith.constant
// CHECK: return
func.func @unsized(%a: tensor<?xi8>, %b: tensor<?xi8>, %u: tensor<*xi8>)
    -> (tensor<?xi8>, tensor<?xi8>, tensor<?xi1>, tensor<*xi8>) {
  %zero = arith.subi %a, %a : tensor<?xi8>
  %less = arith.subi %a, %b : tensor<?xi8>
  %negated = arith.subi %less, %a : tensor<?xi8>
  %same = arith.cmpi eq, %a, %a : tensor<?xi8>
  %none = arith.xori %u, %u : tensor<*xi8>
  return %zero, %negated, %same, %none : tensor<?xi8>, tensor<?xi8>, tensor<?xi1>, tensor<*xi8>
}
