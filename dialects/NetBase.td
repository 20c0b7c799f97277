#ifndef APPROX_NET_BASE_TD
#define APPROX_NET_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Net_Dialect : Dialect {
  let name = "net";
  let cppNamespace = "::approx::net";
  let summary = "What a network computes, over the reals";
  let description = [{
    Every value is a `tensor<SITES x CHANNELS x f64>`. A network is a function from one
    `tensor<1xNxf64>`, its flattened inputs, to one `tensor<1xMxf64>`, its flattened outputs.

    There is no op for a convolution, a bias, a sum or a reshape: each would need a rule in
    every domain, and all are `net.linear` or `net.reorder`.
  }];
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    /// What has been worked out from terms so far.
    struct Memo;
    std::shared_ptr<Memo> memo;
  }];
}

def Net_TermAttr : AttrDef<Net_Dialect, "Term"> {
  let mnemonic = "term";
  let summary = "A linear map, as edges between sites";
  let description = [{
    Each row of `edges` is (output site, input site, matrix), sorted by output site. It adds
    the input site's channels times that matrix to the output site.

    `matrices` is f32 or f64, and either dense, [matrix][input channel][output channel], or
    diagonal, [matrix][channel]. Where a weight is not a float (a folded BatchNormalization,
    say), the real weight is within `slack * |w|` of the stored `w`.

    With i32 matrices the term is *indexed*: each query has weights of its own. An op then takes one
    more operand for the term, and an entry names the neuron of it that is the weight, or is -1
    for zero. The partial derivatives of a product are such terms.

    ```mlir
    #net.term<edges = dense<[[0, 0, 0], [0, 1, 0]]> : tensor<2x3xi32>,
              matrices = dense<[[0.5, 0.5]]> : tensor<1x2xf32>>
    ```
  }];
  let parameters = (ins "::mlir::ElementsAttr":$edges, "::mlir::ElementsAttr":$matrices,
                        OptionalParameter<"::mlir::FloatAttr">:$slack);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The term that copies a value of this shape.
    static TermAttr identity(::mlir::MLIRContext *context, Shape shape);

    bool isDiagonal() const { return getMatrices().getShapedType().getRank() == 2; }
    bool isIndexed() const { return getMatrices().getElementType().isInteger(); }
    int64_t inputChannels() const { return getMatrices().getShapedType().getDimSize(1); }
    int64_t outputChannels() const { return getMatrices().getShapedType().getShape().back(); }
    double relativeError() const { return getSlack() ? getSlack().getValueAsDouble() : 0; }
    std::vector<Edge> edgeList() const;
    /// Its weights must be known.
    TermAttr negated() const;

    // These two are worked out once for each term.
    TermAttr transposed() const;
    /// How many edges lead into each output site, up to the last that has any.
    ::llvm::ArrayRef<int32_t> fanIn() const;
  }];
}

def Net_GridAttr : AttrDef<Net_Dialect, "Grid"> {
  let mnemonic = "grid";
  let summary = "Sites x channels x the type of a number";
  let parameters = (ins "::approx::Grid":$value);
  let assemblyFormat = "`<` $value `>`";
  let returnType = "::approx::Grid";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::approx::net::GridAttr::get($_builder.getContext(), $0)";
}

def Net_Slack : ConfinedAttr<F64Attr, [AttrConstraint<
    CPred<"::llvm::cast<::mlir::FloatAttr>($_self).getValueAsDouble() >= 0">, "that is not negative">]>;

def Net_Terms : TypedArrayAttrBase<Net_TermAttr, "one term for each input">;

def Net_ActivationAttr : AttrDef<Net_Dialect, "Activation"> {
  let mnemonic = "function";
  let summary = "An entry of the activation table, with its parameters";
  let description = [{
    ```mlir
    #net.function<"leaky_relu", [0.125]>
    ```
  }];
  let parameters = (ins "::mlir::StringAttr":$function,
                        OptionalParameter<"::mlir::ArrayAttr">:$arguments);
  let assemblyFormat = "`<` $function (`,` $arguments^)? `>`";
  let genVerifyDecl = 1;
  let builders = [AttrBuilder<(ins "::llvm::StringRef":$function,
                                   CArg<"::llvm::ArrayRef<double>", "{}">:$parameters)>];
  let extraClassDeclaration = [{
    std::vector<double> parameters() const;
  }];
}

#endif
