// Tells the form of an array from its contents.
#include "formats/Array.h"

#include <unistd.h>

namespace approx::runtime {

Array readArray(const std::string &source, const Shape &imageShape, Allowance allowance) {
  if (std::optional<Array> list = parseList(source)) {
    if (source.find('/') != std::string::npos && access(source.c_str(), F_OK) == 0)
      throw badInput("is both a fraction and a file. For the file, write ./", printable(source));
    return std::move(*list);
  }
  if (access(source.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENAMETOOLONG))
    throw badInput("there is no such file. Give a file's path, or a list of decimals or plain "
                   "fractions, such as -1,0.5,8/255");
  const Bytes bytes = readFile(source, allowance);
  if (bytes.view.starts_with("PK\3\4"))
    throw badInput("is a zip archive, as .npz, .xlsx and .pt files are. Save the array by itself "
                   "with numpy.save, or as CSV");
  if (isNpy(bytes.view))
    return parseNpy(bytes, allowance);
  if (isImage(bytes.view))
    return parseImage(bytes.view, imageShape, allowance);
  return parseTable(bytes.view, allowance);
}

} // namespace approx::runtime
