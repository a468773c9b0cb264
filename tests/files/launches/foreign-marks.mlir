// RUN: laneflow check %s --target sm_80
// RUN: laneflow check %s --target pvc

// Attributes that sound like a compiler's own notes change nothing: the matrix is not swizzled, its rows are not
// aligned, and neither is the surface.
!left = !xegpu.tensor_desc<16x16xf16>
gpu.module @m {
  gpu.func @marks(%a: memref<16x32xf16>, %c: memref<16x16xf32>) workgroup(%bytes: memref<2048xi8, 3>) kernel {
    %from = xegpu.create_nd_tdesc %a {base_alignment = 64} : memref<16x32xf16> -> !left
    %tile = xegpu.load_nd %from[0, 0] : !left -> vector<16x16xf16>
    %stored = xegpu.create_mem_desc %bytes : memref<2048xi8, 3> -> !xegpu.mem_desc<16x64xf16>
    %marked = xegpu.create_mem_desc %bytes {swizzled} : memref<2048xi8, 3> -> !xegpu.mem_desc<16x64xf16>
    xegpu.store_matrix %tile, %stored[0, 2] : vector<16x16xf16>, !xegpu.mem_desc<16x64xf16>
    %lhs = xegpu.load_matrix %marked[0, 2] : !xegpu.mem_desc<16x64xf16> -> vector<16x16xf16>
    %rhs = xegpu.load_matrix %stored[0, 2] {aligned} : !xegpu.mem_desc<16x64xf16> -> vector<16x16xf16>
    %product = xegpu.dpas %lhs, %rhs : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    %to = xegpu.create_nd_tdesc %c : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %product, %to[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}
