// RUN: laneflow check %s --target pvc random random 2
// RUN: laneflow check %s --target sm_80 random random 2

// The form that MLIR 22's --convert-vector-to-xegpu gives a `vector.transfer_read` of a subview with a dynamic offset.
// Here the slice starts at column 2, so the address is 8 bytes past a multiple of 64.
!slice = memref<16x32xf32, strided<[128, 1], offset: ?>>
gpu.module @kernels {
  gpu.func @sliced_address(%in: memref<16x128xf32>, %out: memref<16x32xf32>, %col: index) kernel {
    %c4 = arith.constant 4 : index
    %slice = memref.subview %in[0, %col] [16, 32] [1, 1] : memref<16x128xf32> to !slice
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %slice : !slice -> memref<f32>, index, index, index, index, index
    %start = memref.extract_aligned_pointer_as_index %base : memref<f32> -> index
    %skipped = arith.muli %offset, %c4 : index
    %first = arith.addi %start, %skipped : index
    %address = arith.index_cast %first : index to i64
    %from = xegpu.create_nd_tdesc %address, shape: [16, 32], strides: [128, 1] : i64 -> !xegpu.tensor_desc<16x32xf32>
    %to = xegpu.create_nd_tdesc %out : memref<16x32xf32> -> !xegpu.tensor_desc<16x32xf32>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<16x32xf32> -> vector<16x32xf32>
    xegpu.store_nd %tile, %to[0, 0] : vector<16x32xf32>, !xegpu.tensor_desc<16x32xf32>
    gpu.return
  }
}
