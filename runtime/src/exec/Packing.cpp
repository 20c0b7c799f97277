#include "exec/Packing.h"

#include "numeric/Environment.h"
#include "support/Text.h"

#include <algorithm>

namespace approx::runtime {
namespace {

template <typename Source, typename Target>
class Packer {
public:
  Packer(const approx_packing &packing, const char *constants)
      : packing(packing), source(reinterpret_cast<const Source *>(constants + packing.source)),
        rowScales(factorsAt(constants, packing.row_scales)),
        columnScales(factorsAt(constants, packing.column_scales)) {}

  void writeTo(Target *target) const {
    for (int64_t matrix = 0; matrix < packing.matrices; ++matrix)
      if (packing.transposed)
        transpose(matrix, target + matrix * packing.columns * packing.stride);
      else
        for (int64_t row = 0; row < packing.rows; ++row)
          convert(matrix, row, 0, packing.columns,
                  target + (matrix * packing.rows + row) * packing.stride);
  }

private:
  static const double *factorsAt(const char *constants, int64_t offset) {
    return offset < 0 ? nullptr : reinterpret_cast<const double *>(constants + offset);
  }

  /// Some of one row of the source.
  void convert(int64_t matrix, int64_t row, int64_t first, int64_t count, Target *to) const {
    const Source *from = source + (matrix * packing.rows + row) * packing.columns + first;
    if (!rowScales && !columnScales)
      return void(std::copy_n(from, count, to));
    const double ofRow = rowScales ? rowScales[matrix * packing.rows + row] : 1;
    if (!columnScales)
      return void(std::transform(from, from + count, to, [=](double w) { return w * ofRow; }));
    std::transform(from, from + count, columnScales + matrix * packing.columns + first, to,
                   [=](double w, double ofColumn) { return w * ofRow * ofColumn; });
  }

  /// Through a tile that stays in cache, so that both sides are taken in whole cache lines.
  void transpose(int64_t matrix, Target *target) const {
    constexpr int64_t kHeight = 16;
    constexpr int64_t kWidth = 64;
    Target tile[kHeight][kWidth];
    for (int64_t left = 0; left < packing.columns; left += kWidth)
      for (int64_t top = 0; top < packing.rows; top += kHeight) {
        const int64_t height = std::min(kHeight, packing.rows - top);
        const int64_t width = std::min(kWidth, packing.columns - left);
        for (int64_t row = 0; row < height; ++row)
          convert(matrix, top + row, left, width, tile[row]);
        const auto writeColumns = [&](auto rows) {
          for (int64_t column = 0; column < width; ++column) {
            Target *to = target + (left + column) * packing.stride + top;
            for (int64_t row = 0; row < rows; ++row)
              to[row] = tile[row][column];
          }
        };
        if (height == kHeight)
          writeColumns(std::integral_constant<int64_t, kHeight>());
        else
          writeColumns(height);
      }
  }

  const approx_packing packing;
  const Source *source;
  const double *rowScales;
  const double *columnScales;
};

template <typename Source>
void packFrom(const approx_packing &packing, const char *constants, char *target) {
  if (packing.number_size == sizeof(float))
    Packer<Source, float>(packing, constants).writeTo(reinterpret_cast<float *>(target));
  else
    Packer<Source, double>(packing, constants).writeTo(reinterpret_cast<double *>(target));
}

/// Appends packings of a few megabytes each that together do what `whole` does.
void cut(const approx_packing &whole, std::vector<approx_packing> &pieces) {
  constexpr int64_t kPieceBytes = 4 * kMegabyte;
  const int64_t bytesEach =
      (whole.transposed ? whole.columns : whole.rows) * whole.stride * whole.number_size;
  const int64_t together = std::max<int64_t>(kPieceBytes / bytesEach, 1);
  for (int64_t first = 0; first < whole.matrices; first += together) {
    approx_packing &piece = pieces.emplace_back(whole);
    piece.matrices = std::min(together, whole.matrices - first);
    piece.offset += first * bytesEach;
    piece.source += first * whole.rows * whole.columns * whole.source_number_size;
    if (piece.row_scales >= 0)
      piece.row_scales += first * whole.rows * int64_t{sizeof(double)};
    if (piece.column_scales >= 0)
      piece.column_scales += first * whole.columns * int64_t{sizeof(double)};
  }
}

} // namespace

void pack(const approx_packing &packing, const void *constants, char *target) {
  const DefaultEnvironment environment;
  (packing.source_number_size == sizeof(float)
       ? packFrom<float>
       : packFrom<double>)(packing, static_cast<const char *>(constants), target);
}

int64_t packedBytes(const approx_module &module, std::span<const approx_program *const> programs) {
  int64_t bytes = 0;
  for (size_t at = 0; at < programs.size(); ++at)
    for (const int64_t index : packingsOf(*programs[at]))
      if (std::ranges::none_of(programs.first(at), [&](const approx_program *earlier) {
            return std::ranges::binary_search(packingsOf(*earlier), index);
          }))
        bytes += module.packings[index].size;
  return bytes;
}

void PackedTables::planMissing(const approx_program &program) {
  if (!pages) {
    pages = reservePages(module.packed_size, /*huge=*/false);
    end = pages.get() + module.packed_size;
  }
  std::vector<int64_t> missing;
  std::ranges::copy_if(packingsOf(program), std::back_inserter(missing),
                       [&](int64_t index) { return !isPlanned[index]; });
  // Each table lies just before the last, and neighbours may fill a huge page together.
  for (size_t first = 0, last = 0; first < missing.size(); first = ++last) {
    while (last + 1 < missing.size() && missing[last + 1] == missing[last] + 1)
      ++last;
    const approx_packing &highest = module.packings[missing[first]];
    willFill(end + module.packings[missing[last]].offset, end + highest.offset + highest.size);
  }
  for (const int64_t index : missing) {
    cut(module.packings[index], waiting);
    isPlanned[index] = true;
  }
}

// Workers that start together all come here, and so share the work.
void PackedTables::packMissing(const approx_program &program) {
  std::unique_lock lock(mutex);
  planMissing(program);
  while (!waiting.empty()) {
    const approx_packing piece = waiting.back();
    waiting.pop_back();
    ++inProgress;
    lock.unlock();
    pack(piece, module.constants, end + piece.offset);
    lock.lock();
    --inProgress;
  }
  finished.notify_all();
  finished.wait(lock, [&] { return waiting.empty() && inProgress == 0; });
  isReady[&program - module.programs].store(true, std::memory_order_release);
}

} // namespace approx::runtime
