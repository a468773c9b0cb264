func.func @offsets(%buffer: memref<128xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %offset = arith.muli %i, %c32 : index
    memref.store %i, %buffer[%offset] : memref<128xindex>
  }
  return
}
