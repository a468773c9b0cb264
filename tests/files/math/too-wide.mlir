// RUN: laneflow opt --nvidia-expand-math --verify-diagnostics %s

func.func @quad(%x: f128) -> f128 {
  // expected-error @below {{cannot compute on `f128` on NVIDIA}}
  %y = math.exp %x : f128
  return %y : f128
}
