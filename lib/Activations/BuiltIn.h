// The built-in activations. Each function adds those of the file with its name.
#pragma once

#include "approx/Activations/Activation.h"
#include "approx/Activations/Elementary.h"

namespace approx {

void addAbs(ActivationTable &table);
void addArcs(ActivationTable &table);
void addClip(ActivationTable &table);
void addElu(ActivationTable &table);
void addErf(ActivationTable &table);
void addExp(ActivationTable &table);
void addGelu(ActivationTable &table);
void addHardSwish(ActivationTable &table);
void addLeakyRelu(ActivationTable &table);
void addLog(ActivationTable &table);
void addNarrowing(ActivationTable &table);
void addPower(ActivationTable &table);
void addRelu(ActivationTable &table);
void addSigmoid(ActivationTable &table);
void addSilu(ActivationTable &table);
void addSoftplus(ActivationTable &table);
void addSoftsign(ActivationTable &table);
void addSteps(ActivationTable &table);
void addTanh(ActivationTable &table);
void addWaves(ActivationTable &table);

/// The pieces of x times a symmetric S-shaped gate: one minimum, between the inflections at
/// -inflection and inflection. Both numbers are right to 14 decimals.
inline Pieces gatedPieces(double minimum, double inflection) {
  constexpr double kSlack = 1e-14;
  return {{.upTo = -inflection, .trend = Trend::Falling, .bend = Bend::Concave, .slack = kSlack},
          {.upTo = minimum, .trend = Trend::Falling, .bend = Bend::Convex, .slack = kSlack},
          {.upTo = inflection, .trend = Trend::Rising, .bend = Bend::Convex, .slack = kSlack},
          {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
}

} // namespace approx
