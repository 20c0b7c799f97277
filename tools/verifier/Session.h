// What subcommands share: the model, the common options, and the way to call an analysis.
#pragma once

#include "Command.h"
#include "exec/Shard.h"
#include "formats/Allowance.h"
#include "formats/Writer.h"
#include "support/Json.h"

#include <chrono>
#include <functional>
#include <memory>

namespace approx::verifier {

class Session {
public:
  static std::vector<Option> commonOptions();

  Session(const approx_module &module, const Arguments &arguments, Writer &out);

  /// Calls a function of the C API with the common options. Shows progress, and heeds Ctrl-C.
  template <typename Request, typename Result, typename Handler>
  void analyse(approx_status (*analysis)(approx_verifier *, const Request *, const approx_options *,
                                         int (*)(void *, const Result *), void *, approx_error *),
               const Request &request, const Handler &handle) {
    auto deliver = [&](const Result &result) {
      return attempt([&] {
        hasResults = true;
        hideProgress();
        handle(result);
      });
    };
    const auto callback = [](void *context, const Result *result) {
      return (*static_cast<decltype(deliver) *>(context))(*result);
    };
    const approx_options options = beginAnalysis();
    approx_error error;
    endAnalysis(analysis(verifier.get(), &request, &options, callback, &deliver, &error), error);
  }

  /// What is left of --memory for reading a file.
  Allowance allowance() const;

  /// Says so if --require was not met by some queries, and any `reason` that the results hide.
  ExitStatus requirementStatus(int64_t unmet, int64_t queries, std::string_view reason = "");

  /// Ends a table by saying that its proofs cover an engine's rounding, or that they could.
  void noteArithmetic(bool isMarginThin = false);

  /// How many of these queries --shard leaves to this process.
  int64_t shareOf(int64_t queries) const { return shardOf(limits, queries).size(); }

  double seconds() const;

  const approx_module &module;
  const Arguments &arguments;
  Writer &out;
  const bool json;
  Description description;

private:
  approx_options beginAnalysis();
  void endAnalysis(approx_status status, const approx_error &error);
  void tick(int64_t delivered, int64_t queries);
  void hideProgress();

  /// Keeps an exception from crossing the C API. Non-zero once anything has failed.
  int attempt(const std::function<void()> &action);

  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  std::unique_ptr<approx_verifier, void (*)(approx_verifier *)> verifier{nullptr, approx_destroy};
  approx_options limits{};
  std::exception_ptr failure;
  std::optional<approx_search_progress> search; ///< The last that was heard of.
  double nextFlush = 0;
  double nextProgress = 1;
  bool hasResults = false;
  bool progressIsShown = false;
};

} // namespace approx::verifier
