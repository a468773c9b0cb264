// RUN: laneflow check %s --target pvc | FileCheck %s

// Every lane needs the whole column, but has no room for the whole tile that it is cut from.
// CHECK: passed: @spread
gpu.module @m {
  gpu.func @spread(%in: memref<528x16xf32>, %out: memref<528x16xf32>) kernel {
    %from = xegpu.create_nd_tdesc %in : memref<528x16xf32> -> !xegpu.tensor_desc<528x16xf32>
    %to = xegpu.create_nd_tdesc %out : memref<528x16xf32> -> !xegpu.tensor_desc<528x16xf32>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<528x16xf32> -> vector<528x16xf32>
    %column = vector.extract_strided_slice %tile {offsets = [0, 3], sizes = [528, 1], strides = [1, 1]}
      : vector<528x16xf32> to vector<528x1xf32>
    %wide = vector.broadcast %column : vector<528x1xf32> to vector<528x16xf32>
    xegpu.store_nd %wide, %to[0, 0] : vector<528x16xf32>, !xegpu.tensor_desc<528x16xf32>
    gpu.return
  }
}
