// RUN: for kernel in idle faulty recursive; do not laneflow check %s --target pvc --kernel $kernel 2>&1; done | FileCheck %s
// CHECK-NOT: passed
gpu.module @kernels {
  // CHECK: :[[@LINE+1]]:{{.*}} not checked: the kernel changes none of its arguments
  gpu.func @idle(%x: memref<16xf32>) kernel {
    gpu.return
  }

  gpu.func @faulty(%x: memref<16xf32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<16xf32> -> !xegpu.tensor_desc<16xf32, #xegpu.block_tdesc_attr<boundary_check = false>>
    // CHECK: :[[@LINE+1]]:{{.*}} not checked: in the source, `xegpu.load_nd` is out of bounds: elements 8..24 of dimension 0
    %tile = xegpu.load_nd %desc[8] : !xegpu.tensor_desc<16xf32, #xegpu.block_tdesc_attr<boundary_check = false>> -> vector<16xf32>
    gpu.return
  }

  func.func @again() {
    // CHECK: :[[@LINE+1]]:{{.*}} not checked: `func.call` cannot be simulated: it recurses
    func.call @again() : () -> ()
    return
  }

  gpu.func @recursive(%x: memref<16xf32>) kernel {
    func.call @again() : () -> ()
    gpu.return
  }
}
// CHECK-NOT: passed
