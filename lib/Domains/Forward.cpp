#include "approx/Domains/Forward.h"

using namespace mlir;

namespace approx {

const ForwardDomain &ForwardDomain::of(Type type) {
  static const ForwardDomain kDomains[] = {
      {TypeID::get<abstract::PointType>(), point::linear,
       [](Builder &builder, ActivationLayer layer, ArrayRef<Buffers> inputs) {
         return point::activate(builder, *activations().find(layer.function), inputs[0]);
       }},
      {TypeID::get<abstract::ChainType>(), chain::linear,
       [](Builder &builder, ActivationLayer layer, ArrayRef<Buffers> inputs) {
         return chain::activate(builder, *activations().find(layer.function), inputs[0]);
       }},
      {TypeID::get<abstract::BoxType>(), box::linear,
       [](Builder &builder, ActivationLayer layer, ArrayRef<Buffers> inputs) {
         return box::apply(builder, *Neuronwise::activation(layer.function, layer.isAlwaysDefined),
                           inputs[0]);
       }},
      {TypeID::get<abstract::ZonotopeType>(), zonotope::linear,
       [](Builder &builder, ActivationLayer layer, ArrayRef<Buffers> inputs) {
         return zonotope::activate(builder, *activations().find(layer.function), inputs[0],
                                   inputs[1]);
       }}};
  for (const ForwardDomain &domain : kDomains)
    if (domain.type == type.getTypeID())
      return domain;
  llvm::report_fatal_error("a forward domain is missing from lib/Domains/Forward.cpp");
}

} // namespace approx
