// RUN: for kernel in idle faulty recursive nans; do not laneflow check %s --target pvc --kernel $kernel 2>&1; done | FileCheck %s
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

  // CHECK: :[[@LINE+1]]:{{.*}} not checked: every result in `%y` is NaN
  gpu.func @nans(%x: memref<16xf32>, %y: memref<16xf32>) kernel {
    %lane = gpu.lane_id
    %five = arith.constant 5.0 : f32
    %own = memref.load %x[%lane] : memref<16xf32>
    %less = arith.subf %own, %five : f32
    %root = math.sqrt %less : f32
    memref.store %less, %x[%lane] : memref<16xf32>
    memref.store %root, %y[%lane] : memref<16xf32>
    gpu.return
  }
}
// CHECK-NOT: passed
