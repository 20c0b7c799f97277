// approx_verify on the mock network, y = (a, b, -a).
#include "MockBounds.h"

#include "approx/approx.h"
#include "support/Text.h"

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cmath>

namespace approx {
namespace {

using runtime::concat;
using testing::HasSubstr;

constexpr std::string_view kDeclarations = "(declare-const X_0 Real) (declare-const X_1 Real) "
                                           "(declare-const Y_0 Real) (declare-const Y_1 Real) "
                                           "(declare-const Y_2 Real)\n";
constexpr std::string_view kSquare = "(assert (<= 0 X_0 1)) (assert (<= 0 X_1 1))\n";
constexpr std::string_view kNetwork =
    "(vnnlib-version <2.0>)\n(declare-network f (declare-input X real [1,2]) "
    "(declare-output Y real [3]))\n";

std::string repeated(const std::string &text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i)
    all += text;
  return all;
}

struct Answer {
  approx_status status = APPROX_OK;
  std::string message;
  int32_t verdict = -1;
  approx_ending ending = APPROX_ENDING_DONE;
  std::vector<double> witness;
  std::string assignment;
  bool isEmpty = false;
  bool hasRealWitness = false;
  int64_t boxes = 0;
  int64_t openBoxes = 0;
  double provedShare = 0;
};

class Verify : public testing::Test {
protected:
  Answer decideText(const std::string &text) {
    approx_verifier *verifier = nullptr;
    EXPECT_EQ(approx_create(&mock.module, &verifier, nullptr), APPROX_OK);
    const auto keep = [](void *context, const approx_verify_result *result) {
      auto &answer = *static_cast<Answer *>(context);
      answer.verdict = result->verdict;
      answer.ending = result->common.ending;
      answer.isEmpty = result->empty_region != 0;
      answer.hasRealWitness = result->real_witness != 0;
      answer.boxes = result->boxes;
      answer.openBoxes = result->open_boxes;
      answer.provedShare = result->proved_share;
      if (result->witness) {
        answer.witness.assign(result->witness, result->witness + 2);
        answer.assignment = result->assignment;
      }
      return 0;
    };
    request.text = text.c_str();
    Answer answer;
    approx_error error;
    answer.status = approx_verify(verifier, &request, &options, keep, &answer, &error);
    answer.message = error.message;
    approx_destroy(verifier);
    request.text = nullptr;
    return answer;
  }

  Answer decide(const std::string &assertions) {
    return decideText(std::string(kDeclarations) + assertions);
  }
  Answer inSquare(const std::string &formula) {
    return decide(std::string(kSquare) + "(assert " + formula + ")");
  }

  void describeAs(const std::string &facts) {
    description = R"({"models": [], "inputs": [{"name": "x", "shape": [1, 2]}],
        "outputs": [{"name": "y", "shape": [3]}], "layers": 1, "neurons": 3, "weights": 6, )" +
                  facts + "}";
    mock.module.description = description.c_str();
  }

  /// Bounds then have no slopes, so that a verdict takes many boxes.
  void flatten(const std::function<void(mock::Run &)> &hook = [](mock::Run &) {}) {
    mock.hook = [hook](mock::Run &run) {
      run.steepness = 0;
      hook(run);
    };
  }

  std::string description;
  mock::BoundsModule mock;
  approx_verify_request request{};
  approx_options options{};
};

TEST_F(Verify, DecidesEachFormOfProperty) {
  for (const char *formula :
       {"(>= Y_0 9e-1)", "(and (> Y_0 0.5) (< Y_1 0.25))", "(or (and (>= Y_0 2)) (<= Y_2 -0.5))",
        "(or (and (<= X_0 0.1) (>= Y_0 0.5)) (and (>= X_0 0.7) (>= Y_0 0.5)))", "true",
        "(>= (+ (* 2 Y_0) (- X_1)) 1.9)", "(not (<= Y_0 Y_1))", "(= X_0 X_1)"})
    EXPECT_EQ(inSquare(formula).verdict, APPROX_VERDICT_SAT) << formula;
  for (const char *formula :
       {"(>= Y_0 1.001)", "(or (>= Y_0 2) (>= Y_2 0.5))", "false", "(> X_0 1)", "(> 1 2)",
        "(and (<= (+ X_0 X_1) 1) (>= (+ Y_0 Y_1) 1.01))",
        "(or (and (<= X_0 0.1) (>= Y_0 0.5)) (and (>= X_0 0.7) (<= Y_0 0.5)))"})
    EXPECT_EQ(inSquare(formula).verdict, APPROX_VERDICT_UNSAT) << formula;
}

TEST_F(Verify, SaysWhenTheInputRegionIsEmpty) {
  const auto isEmpty = [&](const std::string &onInputs) {
    const Answer answer = inSquare("(and " + onInputs + " (>= Y_0 2))");
    EXPECT_EQ(answer.verdict, APPROX_VERDICT_UNSAT) << onInputs;
    return answer.isEmpty;
  };
  for (const char *formula :
       {"(>= X_0 2)", "(> X_0 1)", "(< 0.1 X_0 0.1)", "false", "(> 1 2)", "(> (+ X_0 X_1) 2)",
        "(or (>= X_0 2) (<= X_1 -1))", "(> X_0 X_1) (> X_1 X_0)", "(> X_0 X_1) (>= X_1 X_0)",
        "(>= X_0 (+ X_1 0.001)) (>= X_1 X_0)",
        "(>= (+ X_0 X_1) 1) (<= (- (* 3 X_0) X_1) 0.5) (<= (- (* 3 X_1) X_0) 0.5)"})
    EXPECT_TRUE(isEmpty(formula)) << formula;
  for (const char *formula :
       {"true", "(= X_0 0.1)", "(>= (+ X_0 X_1) 2)", "(or (>= X_0 2) (<= X_1 0))",
        "(= (+ (* 0.1 X_0) (* 0.7 X_1)) 0.3)", "(>= X_0 (+ Y_1 5))",
        "(= (* 3 X_0) 0.3) (= X_0 0.1)", "(> X_0 X_1) (> (+ X_1 1e-9) X_0)",
        "(>= (+ X_0 X_1) 1) (<= (- (* 3 X_0) X_1) 1) (<= (- (* 3 X_1) X_0) 1)"})
    EXPECT_FALSE(isEmpty(formula)) << formula;
}

TEST_F(Verify, SaysHowFarAnUndecidedSearchGot) {
  // Of four boxes, the last holds only points between two floats.
  const Answer stalled =
      inSquare("(and (= X_1 0) (<= 0.100000002 Y_0 0.100000003) "
               "(or (<= 0.5 X_0 0.6) (<= 0.6 X_0 0.7) (>= X_0 0.7) (<= X_0 0.5)))");
  EXPECT_EQ(stalled.verdict, APPROX_VERDICT_UNKNOWN);
  EXPECT_GE(stalled.openBoxes, 1);
  EXPECT_THAT(stalled.provedShare, testing::AllOf(testing::Ge(0.75), testing::Lt(1)));
  mock.hook = [](mock::Run &run) { run.progress = APPROX_WORKSPACE_FULL; };
  options.memory = 64 << 20;
  const Answer unfit = inSquare("(>= Y_0 2)");
  EXPECT_EQ(unfit.openBoxes, 1);
  EXPECT_EQ(unfit.provedShare, 0);
}

TEST_F(Verify, UsesConstraintsJointly) {
  EXPECT_EQ(inSquare("(and (>= Y_0 (+ Y_1 1e-4)) (>= Y_1 Y_0))").verdict, APPROX_VERDICT_UNSAT);
  EXPECT_EQ(mock.runs.size(), 1);
}

TEST_F(Verify, BoundsInputsByConstraintsBetweenThem) {
  const std::string triangle = "(assert (and (>= X_0 0) (>= X_1 0) (<= (+ X_0 X_1) 1)))";
  EXPECT_EQ(decide(triangle + "(assert (>= Y_0 1.1))").verdict, APPROX_VERDICT_UNSAT);
  EXPECT_EQ(decide(triangle + "(assert (>= Y_0 0.9))").verdict, APPROX_VERDICT_SAT);
}

TEST_F(Verify, WitnessesAreFloatsInsideTheRegion) {
  const Answer answer =
      decide("(assert (<= 0 X_0 0.1)) (assert (= X_1 0.3)) (assert (>= Y_0 0.09999999))");
  EXPECT_THAT(answer.witness, testing::ElementsAre(std::nextafter(0.1F, 0.F), 0.3F));
  EXPECT_THAT(answer.assignment, testing::StartsWith("((X_0 0.09999999403953552)\n (X_1 0.3000"));
}

TEST_F(Verify, PrefersTheWitnessWithMoreMargin) {
  EXPECT_GT(inSquare("(>= Y_0 -5)").witness.at(0), 0.9);
}

TEST_F(Verify, GivesNoVerdictWhereOnlyRoundingWouldGiveOne) {
  // The first holds between two floats. The second holds at the float nearest 0.1, but not at 0.1.
  EXPECT_EQ(inSquare("(and (= X_1 0) (<= 0.100000002 Y_0 0.100000003))").ending,
            APPROX_ENDING_STALLED);
  EXPECT_NE(inSquare("(< 0.1 X_0 0.10000000000000001)").verdict, APPROX_VERDICT_SAT);
  mock.hook = [](mock::Run &run) { run.rounding = run.program.starts_with("ibp") ? 0 : 1e-6; };
  EXPECT_NE(inSquare("(and (= X_0 0.1) (>= Y_0 0.100000001))").verdict, APPROX_VERDICT_SAT);
}

TEST_F(Verify, AnswersVersion2InItsFormat) {
  const std::string query = std::string(kNetwork) + "(assert (and (== X[0,0] 1) (== X[0,1] 2.5)))";
  request.network = "f";
  EXPECT_EQ(decideText(query).assignment, "X real [1,2]\n1.0\n2.5\nY real [3]\n1.0\n2.5\n-1.0\n");
  request.network = "g";
  EXPECT_THAT(decideText(query).message, HasSubstr("declares the network \"f\""));
}

TEST_F(Verify, SharesManyCasesAndBoxesBetweenThreads) {
  flatten();
  options.threads = 4;
  std::string cases;
  for (int i = 0; i < 600; ++i)
    cases += "(and (>= Y_0 (+ Y_1 0.5 " + std::to_string(i) + ")) (<= Y_0 Y_1))";
  EXPECT_EQ(inSquare("(or " + cases + ")").verdict, APPROX_VERDICT_UNSAT);
  EXPECT_EQ(inSquare("(or " + cases + "(>= Y_0 0.99))").verdict, APPROX_VERDICT_SAT);
}

TEST_F(Verify, NoFaultAtAnyStepGivesUnsat) {
  volatile int32_t cancel = 0;
  const std::vector<std::function<void(mock::Run &)>> faults{
      [](mock::Run &run) { run.rounding = NAN; },
      [](mock::Run &run) { run.rounding = -HUGE_VAL; },
      [](mock::Run &run) { run.steepness = NAN; },
      [](mock::Run &run) { run.steepness = HUGE_VAL; },
      [](mock::Run &run) { run.progress = APPROX_WORKSPACE_FULL; },
      [](mock::Run &run) { run.progress = APPROX_STOPPED; },
      [](mock::Run &run) { run.progress = 77; },
      [](mock::Run &) { throw std::bad_alloc(); },
      [](mock::Run &) { throw std::runtime_error("the device failed"); },
      [&](mock::Run &run) {
        __atomic_store_n(&cancel, 1, __ATOMIC_RELAXED);
        mock::waitForStop(*run.call);
        run.progress = APPROX_STOPPED;
      }};
  const std::string needle = "(and (= X_1 0) (<= 0.3 Y_0 0.301))";
  request.no_attack = 1;
  options.cancel = &cancel;
  options.threads = 2;
  flatten();
  ASSERT_EQ(inSquare(needle).verdict, APPROX_VERDICT_SAT);
  const int64_t steps = std::ssize(mock.runs);
  ASSERT_GT(steps, 10);
  for (const auto &fault : faults)
    for (int64_t step = 0; step < steps; step += 1 + step / 4) {
      std::atomic<int64_t> runs = 0;
      flatten([&](mock::Run &run) { runs++ == step ? fault(run) : void(); });
      cancel = 0;
      EXPECT_NE(inSquare(needle).verdict, APPROX_VERDICT_UNSAT) << &fault - faults.data();
    }
}

TEST_F(Verify, LastingFaultsLeaveATruePropertyOpen) {
  const std::string impossible = "(and (= X_1 0) (>= Y_0 2))";
  mock.hook = [](mock::Run &run) { run.rounding = NAN; };
  EXPECT_EQ(inSquare(impossible).verdict, APPROX_VERDICT_UNKNOWN);
  mock.hook = [](mock::Run &run) { run.progress = APPROX_WORKSPACE_FULL; };
  options.memory = 64 << 20;
  EXPECT_EQ(inSquare(impossible).ending, APPROX_ENDING_MEMORY);
  mock.hook = [](mock::Run &run) {
    mock::waitForStop(*run.call);
    run.progress = APPROX_STOPPED;
  };
  options.timeout = 0.01;
  EXPECT_EQ(inSquare(impossible).verdict, APPROX_VERDICT_TIMEOUT);
}

TEST_F(Verify, RefusesMalformedPropertiesWithTheirPlace) {
  const std::string power = "(assert (<= (*" + repeated(" X_0", 65) + ") 1))";
  std::string deep = "(assert ";
  for (int i = 0; i < 100'000; ++i)
    deep += "(and ";
  for (const auto &[assertions, message] : std::vector<std::pair<std::string, std::string>>{
           {"(assert (<= X_0 1)", "line 2, column "},
           {"(assert (<= X_7 1))", "line 2, column 13"},
           {"\n(assert (<= X_0 1,5))", "line 3, column 18"},
           {"(assert (<= X_0 nan))", "line 2, column 17"},
           {"(assert (<= X_0 1e999))", "line 2, column 17"},
           {"(assert (<= (/ X_0 X_1) 1))", "division by a variable"},
           {"(declare-const Y_3 Real)", "the model has 3 outputs"},
           {"(declare-const X_00 Real)", "declared twice"},
           {"", "no assertion"},
           {power, "more than 64 variables"},
           {deep, "nested more than 200 deep"}}) {
    const Answer answer = decide(assertions);
    EXPECT_EQ(answer.status, APPROX_BAD_INPUT);
    EXPECT_THAT(answer.message, HasSubstr(message));
  }
}

TEST_F(Verify, RefusesMalformedDeclarations) {
  const std::string first(kNetwork);
  const std::string tensors = "(declare-input U real [1,2]) (declare-output V real [3]))";
  std::string many;
  for (int i = 0; i < 65; ++i)
    many += concat("(declare-network n", i, ')');
  for (const auto &[query, message] : std::vector<std::pair<std::string, std::string>>{
           {first + "(declare-network f)", "declared twice"},
           {first + "(declare-network g (equal-to g))", "no network of that name"},
           {first + "(declare-network g (equal-to f) (equal-to f))", "only one"},
           {first + "(declare-network g (isomorphic-to f))", "inputs of the same shapes"},
           {concat(first, "(declare-network g (equal-to f)", tensors,
                   "(declare-network h (equal-to g))"),
            "is itself equal"},
           {first + "(assert true) (declare-network g)", "must come before"},
           {"(declare-network f (declare-hidden H real [1] h))", "double quotes"},
           {R"((declare-network f (declare-hidden H real [1] "h\")))", "not closed"},
           {R"((declare-network f (declare-hidden H real [1] "\h")))", "only escapes"},
           {many, "at most 64 networks"},
           {"(declare-network f (declare-input X int8 [2]))", "int8"},
           {"(vnnlib-version <3.0>)", "<3.0>"}})
    EXPECT_THAT(decideText(query).message, HasSubstr(message));
}

TEST_F(Verify, SaysHowToCompileForOtherNetworks) {
  EXPECT_THAT(decideText(std::string(kNetwork) + "(declare-network g)").message,
              HasSubstr("approx-opt f=MODEL.onnx g=MODEL.onnx --vnnlib="));
  EXPECT_THAT(decideText("(declare-network f (declare-input X real [1,2]) "
                         "(declare-hidden H real [1] \"h\") (declare-output Y real [3]))")
                  .message,
              HasSubstr("value \"h\". Compile for the file: approx-opt f=MODEL.onnx --vnnlib="));
}

TEST_F(Verify, AHiddenValuesNameMayHoldAnything) {
  mock.module.description = R"-({"models": [], "inputs": [{"name": "x", "shape": [2]}],
      "outputs": [{"name": "y", "shape": [2]},
                  {"name": "a; (b) \"c\"\\", "shape": [], "role": "hidden"}],
      "layers": 1, "neurons": 3, "weights": 6})-";
  EXPECT_EQ(decideText(R"-((declare-network f (declare-input X real [2])
      (declare-hidden H real [] "a; (b) \"c\"\\") (declare-output Y real [2]))
      (assert (and (== X[0] 1) (== X[1] 2) (< H 0))))-")
                .assignment,
            "X real [2]\n1.0\n2.0\nH real []\n-1.0\nY real [2]\n1.0\n2.0\n");
}

TEST_F(Verify, OutputsAreNotRenumberedAfterAnOmittedLabel) {
  const std::string some =
      "(declare-const X_0 Real) (declare-const X_1 Real) (declare-const Y_0 Real)" +
      std::string(kSquare) + "(assert (>= Y_0 2))";
  EXPECT_EQ(decideText(some).verdict, APPROX_VERDICT_UNSAT);
  mock.module.description = R"({"models": [], "inputs": [{"name": "x", "shape": [1, 2]}],
      "outputs": [{"name": "y", "shape": [3], "omitted": "label"}],
      "layers": 1, "neurons": 3, "weights": 6})";
  EXPECT_THAT(decideText(some).message, HasSubstr(R"("label" is a predicted class)"));
  EXPECT_THAT(inSquare("(>= Y_0 2)").message, HasSubstr("Y_0 is ambiguous"));
}

TEST_F(Verify, MultiplyingOutCanBeStopped) {
  const std::string many = "(or" + repeated(" (>= Y_0 5)", 1000) + ")";
  options.timeout = 1e-9;
  EXPECT_EQ(inSquare("(and " + many + many + ")").verdict, APPROX_VERDICT_TIMEOUT);
}

TEST_F(Verify, BranchesOnADisjunctionOnlyWhereBoundsLeaveItOpen) {
  const std::string many = repeated("(or (<= Y_0 0.25) (>= Y_0 0.75))", 40);
  const Answer proved = inSquare("(and " + many + "(>= Y_1 2))");
  EXPECT_EQ(proved.verdict, APPROX_VERDICT_UNSAT);
  EXPECT_EQ(proved.boxes, 1);
  const Answer lastFails = inSquare("(and " + many + "(or (>= Y_1 2) (<= Y_1 -1) (>= Y_2 1)))");
  EXPECT_EQ(lastFails.verdict, APPROX_VERDICT_UNSAT);
  EXPECT_LT(lastFails.boxes, 200);
}

TEST_F(Verify, EveryAlternativeOfALaterDisjunctionCounts) {
  const std::string first = repeated("(or (>= Y_0 -1) (>= Y_1 -1))", 2);
  for (const int32_t noAttack : {0, 1})
    for (int hit = -1; hit < 5; ++hit) {
      request.no_attack = noAttack;
      std::string formula = "(and " + first + "(<= 0.3 Y_1 0.31) (or";
      for (int k = 0; k < 5; ++k)
        formula += k == hit ? "(and (= X_0 0.1) " + first + "(or (>= Y_1 0.4) (>= Y_1 0.305)))"
                            : "(and (<= X_0 0.5) (>= Y_0 0.6))";
      const Answer answer = inSquare(formula + "))");
      ASSERT_EQ(answer.verdict, hit < 0 ? APPROX_VERDICT_UNSAT : APPROX_VERDICT_SAT) << hit;
      if (hit >= 0)
        EXPECT_THAT(answer.witness, testing::ElementsAre(0.1F, testing::Ge(0.305)));
    }
  EXPECT_EQ(inSquare("(and " + first + "(= X_0 0.5) (!= X_0 0.5))").verdict, APPROX_VERDICT_UNSAT);
  EXPECT_TRUE(inSquare("(and " + first + "(or (>= X_0 2) (<= X_1 -1)))").isEmpty);
}

TEST_F(Verify, SplitsOnlyTheInputsThatEqualitiesLeaveFree) {
  EXPECT_EQ(inSquare("(and (= X_0 X_1) (>= Y_0 (+ Y_1 1e-6)))").boxes, 1);
  flatten();
  // In two dimensions, this would take boxes all along the diagonal and beside it.
  for (const char *equality : {"(= X_0 X_1)", "(<= X_0 X_1) (>= X_0 X_1)"}) {
    const Answer answer = inSquare("(and " + std::string(equality) + "(>= Y_0 (+ Y_1 0.01)))");
    EXPECT_EQ(answer.verdict, APPROX_VERDICT_UNSAT);
    EXPECT_LT(answer.boxes, 600);
  }
}

TEST_F(Verify, WitnessesKeepEqualitiesExactly) {
  const Answer answer = inSquare("(and (= (* 3 X_0) (- 1 X_1)) (<= 0.2 Y_1 0.21))");
  ASSERT_EQ(answer.verdict, APPROX_VERDICT_SAT);
  EXPECT_EQ(3 * answer.witness[0], 1 - answer.witness[1]);
  EXPECT_EQ(inSquare("(and (= (* 3 X_0) (- 1 X_1)) (>= Y_0 0.34))").verdict, APPROX_VERDICT_UNSAT);
  EXPECT_THAT(inSquare("(and (= (+ X_0 X_1) 1) (= X_0 (* 3 X_1)))").witness,
              testing::ElementsAre(0.75, 0.25));
  EXPECT_THAT(inSquare("(and (= X_0 0.5) (= (+ (* 0.1 X_0) X_1) 0.3))").witness,
              testing::ElementsAre(0.5, 0.25));
}

TEST_F(Verify, BoundsProductsOfVariables) {
  for (const int32_t noAttack : {0, 1})
    for (const auto &[product, below, above] : std::vector<std::array<std::string, 3>>{
             {"(* X_0 Y_1)", "0.999", "1.001"},
             {"(* Y_0 (- 1 X_0))", "0.2499", "0.2501"},
             {"(* -2 Y_2 Y_1 (- 1 Y_0 Y_1))", "0.074", "0.0741"},
             {"(- X_1 (* (- Y_0 0.25) (- Y_0 0.25)))", "0.9999", "1.0001"},
             {"(+ (* X_0 X_0) (* Y_2 0.5))", "0.499", "0.501"}}) {
      request.no_attack = noAttack;
      EXPECT_EQ(inSquare(concat("(>= ", product, " ", below, ")")).verdict, APPROX_VERDICT_SAT)
          << product;
      EXPECT_EQ(inSquare(concat("(>= ", product, " ", above, ")")).verdict, APPROX_VERDICT_UNSAT)
          << product;
    }
  EXPECT_EQ(inSquare("(< (* (- Y_0 Y_1) (- Y_0 Y_1)) 0)").verdict, APPROX_VERDICT_UNSAT);
}

TEST_F(Verify, SearchesUnboundedInputs) {
  for (const int32_t noAttack : {0, 1}) {
    request.no_attack = noAttack;
    for (const char *formula : {"(>= Y_0 1e9)", "(and (>= X_0 5) (<= -7.1 Y_1 -7))"})
      EXPECT_EQ(decide("(assert " + std::string(formula) + ")").verdict, APPROX_VERDICT_SAT);
    for (const char *formula : {"(and (>= Y_0 (+ Y_1 1)) (>= Y_1 Y_0))",
                                "(and (<= (+ (* X_0 X_0) (* X_1 X_1)) 1) (>= (+ Y_0 Y_1) 1.42))"})
      EXPECT_EQ(decide("(assert " + std::string(formula) + ")").verdict, APPROX_VERDICT_UNSAT);
  }
  EXPECT_EQ(decide("(assert (= X_1 0)) (assert (>= Y_0 1e60))").verdict, APPROX_VERDICT_UNKNOWN);
  EXPECT_THAT(decideText("(declare-const X_0 Real) (assert (>= X_0 0))").message,
              HasSubstr("X_1 is never declared"));
}

TEST_F(Verify, RefutesStrictComparisonsThatContradictEachOther) {
  for (const char *formula :
       {"(> Y_0 Y_1) (> Y_1 Y_0)", "(> Y_0 0.1) (<= Y_0 1e-1)", "(> Y_0 Y_1 X_0) (>= X_0 Y_0)",
        "(> (* 0.3 Y_0) (* 0.1 Y_1)) (>= Y_1 (* 3 Y_0))", "(= X_0 X_1) (> X_0 Y_0) (> Y_0 X_1)"})
    EXPECT_EQ(inSquare("(and " + std::string(formula) + ")").verdict, APPROX_VERDICT_UNSAT)
        << formula;
  for (const char *formula :
       {"(>= Y_0 Y_1) (>= Y_1 Y_0)", "(> Y_0 0.1) (< Y_0 0.10000000000000001)",
        "(> Y_0 0.1) (< Y_0 10000000000000001e-17)", "(> Y_0 0.25) (< Y_0 (/ 1 3))",
        "(> Y_0 0.01) (< Y_0 (* 0.11 0.1))"})
    EXPECT_NE(inSquare("(and (= X_1 0) " + std::string(formula) + ")").verdict,
              APPROX_VERDICT_UNSAT)
        << formula;
}

TEST_F(Verify, OnlyAnExactNetworkGivesAWitnessWithNoMargin) {
  mock.hook = [](mock::Run &run) { run.rounding = 1e-15; };
  const std::string tie = "(= (+ (* 3 Y_0) (* 5 Y_1)) 1)";
  describeAs(R"("exact": true)");
  const Answer answer = inSquare(tie);
  ASSERT_EQ(answer.verdict, APPROX_VERDICT_SAT);
  EXPECT_EQ(3 * answer.witness[0] + 5 * answer.witness[1], 1);
  describeAs(R"("exact": false)");
  EXPECT_EQ(inSquare("(and (= X_1 0) (= Y_0 0.5))").verdict, APPROX_VERDICT_UNKNOWN);
}

TEST_F(Verify, SaysWhenOnlyARealWitnessIsKnown) {
  const auto isReal = [&](const std::string &formula) {
    const Answer answer = inSquare("(and " + formula + ")");
    EXPECT_EQ(answer.verdict, APPROX_VERDICT_UNKNOWN) << formula;
    return answer.hasRealWitness;
  };
  const std::string third = "(= X_1 0) (= (* 3 Y_0) 1)";
  describeAs(R"("continuous": true)");
  EXPECT_TRUE(isReal(third));
  EXPECT_TRUE(isReal("(= X_1 0) (<= 0.100000002 Y_0 0.100000003)"));
  EXPECT_TRUE(isReal("(= X_1 (+ X_0 0.1)) (>= Y_0 0.8999)"));
  // Each of these is false, by less than a rounding.
  EXPECT_FALSE(isReal("(= X_1 0) (<= 0.10000000000000001 Y_0 0.1)"));
  EXPECT_FALSE(isReal(third + "(= (* 3 Y_2) -1.0000000000000001)"));
  describeAs(R"("continuous": false)");
  EXPECT_FALSE(isReal(third));
}

} // namespace
} // namespace approx
