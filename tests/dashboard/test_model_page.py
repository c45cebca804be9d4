from datetime import UTC, datetime

from pages import rendered, sections, visit, words
from services import deploy

from profilo_pipeline.evaluation.decisions import Check, Decision, Verdict
from profilo_pipeline.tracking.retraining import announce_retraining


def figures(user):
    return {each.label: each.value for each in user.metric}


def test_without_a_model_the_page_says_how_to_get_one(monkeypatch):
    monkeypatch.setenv("PROFILO_MLFLOW_PORT", "45001")
    user = visit("model")
    assert (sections(user), user.code[0].value) == (["No model is deployed"], "profilo run")
    assert figures(user) == {"Next retraining": "Not scheduled"}
    assert "http://127.0.0.1:45001/#/models/profiloai" in [each.proto.url for each in user.get("link_button")]


def test_the_deployment_its_decisions_and_the_next_retraining(settings):
    deploy(settings, leads_on=["text"])
    announce_retraining(settings, datetime(2031, 5, 4, 3, tzinfo=UTC))
    verdict = Verdict("dpo", "8", "key", [Check(False, "more false alarms")])
    Decision("refused", "7", "7", "worse on **zz**", [verdict]).save(settings)
    user = visit("model")
    assert figures(user) == {"Deployed version": "7", "Server": "Not answering", "Next retraining": "2031-05-04 03:00"}
    assert all(text in words(user) for text in ("kinds of input: text", "worse on **zz**", "✗ more false alarms"))
    assert "zz" not in rendered(user)


def test_a_damaged_record_is_named_and_the_rest_is_shown(settings):
    Decision("promoted", "1", None, "the first").save(settings)
    (settings.home / "deployment.json").write_text("{")
    shown = words(visit("model"))
    assert all(text in shown for text in ("deployment.json: is damaged", "the first"))
