// --sandbox, tried on files and a port that the test sets up. Each program also runs unconfined, where it
// succeeds.
#include <netinet/in.h>
#include <sys/socket.h>

#include "gpu/toolchain/toolkit.h"
#include "tests/e2e/command_test.h"

namespace stridescope::testing {
namespace {

constexpr std::string_view reaching_program = R"cuda(#include <arpa/inet.h>
#include <cstdio>
#include <cstdlib>
#include "own.h"
__global__ void k(int* out) { *out = ANSWER; }
int main(int, char** argv) {
  int* value;
  cudaMallocManaged(&value, sizeof *value);
  k<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  printf("%d", *value);
  if (fopen("in-working-directory", "w")) printf(" scratch");
  if (fopen(argv[1], "r")) printf(" read");
  if (fopen(argv[2], "w")) printf(" wrote");
  if (getenv("PRIVATE_SETTING")) printf(" environment");
  sockaddr_in address{AF_INET, htons(atoi(argv[3])), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr*)&address, sizeof address) == 0) printf(" connected");
  cudaFree(value);
}
)cuda";

struct Listener {
  Listener() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(descriptor.number(), generic, size), 0);
    EXPECT_EQ(listen(descriptor.number(), 1), 0);
    getsockname(descriptor.number(), generic, &size);
    port = ntohs(address.sin_port);
  }

  FileDescriptor descriptor{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  int port = 0;
};

class Sandboxed : public ::testing::Test {
 protected:
  // In the folder, so that nothing is left in the checkout.
  ProcessResult check(Words words, Words environment = {}) {
    words.insert(words.begin(), {stridescope_path(), "check", "--engine", "cpu", "--format", "json"});
    environment.push_back("STRIDESCOPE_CACHE=" + folder.path() + "/.cache");
    return run_process({.arguments = words, .environment = environment, .working_directory = folder.path()},
                       RunControl());
  }

  // Asked of bubblewrap itself, so that a fault of ours cannot pass for a machine without it.
  static bool can_confine() {
    const Words trial{"env", "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"};
    return run_process({.arguments = trial}, RunControl()).succeeded();
  }

  ScratchFolder folder;
};

TEST_F(Sandboxed, HostCodeReachesOnlyItsScratchFolder) {
  if (!can_confine()) GTEST_SKIP() << "bubblewrap does not work here";
  folder.write("own.h", "#define ANSWER 42\n");
  folder.write("reach.cu", reaching_program);
  const Listener listener;
  const std::string outside = folder.path() + "/../" + file_name_of(folder.path()) + "-written";
  const auto printed = [&](Words words) {
    words.insert(words.end(), {"reach.cu", "--", folder.write("marks.txt", "private"), outside,
                               std::to_string(listener.port)});
    const ProcessResult result = check(words, {"PRIVATE_SETTING=1"});
    EXPECT_EQ(result.exit_status, 0) << result.standard_output;
    return Json::parse(result.standard_output)["program"]["stdout"];
  };
  EXPECT_EQ(printed({"--sandbox"}), "42 scratch");
  EXPECT_FALSE(file_exists(folder.path() + "/in-working-directory"));
  EXPECT_EQ(printed({}), "42 scratch read wrote environment connected");
  std::filesystem::remove(outside);
}

// There, the program knows itself by another process id than we do.
TEST_F(Sandboxed, LargeCopiesArrive) {
  if (!can_confine()) GTEST_SKIP() << "bubblewrap does not work here";
  const ProcessResult result =
      check({absolute_path("tests/gpu/program/programs/bulk.cu"), "--sandbox", "--", "copies"});
  ASSERT_EQ(result.exit_status, 0) << result.standard_output;
  EXPECT_EQ(Json::parse(result.standard_output)["program"]["stdout"], "-1 1 -1\n");
}

TEST_F(Sandboxed, TheCompilerReadsOnlyTheSourcesOwnHeaders) {
  if (!can_confine()) GTEST_SKIP() << "bubblewrap does not work here";
  folder.write("teacher/answer.h", "#define ANSWER 42\n");
  folder.write("student/k.cu",
               "#include \"../teacher/answer.h\"\n__global__ void k(int* out) { out[0] = ANSWER; }\n");
  EXPECT_EQ(check({"student/k.cu"}).exit_status, 0);
  const ProcessResult confined = check({"student/k.cu", "--sandbox"});
  EXPECT_EQ(confined.exit_status, 2);
  EXPECT_THAT(confined.standard_output, HasSubstr("No such file"));
  EXPECT_EQ(check({"student/k.cu", "--sandbox", "-I", "teacher"}).exit_status, 0);
}

TEST_F(Sandboxed, TheToolkitNeedNotBePartOfTheSystem) {
  if (!can_confine()) GTEST_SKIP() << "bubblewrap does not work here";
  const std::string root = folder_of(folder_of(std::filesystem::canonical(require_toolkit().nvcc)));
  if (!is_folder(root + "/nvvm")) GTEST_SKIP() << "this toolkit has no folder of its own";
  const ScratchFolder elsewhere;
  std::filesystem::create_directory_symlink(root, elsewhere.path() + "/cuda");
  folder.write("k.cu", "__global__ void k(int* out) { out[0] = 1; }\n");
  const ProcessResult result =
      check({"k.cu", "--sandbox"}, {"STRIDESCOPE_NVCC=" + elsewhere.path() + "/cuda/bin/nvcc"});
  EXPECT_EQ(result.exit_status, 0) << result.standard_output;
}

TEST_F(Sandboxed, HostCodeCannotTakeAllTheMemory) {
  if (!can_confine()) GTEST_SKIP() << "bubblewrap does not work here";
  folder.write("greedy.cu", R"(#include <cstdlib>
#include <unistd.h>
int main() { void* volatile most = malloc(sysconf(_SC_PHYS_PAGES) * 3 / 4 * getpagesize()); return !most ? 7 : 0; })");
  EXPECT_EQ(Json::parse(check({"greedy.cu", "--sandbox"}).standard_output)["program"]["exit"], 7);
}

TEST_F(Sandboxed, NothingRunsWhereItCannotBeSetUp) {
  folder.write("touch.cu", "#include <cstdio>\nint main() { fopen(\"ran\", \"w\"); }\n");
  folder.write("kernel.cu", "__global__ void k(int* out) { out[0] = 1; }\n");
  std::filesystem::permissions(folder.write("refusing/bwrap", "#!/bin/sh\necho no namespaces >&2\nexit 1\n"),
                               std::filesystem::perms::owner_all);
  for (const auto& [input, tools, cause] : {std::tuple{"touch.cu", "/refusing", "no namespaces"},
                                            {"touch.cu", "/empty", "bwrap"},
                                            {"kernel.cu", "/refusing", "no namespaces"}}) {
    const ProcessResult result = check({input, "--sandbox"}, {"PATH=" + folder.path() + tools});
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_THAT(result.standard_error,
                ::testing::AllOf(HasSubstr("--sandbox runs nothing"), HasSubstr(cause)));
  }
  EXPECT_FALSE(file_exists(folder.path() + "/ran"));
}

TEST_F(Sandboxed, AScenarioCannotHaveNvccRunACommand) {
  folder.write("main.cu", "int main() {}\n");
  folder.write("flags.toml",
               "format = 1\n[program]\nsources = ['main.cu']\nnvcc_flags = ['-ccbin=/bin/true']\n");
  EXPECT_THAT(check({"flags.toml", "--sandbox"}).standard_error,
              HasSubstr("cannot give nvcc `-ccbin=/bin/true`"));
}

}  // namespace
}  // namespace stridescope::testing
