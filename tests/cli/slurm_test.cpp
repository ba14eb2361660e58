// tosavec-slurm, on a cluster whose jobs run at once and whose arrays hold two tasks at most.

#include "program.h"

namespace tosavec::testing {
namespace {

class Slurm : public Program {
 protected:
  void SetUp() override {
    replace_file(at("bin/scontrol"), "#!/bin/sh\necho 'MaxArraySize = 3'\n");
    replace_file(at("bin/sbatch"), R"(#!/bin/bash
while [[ $1 == -* ]]; do [[ $1 != --array=* ]] || count=${1##*-}; shift; done
[[ $count ]] || exec "$@" >&2
((count < 3)) || exit 9
for id in $(seq $count); do
  SLURM_ARRAY_TASK_ID=$id SLURM_ARRAY_TASK_COUNT=$count SLURM_CPUS_ON_NODE=3 "$@" >&2
done
echo 7)");
    replace_file(at("bin/tosavec"),
                 "#!/bin/sh\necho \"$@\" >>\"$0.calls\"; exec '" TOSAVEC_PROGRAM "' \"$@\"\n");
    for (const auto& entry : fs::directory_iterator(at("bin")))
      fs::permissions(entry, fs::perms::owner_all);
  }

  /// The status of the joining job.
  [[nodiscard]] int submit(const std::string& folder, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {SOURCE_FOLDER "/cluster/tosavec-slurm", "5", at(folder)});
    return run_process(arguments, std::chrono::seconds(300),
                       {"PATH=" + at("bin") + ":/usr/bin:/bin"})
        .code;
  }
};

TEST_F(Slurm, FivePartsAddUpToOneRun) {
  EXPECT_EQ(submit("gen", {"gen", "--op", "ABS,ADD", "--size", "smoke", "-o", at("suite")}), 0);
  EXPECT_TRUE(contains(read_file(at("bin/tosavec.calls")), "--shard 5/5 -j 3"));
  EXPECT_EQ(submit("run", {"run", at("suite"), "-j", "1"}), 0);
  EXPECT_EQ(parse_json(read_file(at("run/report.json"))), report_of(0, {"run", at("suite")}));
  EXPECT_EQ(submit("skips", {"run", at("suite"), "--impl", script("exit 77")}), 3);
  EXPECT_EQ(submit("allowed", {"run", at("suite"), "--impl", script("exit 77"), "--allow-skips"}),
            0);
}

}  // namespace
}  // namespace tosavec::testing
