// Dropping the property would make a copy where a transpose was meant. Host code is ignored, with its properties.
// RUN: not laneflow compile %s --target pvc 2>&1 | FileCheck %s
// RUN: not laneflow run %s random zeros 2>&1 | FileCheck %s
// RUN: not laneflow check %s --target sm_80 2>&1 | FileCheck %s
// RUN: sed 's/<{tranpose/<{transpose/' %s | laneflow compile - --target pvc -o %t

gpu.module @kernels {
  gpu.func @copy(%x: memref<16x16xf32>, %y: memref<16x16xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %to = xegpu.create_nd_tdesc %y : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    // CHECK: .mlir:[[@LINE+2]]:{{[0-9]+}}: error: `xegpu.load_nd` has the unknown property `tranpose`
    // CHECK: did you mean `transpose`?
    %tile = xegpu.load_nd %from[0, 0] <{tranpose = array<i64: 1, 0>}> : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    xegpu.store_nd %tile, %to[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}

func.func @host(%x: i32) {
  "llvm.udiv"(%x, %x) <{exact}> : (i32, i32) -> i32
  return
}
