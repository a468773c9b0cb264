// The expanded code, run on the host, computes what the tests of the formulas measure.
// RUN: laneflow opt --nvidia-expand-math %s -o %t
// RUN: not grep -E 'math.(exp|log|tanh|erf|sin|cos|powf|fpowi|ipowi)|arith.remf' %t
// RUN: mlir-opt %t --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-runner --entry-point-result=i32 | FileCheck %s --match-full-lines

// Adds 1 if the relative error is below 2^-21.
func.func @count(%passed: i32, %got: f32, %wanted: f32) -> i32 {
  %tolerance = arith.constant 4.7e-7 : f32
  %difference = arith.subf %got, %wanted : f32
  %relative = arith.divf %difference, %wanted : f32
  %error = math.absf %relative : f32
  %is_close = arith.cmpf olt, %error, %tolerance : f32
  %one = arith.extui %is_close : i1 to i32
  %sum = arith.addi %passed, %one : i32
  return %sum : i32
}

// CHECK: 11
func.func @main() -> i32 {
  %none = arith.constant 0 : i32
  %xs = arith.constant dense<[0.75, 1.0e30]> : vector<2xf32>
  %x = arith.constant 0.75 : f32
  %minus_three = arith.constant -3.0 : f32

  %exp = math.exp %x : f32
  %w0 = arith.constant 2.11700002 : f32
  %p0 = call @count(%none, %exp, %w0) : (i32, f32, f32) -> i32

  %logs = math.log %xs : vector<2xf32>
  %log = vector.extract %logs[1] : f32 from vector<2xf32>
  %w1 = arith.constant 69.0775528 : f32
  %p1 = call @count(%p0, %log, %w1) : (i32, f32, f32) -> i32

  %sines, %cosines = math.sincos %xs : vector<2xf32>
  %sin = vector.extract %sines[1] : f32 from vector<2xf32>
  %w2 = arith.constant -0.791163439 : f32
  %p2 = call @count(%p1, %sin, %w2) : (i32, f32, f32) -> i32
  %cos = vector.extract %cosines[0] : f32 from vector<2xf32>
  %w3 = arith.constant 0.731688869 : f32
  %p3 = call @count(%p2, %cos, %w3) : (i32, f32, f32) -> i32

  %huge = arith.constant 1.0e22 : f64
  %wide_sin = math.sin %huge : f64
  %narrow_sin = arith.truncf %wide_sin : f64 to f32
  %w4 = arith.constant -0.852200850 : f32
  %p4 = call @count(%p3, %narrow_sin, %w4) : (i32, f32, f32) -> i32

  %erf = math.erf %minus_three : f32
  %w5 = arith.constant -0.999977910 : f32
  %p5 = call @count(%p4, %erf, %w5) : (i32, f32, f32) -> i32

  %pow = math.powf %x, %minus_three : f32
  %w6 = arith.constant 2.37037037 : f32
  %p6 = call @count(%p5, %pow, %w6) : (i32, f32, f32) -> i32

  %five = arith.constant 5 : i16
  %fpowi = math.fpowi %minus_three, %five : f32, i16
  %w7 = arith.constant -243.0 : f32
  %p7 = call @count(%p6, %fpowi, %w7) : (i32, f32, f32) -> i32

  %ipowi = math.ipowi %five, %five : i16
  %as_float = arith.sitofp %ipowi : i16 to f32
  %w8 = arith.constant 3125.0 : f32
  %p8 = call @count(%p7, %as_float, %w8) : (i32, f32, f32) -> i32

  // 2^100 = 1 (mod 3)
  %power_of_two = arith.constant 0x71800000 : f32
  %rest = arith.remf %power_of_two, %minus_three : f32
  %w9 = arith.constant 1.0 : f32
  %p9 = call @count(%p8, %rest, %w9) : (i32, f32, f32) -> i32

  %half = arith.constant 0.75 : f16
  %tanh = math.tanh %half : f16
  %wide_tanh = arith.extf %tanh : f16 to f32
  %w10 = arith.constant 0.63525390625 : f32
  %p10 = call @count(%p9, %wide_tanh, %w10) : (i32, f32, f32) -> i32
  return %p10 : i32
}
