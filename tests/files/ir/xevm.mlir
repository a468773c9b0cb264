// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: mlir-opt %s > %t
// RUN: laneflow opt %s | mlir-opt | diff - %t
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - %t
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - %t

func.func @instructions(%p: !llvm.ptr<1>, %i: i32, %b: vector<8xi32>) {
  %run = xevm.blockload %p <{cache_control = #xevm.load_cache_control<L1c_L2uc_L3c>}> : (!llvm.ptr<1>) -> vector<4xi16>
  xevm.blockstore %p, %run : (!llvm.ptr<1>, vector<4xi16>)
  %a = xevm.blockload2d %p, %i, %i, %i, %i, %i
    <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32, tile_height = 8 : i32, v_blocks = 1 : i32,
      transpose = false, pack_register = false}> : (!llvm.ptr<1>, i32, i32, i32, i32, i32) -> vector<8xi16>
  xevm.blockstore2d %p, %i, %i, %i, %i, %i, %a
    <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32, tile_height = 8 : i32,
      cache_control = #xevm.store_cache_control<L1wb_L2uc_L3wb>}> : (!llvm.ptr<1>, i32, i32, i32, i32, i32, vector<8xi16>)
  xevm.blockprefetch2d %p, %i, %i, %i, %i, %i
    <{elem_size_in_bits = 16 : i32, tile_width = 16 : i32, tile_height = 8 : i32, v_blocks = 1 : i32}>
    : (!llvm.ptr<1>, i32, i32, i32, i32, i32)
  xevm.prefetch %p <{cache_control = #xevm.load_cache_control<ir>}> : (!llvm.ptr<1>)
  xevm.memfence <{scope = #xevm.mem_scope<device>}>
  xevm.mma %a, %b {shape = <m = 8, n = 16, k = 16>, types = <d = f32, a = bf16, b = bf16>}
    : (vector<8xi16>, vector<8xi32>) -> vector<8xf32>
  return
}

func.func @ids() {
  xevm.local_id.x : i64
  xevm.local_id.y : i64
  xevm.local_id.z : i64
  xevm.local_size.x : i64
  xevm.local_size.y : i64
  xevm.local_size.z : i64
  xevm.group_id.x : i64
  xevm.group_id.y : i64
  xevm.group_id.z : i64
  xevm.group_count.x : i64
  xevm.group_count.y : i64
  xevm.group_count.z : i64
  xevm.lane_id range <i32, 0, 16> : i32
  xevm.subgroup_id : i32
  xevm.subgroup_size : i32
  return
}
