// With 1 GiB there is no room for an argument of 2 GiB, for two copies of one of 600 MB, or for the record of 200 MB of writes.
// RUN: export RAYON_NUM_THREADS=1; ulimit -v 1048576; \
// RUN:   for size in 268435456 75000000; do not laneflow run %s zeros:$size 1 2>&1; done | FileCheck %s
// RUN: export RAYON_NUM_THREADS=1; ulimit -v 1048576; \
// RUN:   not laneflow run %s zeros:25000000 25000000 2>&1 | FileCheck %s --check-prefix=RECORD
gpu.module @kernels {
  // CHECK: :[[@LINE+2]]:{{.*}} `%x` is a `memref<?xf64>`, which there is not enough memory to allocate
  // CHECK: :[[@LINE+1]]:{{.*}} out of memory: cannot allocate 600000000 bytes
  gpu.func @fill(%x: memref<?xf64>, %count: index) kernel {
    %lane = gpu.lane_id
    %step = arith.constant 128 : index
    %eight = arith.constant 8 : index
    %one = arith.constant 1.0 : f64
    %first = arith.muli %lane, %eight : index
    scf.for %i = %first to %count step %step {
      // RECORD: :[[@LINE+1]]:{{.*}} `memref.store` runs the simulator out of memory
      memref.store %one, %x[%i] : memref<?xf64>
    }
    gpu.return
  }
}
