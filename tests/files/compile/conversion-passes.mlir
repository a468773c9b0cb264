// For any form but `mlir`, the printed passes go on to the `llvm` dialect, and carry the options of the compile.
// RUN: laneflow opt %s --pass-pipeline="$(laneflow compile --target pvc --bare-ptr --print-pipeline)" -o %t
// RUN: FileCheck %s < %t
// RUN: laneflow opt %s --mlir-print-debuginfo --pass-pipeline="$(laneflow compile --target pvc -g --print-pipeline)" \
// RUN:   | FileCheck %s --check-prefix=SCOPES
// RUN: laneflow opt %s --mlir-print-debuginfo --pass-pipeline="$(laneflow compile --target pvc --print-pipeline)" \
// RUN:   | not grep di_subprogram
// RUN: laneflow compile --target pvc --emit mlir --print-pipeline | not grep make-llvm-functions

// CHECK: llvm.func spir_kernelcc @clear(%{{[a-z0-9]+}}: !llvm.ptr<1>) attributes
// SCOPES: #llvm.di_subprogram<{{.*}}name = "clear"
gpu.module @kernels {
  gpu.func @clear(%x: memref<16xi32>) kernel {
    %lane = gpu.lane_id
    %zero = arith.constant 0 : i32
    memref.store %zero, %x[%lane] : memref<16xi32>
    gpu.return
  }
}
