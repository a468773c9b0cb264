// Where the lanes of a subgroup wait for each other.
// RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s --implicit-check-not=bar.warp.sync
// RUN: laneflow check %s --target sm_80
// RUN: laneflow check %s --target pvc

!row = vector<32xi32>
!offsets = vector<32xindex>
!mask = vector<32xi1>
gpu.module @kernels {
  // CHECK-LABEL: @rotate
  // CHECK: llvm.load
  // CHECK: bar.warp.sync
  // CHECK: llvm.store
  func.func private @rotate(%x: memref<33xi32>) {
    %all = arith.constant dense<true> : !mask
    %ones = arith.constant dense<1> : !offsets
    %from = vector.step : !offsets
    %to = arith.addi %from, %ones : !offsets
    %numbers = xegpu.load %x[%from], %all : memref<33xi32>, !offsets, !mask -> !row
    xegpu.store %numbers, %x[%to], %all {ordered} : !row, memref<33xi32>, !offsets, !mask
    return
  }

  // CHECK-LABEL: @calls_in_branches
  // CHECK: bar.warp.sync
  // CHECK-NEXT: call @rotate
  gpu.func @calls_in_branches(%x: memref<33xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    cf.br ^step(%c0 : index)
  ^step(%i: index):
    func.call @rotate(%x) : (memref<33xi32>) -> ()
    %next = arith.addi %i, %c1 : index
    %more = arith.cmpi slt, %next, %c3 : index
    cf.cond_br %more, ^step(%next : index), ^done
  ^done:
    gpu.return
  }

  // An attribute of the program's own does not weaken its fence.
  // CHECK-LABEL: @own_fence
  // CHECK: nvvm.memory.barrier <gpu>
  // CHECK: bar.warp.sync
  gpu.func @own_fence(%x: memref<33xi32>) kernel {
    %all = arith.constant dense<true> : !mask
    %offsets = vector.step : !offsets
    %ones = arith.constant dense<1> : !row
    xegpu.store %ones, %x[%offsets], %all : !row, memref<33xi32>, !offsets, !mask
    xegpu.fence memory_kind = global, fence_scope = gpu {within_subgroup}
    gpu.return
  }
}
