// RUN: laneflow opt %s | FileCheck %s
// RUN: laneflow opt %s | mlir-opt --mlir-print-op-generic | laneflow opt | FileCheck %s
// RUN: laneflow opt %s --mlir-print-op-generic | mlir-opt | laneflow opt | FileCheck %s

llvm.func @callee(i32, ...)
llvm.func @handler(...) -> i32

// CHECK-LABEL: @coroutine
// CHECK: llvm.intr.coro.id %arg1, %arg0, %arg0, %arg0 : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.token
// CHECK: llvm.intr.coro.size : i64
// CHECK: llvm.intr.coro.resume %{{.*}} : !llvm.ptr
llvm.func @coroutine(%p: !llvm.ptr, %n: i32, %c: i1) {
  %id = llvm.intr.coro.id %n, %p, %p, %p : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.token
  %size = llvm.intr.coro.size : i64
  %align = llvm.intr.coro.align : i32
  %frame = llvm.intr.coro.begin %id, %p : (!llvm.token, !llvm.ptr) -> !llvm.ptr
  %promise = llvm.intr.coro.promise %frame, %n, %c : (!llvm.ptr, i32, i1) -> !llvm.ptr
  llvm.intr.coro.resume %frame : !llvm.ptr
  %memory = llvm.intr.coro.free %id, %frame : (!llvm.token, !llvm.ptr) -> !llvm.ptr
  %done = llvm.intr.coro.end %frame, %c, %id : (!llvm.ptr, i1, !llvm.token) -> i1
  llvm.return
}

// CHECK-LABEL: @numbers
// CHECK: llvm.intr.matrix.transpose {{.*}} : vector<4xf32> into vector<4xf32>
// CHECK: llvm.intr.matrix.column.major.store {{.*}}, <stride = %arg2> {{.*}} : vector<4xf32> to !llvm.ptr stride i32
// CHECK: constrained.sitofp %arg2 dynamic ignore : i32 to f32
// CHECK: constrained.fpext %{{.*}} maytrap : f32 to f64
// CHECK: "llvm.intr.vp.reduce.fadd"
// CHECK: "llvm.intr.var.annotation"
llvm.func @numbers(%m: vector<4xf32>, %p: !llvm.ptr, %n: i32, %mask: vector<4xi1>) {
  %t = llvm.intr.matrix.transpose %m {rows = 2 : i32, columns = 2 : i32} : vector<4xf32> into vector<4xf32>
  %product = llvm.intr.matrix.multiply %m, %t {lhs_rows = 2 : i32, lhs_columns = 2 : i32, rhs_columns = 2 : i32}
    : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  llvm.intr.matrix.column.major.store %product, %p, <stride = %n> {isVolatile = false, rows = 2 : i32, columns = 2 : i32}
    : vector<4xf32> to !llvm.ptr stride i32
  %x = llvm.intr.experimental.constrained.sitofp %n dynamic ignore : i32 to f32
  %wide = llvm.intr.experimental.constrained.fpext %x maytrap : f32 to f64
  %sum = "llvm.intr.vp.reduce.fadd"(%x, %m, %mask, %n) : (f32, vector<4xf32>, vector<4xi1>, i32) -> f32
  "llvm.intr.var.annotation"(%p, %p, %p, %n, %p) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i32, !llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: @exceptions
// CHECK: llvm.invoke @callee(%arg1) to ^bb1 unwind ^bb2 vararg(!llvm.func<void (i32, ...)>) ["tag"(%arg0 : !llvm.ptr)] : (i32) -> ()
// CHECK: llvm.landingpad (filter %{{.*}} : !llvm.array<0 x ptr>) : i32
llvm.func @exceptions(%p: !llvm.ptr, %n: i32) attributes {personality = @handler} {
  %nothing = llvm.mlir.zero : !llvm.array<0 x ptr>
  llvm.invoke @callee(%n) to ^returned unwind ^thrown vararg(!llvm.func<void (i32, ...)>) ["tag"(%p : !llvm.ptr)] : (i32) -> ()
^returned:
  llvm.return
^thrown:
  %caught = llvm.landingpad (filter %nothing : !llvm.array<0 x ptr>) : i32
  %kind = llvm.intr.eh.typeid.for %p : (!llvm.ptr) -> i32
  llvm.resume %caught : i32
}
