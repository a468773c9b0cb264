// RUN: laneflow compile %s --target sm_80 --emit mlir --assume-aligned | FileCheck %s
// The arguments are the surfaces' rows and columns, the first row, and the first column and K in eights.
// RUN: laneflow check %s --target sm_80 random random random 64 64 0 0
// RUN: laneflow check %s --target sm_80 random random random 37 43 9 1
// RUN: laneflow check %s --target sm_80 random random random 21 13 -5 -1
// RUN: laneflow check %s --target sm_80 random random random 7 59 -30 -3
// RUN: laneflow check %s --target sm_80 random random random 64 64 0 -9
// RUN: laneflow check %s --target sm_80 random random random 64 64 70 0
// RUN: laneflow check %s --target sm_80 random random random 64 64 -9223372036854775808 0
// RUN: laneflow check %s --target sm_80 random random random 64 64 4294967296 0

// Staged tiles are padded with zeros on every side of their surfaces, also where an edge cuts through a copy.
// CHECK: scf.for
// CHECK-NOT: .load
// CHECK: nvvm.cp.async.shared.global {{.*}} 16, cache = cg, %
// CHECK-NOT: .load
// CHECK: scf.yield
!factor = !xegpu.tensor_desc<32x32xf16>
!sums = !xegpu.tensor_desc<32x32xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [16, 32]>>
gpu.module @m {
  gpu.func @edges(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<32x32xf32>,
                  %rows: index, %columns: index, %row: index, %eights: index) kernel {
    %c8 = arith.constant 8 : index
    %c32 = arith.constant 32 : index
    %c96 = arith.constant 96 : index
    %zero = arith.constant dense<0.0> : vector<32x32xf32>
    %first = arith.muli %eights, %c8 : index
    %a_index = memref.extract_aligned_pointer_as_index %a : memref<64x64xf16> -> index
    %b_index = memref.extract_aligned_pointer_as_index %b : memref<64x64xf16> -> index
    %a_address = arith.index_cast %a_index : index to i64
    %b_address = arith.index_cast %b_index : index to i64
    %a_desc = xegpu.create_nd_tdesc %a_address, shape: [%rows, %columns], strides: [64, 1] : i64 -> !factor
    %b_desc = xegpu.create_nd_tdesc %b_address, shape: [%rows, %columns], strides: [64, 1] : i64 -> !factor
    %c_desc = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !sums
    %sums = scf.for %k = %first to %c96 step %c32 iter_args(%acc = %zero) -> (vector<32x32xf32>) {
      %lhs = xegpu.load_nd %a_desc[%row, %k] : !factor -> vector<32x32xf16>
      %rhs = xegpu.load_nd %b_desc[%k, %first] : !factor -> vector<32x32xf16>
      %next = xegpu.dpas %lhs, %rhs, %acc : vector<32x32xf16>, vector<32x32xf16>, vector<32x32xf32> -> vector<32x32xf32>
      scf.yield %next : vector<32x32xf32>
    }
    xegpu.store_nd %sums, %c_desc[0, 0] : vector<32x32xf32>, !sums
    gpu.return
  }
}
