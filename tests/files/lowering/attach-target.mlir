// RUN: laneflow opt %s --xevm-attach-target="chip=pvc O=3 module=^xe" --nvvm-attach-target="chip=sm_90a module=cuda ftz" | FileCheck %s
// RUN: not laneflow opt %s --convert-lane-code-to-llvm 2>&1 | FileCheck %s --check-prefix=NONE

// NONE: error: this module names no known chip
// CHECK: gpu.module @xe_kernels [#xevm.target<O = 3, chip = "pvc">]
gpu.module @xe_kernels {}
// CHECK: gpu.module @cuda [#xevm.target, #nvvm.target<chip = "sm_90a", flags = {ftz}>]
gpu.module @cuda [#xevm.target] {}
