pre_start_ms: 1770000001000
pre_end_ms: 1770000002000
execute_start_ms: 1770000002000
execute_end_ms: 1770000044500
exit_code: 0
post_start_ms: 1770000044500
post_end_ms: null
