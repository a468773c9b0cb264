// The last user of a vector takes over its registers. One that has a later user keeps them.
// RUN: laneflow check %s --target pvc --kernel forked

// A copy of the vector at each of these 16,000 steps would take 4 GB.
// RUN: awk 'BEGIN { for (k = 0; k < 16000; k++) printf "%%%%v%%d = vector.insert %%%%x, %%%%v%%d[%%d] : f32 into !long\n", k + 1, k, k }' > %t.steps
// RUN: sed -e '/^    .. STEPS/r '%t.steps -e 's/vector.extract %%v0/vector.extract %%v16000/' %s > %t.mlir
// RUN: ulimit -d 2000000 && RAYON_NUM_THREADS=1 laneflow compile %t.mlir --target pvc -o %t.spv

!long = vector<16000xf32>
gpu.module @kernels {
  gpu.func @forked(%m: memref<16x12xf32>, %x: f32) kernel {
    %lane = gpu.lane_id
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %old = vector.load %m[%lane, %c0] : memref<16x12xf32>, vector<4xf32>
    %first = vector.insert %x, %old[0] : f32 into vector<4xf32>
    %second = vector.insert %x, %first[1] : f32 into vector<4xf32>
    %other = vector.insert %x, %first[2] : f32 into vector<4xf32>
    vector.store %old, %m[%lane, %c8] : memref<16x12xf32>, vector<4xf32>
    vector.store %second, %m[%lane, %c0] : memref<16x12xf32>, vector<4xf32>
    vector.store %other, %m[%lane, %c4] : memref<16x12xf32>, vector<4xf32>
    gpu.return
  }

  gpu.func @chain(%m: memref<f32>, %x: f32, %i: index) kernel {
    %v0 = arith.constant dense<0.0> : !long
    // STEPS
    %picked = vector.extract %v0[%i] : f32 from !long
    memref.store %picked, %m[] : memref<f32>
    gpu.return
  }
}
