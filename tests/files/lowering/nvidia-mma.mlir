// RUN: laneflow opt %s --convert-xegpu-to-nvvm | laneflow opt | FileCheck %s --check-prefix=NVVM
// RUN: laneflow opt %s --convert-lane-code-to-llvm | FileCheck %s

gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
  // NVVM: nvvm.mma.sync A[{{.*}}shape = #nvvm.shape<m = 16, n = 8, k = 16>} : (vector<2xf16>, vector<2xf16>, f32)
  // Pairs stay packed, and go from row-major order to the instruction's.
  // CHECK-LABEL: @plain(
  // CHECK-NOT: element
  // CHECK: "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"(%arg0, %arg2, %arg1, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8, %arg9)
  func.func @plain(%a: vector<8xf16>, %b: vector<4xf16>, %c: vector<4xf32>) -> vector<4xf32> {
    %d = xegpu.dpas %a, %b, %c : vector<8xf16>, vector<4xf16>, vector<4xf32> -> vector<4xf32>
    return %d : vector<4xf32>
  }

  // NVVM: nvvm.mma.sync {{.*}}#nvvm.mma_type<s8>
  // CHECK-LABEL: @transposed(
  // CHECK: "llvm.nvvm.mma.m16n8k32.row.col.s8"({{.*}}, %arg6, %arg8, %arg7, %arg9)
  func.func @transposed(%a: vector<8xi8>, %b: vector<16xi8>, %c: vector<4xi32>) -> vector<4xi32> {
    %d = xegpu.dpas %a, %b, %c : vector<8xi8>, vector<16xi8>, vector<4xi32> -> vector<4xi32>
    return %d : vector<4xi32>
  }

  // The address is the memref's own pointer, and the alignment decides the width of each load.
  // CHECK-LABEL: @masked(
  // CHECK-NOT: ptrtoint
  // CHECK: llvm.getelementptr %arg0[%arg1]
  // CHECK: llvm.cond_br %arg2
  // CHECK-COUNT-2: llvm.load {{.*}} {alignment = 8 : i64} : !llvm.ptr<1> -> vector<4xf16>
  func.func @masked(%source: memref<64xf16>, %offset: index, %mask: i1) -> vector<8xf16> {
    %pointer = memref.extract_aligned_pointer_as_index %source : memref<64xf16> -> index
    %address = arith.index_cast %pointer : index to i64
    %chunk = xegpu.load %address[%offset], %mask <{chunk_size = 8}> {alignment = 8 : i64} : i64, index, i1 -> vector<8xf16>
    return %chunk : vector<8xf16>
  }
}
