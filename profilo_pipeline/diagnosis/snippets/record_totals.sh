rocprofv3 --kernel-trace --stats --output-format csv -d profile -- ./app
