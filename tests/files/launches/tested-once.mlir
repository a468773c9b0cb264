// RUN: laneflow compile %s --target pvc --emit mlir | mlir-opt | FileCheck %s --check-prefixes=CHECK,INTEL
// RUN: laneflow compile %s --target sm_80 --emit mlir | mlir-opt | FileCheck %s --check-prefixes=CHECK,NVIDIA
// RUN: laneflow check %s --target pvc --kernel row_sums random:8x96 random
// RUN: laneflow check %s --target sm_80 --kernel row_sums random:8x96 random

!tile = !xegpu.tensor_desc<8x32xf32>
gpu.module @m {
  // Intel tests both surfaces before the loop, and its aligned version has no branch and no fence.
  // CHECK-LABEL: gpu.func @row_sums
  // INTEL: scf.if
  // INTEL: scf.for
  // INTEL-NOT: {{scf.if|memfence}}
  // INTEL: xevm.blockload2d
  // INTEL-NOT: {{scf.if|memfence}}
  // INTEL: xevm.blockstore2d
  // INTEL: } else {
  // INTEL-NOT: xevm.block
  // NVIDIA: %[[ALIGNED:.*]] = arith.andi {{.*}} : i1
  // NVIDIA-NOT: arith.andi {{.*}} : index
  // NVIDIA: scf.for
  // NVIDIA-NOT: arith.andi {{.*}} : index
  // NVIDIA: llvm.load {{.*}} {alignment = 16 : i64}
  // CHECK: gpu.return
  gpu.func @row_sums(%in: memref<8x?xf32>, %out: memref<8x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %width = memref.dim %in, %c1 : memref<8x?xf32>
    %from = xegpu.create_nd_tdesc %in : memref<8x?xf32> -> !tile
    %sums = scf.for %x = %c0 to %width step %c32 iter_args(%sum = %zero) -> (vector<8x32xf32>) {
      %tile = xegpu.load_nd %from[0, %x] : !tile -> vector<8x32xf32>
      %next = arith.addf %sum, %tile : vector<8x32xf32>
      scf.yield %next : vector<8x32xf32>
    }
    %to = xegpu.create_nd_tdesc %out : memref<8x32xf32> -> !tile
    xegpu.store_nd %sums, %to[0, 0] : vector<8x32xf32>, !tile
    gpu.return
  }

  func.func private @clear(%rows: memref<8x32xf32, strided<[32, 1], offset: ?>>) {
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %to = xegpu.create_nd_tdesc %rows : memref<8x32xf32, strided<[32, 1], offset: ?>> -> !tile
    xegpu.store_nd %zero, %to[0, 0] : vector<8x32xf32>, !tile
    return
  }

  // What the program says of a buffer reaches an access through a view and a call, so nothing is tested.
  // RUN: laneflow compile %s --target pvc --emit mlir | FileCheck %s --check-prefix=PROVED
  // RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s --check-prefix=PROVED
  // PROVED-LABEL: func.func private @clear
  // PROVED-NOT: scf.if
  // PROVED: {{xevm.blockstore2d|llvm.store .*alignment = 16}}
  // PROVED-NOT: scf.if
  // PROVED: return
  gpu.func @proved(%out: memref<?x32xf32>, %row: index) kernel {
    %aligned = memref.assume_alignment %out, 64 : memref<?x32xf32>
    %rows = memref.subview %aligned[%row, 0] [8, 32] [1, 1] : memref<?x32xf32> to memref<8x32xf32, strided<[32, 1], offset: ?>>
    func.call @clear(%rows) : (memref<8x32xf32, strided<[32, 1], offset: ?>>) -> ()
    gpu.return
  }
}
