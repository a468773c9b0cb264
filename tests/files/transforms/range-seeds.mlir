// RUN: laneflow opt %s --int-range-optimizations | mlir-opt | FileCheck %s

// CHECK-LABEL: func @affine(
// CHECK-NEXT: %[[T:.*]] = arith.constant true
// CHECK-NEXT: return %[[T]], %[[T]]
func.func @affine(%x: index) -> (i1, i1) {
  %limit = arith.constant 30 : index
  %a = affine.apply affine_map<(d) -> ((d mod 8) * 4 + 1)>(%x)
  %b = affine.min affine_map<(d) -> (d, 29)>(%x)
  %p = arith.cmpi ult, %a, %limit : index
  %q = arith.cmpi slt, %b, %limit : index
  return %p, %q : i1, i1
}

// CHECK-LABEL: func @launch(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: %[[B:.*]] = arith.cmpi
// CHECK-NEXT: memref.store %[[T]]
// CHECK-NEXT: memref.store %[[B]]
func.func @launch(%m: memref<i1>, %n: index) {
  %size = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %size, %sz = %n) {
    %p = arith.cmpi ult, %ty, %sy : index
    %q = arith.cmpi ult, %by, %sy : index
    memref.store %p, %m[] : memref<i1>
    memref.store %q, %m[] : memref<i1>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: func @registers(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: nvvm.read.ptx.sreg.tid.y range <i32, -4, 32> : i32
// CHECK: %[[R:.*]] = arith.cmpi ult
// CHECK: return %[[T]], %[[T]], %[[T]], %[[R]]
func.func @registers() -> (i1, i1, i1, i1) {
  %limit = arith.constant 32 : i32
  %lane = nvvm.read.ptx.sreg.laneid : i32
  %x = nvvm.read.ptx.sreg.tid.x range <i32, 0, 32> : i32
  %wraps = nvvm.read.ptx.sreg.tid.y range <i32, -4, 32> : i32
  %p = arith.cmpi ult, %lane, %limit : i32
  %q = arith.cmpi ult, %x, %limit : i32
  %r = arith.cmpi slt, %wraps, %limit : i32
  %s = arith.cmpi ult, %wraps, %limit : i32
  return %p, %q, %r, %s : i1, i1, i1, i1
}

// CHECK-LABEL: llvm.func @attributes(
// CHECK: %[[T:.*]] = llvm.mlir.constant(true)
// CHECK: llvm.return %[[T]]
llvm.func @attributes(%x: i8 {llvm.range = #llvm.constant_range<i8, 0, 5>}, %y: i64, %z: i64) -> i1 {
  %limit = llvm.mlir.constant(13 : i8) : i8
  %order = llvm.intr.scmp(%y, %z) : (i64, i64) -> i8
  %count = llvm.call_intrinsic "llvm.ctpop.i8"(%order) : (i8) -> (i8 {llvm.range = #llvm.constant_range<i8, 0, 8>})
  %a = llvm.add %x, %order : i8
  %b = llvm.add %a, %count : i8
  %p = llvm.icmp "slt" %b, %limit : i8
  llvm.return %p : i1
}

// CHECK-LABEL: func @gpu_ids(
// CHECK: %[[T:.*]] = arith.constant true
// CHECK: %[[Z:.*]] = arith.cmpi
// CHECK: return %[[T]], %[[T]], %[[Z]], %[[T]]
func.func @gpu_ids(%m: memref<?x32xf32>) -> (i1, i1, i1, i1) attributes {gpu.known_block_size = array<i32: 32, 1, 64>} {
  %one = arith.constant 1 : index
  %size = memref.dim %m, %one : memref<?x32xf32>
  %x = gpu.thread_id x
  %z = gpu.thread_id z
  %block = gpu.block_id y upper_bound 32
  %lane = gpu.lane_id upper_bound 16
  %p = arith.cmpi ult, %x, %size : index
  %q = arith.cmpi ult, %block, %size : index
  %r = arith.cmpi ult, %z, %size : index
  %s = arith.cmpi ult, %lane, %size : index
  return %p, %q, %r, %s : i1, i1, i1, i1
}

// CHECK-LABEL: func @parallel_counters(
// CHECK: %[[FULL:.*]] = arith.constant dense<true>
// CHECK: scf.parallel
// CHECK: %[[PARTIAL:.*]] = vector.create_mask
// CHECK-NEXT: memref.store %[[FULL]]
// CHECK-NEXT: memref.store %[[PARTIAL]]
func.func @parallel_counters(%m: memref<vector<16xi1>>) {
  %zero = arith.constant 0 : index
  %step = arith.constant 16 : index
  %size = arith.constant 64 : index
  scf.parallel (%i) = (%zero) to (%size) step (%step) {
    scf.forall (%j) in (50) {
      %rows = arith.subi %size, %i : index
      %columns = arith.subi %size, %j : index
      %full = vector.create_mask %rows : vector<16xi1>
      %partial = vector.create_mask %columns : vector<16xi1>
      memref.store %full, %m[] : memref<vector<16xi1>>
      memref.store %partial, %m[] : memref<vector<16xi1>>
    }
  }
  return
}

// CHECK-LABEL: func @beyond_the_vocabulary(
// CHECK-DAG: %[[NO:.*]] = arith.constant false
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK-DAG: %[[BITS:.*]] = arith.constant 23 : i32
// CHECK-DAG: %[[LESS:.*]] = llvm.mlir.constant(-1 : i2)
// CHECK: return %[[NO]], %[[ZERO]], %[[BITS]], %[[LESS]]
func.func @beyond_the_vocabulary(%byte: i8) -> (i1, i32, i32, i2) {
  %base = arith.constant 256 : i32
  %x = arith.extui %byte : i8 to i32
  %y, %carry = arith.addui_extended %x, %base : i32, i1
  %low, %high = arith.mului_extended %x, %y : i32
  %zeros = math.ctlz %y : i32
  %order = llvm.intr.ucmp(%x, %y) : (i32, i32) -> i2
  return %carry, %high, %zeros, %order : i1, i32, i32, i2
}

llvm.func @quarter() -> (i32 {llvm.range = #llvm.constant_range<i32, 0, 4>})

// CHECK-LABEL: llvm.func @declared_result(
// CHECK: %[[T:.*]] = llvm.mlir.constant(true)
// CHECK: llvm.call @quarter
// CHECK: llvm.return %[[T]]
llvm.func @declared_result() -> i1 {
  %limit = llvm.mlir.constant(4 : i32) : i32
  %x = llvm.call @quarter() : () -> i32
  %p = llvm.icmp "ult" %x, %limit : i32
  llvm.return %p : i1
}
