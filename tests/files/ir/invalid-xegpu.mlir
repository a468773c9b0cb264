// What both verifiers refuse of the xegpu dialect.
// RUN: laneflow opt --split-input-file --verify-diagnostics %s
// RUN: not mlir-opt --split-input-file %s 2>&1 | FileCheck %s
// CHECK-COUNT-22: error:

func.func @f(%d: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @below {{cannot have `write_back` as its `l1_hint`}}
  xegpu.load_nd %d[0, 0] <{l1_hint = #xegpu.cache_hint<write_back>}> : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%d: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @below {{cannot have `write_through` as its `l3_hint`}}
  xegpu.prefetch_nd %d[0, 0] <{l3_hint = #xegpu.cache_hint<write_through>}> : !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%m: memref<?xf32>, %i: index, %on: i1, %x: f32) {
  // expected-error @below {{cannot have `streaming` as its `l2_hint`}}
  xegpu.store %x, %m[%i], %on <{l2_hint = #xegpu.cache_hint<streaming>}> : f32, memref<?xf32>, index, i1
  return
}

// -----

func.func @f(%a: ui64, %at: vector<16xindex>) {
  // expected-error @below {{has `offset_align_byte` exactly when}}
  xegpu.prefetch %a[%at] : ui64, vector<16xindex>
  return
}

// -----

func.func @f(%m: memref<?xf32>, %at: vector<16xindex>) {
  // expected-error @below {{has `offset_align_byte` exactly when}}
  xegpu.prefetch %m[%at] <{offset_align_byte = 4}> : memref<?xf32>, vector<16xindex>
  return
}

// -----

func.func @f(%d: !xegpu.tensor_desc<8x16xf32, #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>>) {
  // expected-error @below {{its descriptor cannot have a layout}}
  xegpu.load_nd %d[0, 0] : !xegpu.tensor_desc<8x16xf32, #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>> -> vector<8xf32>
  return
}

// -----

func.func @f(%d: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @below {{cannot pack 8 rows by 16}}
  xegpu.load_nd %d[0, 0] <{packed}> : !xegpu.tensor_desc<8x16xf32> -> vector<8x16xf32>
  return
}

// -----

func.func @f(%m: memref<8x16xi24>) {
  // expected-error @below {{cannot have elements of i24}}
  xegpu.create_nd_tdesc %m : memref<8x16xi24> -> !xegpu.tensor_desc<8x16xi24>
  return
}

// -----

func.func @f(%a: si64) {
  // expected-error @below {{signless or unsigned}}
  xegpu.create_nd_tdesc %a, shape: [8, 16], strides: [16, 1] : si64 -> !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%m: memref<8x16xf32, 5>) {
  // expected-error @below {{address space 0 or 3}}
  xegpu.create_nd_tdesc %m : memref<8x16xf32, 5> -> !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%m: memref<64xf32, 3>, %at: vector<16xindex>) {
  // expected-error @below {{in the memory space of its source}}
  xegpu.create_tdesc %m, %at : memref<64xf32, 3>, vector<16xindex> -> !xegpu.tensor_desc<16xf32, #xegpu.scatter_tdesc_attr<>>
  return
}

// -----

func.func @f(%d: !xegpu.tensor_desc<8x16xf32>) {
  // expected-error @below {{needs offsets}}
  xegpu.update_nd_offset %d, [] : !xegpu.tensor_desc<8x16xf32>
  return
}

// -----

func.func @f(%m: memref<?xf32>, %at: vector<1xindex>, %on: vector<1xi1>) {
  // expected-error @below {{needs a scalar offset and mask}}
  xegpu.load %m[%at], %on : memref<?xf32>, vector<1xindex>, vector<1xi1> -> f32
  return
}

// -----

func.func @f(%a: vector<8xf16>, %b: vector<15xf16>) {
  // expected-error @below {{multiple of 32 bits}}
  xegpu.dpas %a, %b : vector<8xf16>, vector<15xf16> -> vector<8xf32>
  return
}

// -----

func.func @f(%v: vector<8x8xf32>) {
  // expected-error @below {{needs `input_layout` to deal a tile}}
  xegpu.convert_layout %v <{input_layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>, target_layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>}> : vector<8x8xf32>
  return
}

// -----

func.func @f(%v: vector<8x16xf32>) {
  // expected-error @below {{in both of its layouts or in neither}}
  xegpu.convert_layout %v <{input_layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>, target_layout = #xegpu.layout<sg_layout = [2, 1]>}> : vector<8x16xf32>
  return
}

// -----

func.func @f(%m: !xegpu.mem_desc<16x32xf16>) {
  // expected-error @below {{needs a vector for `subgroup_block_io`}}
  xegpu.load_matrix %m[0, 0] <{subgroup_block_io}> : !xegpu.mem_desc<16x32xf16> -> f16
  return
}

// -----

func.func @f(%m: !xegpu.mem_desc<16x32xf16>) {
  // expected-error @below {{needs blocks of the shape of `lane_layout`}}
  xegpu.load_matrix %m[0, 0] <{subgroup_block_io, layout = #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>}> : !xegpu.mem_desc<16x32xf16> -> vector<8x16xf16>
  return
}

// -----

// expected-error @below {{does not deal a tile of shape [8, 24] evenly}}
func.func private @f(!xegpu.tensor_desc<8x24xf32, #xegpu.layout<lane_layout = [1, 16], lane_data = [1, 1]>>)

// -----

// expected-error @below {{does not deal a tile of shape [48] evenly}}
func.func private @f(!xegpu.tensor_desc<48xf32, #xegpu.layout<sg_layout = [2], sg_data = [16]>>)

// -----

// expected-error @below {{a multiple of 4 elements}}
func.func private @f(!xegpu.tensor_desc<16x2xi8, #xegpu.scatter_tdesc_attr<chunk_size = 2>>)

// -----

// expected-error @below {{`order` needs `sg_layout` or `lane_layout`}}
func.func private @f(!xegpu.tensor_desc<8x16xf32, #xegpu.layout<inst_data = [8, 16], order = [0, 1]>>)
