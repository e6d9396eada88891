// A stand-in "npu" for Paddle's CustomDevice plug-in interface. It moves tensors and computes nothing.
// With FAKE_LAZY=1 an asynchronous copy to the device is queued, and runs at the next synchronisation or read,
// as on a busy device.
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include "paddle/phi/backends/custom/fake_cpu_device.h"

namespace {

struct Copy {
  void* target;
  const void* source;
  size_t size;
};

std::vector<Copy> queued;
std::mutex queue_lock;

C_Status Drain() {
  std::lock_guard<std::mutex> guard(queue_lock);
  for (const Copy& copy : queued) memcpy(copy.target, copy.source, copy.size);
  queued.clear();
  return C_SUCCESS;
}

C_Status CopyNow(void* target, const void* source, size_t size) {
  Drain();
  memcpy(target, source, size);
  return C_SUCCESS;
}

C_Status CopyLater(const C_Device, C_Stream, void* target, const void* source, size_t size) {
  if (!getenv("FAKE_LAZY")) return CopyNow(target, source, size);
  std::lock_guard<std::mutex> guard(queue_lock);
  queued.push_back({target, source, size});
  return C_SUCCESS;
}

// Paddle 3 reads this list without checking that there is one. Paddle 2 has no such member.
template <typename Params>
auto SetNoPasses(Params* params, int) -> decltype(void(params->pir_default_passes)) {
  static std::vector<std::string> none;
  params->pir_default_passes = &none;
}
void SetNoPasses(void*, long) {}

}  // namespace

extern "C" void InitPlugin(CustomRuntimeParams* params) {
  InitFakeCPUDevice(params);
  params->device_type = const_cast<char*>("npu");
  SetNoPasses(params, 0);
  auto* device = params->interface;
  // Without a stream, Paddle makes every copy a blocking one.
  device->create_stream = [](const C_Device, C_Stream* stream) {
    *stream = static_cast<C_Stream>(malloc(1));
    return C_SUCCESS;
  };
  device->device_memory_allocate = device->host_memory_allocate = [](const C_Device, void** memory, size_t size) {
    *memory = malloc(size);
    return C_SUCCESS;
  };
  device->device_memory_stats = [](const C_Device, size_t* total, size_t* unused) {
    *total = *unused = 1ul << 30;
    return C_SUCCESS;
  };
  device->device_max_alloc_size = device->device_max_chunk_size = [](const C_Device, size_t* size) {
    *size = 1ul << 28;
    return C_SUCCESS;
  };
  device->async_memory_copy_h2d = CopyLater;
  device->synchronize_stream = [](const C_Device, C_Stream) { return Drain(); };
  device->synchronize_device = [](const C_Device) { return Drain(); };
  device->memory_copy_d2h = [](const C_Device, void* target, const void* source, size_t size) {
    return CopyNow(target, source, size);
  };
  device->async_memory_copy_d2h = [](const C_Device, C_Stream, void* target, const void* source, size_t size) {
    return CopyNow(target, source, size);
  };
}
