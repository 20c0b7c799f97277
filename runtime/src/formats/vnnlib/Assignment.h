// Writes a witness as the property's version of VNN-LIB asks.
#pragma once

#include "formats/vnnlib/Property.h"

namespace approx::runtime::vnnlib {

/// Its part of a witness.
std::span<const double> valuesOf(const Variable &variable, std::span<const double> input,
                                 std::span<const double> output);

/// Version 1 gets VNN-COMP's list of pairs, and version 2 the standard's command-line format.
std::string spellAssignment(const Property &property, std::span<const double> input,
                            std::span<const double> output);

} // namespace approx::runtime::vnnlib
