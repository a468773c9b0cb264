// RUN: laneflow compile %s --target sm_80 --emit mlir -o %t.nvidia
// RUN: laneflow opt %s --pass-pipeline="$(laneflow compile --target sm_80 --emit mlir --print-pipeline)" | cmp - %t.nvidia
// RUN: laneflow compile %s --target pvc --assume-aligned --emit mlir -o %t.intel
// RUN: laneflow opt %s --pass-pipeline="$(laneflow compile --target pvc --assume-aligned --emit mlir --print-pipeline)" | cmp - %t.intel
// RUN: laneflow compile %s --target pvc -o %t.spv --mlir-print-ir-after=xegpu-legalize --mlir-timing 2>&1 | FileCheck %s
// RUN: not laneflow opt %s -p 'builtin.module(gpu.module(isolate-device-code))' 2>&1 | FileCheck %s --check-prefix=INNER
// RUN: not laneflow opt %s -p 'builtin.module(gpu.module(gpu.func(select-instructions)))' 2>&1 | FileCheck %s --check-prefix=FUNCTION

// `opt` can do all that `compile` does to reach lane code, and `compile` shows its passes as `opt` does.
// CHECK: IR Dump After xegpu-legalize
// CHECK-NOT: @host
// CHECK: laneflow.mma {{.*}} vector<8xf32>
// CHECK: Execution time report
// CHECK: isolate-device-code
// CHECK: verify and emit
// INNER: is not the outermost module
// FUNCTION: this pass needs its whole `gpu.module`
!factor = !xegpu.tensor_desc<32x32xf16>
!sums = !xegpu.tensor_desc<32x32xf32, #xegpu.layout<sg_layout = [2, 1], sg_data = [16, 32]>>
func.func @host() {
  return
}
gpu.module @m {
  gpu.func @square(%a: memref<32x32xf16>, %c: memref<32x32xf32>) kernel {
    %from = xegpu.create_nd_tdesc %a : memref<32x32xf16> -> !factor
    %to = xegpu.create_nd_tdesc %c : memref<32x32xf32> -> !sums
    %lhs = xegpu.load_nd %from[0, 0] : !factor -> vector<32x32xf16>
    %rhs = xegpu.load_nd %from[0, 0] : !factor -> vector<32x32xf16>
    %product = xegpu.dpas %lhs, %rhs : vector<32x32xf16>, vector<32x32xf16> -> vector<32x32xf32>
    xegpu.store_nd %product, %to[0, 0] : vector<32x32xf32>, !sums
    gpu.return
  }
}
