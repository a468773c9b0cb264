// Host code goes, and the modules that hold kernels become one.
// RUN: laneflow compile %s --target pvc --emit mlir | mlir-opt | FileCheck %s --implicit-check-not=host --implicit-check-not=gpu.module

// CHECK: gpu.module @first [#xevm.target<chip = "pvc">]
// CHECK: func.func private @helper()
// CHECK-NOT: func.func private
// CHECK: gpu.func @a
// CHECK: gpu.func @b
module attributes {gpu.container_module} {
  memref.global @host_data : memref<4xf32>
  gpu.module @first {
    func.func private @helper()
    gpu.func @a() kernel {
      gpu.return
    }
  }
  module {
    gpu.module @second {
      func.func private @helper()
      gpu.func @b() kernel {
        gpu.return
      }
    }
  }
  func.func @host() {
    %one = arith.constant 1 : index
    gpu.launch_func @first::@a blocks in (%one, %one, %one) threads in (%one, %one, %one)
    return
  }
}
