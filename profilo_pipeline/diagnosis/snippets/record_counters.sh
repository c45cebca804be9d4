# One pass a line: these do not all fit the hardware's counter slots at once.
cat > counters.txt <<'END'
pmc: FETCH_SIZE
pmc: WRITE_SIZE L2CacheHit
pmc: MemUnitBusy VALUBusy VALUUtilization
pmc: TCC_ATOMIC_sum TCC_REQ_sum
END
rocprofv3 -i counters.txt --output-format csv -d profile -- ./app
