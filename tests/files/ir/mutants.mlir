// A sample of mutants, of which the verifier must refuse each that mlir-opt does. With the two other files, the ops
// here are their seeds.
// RUN: laneflow opt --split-input-file %s -o %t
// RUN: %S/../../../scripts/compare-verifiers --laneflow laneflow --count 1500 %s %S/gpu.mlir %S/xegpu.mlir | FileCheck %s

// CHECK: laneflow refuses {{[1-9][0-9][0-9]+}}, and is wrong about 0

#cached = #xegpu.cache_hint<cached>
#streaming = #xegpu.cache_hint<streaming>
#through = #xegpu.cache_hint<write_through>
#lanes = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>
#pieces = #xegpu.layout<inst_data = [8, 32], lane_layout = [1, 16], lane_data = [1, 2], order = [1, 0]>
#subgroups = #xegpu.layout<sg_layout = [2, 2], sg_data = [8, 16]>
!block = !xegpu.tensor_desc<8x16xf16>
!dealt = !xegpu.tensor_desc<16x32xf16, #subgroups>
!row = !xegpu.tensor_desc<32xf32, #xegpu.block_tdesc_attr<memory_space = slm>>
!chunks = !xegpu.tensor_desc<16x4xf16, #xegpu.scatter_tdesc_attr<chunk_size = 4>, #xegpu.layout<lane_layout = [16, 1], lane_data = [1, 2]>>
!bare_chunks = !xegpu.tensor_desc<16x4xf16, #xegpu.scatter_tdesc_attr<chunk_size = 4>>
!points = !xegpu.tensor_desc<16xi32, #xegpu.scatter_tdesc_attr<>>
!blocked = !xegpu.mem_desc<16x32xf16, #xegpu.mem_layout<block = [16, 16]>>
!rows = !xegpu.mem_desc<16x32xf16, #xegpu.mem_layout<block = [1, 16], stride = [32, 1]>>

func.func @blocks(%m: memref<4x?x?xf16>, %shared: memref<64xf32, 3>, %n: index, %block: !block, %dealt: !dealt,
                  %flat: vector<8xf16>, %column: vector<16xf16>, %sum: vector<8xf32>, %pieces: !xegpu.tensor_desc<16x32xf16, #pieces>) {
  xegpu.create_nd_tdesc %m, shape: [4, %n, %n], strides: [%n, %n, 1] : memref<4x?x?xf16> -> !dealt
  %row = xegpu.create_nd_tdesc %shared : memref<64xf32, 3> -> !row
  xegpu.load_nd %row[%n] : !row -> vector<32xf32>
  xegpu.load_nd %block[0, 0] <{l1_hint = #cached, l2_hint = #streaming, l3_hint = #cached}> : !block -> vector<8xf16>
  xegpu.load_nd %block[0, 0] <{transpose = array<i64: 1, 0>, layout = #lanes}> : !block -> vector<16x8xf16>
  %tile = xegpu.load_nd %pieces[0, 0] : !xegpu.tensor_desc<16x32xf16, #pieces> -> vector<16x32xf16>
  xegpu.store_nd %flat, %block[0, %n] <{l1_hint = #through, l2_hint = #through}> : vector<8xf16>, !block
  xegpu.store_nd %tile, %dealt[0, 0] <{layout = #subgroups}> : vector<16x32xf16>, !dealt
  xegpu.prefetch_nd %dealt <{l2_hint = #cached, l3_hint = #cached, layout = #subgroups}> : !dealt
  xegpu.dpas %flat, %column, %sum : vector<8xf16>, vector<16xf16>, vector<8xf32> -> vector<8xf32>
  %right = vector.transpose %tile, [1, 0] : vector<16x32xf16> to vector<32x16xf16>
  xegpu.dpas %tile, %right {layout_a = #lanes, layout_b = #lanes} : vector<16x32xf16>, vector<32x16xf16> -> vector<16x16xf32>
  xegpu.convert_layout %tile <{input_layout = #lanes, target_layout = #pieces}> : vector<16x32xf16>
  return
}

func.func @scattered(%address: ui64, %at: vector<16xindex>, %on: vector<16xi1>, %one: vector<1xindex>, %bit: vector<1xi1>,
                     %shared: memref<512xf16, 3>, %bare: !bare_chunks, %blocked: !blocked, %rows: !rows,
                     %square: memref<16x32xf16, 3>) {
  %chunks = xegpu.create_tdesc %address, %at : ui64, vector<16xindex> -> !chunks
  %points = xegpu.create_tdesc %address, %at : ui64, vector<16xindex> -> !points
  xegpu.prefetch %address[%at] <{offset_align_byte = 4, l1_hint = #cached, l2_hint = #cached, l3_hint = #cached}> : ui64, vector<16xindex>
  %0 = xegpu.load %chunks, %on <{l1_hint = #cached, l2_hint = #cached, l3_hint = #cached}> : !chunks, vector<16xi1> -> vector<16x4xf16>
  %1 = xegpu.load %points, %on <{layout = #xegpu.slice<#lanes, dims = [0]>}> : !points, vector<16xi1> -> vector<16xi32>
  %2 = xegpu.load %shared[%one], %bit <{chunk_size = 4}> : memref<512xf16, 3>, vector<1xindex>, vector<1xi1> -> vector<4xf16>
  xegpu.load %address[%at], %on : ui64, vector<16xindex>, vector<16xi1> -> vector<16xf32>
  xegpu.store %0, %chunks, %on <{l1_hint = #through, l2_hint = #through, l3_hint = #through}> : vector<16x4xf16>, !chunks, vector<16xi1>
  xegpu.store %2, %bare, %on : vector<4xf16>, !bare_chunks, vector<16xi1>
  xegpu.atomic_rmw maxs %points, %on, %1 : !points, vector<16xi1>, vector<16xi32> -> vector<16xi32>
  xegpu.create_mem_desc %square : memref<16x32xf16, 3> -> !blocked
  %3 = xegpu.load_matrix %rows[0, 16] <{subgroup_block_io, layout = #lanes}> : !rows -> vector<8x16xf16>
  %4 = xegpu.load_matrix %blocked[0, 16] : !blocked -> f16
  xegpu.load_matrix %blocked[0, 16] <{subgroup_block_io}> : !blocked -> vector<8xf16>
  xegpu.store_matrix %2, %blocked[0, 0] <{subgroup_block_io}> : vector<4xf16>, !blocked
  xegpu.store_matrix %3, %blocked[0, 0] <{layout = #lanes}> : vector<8x16xf16>, !blocked
  xegpu.store_matrix %4, %blocked[0, 0] : f16, !blocked
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @kernels <#gpu.select_object<0>> [#nvvm.target<O = 3, chip = "sm_80", link = ["library.bc"]>] {
    gpu.func @kernel(%x: f32 {llvm.noundef}) workgroup(%shared: memref<4xf32, #gpu.address_space<workgroup>> {llvm.align = 16})
        private(%own: memref<1xf32, 5> {llvm.align = 4}) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 2, 1, 1>} {
      gpu.return
    }
    gpu.func @helper(%x: i32) -> (i32 {llvm.noundef}) {
      gpu.return %x : i32
    }
    llvm.func @lowered(%x: f32) attributes {gpu.kernel, nvvm.kernel, nvvm.reqntid = array<i32: 32>, nvvm.maxnreg = 32 : i32} {
      llvm.return
    }
  }
  gpu.binary @compiled <#gpu.select_object<0>> [#gpu.object<#nvvm.target, "">]
  func.func @host(%n: index, %x: f32) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    gpu.launch_func @kernels::@lowered clusters in (%n, %n, %n) blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

func.func @regions(%n: index, %x: f32, %share: vector<2xf32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%ga = %n, %gb = %n, %gc = %n) threads(%tx, %ty, %tz) in (%ta = %n, %tb = %n, %tc = %n)
      module(@outlined) function(@kernel) workgroup(%tile: memref<4xf32, 3>) {
    gpu.terminator
  }
  gpu.all_reduce add %x uniform {} : (f32) -> f32
  gpu.all_reduce %x {
  ^bb0(%a: f32, %b: f32):
    gpu.yield %a : f32
  } : (f32) -> f32
  gpu.warp_execute_on_lane_0(%n)[16] args(%share : vector<2xf32>) -> (vector<2xf32>) {
  ^bb0(%whole: vector<32xf32>):
    gpu.yield %whole : vector<32xf32>
  }
  return
}
