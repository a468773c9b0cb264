// Subgroups that wait for each other must take the same version of a loop.
// RUN: laneflow compile %s --target pvc --emit mlir | FileCheck %s

!tile = !xegpu.tensor_desc<8x32xf32>
!rows = memref<8x?xf32, strided<[?, 1], offset: ?>>
gpu.module @m {
  // All subgroups load the same row number, so the surface is tested before the loop.
  // CHECK-LABEL: gpu.func @same_surface
  // CHECK: scf.if
  // CHECK: scf.for
  // CHECK: gpu.barrier
  // CHECK: scf.for
  // CHECK: gpu.barrier
  // CHECK: gpu.return
  gpu.func @same_surface(%out: memref<?x?xf32>, %first: memref<1xindex>, %width: index) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %row = memref.load %first[%c0] : memref<1xindex>
    %rows = memref.subview %out[%row, 0] [8, %width] [1, 1] : memref<?x?xf32> to !rows
    %to = xegpu.create_nd_tdesc %rows : !rows -> !tile
    scf.for %x = %c0 to %width step %c32 {
      xegpu.store_nd %zero, %to[0, %x] : vector<8x32xf32>, !tile
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: gpu.func @own_surface
  // CHECK: gpu.barrier
  // CHECK-NOT: gpu.barrier
  // CHECK: gpu.return
  gpu.func @own_surface(%out: memref<?x?xf32>, %width: index) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %row = gpu.subgroup_id : index
    %rows = memref.subview %out[%row, 0] [8, %width] [1, 1] : memref<?x?xf32> to !rows
    %to = xegpu.create_nd_tdesc %rows : !rows -> !tile
    scf.for %x = %c0 to %width step %c32 {
      xegpu.store_nd %zero, %to[0, %x] : vector<8x32xf32>, !tile
      gpu.barrier
    }
    gpu.return
  }

  // CHECK-LABEL: gpu.func @own_surface_from_memory
  // CHECK: gpu.barrier
  // CHECK-NOT: gpu.barrier
  // CHECK: gpu.return
  gpu.func @own_surface_from_memory(%out: memref<?x?xf32>, %first: memref<?xindex>, %width: index) kernel {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant dense<0.0> : vector<8x32xf32>
    %id = gpu.subgroup_id : index
    %row = memref.load %first[%id] : memref<?xindex>
    %rows = memref.subview %out[%row, 0] [8, %width] [1, 1] : memref<?x?xf32> to !rows
    %to = xegpu.create_nd_tdesc %rows : !rows -> !tile
    scf.for %x = %c0 to %width step %c32 {
      xegpu.store_nd %zero, %to[0, %x] : vector<8x32xf32>, !tile
      gpu.barrier
    }
    gpu.return
  }
}
