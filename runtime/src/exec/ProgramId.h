// The programs that a module may hold, and their names there. Freestanding code shares this.
#pragma once

#include <array>
#include <cstdint>

namespace approx::runtime {

enum class ProgramId : uint8_t {
  // PointRecord
  Eval,
  Picture,
  // These have a record each.
  Gradient,
  Gain,
  FinalActivation,
  // SegmentRecord
  Segment,
  SegmentGeneral,
  // BoundsRecord, for a single point
  Enclose,
  // BoundsRecord, for a zonotope of inputs
  Directions,
  // BoundsRecord, in either precision
  Ibp,
  IbpObjective,
  Zonotope,
  Crown,
  AlphaCrown,
  // Record, in either precision
  BetaCrown,
  // BoundsRecord, for all of a label's margins
  MarginsIbp,
  MarginsZonotope,
  MarginsCrown,
  MarginsAlphaCrown,
  // BoundsRecord, for derivatives
  Slopes,
  Allowance,
  Cotangent,
  CotangentSum,
  Tangent,
  TangentHead,
  CotangentHead
};

/// In float64 and, if it has both precisions, in float32. In the order of ProgramId.
constexpr const char *kProgramNames[][2] = {{"eval"},
                                            {"picture"},
                                            {"gradient"},
                                            {"gain"},
                                            {"segment-ending"},
                                            {"segment"},
                                            {"segment-general"},
                                            {"enclose"},
                                            {"directions"},
                                            {"ibp.f64", "ibp.f32"},
                                            {"ibp-objective.f64", "ibp-objective.f32"},
                                            {"zonotope.f64", "zonotope.f32"},
                                            {"crown.f64", "crown.f32"},
                                            {"alpha-crown.f64", "alpha-crown.f32"},
                                            {"beta-crown.f64", "beta-crown.f32"},
                                            {"margins.ibp"},
                                            {"margins.zonotope"},
                                            {"margins.crown"},
                                            {"margins.alpha-crown"},
                                            {"slopes"},
                                            {"allowance"},
                                            {"cotangent"},
                                            {"cotangent-sum"},
                                            {"tangent"},
                                            {"tangent-head"},
                                            {"cotangent-head"}};
static_assert(std::size(kProgramNames) == static_cast<size_t>(ProgramId::CotangentHead) + 1);

inline const char *programName(ProgramId id, bool inFloat32 = false) {
  const auto &[wide, narrow] = kProgramNames[static_cast<size_t>(id)];
  return narrow && inFloat32 ? narrow : wide;
}

} // namespace approx::runtime
