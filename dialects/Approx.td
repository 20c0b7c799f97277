include "NetBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Approx_Dialect : Dialect {
  let name = "approx";
  let cppNamespace = "::approx::abstract";
  let summary = "Analyses of a network; the abstract domain is in the type";
  let description = [{
    An analysis is a function of one query, whose signature is as in the `kernel` dialect. Ops name
    the fields that they read and write. A box `name` is the two fields `name_lower` and
    `name_upper`. An `order` says where a value's neurons are in a field: neuron `i`, in row-major
    order, is element `offset + order[i]`.

    `approx.linear` and `approx.activate` serve every forward domain. There is no fused op,
    because `--kernel-fuse` fuses what any domain lowers to.
  }];
  let dependentDialects = ["::approx::net::NetDialect"];
  let useDefaultTypePrinterParser = 1;
}

class Approx_Domain<string name, string typeMnemonic> : TypeDef<Approx_Dialect, name> {
  let mnemonic = typeMnemonic;
  let parameters = (ins "::approx::Grid":$grid);
  let assemblyFormat = "`<` $grid `>`";
}

def Approx_PointType : Approx_Domain<"Point", "point"> {
  let summary = "One value for each neuron, with no error bound";
}

def Approx_ChainType : Approx_Domain<"Chain", "chain"> {
  let summary = "For each neuron, a piecewise-linear function of t in [0, 1] and a radius";
  let description = [{
    The function is `value + slope * t + sum of row[k] * max(0, t - key[k])`, read as real
    arithmetic on the stored floats. At every t the true neuron is within the radius of it.

    The ops that are marked `precise` give the value and the slope as two floats each, and
    piecewise-linear activations keep that. Any other op adds the low parts to the radius.
  }];
}

def Approx_RegionType : Approx_Domain<"Region", "region"> {
  let summary = "The inputs that a query asks about: a box, plus a ball that may have no length";
}

def Approx_BoxType : Approx_Domain<"Box", "box"> {
  let summary = "For each neuron, a lower and an upper bound";
  let description = [{ A bound that is not finite says nothing. }];
}

def Approx_ZonotopeType : Approx_Domain<"Zonotope", "zonotope"> {
  let summary = "For each neuron, an affine function of noise symbols, and a radius";
}

def Approx_LinesType : Approx_Domain<"Lines", "lines"> {
  let summary = "For each neuron, lines below and above an activation";
}

def Approx_PlanesType : Approx_Domain<"Planes", "planes"> {
  let summary = "For each neuron, McCormick's planes below and above the product of two factors";
}

def Approx_WeightsType : Approx_Domain<"Weights", "weights"> {
  let summary = "Finite weights for an indexed term, and about how far the true slopes are from them";
}

def Approx_FormType : Approx_Domain<"Form", "form"> {
  let summary = "Rows of coefficients on a layer's neurons";
  let description = [{
    Each row also has a constant, which all forms of one back-substitution share. The quantity that
    a row bounds is at most its constant plus its products with the true neurons, over all the
    forms that are still to be substituted.
  }];
}

def Approx_StepsType : Approx_Domain<"Steps", "steps"> {
  let summary = "The rest of a back-substitution, from a form on some layer to the region";
}

def Approx_Forward
    : AnyTypeOf<[Approx_PointType, Approx_ChainType, Approx_BoxType, Approx_ZonotopeType]>;

def Approx_Weights : AnyTypeOf<[Approx_WeightsType, Approx_PointType]>;

class Approx_Op<string mnemonic, list<Trait> traits = []> : Op<Approx_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

// The ops that write results or events, and the steps, which add to their rows' constants.
defvar Approx_Writes = MemoryEffects<[MemWrite]>;

def Approx_PointOp : Approx_Op<"point", [Pure]> {
  let summary = "The point that is one of the query's arguments";
  let description = [{
    ```mlir
    %x = approx.point "input" {order = dense<[0, 1]> : tensor<2xi32>} : !approx.point<1x2xf64>
    ```
  }];
  let arguments = (ins StrAttr:$field, ElementsAttr:$order);
  let results = (outs Approx_PointType:$result);
  let assemblyFormat = "$field attr-dict `:` qualified(type($result))";
}

def Approx_SegmentOp : Approx_Op<"segment", [Pure]> {
  let summary = "A stretch of the segment between two points";
  let description = [{
    The points are the arguments `from` and `to`, and the stretch is from `begin` to `end`.
    The result's radius covers this op's rounding, and that of points given as decimals. If it is
    `precise`, the argument `exact` says whether they can be.

    ```mlir
    %x = approx.segment {order = dense<[0, 1]> : tensor<2xi32>} : !approx.chain<1x2xf64>
    ```
  }];
  let arguments = (ins ElementsAttr:$order, UnitAttr:$precise);
  let results = (outs Approx_ChainType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Approx_LinearOp : Approx_Op<"linear", [Pure, AttrSizedOperandSegments]> {
  let summary = "The image of abstract values under a `net.linear`";
  let description = [{
    The result covers this op's own rounding, the terms' slack and the bias's radius. The image of
    a region is a box. There are `weights` for each indexed term, and any point of the box
    `remainder` may take the place of a bias: see `approx.linearise_product`.
    `whole` says that the real weights are integers and the bias is exact, so that a box whose
    operands are short binary fractions loses nothing to rounding.

    The last two are for chains. `precise` doubles the precision of the value and the slope. The
    box `rectified` also holds the image. Where it is not above 0, no row is computed and the chain
    is the constant -1, which is as good to the ReLU that must follow.

    ```mlir
    %y = approx.linear %x [#dense] : (!approx.chain<1x2xf64>) -> !approx.chain<1x8xf64>
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Approx_Forward, Approx_RegionType]>>:$inputs,
                       Variadic<Approx_Weights>:$weights, Optional<Approx_BoxType>:$remainder,
                       Optional<Approx_BoxType>:$rectified, Net_Terms:$terms,
                       OptionalAttr<ElementsAttr>:$bias, OptionalAttr<ElementsAttr>:$bias_radius,
                       UnitAttr:$whole, UnitAttr:$precise);
  let results = (outs Approx_Forward:$result);
  let assemblyFormat = [{
    $inputs $terms (`weights` `(` $weights^ `)`)? (`plus` $remainder^)?
    (`rectified` $rectified^)? attr-dict `:` functional-type(operands, results)
  }];
  let builders = [OpBuilder<(ins "::mlir::Type":$result, "::mlir::ValueRange":$inputs,
                                 "::mlir::ArrayAttr":$terms,
                                 CArg<"::mlir::ElementsAttr", "nullptr">:$bias), [{
    build($_builder, $_state, result, inputs, ::mlir::ValueRange(), ::mlir::Value(), ::mlir::Value(),
          terms, bias, ::mlir::ElementsAttr());
  }]>];
}

def Approx_ActivateOp : Approx_Op<"activate", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "The image of an abstract value under an activation";
  let description = [{
    Each domain derives its rule from the activation's facts. A chain gains a breakpoint
    wherever a neuron crosses a kink. A zonotope is relaxed `within` a box that also holds it.

    ```mlir
    %y = approx.activate <"relu"> %x : !approx.chain<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_Forward:$input, Optional<Approx_BoxType>:$within,
                       Net_ActivationAttr:$function);
  let results = (outs Approx_Forward:$result);
  let assemblyFormat = [{
    $function $input (`within` $within^ `:` type($within))? attr-dict `:` type($input)
  }];
}

def Approx_MarginsOp : Approx_Op<"margins", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Subtract from each neuron its threshold, and one neuron that the query picks";
  let description = [{
    Those are the argument `threshold`, and the neuron whose place in `order` is the argument
    `pivot`. That is -1 for none.

    ```mlir
    %m = approx.margins %y {order = dense<[0, 1]> : tensor<2xi32>} : !approx.chain<1x2xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input, ElementsAttr:$order);
  let results = (outs Approx_ChainType:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

def Approx_DecideOp : Approx_Op<"decide", [Approx_Writes]> {
  let summary = "Report where in t each neuron is provably positive, and where provably not";
  let description = [{
    A NaN or an overflow leaves a neuron undecided.

    ```mlir
    approx.decide %m {order = dense<[0, 1]> : tensor<2xi32>} : !approx.chain<1x2xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input, ElementsAttr:$order);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

def Approx_OutputOp : Approx_Op<"output", [Approx_Writes]> {
  let summary = "Write a point or a box to the query's results";
  let description = [{
    ```mlir
    approx.output %y to "output" {order = dense<[0, 1]> : tensor<2xi32>} : !approx.point<1x2xf64>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Approx_PointType, Approx_BoxType]>:$input, StrAttr:$field,
                       ElementsAttr:$order, DefaultValuedAttr<I64Attr, "0">:$offset);
  let assemblyFormat = "$input `to` $field attr-dict `:` type($input)";
}

def Approx_PullBackOp : Approx_Op<"pull_back", [Pure, AllTypesMatch<["gradient", "at", "result"]>]> {
  let summary = "Multiply a gradient by an activation's derivative at a point";
  let description = [{
    ```mlir
    %dx = approx.pull_back <"relu"> %dy at %x : !approx.point<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_PointType:$gradient, Approx_PointType:$at,
                       Net_ActivationAttr:$function);
  let results = (outs Approx_PointType:$result);
  let assemblyFormat = "$function $gradient `at` $at attr-dict `:` qualified(type($result))";
}

include "ApproxBounds.td"
include "ApproxProducts.td"
include "ApproxDifferences.td"
include "ApproxSegments.td"
