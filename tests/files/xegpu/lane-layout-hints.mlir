// Lane layouts are hints. They pass to a subgroup's share if they suit it, and never make a valid kernel fail.
// RUN: laneflow check %s --target pvc
// RUN: laneflow check %s --target sm_80

#rows = #xegpu.layout<sg_layout = [4, 1], sg_data = [8, 48], inst_data = [8, 16], lane_layout = [1, 16], lane_data = [1, 1]>
#columns = #xegpu.layout<sg_layout = [1, 4], sg_data = [32, 12], inst_data = [8, 4]>
#pairs = #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 2]>
#grid = #xegpu.layout<lane_layout = [8, 2], lane_data = [1, 1]>
#rounds = #xegpu.layout<sg_layout = [1, 4], sg_data = [32, 4], lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @kernels {
  // The input's lane layout does not suit the share that the target gives.
  gpu.func @rows_to_columns(%x: memref<32x48xf32>, %y: memref<32x48xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<32x48xf32> -> !xegpu.tensor_desc<32x48xf32, #rows>
    %to = xegpu.create_nd_tdesc %y : memref<32x48xf32> -> !xegpu.tensor_desc<32x48xf32, #columns>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<32x48xf32, #rows> -> vector<32x48xf32>
    %moved = xegpu.convert_layout %tile <{input_layout = #rows, target_layout = #columns}> : vector<32x48xf32>
    xegpu.store_nd %moved, %to[0, 0] : vector<32x48xf32>, !xegpu.tensor_desc<32x48xf32, #columns>
    gpu.return
  }

  // The lane layout suits each round's four columns, but not the twelve of a share.
  gpu.func @three_rounds(%x: memref<32x48xf32>) kernel {
    %desc = xegpu.create_nd_tdesc %x : memref<32x48xf32> -> !xegpu.tensor_desc<32x48xf32>
    %tile = xegpu.load_nd %desc[0, 0] <{layout = #rounds}> : !xegpu.tensor_desc<32x48xf32> -> vector<32x48xf32>
    %negated = arith.negf %tile {layout_result_0 = #rounds} : vector<32x48xf32>
    xegpu.store_nd %negated, %desc[0, 0] : vector<32x48xf32>, !xegpu.tensor_desc<32x48xf32>
    gpu.return
  }

  // The first tile's layout packs a dimension that the flat tile does not have.
  gpu.func @flatten(%a: memref<32x32xf32>, %b: memref<32x32xf32>, %flat: memref<128xf32>) kernel {
    %from = xegpu.create_nd_tdesc %a : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32, #pairs>
    %to = xegpu.create_nd_tdesc %b : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32>
    %whole = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<32x32xf32, #pairs> -> vector<32x32xf32>
    xegpu.store_nd %whole, %to[0, 0] : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32>
    %left = xegpu.create_nd_tdesc %a : memref<32x32xf32> -> !xegpu.tensor_desc<32x4xf32, #grid>
    %part = xegpu.load_nd %left[0, 0] : !xegpu.tensor_desc<32x4xf32, #grid> -> vector<32x4xf32>
    %line = vector.shape_cast %part : vector<32x4xf32> to vector<128xf32>
    %out = xegpu.create_nd_tdesc %flat : memref<128xf32> -> !xegpu.tensor_desc<128xf32>
    xegpu.store_nd %line, %out[0] : vector<128xf32>, !xegpu.tensor_desc<128xf32>
    gpu.return
  }
}
