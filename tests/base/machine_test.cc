#include "base/machine.h"

#include <filesystem>
#include <fstream>

#include "base/errors.h"
#include "base/host_block.h"
#include "base/limits.h"
#include "tests/support/status.h"

namespace tensorweir::test {
namespace {

namespace fs = std::filesystem;

CgroupLimits LimitsWith(const std::string& memberships,
                        const std::map<std::string, std::string>& files) {
  const fs::path root = fs::path(testing::TempDir()) / "cgroup_root";
  fs::remove_all(root);
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write(root / "proc/self/cgroup", memberships);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  return ReadCgroupLimits(root);
}

TEST(Cgroup, TakesTheTightestLimitOfAllAncestors) {
  const CgroupLimits found = LimitsWith("0::/pods/a:b", {{"pods/memory.max", "1000"},
                                                         {"pods/cpu.max", "800000 100000"},
                                                         {"pods/a:b/memory.max", "max"},
                                                         {"pods/a:b/cpu.max", "150000 100000"},
                                                         {"other/memory.max", "5"}});
  EXPECT_EQ(found.memory_bytes, 1000);
  EXPECT_EQ(found.cores, 1.5);
}

TEST(Cgroup, ReadsVersion1WhereOnlyTheContainersGroupIsMounted) {
  const CgroupLimits found =
      LimitsWith("5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n1:name=x:/",
                 {{"memory/memory.limit_in_bytes", "536870912"},
                  {"cpu/cpu.cfs_quota_us", "50000"},
                  {"cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(found.memory_bytes, 512 << 20);
  EXPECT_EQ(found.cores, 0.5);
}

TEST(Cgroup, FindsNoLimitWhereNoneIsSet) {
  const CgroupLimits found = LimitsWith("1:cpu:/\n0::/", {{"memory.max", "max"},
                                                          {"cpu.max", "max 100000"},
                                                          {"cpu/cpu.cfs_quota_us", "-1"},
                                                          {"cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(found.memory_bytes, std::nullopt);
  EXPECT_EQ(found.cores, std::nullopt);
}

TEST(MemoryLimit, LeavesHeadroomAndHoldsAllAccountsTogether) {
  EXPECT_LE(HostMemoryLimit(), UsableMemory() - UsableMemory() / 8);
  limits.memory_bytes = 24 << 20;
  const auto allocate = [](Account& account) {
    const Account::Scope payer(account);
    return HostBlock::Allocate(16 << 20);
  };
  Account& second = Account::Open({});
  HostBlock held = Must(allocate(Account::Open({})));
  EXPECT_THAT(allocate(second), Fails(absl::StatusCode::kResourceExhausted, "--max_memory_mb"));
  EXPECT_EQ(second.used(Quota::kHost), 0);
  held = HostBlock();
  EXPECT_TRUE(allocate(second).ok());
  limits.memory_bytes = 0;
}

TEST(Overdraft, ABoundedOneAllowsTwiceTheQuota) {
  Charge charge(Account::Open({.host_bytes = 100}));
  EXPECT_TRUE(IsOutOfMemory(WithContext(charge.Add(101), "wrapped")));
  const Account::Overdraft overdraft(Account::Overdraft::Size::kBounded);
  EXPECT_TRUE(charge.Add(200).ok());
  EXPECT_FALSE(charge.Add(1).ok());
}

}  // namespace
}  // namespace tensorweir::test
