KERNEL='.*'
ncu --kernel-name "regex:$KERNEL" --launch-count 3 ./app
