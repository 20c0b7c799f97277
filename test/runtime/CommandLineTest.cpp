// The verifier's command line, as a process, on the mock module: y = (a, b, -a).
#include "Scratch.h"

#include <csignal>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace approx::runtime {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::StartsWith;
using namespace std::string_literals;

class CommandLine : public testing::Test {
protected:
  /// Starts a shell script in the scratch folder. In it, $V is the verifier.
  pid_t start(const std::string &script, int output = -1) {
    const std::string whole =
        concat("cd \"$1\"; V=$2; exec 2>err", output < 0 ? " >out" : "", "; ", script);
    const pid_t child = fork();
    if (child == 0) {
      std::signal(SIGINT, SIG_DFL);
      dup2(output, STDOUT_FILENO);
      execlp("sh", "sh", "-c", whole.c_str(), "sh", scratch.path("").c_str(), MOCK_VERIFIER,
             nullptr);
      _exit(127);
    }
    return child;
  }

  int finish(pid_t child) {
    int status = 0;
    wait4(child, &status, 0, &usage);
    out = scratch.read("out");
    err = scratch.read("err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  int shell(const std::string &script) { return finish(start(script)); }
  int run(const std::string &words) { return shell("\"$V\" " + words); }
  int runNamed(const std::string &words) { return shell("MOCK=named \"$V\" " + words); }

  std::string refusal(const std::string &words) {
    EXPECT_EQ(run(words), 2) << words;
    EXPECT_EQ(out, "") << words;
    return err;
  }

  mock::Scratch scratch;
  std::string out;
  std::string err;
  rusage usage{};
  const std::string segment = "segment --from -1,2 --to 3,0 ";
};

TEST_F(CommandLine, InfoDescribesTheModel) {
  EXPECT_EQ(run("info"), 0);
  EXPECT_THAT(out, HasSubstr("input      x [1, 2]"));
  EXPECT_EQ(run("info --json"), 0);
  EXPECT_THAT(out, HasSubstr(R"("analyses":["eval","segment"])"));
  EXPECT_EQ(run("segment --help"), 0);
  EXPECT_THAT(out, HasSubstr("--require [P]"));
}

TEST_F(CommandLine, PrintsTheNoticesOfItsLibraries) {
  EXPECT_EQ(run("--notices"), 0);
  EXPECT_THAT(out, AllOf(HasSubstr("libpng"), HasSubstr("Independent JPEG Group")));
}

TEST_F(CommandLine, RecordsSayWhichQuestionWasAnswered) {
  const auto facts = HasSubstr(R"("version":"1.2.3","models":["m.onnx"],"sha256":["9372c470)");
  EXPECT_EQ(runNamed("--version"), 0);
  EXPECT_EQ(out, "Approx verifier 1.2.3\n");
  EXPECT_EQ(runNamed("info"), 0);
  EXPECT_THAT(out, AllOf(HasSubstr("sha256     9372c470"), HasSubstr("1.2.3, in real arithmetic")));
  EXPECT_EQ(runNamed("info --json"), 0);
  EXPECT_THAT(out, facts);
  EXPECT_EQ(runNamed(segment + "--above -19/2 --require --json --report page"), 0);
  EXPECT_THAT(
      out,
      AllOf(
          facts,
          testing::EndsWith(
              R"("arithmetic":"real","options":{"above":"-19/2","from":"-1,2","require":true,"to":"3,0"}})"
              "\n")));
}

TEST_F(CommandLine, NoOutputReplacesAFileOfTheRun) {
  for (const char *name : {"model", "weights"})
    scratch.write(name, name);
  scratch.write("x", "1,2");
  scratch.write("names", "a\nb\nc\n");
  ASSERT_EQ(shell(R"(ln -s x soft; ln x hard; cp "$V" copy)"), 0);
  for (const char *words :
       {"--input x --output x", "--input x --output ./soft", "--input soft --output hard",
        "--input /dev/stdin --output x <x", "--input x --names names --output names",
        "--input x --output model", "--input x --output weights", "--input x --output out"}) {
    EXPECT_EQ(runNamed("eval "s + words), 2) << words;
    EXPECT_THAT(err, HasSubstr("would overwrite")) << words;
  }
  EXPECT_THAT(refusal("segment --from 0,0 --to x --above 0 --report hard"),
              HasSubstr("--report hard: would overwrite the file of --to x"));
  EXPECT_EQ(shell("./copy eval --input x --output copy"), 2);
  EXPECT_EQ(shell(R"(cmp copy "$V" && cat x names model weights)"), 0);
  EXPECT_EQ(out, "1,2a\nb\nc\nmodelweights");
}

TEST_F(CommandLine, AnOutputMayReplaceAnOlderOneOrBePrinted) {
  scratch.write("page", "old");
  EXPECT_EQ(run(segment + "--above 0 --report page"), 0);
  EXPECT_THAT(scratch.read("page"), StartsWith("<!DOCTYPE"));
  scratch.write("log", "earlier");
  EXPECT_EQ(run(segment + "--above 0 --report /dev/stdout >>log"), 0);
  EXPECT_THAT(scratch.read("log"), AllOf(StartsWith("earlier"), HasSubstr("<!DOCTYPE")));
}

TEST_F(CommandLine, ColumnsAreMatchedToInputsAndOutputsByName) {
  scratch.write("x.csv", "gap,speed\n2,1\n");
  EXPECT_EQ(runNamed("eval --input x.csv --json"), 0);
  EXPECT_THAT(out, HasSubstr("[1,2,-1]"));
  scratch.write("names", "tall\nold\nshort\n");
  scratch.write("a.csv", "short,tall,old\n0,1,1\n");
  EXPECT_EQ(run("segment --from 1,1 --to 2,2 --attributes a.csv --names names --require"), 0);
}

TEST_F(CommandLine, AnEmptyColumnIsNamed) {
  for (const char *table : {"1,\n2,\n", "a,b\n1,\n2,\n3,\n", "a;b\n1\n2\n", "1\t\n2\t\n"}) {
    scratch.write("x", table);
    EXPECT_THAT(refusal("eval --input x"), HasSubstr("column 2 is empty")) << table;
  }
  scratch.write("x", ",1\n,2\n");
  EXPECT_THAT(refusal("eval --input x"), HasSubstr("column 1 is empty"));
  EXPECT_THAT(refusal("segment --segments 1,2,3, --above 0"), HasSubstr("column 4 is empty"));
  scratch.write("x", "id,a,b,note\n,1,2,\n");
  EXPECT_EQ(run("eval --input x"), 0);
}

TEST_F(CommandLine, AFractionThatIsAlsoAFileIsRefused) {
  ASSERT_EQ(shell("mkdir 1; echo 0 >1/2"), 0);
  EXPECT_THAT(refusal(segment + "--above 1/2"), HasSubstr("both a fraction and a file"));
}

TEST_F(CommandLine, AnOptionThatDoesNothingIsRefused) {
  scratch.write("names", "a\nb\nc\n");
  for (const std::string &words :
       {"info --threads 2"s, "info --device cpu"s, "info --memory 1G"s, "info --timeout 1"s,
        "info --shard 0/1"s, "info --names names"s, "verify p --names names"s,
        "verify p --shard 0/1"s, "eval --input 1,2 --json --names names"s,
        "lipschitz --global --names names"s, segment + "--above 0 --method box --width 0.1"})
    EXPECT_THAT(refusal(words), ContainsRegex("has (no|a) meaning")) << words;
  EXPECT_EQ(run("info --help"), 0);
  EXPECT_THAT(out, testing::Not(HasSubstr("--threads")));
}

TEST_F(CommandLine, EvalPrintsAndSaves) {
  EXPECT_EQ(shell(R"(printf '0.1,2\n3,4\n' | "$V" eval --input /dev/stdin --output y.npy --json)"),
            0);
  EXPECT_THAT(out, StartsWith(R"({"query":0,"output":[0.1,2,-0.1],"complete":true,)"));
  EXPECT_EQ(scratch.read("y.npy"), mock::npyOf({2, 3}, {0.1, 2, -0.1, 3, 4, -3}));
}

TEST_F(CommandLine, AShardHasItsOwnHeadingFileAndTotals) {
  scratch.write("x.csv", "1,2\n3,4\n5,6\n");
  EXPECT_EQ(run("eval --input x.csv --output y.npy --shard 1/2"), 0);
  EXPECT_THAT(out, testing::MatchesRegex("query[^\n]*\n2 +5 +6 +-5\n"));
  EXPECT_EQ(scratch.read("y.npy"), mock::npyOf({1, 3}, {5, 6, -5}));
  const std::string segments = "segment --from x.csv --to 1,1 --above -9 --require ";
  EXPECT_EQ(run(segments + "--shard 1/2"), 0);
  EXPECT_THAT(out, AllOf(StartsWith("query"), HasSubstr("Of 1 segment: 1")));
  EXPECT_THAT(refusal(segments + "--shard 7/8"), HasSubstr("7/8: has no queries"));
  for (const char *bad : {"2/2", "-1/2", "1", "0/0", "0.5/2", "a/b", "/", "0/1e10"})
    EXPECT_THAT(refusal(segments + "--shard=" + bad), HasSubstr("from 0 to N - 1"));
}

TEST_F(CommandLine, FailedWriteLeavesTheOldFile) {
  scratch.write("x.npy", mock::npyOf({500, 2}, std::vector<double>(1000)));
  scratch.write("y.npy", "old");
  EXPECT_EQ(shell(R"(ulimit -f 2; "$V" eval --input x.npy --output y.npy >/dev/null)"), 3);
  EXPECT_THAT(err, HasSubstr("cannot write y.npy"));
  EXPECT_EQ(run("eval --input x.npy --output y.npy --timeout 0"), 3);
  EXPECT_EQ(shell("cat y.npy*"), 0);
  EXPECT_EQ(out, "old");
  EXPECT_EQ(run("eval --input x.npy --output missing/y.npy"), 3);
}

TEST_F(CommandLine, FullDiskAndClosedPipeExitWith3) {
  EXPECT_EQ(run(segment + "--above 0 >/dev/full"), 3);
  EXPECT_THAT(err, HasSubstr("standard output: No space left"));
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  close(ends[0]);
  EXPECT_EQ(finish(start("\"$V\" " + segment + "--above 0", ends[1])), 3);
  close(ends[1]);
}

TEST_F(CommandLine, FailedFileCostsNoPrintedResult) {
  scratch.write("x.npy", mock::npyOf({2000, 2}, std::vector<double>(4000)));
  // The file's first write comes with the result that takes it past 32K.
  EXPECT_EQ(run("eval --input x.npy --output /dev/full --json"), 3);
  EXPECT_THAT(out, AllOf(HasSubstr(R"({"query":1358,)"), testing::EndsWith("}\n")));
}

TEST_F(CommandLine, AKilledWriterLeavesOnlyTheOldFile) {
  scratch.write("x.npy", mock::npyOf({50000, 2}, std::vector<double>(100000)));
  scratch.write("y.npy", "old");
  // Nobody reads the rest of its table, so it waits with part of the file written.
  EXPECT_EQ(shell(R"(mkfifo table; "$V" eval --input x.npy --output y.npy >table &
                     { head -n 9000 >/dev/null; kill -KILL $!; wait $!; } <table
                     echo $?; cat y.npy*)"),
            0);
  EXPECT_EQ(out, "137\nold");
}

TEST_F(CommandLine, WorkIsCutToFitTheCapsOfUlimit) {
  for (const char *cap : {"-v", "-d"})
    EXPECT_EQ(shell(concat("ulimit ", cap, " 100000; MOCK=hungry \"$V\" ", segment,
                           "--above -9 --require --threads 2")),
              0)
        << err;
}

TEST_F(CommandLine, SegmentsAndAttributesComeFromFiles) {
  scratch.write("s.npy", mock::npyOf({2, 2, 2}, {1, 1, 2, 2, 1, 0, 2, 0}));
  scratch.write("a.csv", "1,1,0\n1,1,1\n");
  scratch.write("names", "tall\r\n\"q\x1b\"\r\nshort\r\n");
  const std::string words = "segment --segments s.npy --attributes a.csv --names names ";
  EXPECT_EQ(run(words + "--json"), 0);
  EXPECT_THAT(out, StartsWith(R"({"query":0,"lower":[1,1,1],"upper":[1,1,1],"mean_lower":1,)"
                              R"("mean_upper":1,"holds":true,"violations":[],)"));
  EXPECT_THAT(out, AllOf(HasSubstr(R"("holds":false,"violations":[[0,1]],)"
                                   R"("event_holds":[true,false,false])"),
                         HasSubstr(R"({"queries":2,"held":1,"failed":1,"mean_lower":0.6666)"),
                         HasSubstr(R"("names":["tall","\"q\u001b\"","short"])")));
  EXPECT_EQ(run(words), 0);
  EXPECT_THAT(out, HasSubstr("0.3333333  0.3333334  fails for \"q?\", short\n"));
}

TEST_F(CommandLine, TableRoundsBoundsOutwardAndViolationsInward) {
  EXPECT_EQ(run(segment + "--label predicted"), 0);
  EXPECT_THAT(out,
              ContainsRegex(R"(y\[1\] wins +0.4999999  0.5000001  fails for t in \[0.5001, 1\])"));
  EXPECT_EQ(run("segment --from 0,1 --to 0,2 --above 0"), 0);
  EXPECT_THAT(out, HasSubstr("an output lies on its threshold"));
}

TEST_F(CommandLine, RequireSetsTheStatus) {
  EXPECT_EQ(run(segment + "--above -9 --require"), 0);
  EXPECT_EQ(run(segment + "--above -9 --require 1"), 0);
  EXPECT_EQ(run(segment + "--above -9 --require --timeout 0"), 1);
  EXPECT_EQ(run(segment + "--require --label 1"), 1);
  EXPECT_EQ(run(segment + "--label 1 --require 0.49"), 0);
  EXPECT_EQ(run(segment + "--label 1 --require 0.5"), 1);
  EXPECT_EQ(run(segment + "--label 1 --require 49/100"), 0);
  EXPECT_EQ(run(segment + "--label 2 --require 1e-400"), 1);
}

TEST_F(CommandLine, BadInputNamesItsFileAndCause) {
  scratch.write("x.npy", mock::npyOf({2, 3}, std::vector<double>(6)));
  scratch.write("nan.csv", "1,2\n3,nan\n");
  EXPECT_THAT(refusal("eval --input x.npy"),
              HasSubstr("x.npy: has shape [2, 3], but one query needs [2]"));
  EXPECT_THAT(refusal("eval --input nan.csv"), HasSubstr("nan.csv: element 1 of query 1 is NaN"));
  EXPECT_THAT(refusal("eval --input 1,1e999"), HasSubstr("is inf"));
  EXPECT_THAT(refusal("eval --input gone.npy"), HasSubstr("gone.npy: there is no such file"));
  EXPECT_THAT(refusal("eval --input ."), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal("eval --input ''"), HasSubstr("no values"));
  EXPECT_THAT(refusal(segment + "--label 3"),
              HasSubstr("label must be a whole number from 0 to 2"));
  EXPECT_THAT(refusal(segment + "--label 0,1"), HasSubstr("has 2 rows for 1 query"));
  EXPECT_THAT(refusal(segment + "--attributes 1,-1,1"), HasSubstr("1 (present) or 0 (absent)"));
  EXPECT_THAT(refusal(segment + "--above 0 --names nan.csv"), HasSubstr("has 2 names"));
}

TEST_F(CommandLine, OneLabelUnderAHeadingServesOnlyOneQuery) {
  scratch.write("labels", "one\n2\n");
  scratch.write("two", "-1,2,3,0\n-1,2,3,0\n");
  EXPECT_THAT(refusal("segment --segments two --label labels"),
              HasSubstr("line 1: \"one\" could be a heading"));
  EXPECT_EQ(run(segment + "--label labels"), 0);
}

TEST_F(CommandLine, BadOptionsAreRefused) {
  for (const char *words :
       {"", "--above 0 --label 0", "--above 0 --threshold 1", "--above nan", "--above 0 --width -1",
        "--above 0 --threads 0", "--above 0 --require 2", "--above 0 --memory lots",
        "--above 0 --method magic", "--above 0 --x", "--above 0 --timeout 5s",
        "--above 0 --segments 1,2,3,4"})
    EXPECT_THAT(refusal(segment + words), StartsWith("error: "));
  EXPECT_THAT(refusal(""), HasSubstr("a subcommand is needed"));
}

TEST_F(CommandLine, MissingHardwareExitsWith3) {
  EXPECT_EQ(run(segment + "--above 0 --device cuda"), 3);
  EXPECT_EQ(shell("MOCK=foreign \"$V\" eval --input 1,2"), 3);
  EXPECT_THAT(err, HasSubstr("compiled for vax"));
  EXPECT_EQ(run(segment + "--above 0 --memory 1M"), 3);
  EXPECT_THAT(err, ContainsRegex("this analysis needs at least [0-9]+M"));
}

TEST_F(CommandLine, TheMemoryThatARefusalAsksForIsEnoughEveryTime) {
  for (int attempt = 0; attempt < 30; ++attempt) {
    ASSERT_EQ(run(segment + "--above 0 --memory 1M"), 3);
    const std::string size = err.substr(err.rfind(' '));
    ASSERT_EQ(run(segment + "--above 0 --memory" + size), 0) << err;
  }
}

TEST_F(CommandLine, MemoryBoundsTheWholeProcess) {
  // The peak includes this process's own pages at the fork, so the limit is well above those.
  EXPECT_EQ(
      shell("MOCK=hungry \"$V\" " + segment + "--above -9 --require --threads 4 --memory 48MiB"),
      0);
  EXPECT_LE(usage.ru_maxrss, 48 * 1024);
}

TEST_F(CommandLine, ResultsComeAtOnceAndCtrlCGivesTheRest) {
  scratch.write("from.csv", "1,1\n7,1\n");
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const pid_t child = start("export MOCK=endless; exec \"$V\" segment --from from.csv --to 2,2 "
                            "--above -9 --json --threads 1",
                            ends[1]);
  close(ends[1]);
  const auto readLine = [&] {
    std::string line;
    for (char c = 0; read(ends[0], &c, 1) == 1 && c != '\n';)
      line += c;
    return line;
  };
  EXPECT_THAT(readLine(), HasSubstr(R"("complete":true)"));
  kill(child, SIGINT);
  EXPECT_THAT(readLine(), AllOf(HasSubstr(R"("lower":[0,0,0],"upper":[1,1,1],"holds":null)"),
                                HasSubstr(R"("complete":false,"ending":"interrupted")")));
  EXPECT_EQ(finish(child), 0);
  close(ends[0]);
}

} // namespace
} // namespace approx::runtime
