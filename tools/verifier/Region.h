// The options and the fields that the subcommands about regions share.
#pragma once

#include "Inputs.h"

#include <array>
#include <span>

namespace approx::verifier {

/// Which methods a subcommand offers.
enum class Bounding : uint8_t { Outputs, Derivatives, Either };

/// `options`, then --norm, the clips and those that choose a method.
std::vector<Option> withEffortOptions(const std::vector<Option> &options,
                                      Bounding what = Bounding::Outputs);

/// Those that give a region and an objective, then `options`.
std::vector<Option> withRegionAndObjectiveOptions(const std::vector<Option> &options);

/// `options`, among all those that `jacobian` and `lipschitz` share.
std::vector<Option> withDerivativeOptions(const std::vector<Option> &options);

/// What it returns lives as long as it and the inputs do.
class RegionReader {
public:
  RegionReader(const Arguments &arguments, Inputs &inputs) : arguments(arguments), inputs(inputs) {}

  approx_region region();
  int32_t norm() const;
  approx_effort effort(Bounding what = Bounding::Outputs) const;
  int32_t derivativeMethod() const;

  /// Fills in the clips of a region, or of a request for radii.
  template <typename Clipped>
  void readClips(Clipped &clipped, int64_t queries) {
    clipped.clip = clip();
    if (arguments.has("--clip-lower"))
      clipped.clip_lower = inputs.spread("--clip-lower", queries);
    if (arguments.has("--clip-upper"))
      clipped.clip_upper = inputs.spread("--clip-upper", queries);
  }

  /// Fills in a request's target, objective and labels.
  template <typename Request>
  void readObjective(Request &request, int64_t queries) {
    request.target = target(request.objective, request.labels, queries);
  }

private:
  const double *clip();
  int32_t target(approx_array &objective, approx_array &labels, int64_t queries);

  const Arguments &arguments;
  Inputs &inputs;
  std::array<double, 2> ends{};
};

/// Whether --label is missing, or says `predicted`.
bool predictsLabel(const Arguments &arguments);

/// An output's name, "row 2" of an objective, or a margin such as "y[0] - y[1]".
std::string rowName(int32_t target, std::span<const std::string> names, int64_t label, int64_t row);

} // namespace approx::verifier
