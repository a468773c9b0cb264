// RUN: laneflow opt %s --symbol-dce | mlir-opt --allow-unregistered-dialect | FileCheck %s --implicit-check-not=@dead

// CHECK: @table
memref.global "private" @table : memref<4xf32>
memref.global "private" @dead_table : memref<4xf32>
func.func private @dead_declaration()
func.func private @dead_cycle() {
  %t = memref.get_global @dead_table : memref<4xf32>
  call @dead_cycle() : () -> ()
  return
}

// CHECK: func private @called
func.func private @called() {
  %t = memref.get_global @table : memref<4xf32>
  return
}
// CHECK: func private @named
func.func private @named()

// CHECK: module @inner
module @inner attributes {sym_visibility = "private"} {
  // CHECK: func nested @reached
  func.func nested @reached()
  func.func private @dead_inside()
}
module @dead_module attributes {sym_visibility = "private"} {}

// CHECK: func @main
func.func @main() {
  call @called() : () -> ()
  "other.op"() {handlers = [{on_error = @named}, @inner::@reached]} : () -> ()
  return
}
