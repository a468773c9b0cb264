// What both verifiers refuse of the gpu and nvvm dialects.
// RUN: laneflow opt --split-input-file --verify-diagnostics %s
// RUN: not mlir-opt --split-input-file %s 2>&1 | FileCheck %s
// CHECK-COUNT-19: error:

// expected-error @below {{must be directly within `gpu.module`}}
gpu.func @f() kernel {
  gpu.return
}

// -----

func.func @f() {
  // expected-error @below {{must be directly within a module}}
  gpu.module @m {}
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{is in no container module}}
  gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i)
  return
}

// -----

module attributes {gpu.container_module} {
  func.func @f(%i: index) {
    // expected-error @below {{names `@m`, which is no `gpu.module`}}
    gpu.launch_func @m::@k blocks in (%i, %i, %i) threads in (%i, %i, %i)
    return
  }
}

// -----

// expected-error @below {{cannot have `gpu.container_module`}}
gpu.module @m attributes {gpu.container_module} {}

// -----

// expected-error @below {{needs `targets` to list}}
gpu.module @m ["sm_80"] {}

// -----

// expected-error @below {{needs `objects` to list}}
gpu.binary @b []

// -----

gpu.module @m {
  // expected-error @below {{needs a dialect's prefix on `noalias`}}
  gpu.func @f(%m: memref<4xf32> {noalias}) {
    gpu.return
  }
}

// -----

// expected-error @below {{of three sizes}}
func.func private @f() attributes {gpu.known_block_size = array<i32: 32>}

// -----

func.func @f(%i: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %i, %e = %i, %f = %i) threads(%g, %h, %j) in (%k = %i, %l = %i, %m = %i) {
    // expected-error @below {{only `gpu.terminator` can}}
    gpu.yield
  }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{takes a signless integer or a float}}
  gpu.all_reduce add %i {} : (index) -> index
  return
}

// -----

func.func @f(%v: vector<[4]xf32>, %i: i32) {
  // expected-error @below {{a fixed vector}}
  gpu.shuffle xor %v, %i, %i : vector<[4]xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{needs a memref with no rank}}
  "gpu.host_register"(%m) : (memref<4xf32>) -> ()
  return
}

// -----

func.func @f(%m: memref<*xf32>) {
  // expected-error @below {{needs a known rank}}
  gpu.dealloc %m : memref<*xf32>
  return
}

// -----

func.func @f(%m: memref<16x16xbf16>, %i: index) {
  // expected-error @below {{needs a memref of i8}}
  gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xbf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
  return
}

// -----

func.func @f() {
  // expected-error @below {{gives a signless integer}}
  "nvvm.read.ptx.sreg.tid.x"() : () -> index
  return
}

// -----

// expected-error @below {{cannot have `nvvm.kernel`}}
func.func private @f() attributes {nvvm.kernel}

// -----

// expected-error @below {{of one to three sizes}}
llvm.func @f() attributes {nvvm.maxntid = [32]}

// -----

// expected-error @below {{on a kernel's `llvm.byval` parameter}}
llvm.func @f(!llvm.ptr {nvvm.grid_constant}) attributes {nvvm.kernel}
