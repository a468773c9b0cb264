// RUN: laneflow compile %s --target pvc -g --emit llvm | FileCheck %s
// RUN: laneflow compile %s --target sm_80 -g | FileCheck %s --check-prefix=PTX
// A function that takes a descriptor is inlined, and its ops keep the call in their chain.

// CHECK-DAG: ![[CALL:[0-9]+]] = !DILocation(line: 3, column: 5, scope:
// CHECK-DAG: !DILocation(line: 21, column: 9, scope: !{{[0-9]+}}, inlinedAt: ![[CALL]])
// PTX: .loc [[B:[0-9]]] 21 9
// PTX: .file [[B]] "b.py"
gpu.module @kernels {
  func.func @clear(%desc: !xegpu.tensor_desc<8x16xf32>) {
    %zero = arith.constant dense<0.0> : vector<8x16xf32> loc(unknown)
    xegpu.store_nd %zero, %desc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32> loc("b.py":21:9)
    return loc(unknown)
  } loc("b.py":20:1)
  gpu.func @kernel(%out: memref<8x16xf32>) kernel {
    %desc = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32> loc("a.py":2:5)
    func.call @clear(%desc) : (!xegpu.tensor_desc<8x16xf32>) -> () loc("a.py":3:5)
    gpu.return loc(unknown)
  } loc("a.py":1:1)
}
