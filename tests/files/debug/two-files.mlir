// RUN: laneflow compile %s --target pvc -g -o %t && %S/spirv-lines %t | FileCheck %s
// RUN: laneflow compile %s --target pvc -o %t && not grep -a a.py %t
// RUN: laneflow compile %s --target pvc -g --emit mlir | mlir-opt --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=MLIR

// CHECK: app/a.py:12:9
// CHECK: lib/b.py:41:5
// CHECK: lib/q"x\é核.py:7:3
// CHECK: app/a.py:15:5
// MLIR: xevm.mma {{.*}} loc("product"("lib/b.py":41:5))
gpu.module @kernels {
  gpu.func @gemm(%a: memref<8x32xf16>, %b: memref<16x32xf16>, %c: memref<8x16xf32>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<8x32xf16> -> !xegpu.tensor_desc<8x16xf16> loc("app/a.py":11:9)
    %b_desc = xegpu.create_nd_tdesc %b : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16> loc("app/a.py":11:9)
    %c_desc = xegpu.create_nd_tdesc %c : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32> loc("app/a.py":11:9)
    %x = xegpu.load_nd %a_desc[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16> loc("app/a.py":12:9)
    %y = xegpu.load_nd %b_desc[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16> loc("app/a.py":13:9)
    %product = xegpu.dpas %x, %y : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32> loc("product"("lib/b.py":41:5))
    %square = arith.mulf %product, %product : vector<8x16xf32> loc(callsite("lib/q\"x\\é核.py":7:3 at "app/a.py":14:9))
    xegpu.store_nd %square, %c_desc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32> loc("app/a.py":15:5)
    gpu.return loc("app/a.py":16:5)
  } loc("app/a.py":10:1)
}
