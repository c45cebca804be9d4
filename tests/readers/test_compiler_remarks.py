from rocm_samples import paste, read, rows, text_of

LOG = "compiler-remarks/build.log"


def vgprs(profile):
    return profile["metrics"].filter(label="VGPRs").select("kernel", "value").rows()


def test_both_prefixes():
    profile = read(LOG)
    assert vgprs(profile) == [("_Z4blurPfi", 140), ("_Z5scalePf", 150)]
    first = rows(profile, "metrics", "label", "value", "unit")[:9]
    assert {("TotalSGPRs", 32, None), ("ScratchSize [bytes/lane]", 48, "B"), ("VGPRs Spill", 0, None)} <= set(first)


def test_parallel_build_late_in_its_log():
    lines = text_of(LOG).splitlines(keepends=True)
    mixed = "".join(line for pair in zip(lines[:12], lines[12:], strict=True) for line in pair)
    assert vgprs(paste("hipcc -c other.hip\n" * 5000 + mixed)) == [("_Z4blurPfi", 140), ("_Z5scalePf", 150)]


def test_kernels_without_names_stay_apart():
    profile = paste("VGPRs: 10\nOccupancy [waves/SIMD]: 8\nVGPRs: 200\nOccupancy [waves/SIMD]: 2\n")
    assert vgprs(profile) == [(None, 10), ("the kernel from line 3", 200)]


def test_number_cut_in_two_is_left_out():
    text = text_of(LOG)
    assert vgprs(paste(text[: text.index("150") + 2])) == [("_Z4blurPfi", 140)]
