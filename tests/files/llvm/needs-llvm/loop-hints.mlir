// RUN: laneflow compile %s --target sm_80 | FileCheck %s
// RUN: laneflow compile %s --target pvc -o %t.spv

// CHECK: .pragma "nounroll"
// CHECK: st.global
// CHECK-NOT: st.global
gpu.module @kernels {
  gpu.func @rolled(%x: memref<4xindex>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    scf.for %i = %c0 to %c4 step %c1 {
      memref.store %i, %x[%i] : memref<4xindex>
    } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
    gpu.return
  }
}
