// Reads a file in one pass, with no syntax tree.
#include "formats/vnnlib/Declarations.h"
#include "formats/vnnlib/FloatTerms.h"
#include "formats/vnnlib/Formula.h"

#include <algorithm>
#include <utility>

namespace approx::runtime::vnnlib {
namespace {

/// A linear expression in inputs, outputs and products. Its terms are those of the parser's stack
/// from `begin` to `end`.
struct Linear {
  Number constant;
  size_t begin;
  size_t end;
  int places = 0; ///< As in Constraint.
  int degree = 0;
  bool isDecimal = false; ///< A number as it is written, and not yet one of a float type.
};

/// On the stack, a product is an output whose index is this far on, so that it sorts last.
constexpr int32_t kFirstProduct = 1 << 30;

/// Enough decimal places for a number as it is written.
int placesOf(std::string_view decimal) {
  const size_t mark = std::min(decimal.find_first_of("eE"), decimal.size());
  const std::string_view digits = decimal.substr(0, mark);
  const size_t point = digits.find('.');
  int64_t places = point == digits.npos ? 0 : digits.find_last_not_of('0') - point;
  if (decimal.substr(mark).find('-') != decimal.npos) {
    int16_t exponent = INT16_MIN;
    std::from_chars(decimal.begin() + mark + 1, decimal.end(), exponent);
    places -= exponent;
  }
  return static_cast<int>(std::min<int64_t>(places, kUnknownPlaces));
}

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Number checked(Number number, const Token &place) {
  const bool fits = std::abs(number.value) <= kLargestNumber && number.error <= kLargestNumber;
  if (!fits)
    throw place.error("this gives a number that is too large. The limit is ", kLargestNumber);
  return number;
}

Formula nowhere() { return {{}, std::vector<Conjunction>()}; }

class Parser {
public:
  Parser(std::string_view bytes, const Description &model, Allowance &allowance)
      : model(model), allowance(allowance), lexer(bytes, allowance),
        declarations(model, lexer, allowance), connectives(property, allowance) {}

  Property readFile(std::string_view path, bool isForOutputs) {
    const Header header = readHeader(lexer, allowance);
    isVersion2 = header.isVersion2;
    if (const DeclaredTensor *tensor = header.firstFloat(); tensor && !model.isDeployed())
      throw tensor->name.error(excerpt(tensor->name.text), " is declared ", tensor->format->name,
                               ", and this verifier's proofs are about real numbers. Compile the "
                               "model with --arithmetic=deployed, or declare the variables real");
    if (!header.networks.empty())
      declarations.addNetworks(header.networks, path, property);
    for (const Variable &variable : property.variables) {
      hasSeveralFormats |= coarsest && variable.format != coarsest;
      if (!coarsest || variable.format->epsilon > coarsest->epsilon)
        coarsest = variable.format;
    }
    while (!lexer.peek().text.empty())
      readCommand();
    if (!sawAssertion)
      throw lexer.peek().error("the file ends with no assertion. Give a VNN-LIB property");
    if (property.networks.empty() && !isForOutputs)
      declarations.checkInputsAreDeclared(lexer.peek());
    return std::move(property);
  }

private:
  void readCommand() {
    const Token open = lexer.take();
    if (open.text != "(")
      throw open.unexpected(R"-(a command such as "(assert ...)", or a comment after ";")-");
    const Token keyword = lexer.take();
    if (keyword.text == "assert") {
      sawAssertion = true;
      join(property.formula, readFormula(true, 1), true, keyword);
    } else if (isOneOf(keyword.text, {"declare-const", "declare-fun"}) && !isVersion2) {
      declarations.readConstant(keyword.text == "declare-fun");
    } else if (isOneOf(keyword.text, {"vnnlib-version", "declare-network"})) {
      throw keyword.error(keyword.text, " must come before any assertion or other declaration");
    } else if (keyword.text == "set-logic") {
      lexer.take();
    } else if (!isOneOf(keyword.text, {"check-sat", "get-model", "exit"})) {
      throw keyword.unexpected(isVersion2 ? "declare-network or assert"
                                          : "declare-const or assert");
    }
    if (!lexer.closes(open))
      throw lexer.peek().unexpected(concat("the \")\" of line ", open.line, "'s ", keyword.text));
  }

  static void checkDepth(int depth, const Token &open) {
    if (depth > kMostNesting)
      throw open.error("brackets are nested more than ", kMostNesting,
                       " deep. Give each \"and\", \"or\" or \"+\" all its operands at once");
  }

  void join(Formula &into, Formula part, bool isAnd, const Token &place) {
    if (isAnd)
      connectives.conjoin(into, std::move(part));
    else if (!connectives.disjoin(into, std::move(part)))
      throw place.error("this disjunction takes more than ", kMostCases, " cases or ", kMostCopies,
                        " copies of constraints. Split the property into several files");
  }

  /// Gives its negation unless `holds`.
  Formula readFormula(bool holds, int depth) {
    const Token open = lexer.take();
    if (open.text == "true" || open.text == "false")
      return (open.text == "true") == holds ? Formula() : nowhere();
    if (open.text != "(")
      throw open.unexpected("a condition such as \"(<= X_0 1)\"");
    checkDepth(depth, open);
    const Token op = lexer.take();
    if (isOneOf(op.text, {"<=", ">=", "<", ">", "=", "==", "!="}))
      return readComparison(open, op, holds, depth);
    if (op.text == "not") {
      Formula negated = readFormula(!holds, depth + 1);
      lexer.expect(")");
      return negated;
    }
    if (op.text != "and" && op.text != "or")
      throw op.unexpected("and, or, not or a comparison (<=, <, >=, >, ==, !=)");
    const bool isAnd = (op.text == "and") == holds;
    Formula formula = isAnd ? Formula() : nowhere();
    do
      join(formula, readFormula(holds, depth + 1), isAnd, op);
    while (!lexer.closes(open));
    return formula;
  }

  /// As in SMT-LIB, (<= a b c) compares each operand with the next.
  Formula readComparison(const Token &open, const Token &op, bool holds, int depth) {
    stack.clear();
    format = hasSeveralFormats ? nullptr : coarsest;
    Formula chain = holds ? Formula() : nowhere();
    Linear left = readLinear(depth + 1);
    do {
      const Linear right = readLinear(depth + 1);
      join(chain, compare(op, holds, typed(left, op), typed(right, op)), holds, op);
      left = right;
      if (op.text == "!=" && lexer.peek().text != ")")
        throw lexer.peek().unexpected("\")\"");
    } while (!lexer.closes(open));
    return chain;
  }

  Formula compare(const Token &op, bool holds, const Linear &left, const Linear &right) {
    if (op.text.front() == '<' || op.text.front() == '>') {
      const bool isStrict = (op.text.size() == 1) == holds;
      return {{(op.text.front() == '>') == holds ? constrain(left, right, isStrict, op)
                                                 : constrain(right, left, isStrict, op)}};
    }
    const bool differ = (op.text == "!=") == holds;
    const int32_t above = constrain(left, right, differ, op);
    const int32_t below = constrain(right, left, differ, op);
    return differ ? Formula{{}, {{above}, {below}}} : Formula{{above, below}};
  }

  int32_t constrain(const Linear &greater, const Linear &lesser, bool isStrict, const Token &op) {
    sorted.assign(stack.begin() + greater.begin, stack.begin() + greater.end);
    for (size_t i = lesser.begin; i < lesser.end; ++i)
      sorted.push_back({stack[i].isOutput, stack[i].index, -stack[i].weight});
    const auto variableOf = [](const Term &term) { return std::pair(term.isOutput, term.index); };
    std::ranges::sort(sorted, {}, variableOf);
    // Vectors that grow are briefly held twice, and the constraint may be a case of its own.
    allowance.spend(2 * (sizeof(Constraint) + sizeof(Conjunction) + sorted.size() * sizeof(Term)));

    Constraint constraint{
        greater.constant - lesser.constant, op.line, std::ssize(property.terms), 0, 0, isStrict};
    for (size_t i = 0; i < sorted.size();) {
      Term term = sorted[i];
      for (++i; i < sorted.size() && variableOf(sorted[i]) == variableOf(term); ++i)
        term.weight = checked(term.weight + sorted[i].weight, op);
      if (term.weight.isZero())
        continue;
      if (term.isOutput && term.index >= kFirstProduct) {
        term.index -= kFirstProduct;
        ++constraint.products;
        const auto [left, right] = property.products[term.index];
        constraint.hasOutputFactor |=
            property.constraints[left].readsOutputs() || property.constraints[right].readsOutputs();
      } else {
        ++(term.isOutput ? constraint.outputs : constraint.inputs);
      }
      property.terms.push_back(term);
    }
    constraint.places = static_cast<int8_t>(std::max(greater.places, lesser.places));
    property.constraints.push_back(constraint);
    return static_cast<int32_t>(property.constraints.size() - 1);
  }

  Linear readLinear(int depth) {
    const Token first = lexer.take();
    const size_t begin = stack.size();
    if (const std::optional<Number> number = first.number())
      return {*number, begin, begin, placesOf(first.text), 0, /*isDecimal=*/true};
    if (isOneOf(first.text, {"", ")", ",", "[", "]"}))
      throw first.unexpected("a number or a variable");
    if (first.text != "(") {
      const auto [term, own] = declarations.readUse(first);
      if (format && own != format)
        throw first.error(excerpt(first.text), " is ", own->name, ", and is compared with a ",
                          format->name, ". VNN-LIB allows only one type in a comparison");
      format = own;
      stack.push_back(term);
      return {{}, begin, begin + 1, 0, 1};
    }
    checkDepth(depth, first);
    const Token op = lexer.take();
    if (!isOneOf(op.text, {"+", "-", "*", "/"}))
      throw op.unexpected("+, -, * or /");
    Linear result = readLinear(depth + 1);
    if (op.text == "-" && lexer.peek().text == ")")
      apply(result, op, std::negate());
    const auto sizeOf = [](Number x) { return addUp(std::abs(x.value), x.error); };
    const bool isSum = op.text == "+" || op.text == "-";
    double constants = 0; // The sum of their sizes.
    int64_t roundings = 0;
    while (!lexer.closes(first)) {
      const Linear next = typed(readLinear(depth + 1), op);
      result = typed(result, op);
      if (roundings++ == 0)
        constants = sizeOf(result.constant);
      constants = addUp(constants, sizeOf(next.constant));
      result = combine(op, result, next);
      if (coarsest && !isSum) // It may underflow.
        result.constant = result.constant + Number{0, (format ? format : coarsest)->leastNormal};
    }
    if (coarsest && roundings > 0)
      round(result, op, roundings, isSum ? constants : 0);
    return result;
  }

  /// Only variables have types, so in a file of several a number may come before its own is known.
  Linear typed(Linear linear, const Token &op) const {
    if (!std::exchange(linear.isDecimal, false) || !coarsest)
      return linear;
    const Number decimal = linear.constant;
    linear.constant = format ? nearestIn(*format, decimal, op) : nearIn(*coarsest, decimal);
    if (!(linear.constant - decimal).isZero())
      linear.places = kUnknownPlaces;
    return linear;
  }

  /// In any order, each operand of a sum or a product meets at most so many roundings.
  void round(Linear &linear, const Token &op, int64_t roundings, double constants) {
    const double share = shareOfRoundings(format ? *format : *coarsest, roundings);
    apply(linear, op, [&](Number x) { return x * Number{1, share}; });
    linear.constant = linear.constant + Number{0, multiplyUp(share, constants)};
    linear.places = kUnknownPlaces;
  }

  /// The terms of `right` follow those of `left`.
  Linear combine(const Token &op, Linear left, Linear right) {
    if (op.text == "+" || op.text == "-") {
      if (op.text == "-")
        apply(right, op, std::negate());
      return {checked(left.constant + right.constant, op), left.begin, right.end,
              std::max(left.places, right.places), std::max(left.degree, right.degree)};
    }
    if (op.text == "*" && left.begin == left.end)
      std::swap(left, right);
    if (right.begin != right.end && op.text == "*")
      return multiply(op, left, right);
    if (right.begin != right.end)
      throw op.error("division by a variable is not supported. Multiply both sides by it, and "
                     "mind its sign");
    if (op.text == "/" && right.constant.mayBeZero())
      throw op.error("this divides by zero");
    // Each factor is a pass over the terms, so a long list of them would take quadratic time.
    scaled += static_cast<int64_t>(left.end - left.begin);
    if (scaled > kMostCopies)
      throw op.error("the products take more than ", kMostCopies, " steps. Simplify them");
    apply(left, op,
          [&](Number x) { return op.text == "*" ? x * right.constant : x / right.constant; });
    left.places =
        op.text == "*" ? std::min<int>(left.places + right.places, kUnknownPlaces) : kUnknownPlaces;
    return left;
  }

  /// Replaces the terms of both by one for their product.
  Linear multiply(const Token &op, const Linear &left, const Linear &right) {
    const int degree = left.degree + right.degree;
    if (degree > kMostDegree)
      throw op.error("this multiplies more than ", kMostDegree, " variables together");
    const auto isExactly = [](Number a, Number b) { return (a - b).isZero(); };
    const auto isSame = [&](const Term &a, const Term &b) {
      return a.isOutput == b.isOutput && a.index == b.index && isExactly(a.weight, b.weight);
    };
    const auto termsOf = [&](const Linear &sum) {
      return std::span(stack).subspan(sum.begin, sum.end - sum.begin);
    };
    const bool isSquare = isExactly(left.constant, right.constant) &&
                          std::ranges::equal(termsOf(left), termsOf(right), isSame);
    const int32_t first = constrain(left, {}, false, op);
    property.products.push_back({first, isSquare ? first : constrain(right, {}, false, op)});
    stack.resize(left.begin);
    stack.push_back(
        {true, kFirstProduct + static_cast<int32_t>(property.products.size() - 1), {1}});
    return {{}, left.begin, left.begin + 1, 0, degree};
  }

  template <typename Change>
  void apply(Linear &linear, const Token &op, const Change &change) {
    linear.constant = checked(change(linear.constant), op);
    for (size_t i = linear.begin; i < linear.end; ++i)
      stack[i].weight = checked(change(stack[i].weight), op);
  }

  const Description &model;
  Allowance &allowance;
  Lexer lexer;
  Declarations declarations;
  Property property;
  Connectives connectives;
  std::vector<Term> stack; ///< Of the comparison that is being read.
  std::vector<Term> sorted;
  int64_t scaled = 0;
  const Format *coarsest = nullptr; ///< Of the declared types. Null if they are real.
  const Format *format = nullptr;   ///< Of the comparison that is being read, once that is known.
  bool hasSeveralFormats = false;
  bool isVersion2 = false;
  bool sawAssertion = false;
};

} // namespace

Property parseProperty(std::string_view bytes, const Description &model, Allowance &allowance,
                       std::string_view path, bool isForOutputs) {
  return Parser(bytes, model, allowance).readFile(path, isForOutputs);
}

} // namespace approx::runtime::vnnlib
