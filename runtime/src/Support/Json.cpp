#include "Support/Json.h"

#include "Support/Error.h"

#include <nlohmann/json.hpp>

namespace approx::runtime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tensor, name, shape, type, omitted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, models, inputs, outputs, layers, neurons, weights)

Description parseDescription(std::string_view json) {
  try {
    const nlohmann::json parsed = nlohmann::json::parse(json);
    auto description = parsed.get<Description>();
    description.pictures = parsed.value("pictures", std::vector<Tensor>());
    return description;
  } catch (const nlohmann::json::exception &error) {
    throw brokenModule(concat("has a description that cannot be read (", error.what(), ')'));
  }
}

std::string quoteJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace approx::runtime
