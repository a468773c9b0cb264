// RUN: laneflow check %s --target sm_80

// The results are nothing but rounding errors, which NVIDIA's formulas make otherwise than the simulator.
gpu.module @m {
  gpu.func @residual(%x: memref<32xf32>, %y: memref<32xf32>) kernel {
    %i = gpu.thread_id x
    %number = memref.load %x[%i] : memref<32xf32>
    %power = math.exp %number : f32
    %again = math.log %power : f32
    %error = arith.subf %again, %number : f32
    memref.store %error, %y[%i] : memref<32xf32>
    gpu.return
  }
}
