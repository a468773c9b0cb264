// Reductions of every kind: carried by a loop, along the middle of three dimensions, and to a scalar.
gpu.module @kernels {
  gpu.func @every_reduction(%x: memref<12x24xi32>, %y: memref<12x24xf32>, %rows: memref<9x12xi32>, %columns: memref<6x24xf32>, %totals: memref<3xf32>, %middle: memref<3x24xf32>) kernel {
    %all1 = arith.constant dense<1> : vector<12xi32>
    %all0 = arith.constant dense<0> : vector<12xi32>
    %allm1 = arith.constant dense<-1> : vector<12xi32>
    %all5 = arith.constant dense<5> : vector<12xi32>
    %all1_2 = arith.constant dense<1.0> : vector<24xf32>
    %c0 = arith.constant 0.0 : f32
    %allm9 = arith.constant dense<-9.0> : vector<24xf32>
    %c0_2 = arith.constant 0 : index
    %c12 = arith.constant 12 : index
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %all0_2 = arith.constant dense<0.0> : vector<3x24xf32>
    %x_desc = xegpu.create_nd_tdesc %x : memref<12x24xi32> -> !xegpu.tensor_desc<12x24xi32>
    %ints = xegpu.load_nd %x_desc[0, 0] : !xegpu.tensor_desc<12x24xi32> -> vector<12x24xi32>
    %y_desc = xegpu.create_nd_tdesc %y : memref<12x24xf32> -> !xegpu.tensor_desc<12x24xf32>
    %floats = xegpu.load_nd %y_desc[0, 0] : !xegpu.tensor_desc<12x24xf32> -> vector<12x24xf32>
    %reduced = vector.multi_reduction <add>, %ints, %all1 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast = vector.shape_cast %reduced : vector<12xi32> to vector<1x12xi32>
    %rows_desc = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast, %rows_desc[0, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_2 = vector.multi_reduction <mul>, %ints, %all1 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_2 = vector.shape_cast %reduced_2 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_2 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_2, %rows_desc_2[1, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_3 = vector.multi_reduction <minsi>, %ints, %all0 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_3 = vector.shape_cast %reduced_3 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_3 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_3, %rows_desc_3[2, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_4 = vector.multi_reduction <maxsi>, %ints, %all0 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_4 = vector.shape_cast %reduced_4 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_4 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_4, %rows_desc_4[3, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_5 = vector.multi_reduction <minui>, %ints, %allm1 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_5 = vector.shape_cast %reduced_5 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_5 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_5, %rows_desc_5[4, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_6 = vector.multi_reduction <maxui>, %ints, %all0 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_6 = vector.shape_cast %reduced_6 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_6 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_6, %rows_desc_6[5, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_7 = vector.multi_reduction <and>, %ints, %allm1 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_7 = vector.shape_cast %reduced_7 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_7 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_7, %rows_desc_7[6, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_8 = vector.multi_reduction <or>, %ints, %all0 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_8 = vector.shape_cast %reduced_8 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_8 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_8, %rows_desc_8[7, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_9 = vector.multi_reduction <xor>, %ints, %all5 [1] : vector<12x24xi32> to vector<12xi32>
    %shape_cast_9 = vector.shape_cast %reduced_9 : vector<12xi32> to vector<1x12xi32>
    %rows_desc_9 = xegpu.create_nd_tdesc %rows : memref<9x12xi32> -> !xegpu.tensor_desc<1x12xi32>
    xegpu.store_nd %shape_cast_9, %rows_desc_9[8, 0] : vector<1x12xi32>, !xegpu.tensor_desc<1x12xi32>
    %reduced_10 = vector.multi_reduction <add>, %floats, %all1_2 [0] : vector<12x24xf32> to vector<24xf32>
    %shape_cast_10 = vector.shape_cast %reduced_10 : vector<24xf32> to vector<1x24xf32>
    %columns_desc = xegpu.create_nd_tdesc %columns : memref<6x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %shape_cast_10, %columns_desc[0, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %reduced_11 = vector.multi_reduction <mul>, %floats, %all1_2 [0] : vector<12x24xf32> to vector<24xf32>
    %shape_cast_11 = vector.shape_cast %reduced_11 : vector<24xf32> to vector<1x24xf32>
    %columns_desc_2 = xegpu.create_nd_tdesc %columns : memref<6x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %shape_cast_11, %columns_desc_2[1, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %reduced_12 = vector.multi_reduction <minimumf>, %floats, %all1_2 [0] : vector<12x24xf32> to vector<24xf32>
    %shape_cast_12 = vector.shape_cast %reduced_12 : vector<24xf32> to vector<1x24xf32>
    %columns_desc_3 = xegpu.create_nd_tdesc %columns : memref<6x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %shape_cast_12, %columns_desc_3[2, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %reduced_13 = vector.multi_reduction <maximumf>, %floats, %all1_2 [0] : vector<12x24xf32> to vector<24xf32>
    %shape_cast_13 = vector.shape_cast %reduced_13 : vector<24xf32> to vector<1x24xf32>
    %columns_desc_4 = xegpu.create_nd_tdesc %columns : memref<6x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %shape_cast_13, %columns_desc_4[3, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %reduced_14 = vector.multi_reduction <minnumf>, %floats, %all1_2 [0] : vector<12x24xf32> to vector<24xf32>
    %shape_cast_14 = vector.shape_cast %reduced_14 : vector<24xf32> to vector<1x24xf32>
    %columns_desc_5 = xegpu.create_nd_tdesc %columns : memref<6x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %shape_cast_14, %columns_desc_5[4, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %reduced_15 = vector.multi_reduction <maxnumf>, %floats, %all1_2 [0] : vector<12x24xf32> to vector<24xf32>
    %shape_cast_15 = vector.shape_cast %reduced_15 : vector<24xf32> to vector<1x24xf32>
    %columns_desc_6 = xegpu.create_nd_tdesc %columns : memref<6x24xf32> -> !xegpu.tensor_desc<1x24xf32>
    xegpu.store_nd %shape_cast_15, %columns_desc_6[5, 0] : vector<1x24xf32>, !xegpu.tensor_desc<1x24xf32>
    %final_sum, %final_peak = scf.for %row = %c0_2 to %c12 step %c4 iter_args(%sum = %c0, %peak = %allm9) -> (f32, vector<24xf32>) {
      %y_desc_2 = xegpu.create_nd_tdesc %y : memref<12x24xf32> -> !xegpu.tensor_desc<4x24xf32>
      %tile = xegpu.load_nd %y_desc_2[%row, 0] : !xegpu.tensor_desc<4x24xf32> -> vector<4x24xf32>
      %reduced_16 = vector.multi_reduction <add>, %tile, %sum [0, 1] : vector<4x24xf32> to f32
      %reduced_17 = vector.multi_reduction <maximumf>, %tile, %peak [0] : vector<4x24xf32> to vector<24xf32>
      scf.yield %reduced_16, %reduced_17 : f32, vector<24xf32>
    }
    memref.store %final_sum, %totals[%c0_2] : memref<3xf32>
    %reduction = vector.reduction <minnumf>, %final_peak : vector<24xf32> into f32
    memref.store %reduction, %totals[%c1] : memref<3xf32>
    %load = memref.load %totals[%c2] : memref<3xf32>
    %addf = arith.addf %load, %final_sum : f32
    memref.store %addf, %totals[%c2] : memref<3xf32>
    %shape_cast_16 = vector.shape_cast %floats : vector<12x24xf32> to vector<3x4x24xf32>
    %reduced_18 = vector.multi_reduction <add>, %shape_cast_16, %all0_2 [1] : vector<3x4x24xf32> to vector<3x24xf32>
    %middle_desc = xegpu.create_nd_tdesc %middle : memref<3x24xf32> -> !xegpu.tensor_desc<3x24xf32>
    xegpu.store_nd %reduced_18, %middle_desc[0, 0] : vector<3x24xf32>, !xegpu.tensor_desc<3x24xf32>
    gpu.return
  }
}
