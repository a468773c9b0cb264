// Atomics that are instructions, and those that need compare-and-swap, from two subgroups. One result is used.
gpu.module @kernels {
  gpu.func @atomics(%keys: memref<48xi32>, %x: memref<48xf32>, %sums: memref<5xf32>, %peaks: memref<5xf32>, %halves: memref<6xf16>, %products: memref<5xi32>, %own: memref<48xi32>, %seen: memref<48xi32>) kernel {
    %c24 = arith.constant 24 : index
    %all0 = arith.constant dense<0> : vector<24xi32>
    %allTrue = arith.constant dense<true> : vector<24xi1>
    %subgroup = gpu.subgroup_id : index
    %first = arith.muli %subgroup, %c24 : index
    %keys_desc = xegpu.create_nd_tdesc %keys : memref<48xi32> -> !xegpu.tensor_desc<24xi32>
    %key = xegpu.load_nd %keys_desc[%first] : !xegpu.tensor_desc<24xi32> -> vector<24xi32>
    %x_desc = xegpu.create_nd_tdesc %x : memref<48xf32> -> !xegpu.tensor_desc<24xf32>
    %value = xegpu.load_nd %x_desc[%first] : !xegpu.tensor_desc<24xf32> -> vector<24xf32>
    %active = arith.cmpi sge, %key, %all0 : vector<24xi32>
    %bin = arith.index_cast %key : vector<24xi32> to vector<24xindex>
    %sums_desc = xegpu.create_tdesc %sums, %bin : memref<5xf32>, vector<24xindex> -> !xegpu.tensor_desc<24xf32, #xegpu.scatter_tdesc_attr<>>
    %old = xegpu.atomic_rmw addf %sums_desc, %active, %value : !xegpu.tensor_desc<24xf32, #xegpu.scatter_tdesc_attr<>>, vector<24xi1>, vector<24xf32> -> vector<24xf32>
    %peaks_desc = xegpu.create_tdesc %peaks, %bin : memref<5xf32>, vector<24xindex> -> !xegpu.tensor_desc<24xf32, #xegpu.scatter_tdesc_attr<>>
    %old_2 = xegpu.atomic_rmw maximumf %peaks_desc, %active, %value : !xegpu.tensor_desc<24xf32, #xegpu.scatter_tdesc_attr<>>, vector<24xi1>, vector<24xf32> -> vector<24xf32>
    %truncf = arith.truncf %value : vector<24xf32> to vector<24xf16>
    %halves_desc = xegpu.create_tdesc %halves, %bin : memref<6xf16>, vector<24xindex> -> !xegpu.tensor_desc<24xf16, #xegpu.scatter_tdesc_attr<>>
    %old_3 = xegpu.atomic_rmw addf %halves_desc, %active, %truncf : !xegpu.tensor_desc<24xf16, #xegpu.scatter_tdesc_attr<>>, vector<24xi1>, vector<24xf16> -> vector<24xf16>
    %products_desc = xegpu.create_tdesc %products, %bin : memref<5xi32>, vector<24xindex> -> !xegpu.tensor_desc<24xi32, #xegpu.scatter_tdesc_attr<>>
    %old_4 = xegpu.atomic_rmw muli %products_desc, %active, %key : !xegpu.tensor_desc<24xi32, #xegpu.scatter_tdesc_attr<>>, vector<24xi1>, vector<24xi32> -> vector<24xi32>
    %step = vector.step : vector<24xindex>
    %broadcast = vector.broadcast %first : index to vector<24xindex>
    %addi = arith.addi %step, %broadcast : vector<24xindex>
    %own_desc = xegpu.create_tdesc %own, %addi : memref<48xi32>, vector<24xindex> -> !xegpu.tensor_desc<24xi32, #xegpu.scatter_tdesc_attr<>>
    %old_5 = xegpu.atomic_rmw maxs %own_desc, %allTrue, %key : !xegpu.tensor_desc<24xi32, #xegpu.scatter_tdesc_attr<>>, vector<24xi1>, vector<24xi32> -> vector<24xi32>
    %seen_desc = xegpu.create_nd_tdesc %seen : memref<48xi32> -> !xegpu.tensor_desc<24xi32>
    xegpu.store_nd %old_5, %seen_desc[%first] : vector<24xi32>, !xegpu.tensor_desc<24xi32>
    gpu.return
  }
}
