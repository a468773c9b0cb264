// RUN: laneflow opt --nvidia-expand-math --split-input-file --verify-diagnostics %s

func.func @quad(%x: f128) -> f128 {
  // expected-error @below {{cannot compute on `f128` on NVIDIA}}
  %y = math.exp %x : f128
  return %y : f128
}

// -----

func.func @long(%x: vector<1000000000000xf32>) -> vector<1000000000000xf32> {
  // expected-error @below {{at most 16384 elements}}
  %y = math.exp %x : vector<1000000000000xf32>
  return %y : vector<1000000000000xf32>
}

// -----

func.func @exponent_of_no_bits(%x: f32, %n: i0) -> f32 {
  %y = math.fpowi %x, %n : f32, i0
  return %y : f32
}
