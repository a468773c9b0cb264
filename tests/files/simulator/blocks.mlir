// A race between blocks shows the same way at any thread count, also in a buffer so large that reads go unrecorded at first.
// RUN: export RAYON_NUM_THREADS=1; not laneflow run %s --grid 200 random 2> one.txt
// RUN: export RAYON_NUM_THREADS=7; not laneflow run %s --grid 200 random 2> seven.txt
// RUN: cmp one.txt seven.txt && FileCheck %s < one.txt
// RUN: laneflow run %s --grid 100 random | grep -x x.out.npy
gpu.module @kernels {
  gpu.func @shift(%x: memref<8192xf32>) kernel {
    %sixteen = arith.constant 16 : index
    %distance = arith.constant 1600 : index
    %block = gpu.block_id x
    %to = arith.muli %block, %sixteen : index
    %from = arith.addi %to, %distance : index
    %desc = xegpu.create_nd_tdesc %x : memref<8192xf32> -> !xegpu.tensor_desc<16xf32>
    %tile = xegpu.load_nd %desc[%from] : !xegpu.tensor_desc<16xf32> -> vector<16xf32>
    // CHECK: :[[@LINE+2]]:{{.*}} writes byte 640{{.}} of `%x` in a race [block (100, 0, 0), subgroup 0]
    // CHECK: :[[@LINE-2]]:{{.*}} note: block (0, 0, 0), subgroup 0 reads it here
    xegpu.store_nd %tile, %desc[%to] : vector<16xf32>, !xegpu.tensor_desc<16xf32>
    gpu.return
  }
}
