// RUN: laneflow opt %s --split-input-file --verify-diagnostics

gpu.module @older [#nvvm.target<chip = "sm_90">, #nvvm.target<chip = "sm_80">] {
  llvm.func @arrive() {
    // expected-error @+1 {{sm_80 does not have this form of `nvvm.cluster.arrive.relaxed`}}
    nvvm.cluster.arrive.relaxed
    llvm.return
  }
}

// -----

gpu.module @by_default [#nvvm.target] {
  llvm.func @sum(%x: i32) {
    %id = nvvm.read.ptx.sreg.tid.x : i32
    // expected-error @+1 {{sm_50 does not have this form of `nvvm.redux.sync`}}
    %sum = nvvm.redux.sync add %x, %x : i32 -> i32
    llvm.return
  }
}

// -----

gpu.module @unchecked [#nvvm.target<chip = "sm_80", verifyTarget = false>] {
  llvm.func @arrive() {
    nvvm.cluster.arrive.relaxed
    llvm.return
  }
}

// -----

// expected-error @+1 {{names `pvc`, which is no chip of NVIDIA's}}
gpu.module @foreign [#nvvm.target<chip = "pvc">] {}

// -----

// expected-error @+1 {{the optimization level `O` is 0, 1, 2 or 3}}
gpu.module @eager [#nvvm.target<O = 4>] {}
