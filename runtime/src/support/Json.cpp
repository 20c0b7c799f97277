#include "support/Json.h"

#include "support/Error.h"

#include <nlohmann/json.hpp>

namespace approx::runtime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tensor, name, shape, type, omitted, network,
                                                original, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExternalData, name, sha256)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, models, inputs, outputs, layers, neurons, weights)

Description parseDescription(std::string_view json) {
  try {
    const nlohmann::json parsed = nlohmann::json::parse(json);
    auto description = parsed.get<Description>();
    description.pictures = parsed.value("pictures", std::vector<Tensor>());
    description.version = parsed.value("version", "");
    description.sha256 = parsed.value("sha256", std::vector<std::string>());
    description.externalData = parsed.value("external_data", std::vector<ExternalData>());
    description.arithmetic = parsed.value("arithmetic", "");
    description.options = parsed.value("options", description.options);
    description.roundsAt = parsed.value("rounds_at", "");
    description.limit = parsed.value("limit", 0.0);
    description.isPiecewise = parsed.value("piecewise", false);
    description.isExact = parsed.value("exact", false);
    description.isContinuous = parsed.value("continuous", false);
    return description;
  } catch (const nlohmann::json::exception &error) {
    throw brokenModule(concat("has a description that cannot be read (", error.what(), ')'));
  }
}

std::string quoteJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace approx::runtime
