// A matrix descriptor is an address, so control flow can choose between two.
// RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s

// CHECK: arith.select %{{.*}} : !llvm.ptr<3>
// CHECK: llvm.store %{{.*}}, !llvm.ptr<3>
!matrix = !xegpu.mem_desc<8x16xf32>
gpu.module @m {
  gpu.func @k(%is_front: i1) workgroup(%front: memref<512xi8, 3>, %back: memref<8x16xf32, 3>) kernel {
    %first = xegpu.create_mem_desc %front : memref<512xi8, 3> -> !matrix
    %second = xegpu.create_mem_desc %back : memref<8x16xf32, 3> -> !matrix
    %chosen = arith.select %is_front, %first, %second : !matrix
    %ones = arith.constant dense<1.0> : vector<8x16xf32>
    xegpu.store_matrix %ones, %chosen[0, 0] : vector<8x16xf32>, !matrix
    gpu.return
  }
}
