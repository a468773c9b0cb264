// A part that fails does not stop the others, and its error has the line number of the whole file.
// RUN: not laneflow opt -split-input-file %s 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t
// RUN: printf 'module {}\n//cut\nmodule {}' | laneflow opt -split-input-file=//cut -output-split-marker=//join | grep -x //join

// CHECK: func.func private @f(i32)
// CHECK: // ---{{--}}
func.func private @f(i32)

// -----

// ERROR: split-input-file.mlir:[[#@LINE+1]]:{{[0-9]+}}: error:
func.func private @f(bad)

// -----

// A longer rule is an ordinary comment.
// ----------
// CHECK: // ---{{--}}
// CHECK-NEXT: module
// CHECK-NEXT: func.func private @f(f32)
func.func private @f(f32)
