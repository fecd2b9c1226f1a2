#include <libpool.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "catch.h"
#include "os/linux/cgroup.h"

namespace {

using libpool::os::cgroupCpuLimit;
using libpool::os::kNoCpuLimit;

constexpr const char* kMountV2 = "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
constexpr const char* kMountsV1 =
    "31 24 0:27 / /cg/cpuset rw shared:5 - cgroup cgroup rw,cpuset\n"
    "32 24 0:28 / /cg/unified rw shared:6 - cgroup2 cgroup2 rw\n"
    "33 24 0:29 / /cg/cpu,cpuacct rw shared:7 master:1 - cgroup cgroup rw,cpu,cpuacct\n";

class FakeRoot {
 public:
  FakeRoot(const std::string& cgroup, const std::string& mountinfo) {
    REQUIRE(mkdtemp(root_.data()) != nullptr);
    write("/proc/thread-self/cgroup", cgroup);
    write("/proc/thread-self/mountinfo", mountinfo);
  }
  FakeRoot(const FakeRoot&) = delete;
  FakeRoot& operator=(const FakeRoot&) = delete;
  ~FakeRoot() { std::filesystem::remove_all(root_); }

  FakeRoot& write(const std::string& path, const std::string& text) {
    const std::filesystem::path file = root_ + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
    return *this;
  }

  FakeRoot& cpusV2(const std::string& directory, int cpus) {
    return write(directory + "/cpu.max", std::to_string(cpus) + "00000 100000\n");
  }

  FakeRoot& quotaV1(const std::string& directory, const std::string& quota, const std::string& period = "100000") {
    return write(directory + "/cpu.cfs_quota_us", quota + "\n").write(directory + "/cpu.cfs_period_us", period + "\n");
  }

  [[nodiscard]] std::uint32_t limit() const { return cgroupCpuLimit(root_); }

 private:
  std::string root_ = std::filesystem::temp_directory_path() / "libpool-cgroup-XXXXXX";
};

std::uint32_t limitForCpuMax(const std::string& text) {
  return FakeRoot("0::/\n", kMountV2).write("/cg/cpu.max", text).limit();
}

std::uint32_t limitForQuota(const std::string& quota, const std::string& period) {
  return FakeRoot("3:cpu,cpuacct:/\n", kMountsV1).quotaV1("/cg/cpu,cpuacct", quota, period).limit();
}

std::string mountV2(const std::string& root, const std::string& point) {
  return "40 24 0:26 " + root + " " + point + " ro - cgroup2 cgroup rw\n";
}

// The kernel that sched_getaffinity pretends to be: 0 is the real one, and -1 one that forbids the call.
int pretendedCpus = 0;

}  // namespace

extern "C" int __real_sched_getaffinity(pid_t thread, std::size_t bytes, cpu_set_t* mask);
extern "C" int __wrap_sched_getaffinity(pid_t thread, std::size_t bytes, cpu_set_t* mask) {
  if (pretendedCpus == 0) return __real_sched_getaffinity(thread, bytes, mask);
  if (pretendedCpus < 0 || bytes * 8 < static_cast<std::size_t>(pretendedCpus)) {
    errno = pretendedCpus < 0 ? EPERM : EINVAL;
    return -1;
  }
  std::memset(mask, 0, bytes);
  for (int cpu = 1; cpu < pretendedCpus; cpu += 2) CPU_SET_S(cpu, bytes, mask);
  return 0;
}

TEST_CASE("the count is the affinity, capped by the quota") {
  for (const int cpus : {2, 64, 1024, 1026, 8192}) {
    pretendedCpus = cpus;
    CHECK(libpool_cpu_count() == std::min<std::uint32_t>(cpus / 2, cgroupCpuLimit()));
  }
  pretendedCpus = -1;
  CHECK(libpool_cpu_count() == std::min<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN), cgroupCpuLimit()));
  pretendedCpus = 0;
}

TEST_CASE("the count follows a real change of affinity") {
  cpu_set_t all;
  REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(libpool_cpu_count() == 1);
  REQUIRE(sched_setaffinity(0, sizeof all, &all) == 0);
  CHECK(libpool_cpu_count() == std::min<std::uint32_t>(CPU_COUNT(&all), cgroupCpuLimit()));
}

TEST_CASE("a quota is rounded up to whole CPUs") {
  CHECK(limitForCpuMax("1000 100000\n") == 1);
  CHECK(limitForCpuMax("200000 100000\n") == 2);
  CHECK(limitForCpuMax("200001 100000\n") == 3);
  CHECK(limitForCpuMax("5000000000 1000000\n") == 5000);
  CHECK(limitForQuota("50000", "100000") == 1);
  CHECK(limitForQuota("125000", "50000") == 3);
}

TEST_CASE("an unlimited, huge or garbled quota sets no limit") {
  for (const char* text : {"max 100000\n", "", "\n", "200000\n", "200000 0\n", "0 100000\n", "-200000 100000\n",
                           "2e5 100000\n", "200000 100000 7\n", "200000 10", "18446744073709551615 1\n",
                           "4294967298 1\n", "18446744073709751616 100000\n"}) {
    CAPTURE(text);
    CHECK(limitForCpuMax(text) == kNoCpuLimit);
  }
  CHECK(limitForQuota("-1", "100000") == kNoCpuLimit);
  CHECK(limitForQuota("200000", "") == kNoCpuLimit);
  CHECK(limitForQuota("200000", "0") == kNoCpuLimit);
}

TEST_CASE("missing files set no limit") {
  CHECK(cgroupCpuLimit("/nonexistent") == kNoCpuLimit);
  CHECK(FakeRoot("", kMountV2).cpusV2("/cg", 2).limit() == kNoCpuLimit);
  CHECK(FakeRoot("0::/\n", "").cpusV2("/cg", 2).limit() == kNoCpuLimit);
  CHECK(FakeRoot("0::/\n", kMountV2).write("/cg/cpu.max/a-directory", "").limit() == kNoCpuLimit);
}

TEST_CASE("the tightest of nested limits applies") {
  FakeRoot two("0::/a/b/c\n", kMountV2);
  two.cpusV2("/cg/a/sibling", 1).cpusV2("/cg/a/b/c/child", 1);
  CHECK(two.limit() == kNoCpuLimit);
  CHECK(two.cpusV2("/cg/a/b", 8).limit() == 8);
  CHECK(two.write("/cg/a/b/c/cpu.max", "max 100000\n").limit() == 8);
  CHECK(two.cpusV2("/cg", 6).limit() == 6);
  CHECK(two.write("/cg/a/cpu.max", "garbled\n").limit() == 6);
  CHECK(two.cpusV2("/cg/a/b/c", 3).limit() == 3);

  FakeRoot one("3:cpu,cpuacct:/a/b\n", kMountsV1);
  CHECK(one.quotaV1("/cg/cpu,cpuacct/a/b", "-1").quotaV1("/cg/cpu,cpuacct/a", "40000", "10000").limit() == 4);
  CHECK(one.quotaV1("/cg/cpu,cpuacct/a/b", "200000").limit() == 2);
}

TEST_CASE("with both versions mounted, the one that has the cpu controller counts") {
  const auto limitFor = [](const std::string& cgroup) {
    return FakeRoot(cgroup, kMountsV1)
        .quotaV1("/cg/cpuset/a", "100000")
        .quotaV1("/cg/cpu,cpuacct/a", "300000")
        .cpusV2("/cg/unified/b", 5)
        .limit();
  };
  CHECK(limitFor("4:cpuset:/x\n3:cpuacct,cpu:/a\n0::/b\n") == 3);
  CHECK(limitFor("0::/b\n3:cpu:/a\n") == 3);
  CHECK(limitFor("4:cpuset:/a\n3:cpuacct:/a\n1:name=cpu:/a\n0::/b\n") == 5);
}

TEST_CASE("a container sees only part of the hierarchy") {
  const auto limitFor = [](const std::string& cgroup, const std::string& mounts) {
    return FakeRoot("0::" + cgroup + "\n", mounts)
        .cpusV2("", 1)
        .cpusV2("/cg", 4)
        .cpusV2("/cg/inner", 2)
        .cpusV2("/whole/pod", 3)
        .cpusV2("/whole/pod/box", 4)
        .limit();
  };
  const std::string box = mountV2("/pod/box", "/cg");
  CHECK(limitFor("/pod/box", box) == 4);
  CHECK(limitFor("/pod/box/inner", box) == 2);
  CHECK(limitFor("/pod/boxer", box) == kNoCpuLimit);
  CHECK(limitFor("/pod", box) == kNoCpuLimit);
  CHECK(limitFor("/pod/box", box + mountV2("/", "/whole")) == 3);
  // The first mount is hidden by the second.
  CHECK(limitFor("/pod/box/inner", mountV2("/", "/cg") + box) == 2);
  // Moved out of its cgroup namespace; and in a namespace, but with the mount made outside it.
  CHECK(limitFor("/../cg", mountV2("/", "/cg")) == kNoCpuLimit);
  CHECK(limitFor("/", mountV2("/../..", "/cg")) == kNoCpuLimit);
}

TEST_CASE("names may hold spaces, colons and backslashes") {
  FakeRoot root("0::/a b\\x2dc/d:e - f\n", mountV2("/a\\040b\\134x2dc", "/my\\040cg"));
  CHECK(root.cpusV2("/my cg/d:e - f", 7).limit() == 7);
}

TEST_CASE("the mount is found behind other lines of any length") {
  FakeRoot root("0::/\n", "");
  root.cpusV2("/cg", 3).cpusV2("/decoy", 1);
  std::string mounts;
  for (std::size_t length = 1900; length < 4200; ++length) {
    // A reader that took the tail of a long line for a line would find the decoy.
    mounts += "1 1 0:1 / /o rw - overlay overlay " + std::string(length, 'x') + mountV2("/", "/decoy");
    if (length % 100 == 0) CHECK(root.write("/proc/thread-self/mountinfo", mounts + kMountV2).limit() == 3);
  }
}

TEST_CASE("a path too long to hold sets no limit, and never another cgroup's") {
  FakeRoot root("", kMountV2);
  std::string path;
  for (int depth = 1; depth <= 110; ++depth) {
    path += "/" + std::string(19, 'x');
    root.cpusV2("/cg" + path, 200 - depth).write("/proc/thread-self/cgroup", "0::" + path + "\n");
    const std::uint32_t limit = root.limit();
    CAPTURE(depth, limit);
    CHECK((limit == 200U - depth || (path.size() > 1800 && limit > 200U - depth)));
  }
}

TEST_CASE("random damage gives the quota or no limit, and leaks no descriptor") {
  const auto lowestFreeDescriptor = [] {
    const int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
  };
  std::minstd_rand random(1);
  const auto damaged = [&](std::string text) {
    const std::string pieces("\0\n\\/ -:.07", 10);
    if (random() % 2 == 0) text.replace(random() % text.size(), random() % 4, 1, pieces[random() % pieces.size()]);
    return text;
  };
  FakeRoot root("", "");
  root.cpusV2("/c g/b", 3);
  const int descriptor = lowestFreeDescriptor();
  int found = 0;
  for (int round = 0; round < 500; ++round) {
    root.write("/proc/thread-self/cgroup", damaged("0::/a/b\n"));
    const std::uint32_t limit = root.write("/proc/thread-self/mountinfo", damaged(mountV2("/a", "/c\\040g"))).limit();
    REQUIRE((limit == 3 || limit == kNoCpuLimit));
    found += static_cast<int>(limit == 3);
  }
  CHECK((found > 0 && found < 500));
  CHECK(lowestFreeDescriptor() == descriptor);
}
