import pytest


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    import tiny_model

    return tiny_model.build(tmp_path_factory.mktemp("tiny"), pretrained=False)
