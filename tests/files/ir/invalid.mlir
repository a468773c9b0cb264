// Passes trust shapes, positions and ranks, so the verifier refuses those that are wrong.
// RUN: laneflow opt --split-input-file --verify-diagnostics %s

func.func @f(%v: vector<3xf32>) {
  // expected-error @below {{each size of its source to be 1}}
  %0 = vector.broadcast %v : vector<3xf32> to vector<3x4xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @below {{must keep the number of elements}}
  %0 = vector.shape_cast %v : vector<3xf32> to vector<2x2xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @below {{must keep the bits}}
  %0 = vector.bitcast %v : vector<3xf32> to vector<3xi16>
  return
}

// -----

func.func @f(%v: vector<2x3xf32>) {
  // expected-error @below {{needs a permutation of its 2 dimensions}}
  %0 = vector.transpose %v, [1, 1] : vector<2x3xf32> to vector<3x3xf32>
  return
}

// -----

func.func @f(%v: vector<2x3xf32>) {
  // expected-error @below {{of type vector<3x2xf32>}}
  %0 = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<2x3xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @below {{the index 3 in a dimension of size 3}}
  %0 = vector.extract %v[3] : f32 from vector<3xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @below {{more indices than}}
  %0 = vector.extract %v[0, 0] : f32 from vector<3xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>, %h: f16) {
  // expected-error @below {{of type f32, but it is f16}}
  %0 = vector.insert %h, %v[0] : f16 into vector<3xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{a slice of 2 at 3}}
  %0 = vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{one offset for each dimension}}
  %0 = vector.insert_strided_slice %v, %v {offsets = [], strides = [1]} : vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{to be below 8}}
  %0 = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<3xf32>) {
  // expected-error @below {{of even size}}
  %0:2 = vector.deinterleave %v : vector<3xf32> -> vector<1xf32>
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @below {{do not fill vector<2xf32>}}
  %0 = vector.from_elements %f : vector<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{the size 5 in a dimension of size 4}}
  %0 = vector.constant_mask [5] : vector<4xi1>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{cannot combine elements of type f32 by `xor`}}
  %0 = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %f: f32) {
  // expected-error @below {{each below its rank of 1}}
  %0 = vector.multi_reduction <add>, %v, %f [1] : vector<4xf32> to f32
  return
}

// -----

func.func @f(%m: memref<4xf32, strided<[2]>>, %i: index) {
  // expected-error @below {{has stride 1}}
  %0 = vector.load %m[%i] : memref<4xf32, strided<[2]>>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %i: index, %f: f32, %k: vector<3xi1>) {
  // expected-error @below {{the mask to be of type vector<2xi1>}}
  %0 = vector.transfer_read %m[%i], %f, %k : memref<4xf32>, vector<2xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %i: index) {
  // expected-error @below {{needs 2 indices, but has 1}}
  %0 = memref.load %m[%i] : memref<4x4xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %f: f32) {
  // expected-error @below {{cannot apply `addi` to f32}}
  %0 = memref.atomic_rmw addi %f, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs 1 operands in `dynamic_sizes`}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{sizes agree}}
  %0 = memref.cast %m : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{out of bounds in dimension 0}}
  %0 = memref.subview %m[2] [3] [1] : memref<4xf32> to memref<3xf32, strided<[1], offset: 2>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{`offset: 2`}}
  %0 = memref.subview %m[2] [2] [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{needs strides that}}
  %0 = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [2] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32, strided<[4, 1]>>) {
  // expected-error @below {{to be contiguous}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[4, 1]>> into memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{names `@missing`}}
  %0 = memref.get_global @missing : memref<f32>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{converts between `index` and an integer}}
  %0 = index.casts %i : index to index
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{needs 2 operands for its map}}
  %0 = affine.apply affine_map<(i)[n] -> (i + n)>(%i)
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{`*` by a dimension is not affine}}
  %0 = affine.apply affine_map<(i) -> (i * i)>(%i)
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @below {{powers of two}}
  %0 = gpu.subgroup_reduce add %f cluster(size = 3) : (f32) -> f32
  return
}

// -----

func.func @f(%i: index, %v: vector<24xf32>) {
  // expected-error @below {{cannot spread vector<24xf32> over 16 lanes}}
  %0 = gpu.warp_execute_on_lane_0(%i)[16] -> (vector<2xf32>) { gpu.yield %v : vector<24xf32> }
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @empty {
  }
  func.func @f(%i: index) {
    // expected-error @below {{launches `@empty::@kernel`}}
    gpu.launch_func @empty::@kernel blocks in (%i, %i, %i) threads in (%i, %i, %i)
    return
  }
}

// -----

func.func @f(%i: index, %f: f32) {
  // expected-error @below {{must hand on the types of the results}}
  %0 = scf.parallel (%j) = (%i) to (%i) step (%i) init (%f) -> f32 {}
  return
}

// -----

func.func @f(%v: vector<8xf32>, %k: vector<4xi1>) {
  // expected-error @below {{its mask to be of type vector<8xi1>}}
  %0 = vector.mask %k { vector.reduction <add>, %v : vector<8xf32> into f32 } : vector<4xi1> -> f32
  return
}

// -----

func.func @f(%t: tensor<*xi8>) {
  // expected-error @below {{needs a tensor of known rank}}
  arith.extui %t : tensor<*xi8> to tensor<*xi16>
  return
}

// -----

func.func @f() {
  // expected-error @below {{gives no `si` or `ui` integer}}
  arith.constant 1 : si8
  return
}

// -----

func.func @f() {
  // expected-error @below {{is too large here for i129}}
  arith.constant 0x200000000000000000000000000000000 : i129
  return
}

// -----

func.func @f(%v: vector<2xf16>, %s: f8E8M0FNU) {
  // expected-error @below {{needs a scale of its operand's shape}}
  arith.scaling_extf %v, %s : vector<2xf16>, f8E8M0FNU to vector<2xf32>
  return
}

// -----

func.func @f(%a: !gpu.mma_matrix<16x16xf16, "AOp">, %m: memref<16x16xf16>, %n: index) {
  // expected-error @below {{needs `src` to be a "COp" matrix}}
  gpu.subgroup_mma_store_matrix %a, %m[%n, %n] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "AOp">, memref<16x16xf16>
  return
}

// -----

func.func @only_ops_directly_in_an_unreachable_block_have_no_order(%c: i1) {
  return
^dead:
  scf.if %c {
    // expected-error @below {{does not dominate}}
    arith.addi %0, %0 : i32
  }
  %0 = arith.constant 1 : i32
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @below {{its result}}
  %0 = func.constant @f : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @below {{names `@absent`, which is no `func.func`}}
  %0 = func.constant @absent : () -> ()
  return
}
