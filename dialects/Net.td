include "NetBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Net_Value : ConfinedType<2DTensorOf<[F64]>, [HasStaticShapePred], "sites x channels of f64",
                             "::mlir::RankedTensorType">;

class Net_Op<string mnemonic, list<Trait> traits = []>
    : Op<Net_Dialect, mnemonic, !listconcat([Pure], traits)>;

def Net_LinearOp : Net_Op<"linear"> {
  let summary = "Sum one linear map of each input, and a bias";
  let description = [{
    `bias` is f64 and [sites][channels], or [1][channels] when all sites share it; without one
    it is zero. The real bias is within `bias_radius`, shaped likewise, of the stored one.

    ```mlir
    %sum = net.linear %x, %skip [#convolution, #identity] {bias = dense<0.5> : tensor<1x8xf64>}
        : (tensor<16x4xf64>, tensor<16x8xf64>) -> tensor<16x8xf64>
    ```
  }];
  let arguments = (ins Variadic<Net_Value>:$inputs, Net_Terms:$terms,
                       OptionalAttr<ElementsAttr>:$bias, OptionalAttr<ElementsAttr>:$bias_radius);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$inputs $terms attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Net_ActivationOp : Net_Op<"activation", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Apply a scalar function to each neuron";
  let description = [{
    ```mlir
    %y = net.activation <"relu"> %x : tensor<16x8xf64>
    ```
  }];
  let arguments = (ins Net_Value:$input, Net_ActivationAttr:$function);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$function $input attr-dict `:` type($input)";
}

def Net_ScaleOp : Net_Op<"scale", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Multiply each neuron by some slope of an activation";
  let description = [{
    `--net-differentiate` puts one for each activation. The slopes are not known while compiling:
    a query bounds them in its argument `derivatives`, from `place` on.
    `sparse` is a hint that many are zero.

    ```mlir
    %dx = net.scale %dy {place = 256, sparse} : tensor<16x8xf64>
    ```
  }];
  let arguments = (ins Net_Value:$input, I64Attr:$place, UnitAttr:$sparse);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Net_ReorderOp : Net_Op<"reorder"> {
  let summary = "Arrange the same neurons as other sites and channels";
  let description = [{
    In row-major order, neuron `i` of the result is neuron `order[i]` of the input. `order` is
    a permutation. `--net-layout` leaves a reorder only on a network's argument and before its
    return, where it costs nothing.

    ```mlir
    %pixels = net.reorder %planes {order = dense<[0, 2, 1, 3]> : tensor<4xi32>}
        : tensor<1x4xf64> -> tensor<2x2xf64>
    ```
  }];
  let arguments = (ins Net_Value:$input, ElementsAttr:$order);
  let results = (outs Net_Value:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
  let hasVerifier = 1;
}
