import tomllib

import yaml

from tests.support.needs import ROOT


def test_the_images_build_is_given_all_that_the_wheel_holds_and_nothing_by_default():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]["targets"]
    rules = (ROOT / ".dockerignore").read_text("utf-8").splitlines()
    let_in = [rule[1:] for rule in rules if rule.startswith("!")]
    for wanted in wheel["wheel"]["only-include"]:
        assert any(wanted.startswith(path) or path.startswith(wanted) for path in let_in), wanted
    assert "*" in rules


def test_compose_publishes_only_the_web_app_and_only_on_loopback():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text("utf-8"))["services"]
    published = [(name, port) for name, service in services.items() for port in service.get("ports", ())]
    assert published == [("ui", "127.0.0.1:8501:8501")]
