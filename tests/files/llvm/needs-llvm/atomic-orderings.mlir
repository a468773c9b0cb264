// RUN: laneflow compile %s --target pvc --emit llvm | FileCheck %s --check-prefix=INTEL
// RUN: laneflow compile %s --target sm_80 | FileCheck %s --check-prefix=PTX

gpu.module @kernels {
  // Whoever sees the count must also see the part.
  // INTEL-LABEL: @publish
  // INTEL: atomicrmw add {{.*}} syncscope("device") acq_rel
  // PTX-LABEL: .entry publish
  // PTX: st.global
  // PTX: fence.acq_rel.gpu
  // PTX: atom.global.add
  // PTX: fence.acq_rel.gpu
  gpu.func @publish(%part: memref<f32>, %count: memref<i32>, %value: f32, %step: i32) kernel {
    memref.store %value, %part[] : memref<f32>
    %before = memref.atomic_rmw addi %step, %count[] : (i32, memref<i32>) -> i32
    gpu.return
  }

  // INTEL-LABEL: @swapped
  // INTEL: cmpxchg {{.*}} syncscope("device") acq_rel monotonic
  // PTX-LABEL: .entry swapped
  // PTX: atom.acq_rel.gpu.global.cas
  gpu.func @swapped(%product: memref<i32>, %factor: i32) kernel {
    %before = memref.atomic_rmw muli %factor, %product[] : (i32, memref<i32>) -> i32
    gpu.return
  }

  // PTX-LABEL: .entry in_block
  // PTX: fence.acq_rel.cta
  // PTX: atom.shared.add
  // PTX: fence.acq_rel.cta
  gpu.func @in_block(%step: i32) workgroup(%count: memref<i32, 3>) kernel {
    %before = memref.atomic_rmw addi %step, %count[] : (i32, memref<i32, 3>) -> i32
    gpu.return
  }
}
