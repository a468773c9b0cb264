// RUN: laneflow opt %s --xegpu-propagate-layout | FileCheck %s
// RUN: laneflow opt %s --xegpu-propagate-layout | mlir-opt
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --xegpu-propagate-layout | FileCheck %s --check-prefix=CUDA

gpu.module @kernels {
  // The product's demands reach the loads through a transpose, and the constant through the loop.
  // CHECK-LABEL: @through_a_loop
  // CHECK: arith.constant {layout_result_0 = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>} dense<0.0
  // CHECK: xegpu.load_nd {{.*}}layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
  // CHECK: xegpu.load_nd {{.*}}layout = #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 2]
  // CHECK: vector.transpose {{.*}}lane_layout = [1, 16], lane_data = [2, 1]
  // CHECK-NOT: xegpu.convert_layout
  // CUDA-LABEL: @through_a_loop
  // CUDA: xegpu.dpas {{.*}}layout_a = #xegpu.layout<lane_layout = [8, 4], lane_data = [1, 2]>
  gpu.func @through_a_loop(%a: memref<8x64xf16>, %b: memref<16x64xf16>, %c: memref<8x16xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant dense<0.0> : vector<8x16xf32>
    %a_desc = xegpu.create_nd_tdesc %a : memref<8x64xf16> -> !xegpu.tensor_desc<8x16xf16>
    %b_desc = xegpu.create_nd_tdesc %b : memref<16x64xf16> -> !xegpu.tensor_desc<16x16xf16>
    %c_desc = xegpu.create_nd_tdesc %c : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    %total = scf.for %k = %c0 to %c64 step %c16 iter_args(%sum = %zero) -> vector<8x16xf32> {
      %left = xegpu.load_nd %a_desc[0, %k] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
      %stored = xegpu.load_nd %b_desc[0, %k] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
      %right = vector.transpose %stored, [1, 0] : vector<16x16xf16> to vector<16x16xf16>
      %next = xegpu.dpas %left, %right, %sum : vector<8x16xf16>, vector<16x16xf16>, vector<8x16xf32> -> vector<8x16xf32>
      scf.yield %next : vector<8x16xf32>
    }
    xegpu.store_nd %total, %c_desc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }

  // A load that two users need differently is made twice, both times before the store that may overwrite it.
  // CHECK-LABEL: @reloads
  // CHECK: xegpu.load_nd
  // CHECK: xegpu.load_nd
  // CHECK: xegpu.store_nd
  // CHECK-NOT: xegpu.load_nd
  // CHECK-NOT: xegpu.convert_layout
  // CUDA-LABEL: @reloads
  gpu.func @reloads(%a: memref<16x32xf16>, %c: memref<16x16xf32>) kernel {
    %zero = arith.constant dense<0.0> : vector<16x16xf16>
    %a_desc = xegpu.create_nd_tdesc %a : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %c_desc = xegpu.create_nd_tdesc %c : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %tile = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    xegpu.store_nd %zero, %a_desc[0, 0] : vector<16x16xf16>, !xegpu.tensor_desc<16x16xf16>
    %flipped = vector.transpose %tile, [1, 0] : vector<16x16xf16> to vector<16x16xf16>
    %square = xegpu.dpas %tile, %flipped : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    xegpu.store_nd %square, %c_desc[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }

  // A product cannot be made in another layout, so its transpose is converted.
  // CHECK-LABEL: @converts
  // CHECK: xegpu.dpas
  // CHECK: xegpu.convert_layout
  // CHECK: xegpu.dpas
  gpu.func @converts(%a: memref<16x32xf16>, %c: memref<16x16xf32>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %c_desc = xegpu.create_nd_tdesc %c : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %tile = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %first = xegpu.dpas %tile, %tile : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    %flipped = vector.transpose %first, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
    %second = xegpu.dpas %tile, %tile, %flipped : vector<16x16xf16>, vector<16x16xf16>, vector<16x16xf32> -> vector<16x16xf32>
    xegpu.store_nd %second, %c_desc[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }

  // CHECK-LABEL: @older_spelling
  // CHECK: arith.negf {{.*}}lane_layout = [2, 8], lane_data = [1, 1]
  gpu.func @older_spelling(%a: memref<8x16xf32>) kernel {
    %desc = xegpu.create_nd_tdesc %a : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32, #xegpu.sg_map<wi_layout = [2, 8], wi_data = [1, 1]>>
    %tile = xegpu.load_nd %desc[0, 0] : !xegpu.tensor_desc<8x16xf32, #xegpu.sg_map<wi_layout = [2, 8], wi_data = [1, 1]>> -> vector<8x16xf32>
    %negated = arith.negf %tile : vector<8x16xf32>
    xegpu.store_nd %negated, %desc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32, #xegpu.sg_map<wi_layout = [2, 8], wi_data = [1, 1]>>
    gpu.return
  }
}
