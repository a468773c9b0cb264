// Lane layouts that the user wrote, in both spellings, some of which disagree with what the product needs.
#columns = #xegpu.sg_map<wi_layout = [1, 16], wi_data = [1, 1]>
#rows = #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 2]>
#squares = #xegpu.layout<lane_layout = [4, 4], lane_data = [2, 2], order = [0, 1]>
gpu.module @kernels {
  gpu.func @written_layouts(%a: memref<16x32xf16>, %b: memref<32x32xf16>, %c: memref<16x32xf32>) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<16x32xf16> -> !xegpu.tensor_desc<16x32xf16, #rows>
    %tile = xegpu.load_nd %a_desc[0, 0] <{layout = #rows}> : !xegpu.tensor_desc<16x32xf16, #rows> -> vector<16x32xf16>
    %b_desc = xegpu.create_nd_tdesc %b : memref<32x32xf16> -> !xegpu.tensor_desc<32x32xf16, #squares>
    %tile_2 = xegpu.load_nd %b_desc[0, 0] <{layout = #squares}> : !xegpu.tensor_desc<32x32xf16, #squares> -> vector<32x32xf16>
    %c_desc = xegpu.create_nd_tdesc %c : memref<16x32xf32> -> !xegpu.tensor_desc<16x32xf32, #columns>
    %tile_3 = xegpu.load_nd %c_desc[0, 0] <{layout = #columns}> : !xegpu.tensor_desc<16x32xf32, #columns> -> vector<16x32xf32>
    %product = xegpu.dpas %tile, %tile_2, %tile_3 : vector<16x32xf16>, vector<32x32xf16>, vector<16x32xf32> -> vector<16x32xf32>
    %convert_layout = xegpu.convert_layout %product <{input_layout = #columns, target_layout = #rows}> : vector<16x32xf32>
    %c_desc_2 = xegpu.create_nd_tdesc %c : memref<16x32xf32> -> !xegpu.tensor_desc<16x32xf32, #squares>
    xegpu.store_nd %convert_layout, %c_desc_2[0, 0] <{layout = #squares}> : vector<16x32xf32>, !xegpu.tensor_desc<16x32xf32, #squares>
    gpu.return
  }
}
