// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: mlir-opt %s > %t
// RUN: laneflow opt %s | mlir-opt | diff - %t
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - %t
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - %t

#lanes = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#subgroups = #xegpu.layout<sg_layout = [2, 1], sg_data = [4, 16], inst_data = [4, 16], order = [0, 1]>
!block = !xegpu.tensor_desc<8x16xf16, #lanes>
!pair = !xegpu.tensor_desc<16x16xf16, #xegpu.block_tdesc_attr<array_length = 2, boundary_check = false>>
!chunks = !xegpu.tensor_desc<16x2xf32, #xegpu.scatter_tdesc_attr<chunk_size = 2>>
!points = !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<memory_space = slm>>
!matrix = !xegpu.mem_desc<16x32xf16, #xegpu.mem_layout<block = [16, 16], stride = [1, 16]>>

func.func @blocks(%m: memref<64x64xf16>, %address: ui64, %n: index, %sum: vector<8x16xf32>) {
  %block = xegpu.create_nd_tdesc %m[%n, 0] : memref<64x64xf16> -> !block
  %pair = xegpu.create_nd_tdesc %address, shape: [%n, 64], strides: [64, 1] : ui64 -> !pair
  %moved = xegpu.update_nd_offset %block, [8, %n] : !block
  xegpu.prefetch_nd %pair[0, %n] <{l1_hint = #xegpu.cache_hint<cached>}> : !pair
  %a = xegpu.load_nd %moved : !block -> vector<8x16xf16>
  %both = xegpu.load_nd %pair[0, 0] <{packed}> : !pair -> vector<2x8x16x2xf16>
  %b = vector.extract %both[0] : vector<8x16x2xf16> from vector<2x8x16x2xf16>
  xegpu.dpas %a, %b, %sum {layout_cd = #lanes} : vector<8x16xf16>, vector<8x16x2xf16>, vector<8x16xf32> -> vector<8x16xf32>
  xegpu.convert_layout %a <{input_layout = #subgroups, target_layout = #subgroups}> : vector<8x16xf16>
  xegpu.store_nd %a, %block <{l3_hint = #xegpu.cache_hint<write_back>}> : vector<8x16xf16>, !block
  return
}

func.func @scattered(%m: memref<?xf32>, %points: !points, %at: vector<16xindex>, %on: vector<16xi1>, %n: index, %bit: i1) {
  %chunks = xegpu.create_tdesc %m, %at : memref<?xf32>, vector<16xindex> -> !chunks
  %moved = xegpu.update_offset %chunks, %at : !chunks, vector<16xindex>
  xegpu.prefetch %moved : !chunks
  xegpu.prefetch %m[%at] : memref<?xf32>, vector<16xindex>
  %0 = xegpu.load %chunks, %on : !chunks, vector<16xi1> -> vector<16x2xf32>
  %1 = xegpu.load %m[%at], %on {layout_result_0 = #xegpu.slice<#lanes, dims = [0]>}
    : memref<?xf32>, vector<16xindex>, vector<16xi1> -> vector<16xf32>
  xegpu.load %m[%n], %bit : memref<?xf32>, index, i1 -> f32
  xegpu.store %0, %m[%at], %on <{chunk_size = 2}> : vector<16x2xf32>, memref<?xf32>, vector<16xindex>, vector<16xi1>
  xegpu.atomic_rmw addf %points, %on, %1 : !points, vector<16xi1>, vector<16xf32> -> vector<16xf32>
  return
}

func.func @shared(%bytes: memref<1024xi8, 3>, %n: index, %id: i8) {
  %matrix = xegpu.create_mem_desc %bytes : memref<1024xi8, 3> -> !matrix
  %0 = xegpu.load_matrix %matrix[%n, 0] <{layout = #lanes}> : !matrix, index -> vector<8x16xf16>
  xegpu.store_matrix %0, %matrix[8, 16] : vector<8x16xf16>, !matrix
  xegpu.fence memory_kind = slm, fence_scope = workgroup
  xegpu.alloc_nbarrier 2
  %barrier = xegpu.init_nbarrier %id, %id : i8, i8 -> !xegpu.nbarrier
  xegpu.nbarrier_arrive %barrier : !xegpu.nbarrier
  xegpu.nbarrier_wait %barrier : !xegpu.nbarrier
  scf.execute_region { scf.yield } {sg_id_range = #xegpu.range<[0, 4]>}
  return
}
