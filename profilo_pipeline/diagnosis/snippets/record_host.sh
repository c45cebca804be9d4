# For Python, including time in I/O and native code:
py-spy record --idle --native -o host.svg -- python app.py
# For any program:
perf record -g -- ./app && perf report
