!t = tensor<1xf32>
module attributes {a.b = {c = "}"}} {
  tosa.variable @step = dense<0x3F800000> : !t
  func.func private @larger(%a: !t, %b: !t) -> !t {
    %0 = tosa.maximum %a, %b nan_mode<IGNORE> : (!t, !t) -> !t
    return %0 : !t
  }
  func.func @main(%x: !t loc(#x)) -> (!t {tosa.tensor_name = "y"}) {
    %most = arith.constant dense_resource<most> : !t
    %r:1 = tosa.while_loop (%i = %x) : (!t) -> !t {
      %0 = tosa.greater %most, %i : (!t, !t) -> tensor<1xi1>
      tosa.yield %0 : tensor<1xi1>
    } do {
    ^bb0(%i: !t):
      %0 = tosa.equal %x, %i : (!t, !t) -> tensor<1xi1> loc(fused["a", "b.py":1:2])
      %1 = tosa.cond_if %0 : tensor<1xi1> -> !t {
        %2 = tosa.variable_read @step : !t
        tosa.yield %2 : !t
      } else {
        %2 = func.call @larger(%i, %most) : (!t, !t) -> !t
        tosa.yield %2 : !t
      }
      tosa.yield %1 : !t
    }
    return %r#0 : !t
  }
}
#x = loc("x")
{-# dialect_resources: { builtin: { most: "0x0400000000002041" } } #-}
