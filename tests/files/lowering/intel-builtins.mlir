// RUN: laneflow opt %s --convert-lane-code-to-llvm | FileCheck %s

gpu.module @kernels [#xevm.target<chip = "bmg">] {
  // CHECK-LABEL: @products(
  // CHECK: @_Z36intel_sub_group_i8_i8_matrix_mad_k32Dv8_sDv8_iS0_(
  // CHECK: @_Z39intel_sub_group_tf32_tf32_matrix_mad_k8Dv4_fDv8_fS0_(
  // CHECK: @_Z38intel_sub_group_f16_f16_matrix_mad_k16sDv8_iDh(
  func.func @products(%a: vector<16xi8>, %b: vector<32xi8>, %c: vector<4xtf32>, %d: vector<8xtf32>, %e: vector<1xf16>, %f: vector<16xf16>)
      -> (vector<8xi32>, vector<8xf32>, vector<1xf16>) {
    %0 = xegpu.dpas %a, %b : vector<16xi8>, vector<32xi8> -> vector<8xi32>
    %1 = xegpu.dpas %c, %d : vector<4xtf32>, vector<8xtf32> -> vector<8xf32>
    %2 = xegpu.dpas %e, %f, %e : vector<1xf16>, vector<16xf16>, vector<1xf16> -> vector<1xf16>
    return %0, %1, %2 : vector<8xi32>, vector<8xf32>, vector<1xf16>
  }

  // CHECK-LABEL: @blocks(
  // CHECK: @_Z30intel_sub_group_block_read_ui2PU3AS1Kj(
  // CHECK: @_Z31intel_sub_group_block_write_ui2PU3AS1jDv2_j(
  // CHECK: @_Z51intel_sub_group_2d_block_read_transpose_32b_16r8x1cPU3AS1viiiDv2_iPj(
  // CHECK: @_Z21__spirv_MemoryBarrierii(
  func.func @blocks(%line: memref<64xf32>, %matrix: memref<32x32xf16>) -> vector<16xf16> {
    %run = xegpu.create_nd_tdesc %line : memref<64xf32> -> !xegpu.tensor_desc<32xf32>
    %pair = xegpu.load_nd %run[0] : !xegpu.tensor_desc<32xf32> -> vector<2xf32>
    xegpu.store_nd %pair, %run[32] : vector<2xf32>, !xegpu.tensor_desc<32xf32>
    %tile = xegpu.create_nd_tdesc %matrix : memref<32x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %row = xegpu.load_nd %tile[0, 16] <{transpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<16x16xf16> -> vector<16xf16>
    xegpu.fence memory_kind = global, fence_scope = gpu
    return %row : vector<16xf16>
  }

  // CHECK-LABEL: @math(
  // CHECK: @_Z15__spirv_ocl_expf(
  // CHECK: @_Z22__spirv_ocl_native_expf(
  // CHECK: llvm.call spir_funccc @_Z16__spirv_ocl_fmaxff(
  // CHECK: %[[LARGER:.*]] = llvm.bitcast %{{.*}} : i32 to f32
  // CHECK: %[[NAN:.*]] = llvm.fcmp "uno"
  // CHECK: llvm.select %[[NAN]], %{{.*}}, %[[LARGER]]
  func.func @math(%x: f32) -> f32 {
    %exact = math.exp %x : f32
    %fast = math.exp %x fastmath<afn> : f32
    %larger = arith.maximumf %exact, %fast : f32
    return %larger : f32
  }
}
