// RUN: laneflow check %s --target pvc --kernel reshaped random:3x5x22 10 33 random
// RUN: laneflow check %s --target sm_80 --kernel reshaped random:3x5x22 10 33 random
// RUN: laneflow check %s --target pvc --kernel transposed random:19x7 random
// RUN: laneflow check %s --target sm_80 --kernel transposed random:19x7 random
// RUN: laneflow check %s --target pvc --kernel column 4 1 zeros
// RUN: laneflow check %s --target sm_80 --kernel column 4 1 zeros
// RUN: laneflow check %s --target pvc --kernel fields zeros:6x10 2 3 zeros

// Views whose sizes only the running kernel knows.
!tile = !xegpu.tensor_desc<8x16xf32>
!columns = memref<?x?xf32, strided<[1, ?]>>
!corner = memref<?x?xi32, strided<[8, 1]>>
!line = memref<?xi32, strided<[?]>>
!turned = memref<10x?x?xf32, strided<[1, ?, 10]>>
gpu.module @m {
  gpu.func @reshaped(%in: memref<?x?x?xf32>, %rows: index, %columns: index, %out: memref<8x16xf32>) kernel {
    %flat = memref.collapse_shape %in [[0, 1, 2]] : memref<?x?x?xf32> into memref<?xf32>
    %matrix = memref.expand_shape %flat [[0, 1]] output_shape [%rows, %columns] : memref<?xf32> into memref<?x?xf32>
    %from = xegpu.create_nd_tdesc %matrix : memref<?x?xf32> -> !tile
    %to = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !tile
    %tile = xegpu.load_nd %from[5, 20] : !tile -> vector<8x16xf32>
    xegpu.store_nd %tile, %to[0, 0] : vector<8x16xf32>, !tile
    gpu.return
  }

  gpu.func @transposed(%in: memref<?x?xf32>, %out: memref<8x16xf32>) kernel {
    %view = memref.transpose %in (i, j) -> (j, i) : memref<?x?xf32> to !columns
    %rank = memref.rank %view : !columns
    memref.prefetch %in[%rank, %rank], read, locality<3>, data : memref<?x?xf32>
    %from = xegpu.create_nd_tdesc %view : !columns -> !tile
    %to = xegpu.create_nd_tdesc %out : memref<8x16xf32> -> !tile
    %tile = xegpu.load_nd %from[%rank, 6] : !tile -> vector<8x16xf32>
    xegpu.store_nd %tile, %to[0, 0] : vector<8x16xf32>, !tile
    gpu.return
  }

  // One column is contiguous in its own way: the stride of its dimension of size 1 does not count.
  // The last store is out of bounds unless the line has the stride 8.
  gpu.func @column(%rows: index, %columns: index, %out: memref<4x8xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %seven = arith.constant 7 : i32
    %corner = memref.subview %out[0, 0] [%rows, %columns] [1, 1] : memref<4x8xi32> to !corner
    %line = memref.collapse_shape %corner [[0, 1]] : !corner into !line
    %base, %offset, %size, %stride = memref.extract_strided_metadata %line : !line -> memref<i32>, index, index, index
    %c8 = arith.constant 8 : index
    %error = arith.subi %stride, %c8 : index
    %scaled = arith.muli %error, %c8 : index
    memref.store %seven, %line[%c3] : !line
    memref.store %seven, %out[%c0, %scaled] : memref<4x8xi32>
    gpu.return
  }

  // The store is out of bounds unless the view has 3 rows and its layers are 30 apart.
  gpu.func @fields(%in: memref<?x10xf32>, %layers: index, %rows: index, %out: memref<1xindex>) kernel {
    %c33 = arith.constant 33 : index
    %box = memref.expand_shape %in [[0, 1], [2]] output_shape [%layers, %rows, 10] : memref<?x10xf32> into memref<?x?x10xf32>
    %view = memref.transpose %box (i, j, k) -> (k, i, j) : memref<?x?x10xf32> to !turned
    %base, %offset, %sizes:3, %strides:3 = memref.extract_strided_metadata %view : !turned -> memref<f32>, index, index, index, index, index, index, index
    %sum = arith.addi %strides#1, %sizes#2 : index
    %error = arith.subi %sum, %c33 : index
    memref.store %sum, %out[%error] : memref<1xindex>
    gpu.return
  }
}
