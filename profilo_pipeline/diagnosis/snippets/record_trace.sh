# Any program:
rocprofv3 --kernel-trace --hip-runtime-trace --memory-copy-trace --output-format csv -d profile -- ./app
# PyTorch, around a few steps after warm-up:
#   with torch.profiler.profile(record_shapes=True) as p: ...
#   p.export_chrome_trace("trace.json")
