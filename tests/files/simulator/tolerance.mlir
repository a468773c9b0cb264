// A kernel's tolerance comes from its own ops and those that it calls, whatever else the file holds.
// RUN: laneflow check %s --target sm_80 --trials 0 | FileCheck %s
// RUN: sed 's/dense<1.0>/dense<1.02>/' %s > %t.scaled.mlir
// RUN: not laneflow check %s --target sm_80 --kernel scale --against %t.scaled.mlir 2>&1 | FileCheck %s --check-prefix=OFF
// CHECK: passed: @scale {{.*}} agree exactly
// CHECK: passed: @total {{.*}} agree within 3e-2
// CHECK: passed: @log_likelihood {{.*}} agree within 2e-5

// With inputs between -2 and 2 every row's sum is NaN, and NaNs are all alike. So positive ones are tried.
// RUN: sed 's/math.log /math.log10 /' %s > %t.other.mlir
// RUN: for chip in pvc sm_80; do \
// RUN:   not laneflow check %s --target $chip --kernel log_likelihood --against %t.other.mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFF || exit 1; done
// OFF: error: compiled for {{.*}}, but the source gives {{-?[0-9]}}
gpu.module @kernels {
  gpu.func @scale(%x: memref<64xf32>, %y: memref<64xf32>) kernel {
    %factor = arith.constant dense<1.0> : vector<64xf32>
    %from = xegpu.create_nd_tdesc %x : memref<64xf32> -> !xegpu.tensor_desc<64xf32>
    %to = xegpu.create_nd_tdesc %y : memref<64xf32> -> !xegpu.tensor_desc<64xf32>
    %line = xegpu.load_nd %from[0] : !xegpu.tensor_desc<64xf32> -> vector<64xf32>
    %scaled = arith.mulf %line, %factor : vector<64xf32>
    xegpu.store_nd %scaled, %to[0] : vector<64xf32>, !xegpu.tensor_desc<64xf32>
    gpu.return
  }

  func.func private @sum(%line: vector<64xbf16>) -> bf16 {
    %all = vector.reduction <add>, %line : vector<64xbf16> into bf16
    return %all : bf16
  }

  gpu.func @total(%x: memref<64xbf16>, %sum: memref<bf16>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<64xbf16> -> !xegpu.tensor_desc<64xbf16>
    %line = xegpu.load_nd %from[0] : !xegpu.tensor_desc<64xbf16> -> vector<64xbf16>
    %all = func.call @sum(%line) : (vector<64xbf16>) -> bf16
    memref.store %all, %sum[] : memref<bf16>
    gpu.return
  }

  gpu.func @log_likelihood(%p: memref<16x32xf32>, %out: memref<16xf32>) kernel {
    %zero = arith.constant dense<0.0> : vector<16xf32>
    %from = xegpu.create_nd_tdesc %p : memref<16x32xf32> -> !xegpu.tensor_desc<16x32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<16xf32> -> !xegpu.tensor_desc<16xf32>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<16x32xf32> -> vector<16x32xf32>
    %logs = math.log %tile : vector<16x32xf32>
    %sums = vector.multi_reduction <add>, %logs, %zero [1] : vector<16x32xf32> to vector<16xf32>
    xegpu.store_nd %sums, %to[0] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}
