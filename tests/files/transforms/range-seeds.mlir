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
