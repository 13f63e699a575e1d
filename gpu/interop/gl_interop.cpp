#include "gpu/interop/gl_interop.h"

#include "gpu/cuda/driver.h"

namespace stridescope {
namespace {

class RegisteredBuffer final : public InteropBuffer {
 public:
  explicit RegisteredBuffer(CUgraphicsResource resource) : resource_(resource) {}
  RegisteredBuffer(const RegisteredBuffer&) = delete;
  RegisteredBuffer& operator=(const RegisteredBuffer&) = delete;
  ~RegisteredBuffer() override { cuda::driver().cuGraphicsUnregisterResource(resource_); }

  bool receive(const DeviceSamples& samples, size_t size_bytes) override {
    const cuda::Driver& driver = cuda::driver();
    // The engine works on the default stream. This one does not wait for it, so an endless kernel cannot
    // stall the window; the samples were finished before they were handed out.
    CUstream stream = nullptr;
    if (driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS) return false;
    bool copied = driver.cuGraphicsMapResources(1, &resource_, stream) == CUDA_SUCCESS;
    if (copied) {
      CUdeviceptr target = 0;
      size_t room_bytes = 0;
      copied = driver.cuGraphicsResourceGetMappedPointer(&target, &room_bytes, resource_) == CUDA_SUCCESS &&
               size_bytes <= room_bytes &&
               driver.cuMemcpyDtoDAsync(target, samples.device_pointer(), size_bytes, stream) == CUDA_SUCCESS;
      copied &= driver.cuGraphicsUnmapResources(1, &resource_, stream) == CUDA_SUCCESS;
      copied &= driver.cuStreamSynchronize(stream) == CUDA_SUCCESS;
    }
    driver.cuStreamDestroy(stream);
    return copied;
  }

 private:
  CUgraphicsResource resource_;
};

}  // namespace

std::unique_ptr<InteropBuffer> InteropBuffer::attach(unsigned gl_buffer, std::string& problem) {
  const cuda::Driver& driver = cuda::driver();
  problem = driver.problem;
  if (!problem.empty()) return nullptr;
  CUgraphicsResource resource = nullptr;
  const CUresult status =
      driver.cuGraphicsGLRegisterBuffer(&resource, gl_buffer, CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD);
  if (status == CUDA_SUCCESS) return std::make_unique<RegisteredBuffer>(resource);
  problem = "CUDA cannot share a buffer with this GL context (" + driver.name_of(status) +
            "). That is so under WSL2, and where GL runs on another GPU: on a hybrid laptop, set "
            "__NV_PRIME_RENDER_OFFLOAD=1 and __GLX_VENDOR_LIBRARY_NAME=nvidia";
  return nullptr;
}

}  // namespace stridescope
