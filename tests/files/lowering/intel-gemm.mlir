// RUN: laneflow opt %s --convert-xegpu-to-xevm | FileCheck %s --check-prefix=XEVM
// RUN: laneflow opt %s --convert-xegpu-to-xevm --convert-xevm-to-llvm | FileCheck %s --check-prefix=CALLS
// RUN: laneflow opt %s --convert-lane-code-to-llvm | FileCheck %s --implicit-check-not=extractelement --implicit-check-not=inttoptr

// The pitch comes from the row stride, not from the width.
// XEVM-DAG: %[[WIDTH:.*]] = arith.constant 128 : i32
// XEVM-DAG: %[[PITCH:.*]] = arith.constant 160 : i32
// XEVM: xevm.blockload2d %{{[^,]+}}, %[[WIDTH]], %{{[^,]+}}, %[[PITCH]], {{.*}}#xevm.load_cache_control<L1c_L2uc_L3c>{{.*}} -> vector<16xi16>
// XEVM: xevm.blockload2d {{.*}}pack_register = true{{.*}} -> vector<8xi32>
// XEVM: xevm.mma {{.*}} {shape = <m = 8, n = 16, k = 16>, types = <d = f32, a = bf16, b = bf16, c = f32>}
// XEVM: xevm.blockstore2d

// CALLS: gpu.func @gemm
// CALLS-NOT: xevm.{{block|mma}}
// CALLS: llvm.func spir_funccc @_Z42intel_sub_group_2d_block_read_16b_16r16x1cPU3AS1viiiDv2_iPt(

// Registers go from the loads to the product, and round the loop, as whole vectors.
// CHECK: llvm.func spir_kernelcc @gemm({{.*}}intel_reqd_sub_group_size = 16
// CHECK: ^{{.*}}(%{{.*}}: i64, %[[SUMS:.*]]: vector<8xf32>):
// CHECK: llvm.load {{.*}} -> vector<8xi16>
// CHECK: %[[B:.*]] = llvm.load {{.*}} -> vector<8xi32>
// CHECK: llvm.call spir_funccc @_Z40intel_sub_group_bf16_bf16_matrix_mad_k16Dv8_sDv8_iDv8_f(%{{.*}}, %[[B]], %[[SUMS]])
// CHECK: llvm.bitcast %[[SUMS]] : vector<8xf32> to vector<8xi32>
gpu.module @kernels [#xevm.target<chip = "pvc">] {
  gpu.func @gemm(%a: memref<16x64xbf16, strided<[80, 1]>>, %b: memref<64x32xbf16>, %c: memref<?x?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant dense<0.0> : vector<8xf32>
    %ta = xegpu.create_nd_tdesc %a : memref<16x64xbf16, strided<[80, 1]>> -> !xegpu.tensor_desc<16x16xbf16>
    %tb = xegpu.create_nd_tdesc %b : memref<64x32xbf16> -> !xegpu.tensor_desc<16x16xbf16>
    %tc = xegpu.create_nd_tdesc %c : memref<?x?xf32> -> !xegpu.tensor_desc<8x16xf32>
    %sums = scf.for %k = %c0 to %c64 step %c16 iter_args(%acc = %zero) -> vector<8xf32> {
      %rows = xegpu.load_nd %ta[0, %k] <{l1_hint = #xegpu.cache_hint<cached>, l3_hint = #xegpu.cache_hint<cached>}> : !xegpu.tensor_desc<16x16xbf16> -> vector<16xbf16>
      %lower = vector.extract_strided_slice %rows {offsets = [8], sizes = [8], strides = [1]} : vector<16xbf16> to vector<8xbf16>
      %columns = xegpu.load_nd %tb[%k, 0] <{packed}> : !xegpu.tensor_desc<16x16xbf16> -> vector<16xbf16>
      %next = xegpu.dpas %lower, %columns, %acc : vector<8xbf16>, vector<16xbf16>, vector<8xf32> -> vector<8xf32>
      scf.yield %next : vector<8xf32>
    }
    xegpu.store_nd %sums, %tc[0, 0] : vector<8xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
