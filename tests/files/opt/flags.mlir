// RUN: laneflow opt %s -mlir-print-op-generic --allow-unregistered-dialect | FileCheck %s --check-prefix=GENERIC
// RUN: laneflow opt --mlir-print-op-generic=false --verify-each=0 -mlir-disable-threading < %s | FileCheck %s
// RUN: laneflow opt - -pass-pipeline 'builtin.module(func.func())' -o %t < %s && FileCheck %s < %t
// RUN: laneflow opt --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=LOCATION
// RUN: laneflow opt --mlir-timing %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=TIMING

// CHECK: func.func @f()
// GENERIC: "func.func"()
// LOCATION: return loc("a.py":3:4)
// TIMING: %) parse
// TIMING: %) print
// TIMING: (100.0%) Total
func.func @f() {
  return loc("a.py":3:4)
}
