// No spelling of the input's path lets a command write over it.
// RUN: cp %s k.mlir && ln -s k.mlir soft && ln k.mlir hard && mkdir sub
// RUN: not laneflow compile k.mlir --target pvc -o k.mlir 2>&1 | FileCheck %s
// RUN: not laneflow compile k.mlir --target pvc -o sub/../k.mlir 2>&1 | FileCheck %s
// RUN: not laneflow compile k.mlir --target pvc -o soft 2>&1 | FileCheck %s
// RUN: not laneflow compile soft --target pvc -o hard 2>&1 | FileCheck %s
// RUN: not laneflow compile k.mlir --target pvc -o k.spv --manifest ./k.mlir 2>&1 | FileCheck %s
// RUN: not laneflow compile --target pvc -o k.mlir < k.mlir 2>&1 | FileCheck %s
// RUN: not laneflow compile k.mlir --target pvc 2>&1 >> k.mlir | FileCheck %s
// RUN: not laneflow analyze k.mlir -o k.mlir 2>&1 | FileCheck %s
// RUN: not laneflow translate --mlir-to-llvmir k.mlir -o k.mlir 2>&1 | FileCheck %s
// RUN: cmp %s k.mlir && test ! -e k.spv
// CHECK: error: cannot write `{{.*}}`: it is the input

// Nor do the output and the manifest share a file, even one that does not exist yet.
// RUN: ln -s both dangling
// RUN: laneflow compile k.mlir --target pvc -o both --manifest sub/../both; test $? -eq 2
// RUN: laneflow compile k.mlir --target pvc -o both --manifest dangling; test $? -eq 2
// RUN: test ! -e both

// `opt` gives MLIR for MLIR, so it may work in place.
// RUN: laneflow opt k.mlir -o k.mlir && grep -q 'gpu.func @idle' k.mlir

gpu.module @kernels {
  gpu.func @idle() kernel {
    gpu.return
  }
}
