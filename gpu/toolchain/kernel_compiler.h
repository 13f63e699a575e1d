// Compiles a file of kernels, and learns from the compiler what the kernels take.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/base/run_control.h"
#include "gpu/model/compiler_settings.h"
#include "gpu/model/dialect.h"
#include "gpu/model/step.h"
#include "gpu/toolchain/cpp_type.h"

namespace stridescope {

// Something to be looked up in the compiled code.
struct Question {
  enum class Kind : uint8_t { kernel, type, variable };
  Kind kind = Kind::kernel;
  std::string name;  // As C++ would write it: "transpose<int>".

  friend bool operator==(const Question&, const Question&) = default;
};

struct Answer {
  std::string entry;                 // Of a kernel: its name in the PTX.
  std::vector<CppField> parameters;  // Of a kernel.
  CppType type;                      // Of a type or a variable.
};

struct KernelRequest {
  SourceFile source;
  CompilerSettings settings;
  std::vector<Question> questions;
};

struct CompiledKernels {
  std::vector<SourceFile> sources;  // The request's, then the user's headers.
  std::vector<std::string> remarks;
  std::vector<Finding> errors;  // If there are any, the rest is empty.

  // The code compiles, but this question makes no sense in it.
  struct Refusal {
    size_t question = 0;
    std::string compiler_text;
  };
  std::optional<Refusal> refusal;

  std::string ptx;
  std::shared_ptr<const LoadModule> as_written;  // The same without optimisation. Null if `ptx` is that.
  std::vector<Answer> answers;                   // One for each question.
  Dialect dialect = Dialect::cuda;
};

// Remembers its last few results, and notices a changed header.
class KernelCompiler {
 public:
  // Null if the run must stop. Throws UserError if there is no toolkit.
  std::shared_ptr<const CompiledKernels> compile(const KernelRequest& request, const RunControl& control);

 private:
  struct Remembered {
    KernelRequest request;
    std::vector<SourceFile> headers;
    std::shared_ptr<const CompiledKernels> result;
  };

  std::list<Remembered> recent_;  // The latest first.
};

}  // namespace stridescope
