// Among whole tiles, an access to one element or one row is the subgroup's, not a lane's.
// RUN: laneflow compile %s --target sm_80 --emit mlir | FileCheck %s --implicit-check-not=xegpu.

// CHECK: llvm.load %{{.*}} : !llvm.ptr<1>
// CHECK: llvm.load %{{.*}} : !llvm.ptr<3>
// CHECK: llvm.store
gpu.module @m {
  gpu.func @k(%x: memref<64xf32>, %at: index, %wanted: i1) workgroup(%shared: memref<512xi8, 3>) kernel {
    %scale = xegpu.load %x[%at], %wanted : memref<64xf32>, index, i1 -> f32
    %matrix = xegpu.create_mem_desc %shared : memref<512xi8, 3> -> !xegpu.mem_desc<4x32xf32>
    %row = xegpu.load_matrix %matrix[1, 0] : !xegpu.mem_desc<4x32xf32> -> vector<32xf32>
    %scales = vector.broadcast %scale : f32 to vector<32xf32>
    %scaled = arith.mulf %row, %scales : vector<32xf32>
    %desc = xegpu.create_nd_tdesc %x : memref<64xf32> -> !xegpu.tensor_desc<32xf32>
    xegpu.store_nd %scaled, %desc[0] : vector<32xf32>, !xegpu.tensor_desc<32xf32>
    gpu.return
  }
}
