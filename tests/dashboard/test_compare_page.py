import pytest
from pages import PASTE, diagnosed, press, sections, visit, words

from profilo_pipeline.examples.feedback import all_feedback


def test_the_measured_gain_stands_beside_the_predicted_and_becomes_feedback(settings):
    user = press(visit("compare"), key="sample")
    figures = {each.label: float(each.value.rstrip("×")) for each in user.metric}
    # 2.04 is what the recording's machine timed without the profiler.
    assert figures == {"Predicted": 1.96, "Measured": pytest.approx(2.04, rel=0.1)}
    assert sections(user)[2:] == ["Where the time goes", "Kernels, the largest change first"]
    assert not all_feedback(settings)
    press(user, key="confirm")
    (told,) = all_feedback(settings).values()
    assert (told.bottleneck, round(told.measured_speedup, 2)) == ("dataloader_stall", figures["Measured"])


@pytest.mark.parametrize(
    ("after", "heading"),
    [("Step time: 300 ms\nData loading: 150 ms", "1.37× as fast"), ("Occupancy: 20%", "no timing in common")],
)
def test_the_last_diagnosis_is_the_run_before_and_only_a_cure_is_offered_as_feedback(after, heading):
    user = visit("compare", diagnosed(PASTE))
    assert "Give both runs" in words(press(user, key="compare"))
    user.text_area(key="after_text").set_value(after)
    assert heading in press(user, key="compare").header[0].value
    assert "Measured" not in [each.label for each in user.metric]
    assert "confirm" not in [each.key for each in user.button]
