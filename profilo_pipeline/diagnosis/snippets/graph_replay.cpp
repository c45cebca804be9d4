#include <hip/hip_runtime_api.h>

// Replay the result with hipGraphLaunch(*replay, stream): one call for all the kernels of a step.
hipError_t capture(void (*launch_step)(hipStream_t), hipStream_t stream, hipGraphExec_t* replay) {
  hipGraph_t graph;
  if (hipError_t status = hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal)) return status;
  launch_step(stream);
  if (hipError_t status = hipStreamEndCapture(stream, &graph)) return status;
  return hipGraphInstantiate(replay, graph, nullptr, nullptr, 0);
}
