// RUN: laneflow run %s --target sm_80 random %%x 0
// RUN: laneflow run %s --target pvc random %%x 0

// A promise in a loop that never runs says nothing of the launch, wherever the compiler moves it.
gpu.module @m {
  gpu.func @copy(%x: memref<4xf32>, %y: memref<4xf32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      %from, %to = memref.distinct_objects %x, %y : memref<4xf32>, memref<4xf32>
      %number = memref.load %from[%i] : memref<4xf32>
      memref.store %number, %to[%i] : memref<4xf32>
    }
    gpu.return
  }
}
